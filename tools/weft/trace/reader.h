/* What the parts of the reader share. It goes through the records of all streams in the order of their times.
 * A record that makes no sense is passed over, so every index in the trace is in range whatever the file
 * holds. */
#ifndef WEFT_TOOL_READER_H
#define WEFT_TOOL_READER_H

#include "tools/weft/trace/trace.h"

/* Above any real number of workers, and any real time. */
#define READER_MAX_WORKERS (1 << 16)
#define READER_MAX_NS (INT64_C(1) << 56)

struct bytes {
    const uint8_t *at, *end;
};

/* A task's body, a wait, or at the bottom the thread itself. */
struct level {
    uint32_t step;
    bool waits;
    int64_t own, own_at_last_step;
};

struct last_access {
    struct trace_region region;
    uint64_t tag;
    size_t span; /* 0 if it touches nothing, or makes no sense */
};

struct stream {
    ARRAY(struct bytes) blocks;
    uint32_t number, next_block;
    struct bytes rest; /* of the current block */

    /* The next record. */
    struct bytes fields;
    uint64_t ticks;
    int64_t time;
    uint8_t type;
    bool ended, postponed;

    uint64_t started, forgotten; /* serials; tasks below the second are of phases left out */
    struct last_access last_accesses[TRACE_ACCESS_SLOTS];
    index_array sites; /* 1 + the site in each slot */
    index_array tasks; /* by serial */
    ARRAY(struct trace_access) accesses;
    struct trace_options options;
    unsigned position;
    bool has_options;
    uint8_t flags; /* of its next task */

    ARRAY(struct level) levels;
    int64_t since; /* its time is in slices up to here */
    uint32_t lane, own_lane, state_lane;
    enum trace_state state;
};

struct command {
    uint64_t batch;
    uint32_t task;
    struct trace_transfer transfer; /* of a kernel, only `queued` */
    int64_t fed_at;                 /* when the last command that it had to wait for ended */
};

struct engine_queue {
    GQueue commands;
    int64_t free_at;
};

struct reader {
    struct trace *trace;
    double ns_per_tick;
    int64_t now, written_at; /* the second is of the last block */
    int64_t complete_at;     /* when all streams were last written */
    GPtrArray *streams;      /* by number, with gaps */
    GHashTable *kernels, *sites, *regions, *lanes, *binaries;
    uint32_t threads, first_phase;
    bool phase_is_over;
    struct engine_queue queues[WEFT_MAX_DEVICES][TRACE_ENGINES];
};

ALWAYS_INLINE uint64_t stream_field(struct stream *stream)
{
    return trace_number_take(&stream->fields.at, stream->fields.end);
}

/* ---- blocks.c ---- */

/* Checks the header, and deals the sound blocks out to their streams. */
bool blocks_read(struct reader *reader, const uint8_t *data, size_t bytes, GError **error);
/* Moves on to the next record, or sets `ended`. */
void stream_advance(struct reader *reader, struct stream *stream);
void stream_free(void *data);

/* ---- definitions.c ---- */

/* Makes the bytes safe to show. A length of -1 is up to the first zero. */
const char *text_keep(struct trace *trace, const char *bytes, gssize length);
void machine_read(struct reader *reader, struct stream *stream);
void worker_read(struct reader *reader, struct stream *stream);
void device_read(struct reader *reader, struct stream *stream);
void site_read(struct reader *reader, struct stream *stream);
void access_read(struct reader *reader, struct stream *stream);
void option_read(struct stream *stream);
/* Adds the lane, and its worker or device, if need be. */
uint32_t lane_find(struct reader *reader, enum trace_lane_kind kind, uint32_t number);
void lane_add_slice(struct trace *trace, uint32_t lane, struct trace_slice slice);

/* ---- commands.c ---- */

void launch_read(struct reader *reader, struct stream *stream, uint32_t task);
void copy_read(struct reader *reader, struct stream *stream);
void done_read(struct reader *reader, struct stream *stream);
void eviction_read(struct reader *reader, struct stream *stream);
/* Frees the commands that were never seen to end. */
void commands_clear(struct reader *reader);

/* ---- threads.c ---- */

void submit_read(struct reader *reader, struct stream *stream);
void begin_read(struct reader *reader, struct stream *stream, uint32_t task);
void deferral_read(struct reader *reader, struct stream *stream, uint32_t task);
void wait_read(struct reader *reader, struct stream *stream);
/* Ends the innermost task or wait. */
void level_close(struct reader *reader, struct stream *stream);
void state_read(struct reader *reader, struct stream *stream);
/* Gives the stream's time so far to what it has been doing, and ends its state. */
void thread_account(struct reader *reader, struct stream *stream, uint32_t next_step);
/* At the end of the trace. */
void thread_close(struct reader *reader, struct stream *stream);

/* ---- openmp.c ---- */

/* If the recorded name is that of an OpenMP task or region, fills in what the binary says of it. */
void openmp_kernel_resolve(struct reader *reader, struct trace_kernel *kernel);
/* After the last record: the program's own code goes on until the trace ends. */
void openmp_run_extend(struct reader *reader);

/* ---- trace.c ---- */

struct trace *trace_create(void);

#endif
