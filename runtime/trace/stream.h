/* Each thread's buffer of records, and the file that they all go to.
 *
 * A thread writes its buffer out when it is full. What is in any buffer also goes out ten times a second,
 * and when a signal is about to end the process. If the file cannot be written, that is logged once, and
 * records are thrown away from then on. */
#ifndef WEFT_TRACE_STREAM_H
#define WEFT_TRACE_STREAM_H

#include "runtime/trace/format.h"

enum { TRACE_BUFFER_BYTES = 128 << 10 };

struct trace_site_key {
    const void *kernel; /* NULL in a free slot */
    const char *file;
    long line;
};

struct trace_last_access {
    uintptr_t address;
    uint32_t tag; /* the item's, as one word */
    size_t element, nx;
};

/* What the next record is written relative to. */
struct trace_memory {
    uint64_t time, submitted, started;
    struct trace_last_access accesses[TRACE_ACCESS_SLOTS];
    unsigned site_count;
    struct trace_site_key sites[TRACE_SITE_SLOTS];
};

/* It outlives its thread, and passes to a new one. */
struct trace_stream {
    _Alignas(2 * CACHE_LINE) _Atomic size_t filled; /* publishes whole records to whoever writes them out */
    struct trace_memory last;                       /* the owner's */
    /* Under the file's lock. */
    size_t written;
    struct trace_stream *next;
    uint32_t number; /* fixed */
    bool owned;
    uint8_t buffer[TRACE_BUFFER_BYTES];
};

/* Changes only while no other thread is in the runtime. */
extern INTERNAL bool trace_is_on;
extern INTERNAL THREAD_LOCAL struct trace_stream *trace_own_stream;

enum trace_clock {
    TRACE_REAL_TIME,    /* times are clock_ticks() */
    TRACE_VIRTUAL_TIME, /* times are ns from 0 */
};

/* A trace that starts later counts its times from now. */
void trace_mark_origin(void);
/* Sets `trace_is_on`, or logs why not. A run of this process that names the same file again adds to it. */
void trace_start(const char *path, enum trace_clock clock);
/* Writes everything out. Threads may go on recording, in vain. Returns whether the file is whole. */
bool trace_finish(void);
/* The same, when no thread records any more. */
bool trace_stop(void);
/* In a forked child. */
void trace_abandon(void);

/* A stream for a thread that is only simulated. NULL if memory ran out, which ends the trace. */
struct trace_stream *trace_stream_open(void);
struct trace_stream *trace_stream_attach(void);
void trace_stream_flush(struct trace_stream *stream);
/* The present in real time, and 0 in virtual time. */
uint64_t trace_own_time(void);

/* The calling thread's stream, or NULL. */
ALWAYS_INLINE struct trace_stream *trace_stream_here(void)
{
    return likely(trace_own_stream) ? trace_own_stream : trace_stream_attach();
}

/* ---- file.c ---- */

/* Opens the file that this process should write for that setting, and fills in who it is. If that is the
 * one that it closed last, it is left as it is and `resumed` is set. -1 with errno set if it fails. */
int trace_file_open(const char *setting, struct trace_header *header, bool *resumed);
const char *trace_file_name(void);
/* All signals are blocked. If the program has closed the descriptor, it gets a new one. False with errno set.
 */
bool trace_file_write(int *file, const void *head, size_t head_bytes, const void *body, size_t body_bytes);
bool trace_file_close(int file, bool whole);

#endif
