/* The trace file, as docs/tracing.md describes it: a header, then blocks of one thread's records each. */
#ifndef WEFT_TRACE_FORMAT_H
#define WEFT_TRACE_FORMAT_H

#include "runtime/base/compiler.h"
#include <string.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the headers are written as they lie in memory");

#define TRACE_MAGIC "WEFTTRC\n"
#define TRACE_VERSION 1

struct trace_sum {
    uint64_t words, sums;
};

struct trace_header {
    char magic[8];
    uint32_t version, pid;
    uint32_t rank, ranks; /* `ranks` is 0 if the launcher did not say */
    uint64_t origin;      /* of all times, in ns since 1970 */
    struct trace_sum sum; /* of the above */
};

enum { TRACE_BLOCK_CLOSES = 1 }; /* everything recorded so far has been written */

/* One with no records says that the process has lived until then, and that all streams have been written. */
struct trace_block {
    uint32_t bytes, stream;
    uint32_t flags, signal; /* the one that is about to end the process, or 0 */
    uint64_t ticks, ns;     /* both clocks when it was written; zeros if times are in ns */
    struct trace_sum sum;   /* of the above, and then of the records */
};

/* A record is its type, its length, the ticks since the stream's last record, and the fields listed here. */
enum trace_record {
    TRACE_MACHINE = 1, /* workers, cores, NUMA nodes, window, "policy", "processor", "host", "program" */
    TRACE_WORKER,      /* worker, core, NUMA node */
    TRACE_DEVICE,      /* device, memory, whether it is on the host's cores, "name" */
    TRACE_SITE,        /* slot, line, enum weft_processor bits, "kernel", "file" */
    TRACE_ACCESS,      /* address step[, tag, element, nx[, ny, ld[, nz, plane]]] */
    TRACE_OPTION,      /* enum trace_option, value */
    TRACE_SUBMIT,      /* slot, places, enum trace_task_flag bits */
    TRACE_BEGIN,       /* serial step, stream, reason, worker */
    TRACE_END,
    TRACE_WAIT, /* enum trace_call */
    TRACE_RESUME,
    TRACE_PASS,     /* enum trace_call: a call that had nothing to wait for */
    TRACE_STATE,    /* enum trace_state, worker or device */
    TRACE_LAUNCH,   /* serial step, stream, reason, device, batch, version */
    TRACE_COPY,     /* device, batch, enum trace_engine, address, bytes */
    TRACE_DONE,     /* device, batch, enum trace_engine, ns that it ran, ns since it ended */
    TRACE_EVICT,    /* device, address, bytes */
    TRACE_DEFERRED, /* serial step, stream, ns since it started, enum weft_role, peer, channel */
};

enum { TRACE_TAG_MODE = 7, TRACE_TAG_AFTER = 8, TRACE_TAG_DIMENSION_SHIFT = 4 };
enum { TRACE_SITE_SLOTS = 1024, TRACE_ACCESS_SLOTS = 8, TRACE_MAX_STREAMS = 1 << 16 };

enum trace_option {
    TRACE_OPTION_PRIORITY,
    TRACE_OPTION_ON,
    TRACE_OPTION_ON_DEVICE,
    TRACE_OPTION_GRID,    /* work-items */
    TRACE_OPTION_SCRATCH, /* bytes */
    TRACE_OPTION_FLAGS,   /* more of the task's enum trace_task_flag bits */
};

enum trace_task_flag {
    TRACE_TASK_RELEASES = 1, /* from weft_release */
    TRACE_TASK_COMBINES = 2, /* the runtime's own, to end a reduction */
    /* OpenMP's undeferred tasks, whose creator goes on only when their body has ended. */
    TRACE_TASK_IF_FALSE = 4,
    TRACE_TASK_IN_FINAL = 8,
};

enum trace_call {
    TRACE_CALL_SUBMIT,
    TRACE_CALL_WAIT,
    TRACE_CALL_WAIT_ON,
    TRACE_CALL_DRAIN,
    TRACE_CALL_SCOPE_BEGIN,
    TRACE_CALL_SCOPE_END,
    TRACE_CALL_THROTTLE, /* the runtime held back a submitter that was too far ahead */
};

/* A state lasts until its stream's next record. */
enum trace_state {
    TRACE_STATE_NONE,
    TRACE_STATE_SEARCHING,
    TRACE_STATE_SLEEPING,
    TRACE_STATE_PREPARING,
    TRACE_STATE_WRITING
};

enum trace_engine { TRACE_KERNELS, TRACE_UPLOADS, TRACE_DOWNLOADS, TRACE_MOVES, TRACE_ENGINES };

enum { TRACE_NUMBER_BYTES = 10 };

/* Seven bits a byte, lowest first. */
ALWAYS_INLINE uint8_t *trace_number_put(uint8_t *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7) *at++ = (uint8_t)(number | 0x80);
    *at++ = (uint8_t)number;
    return at;
}

/* Reads 0 past the end. */
ALWAYS_INLINE uint64_t trace_number_take(const uint8_t **at, const uint8_t *end)
{
    uint64_t number = 0;
    for (unsigned shift = 0; *at != end && shift < 64; shift += 7) {
        uint8_t byte = *(*at)++;
        number |= (uint64_t)(byte & 0x7F) << shift;
        if (likely(byte < 0x80)) break;
    }
    return number;
}

/* Keeps a difference of either sign small. */
ALWAYS_INLINE uint64_t trace_fold(uint64_t step)
{
    return step << 1 ^ -(step >> 63);
}

ALWAYS_INLINE uint64_t trace_unfold(uint64_t folded)
{
    return folded >> 1 ^ -(folded & 1);
}

/* Fletcher's sums, over 64-bit words. The last word is padded with zeros. */
static inline struct trace_sum trace_sum_add(struct trace_sum sum, const void *data, size_t bytes)
{
    const char *at = data;
    uint64_t word;
    for (; bytes >= sizeof word; at += sizeof word, bytes -= sizeof word) {
        memcpy(&word, at, sizeof word);
        sum.sums += sum.words += word;
    }
    word = 0;
    if (bytes == 0) return sum;
    memcpy(&word, at, bytes);
    sum.sums += sum.words += word;
    return sum;
}

/* The sums start at 1, so that a run of zeros is no block. */
static inline struct trace_sum trace_header_sum(const struct trace_header *header)
{
    return trace_sum_add((struct trace_sum){1, 1}, header, offsetof(struct trace_header, sum));
}

static inline struct trace_sum trace_block_sum(const struct trace_block *block, const void *records)
{
    struct trace_sum sum = trace_sum_add((struct trace_sum){1, 1}, block, offsetof(struct trace_block, sum));
    return trace_sum_add(sum, records, block->bytes);
}

#endif
