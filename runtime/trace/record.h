/* The recorder. Each function adds to a stream that only the caller uses, and is told the time, so that a
 * simulation can write a trace too. */
#ifndef WEFT_TRACE_RECORD_H
#define WEFT_TRACE_RECORD_H

#include "runtime/base/clock.h"
#include "runtime/trace/stream.h"
#include <weft/deferred.h>
#include <weft/device.h>
#include <weft/scheduler.h>

/* TRACE(end) calls trace_end for this thread and this moment, if a trace is being written. */
#define TRACE(what, ...) TRACE_AT(clock_ticks(), what, ##__VA_ARGS__)
#define TRACE_AT(time, what, ...)                                \
    do {                                                         \
        if (unlikely(trace_is_on) && trace_stream_here())        \
            trace_##what(trace_own_stream, time, ##__VA_ARGS__); \
    } while (0)

/* The stream that submitted a task, and its number there. */
typedef uint64_t trace_task_id;

struct trace_machine {
    int workers, cores, numa_nodes;
    size_t window;
    const char *policy, *processor, *host, *program;
};

void trace_machine(struct trace_stream *stream, uint64_t time, const struct trace_machine *machine);
void trace_worker(struct trace_stream *stream, uint64_t time, int worker, unsigned core, unsigned numa_node);
void trace_device(struct trace_stream *stream, uint64_t time, int device, const weft_device_info *info);

/* The kernel is registered and the items are sound. The parent is the innermost task that this stream has
 * started and not ended. `flags` are of enum trace_task_flag. */
trace_task_id trace_submit(struct trace_stream *stream, uint64_t time, const weft_kernel *kernel,
                           const weft_item *items, size_t count, uint32_t places, unsigned flags);
/* Says why the task that the stream submits next is undeferred, if it is. */
void trace_undeferred(struct trace_stream *stream, uint64_t time, bool by_if, bool by_final);
/* What trace_submit will return next. Each later one is greater by 1. */
trace_task_id trace_next_task(const struct trace_stream *stream);
/* A task's body on a CPU. These nest, with each other and with waits. */
void trace_begin(struct trace_stream *stream, uint64_t time, trace_task_id task, int worker, unsigned reason);
void trace_end(struct trace_stream *stream, uint64_t time);

/* A deferred task ends. */
void trace_deferred(struct trace_stream *stream, uint64_t time, trace_task_id task,
                    const weft_deferred *deferred);

void trace_wait(struct trace_stream *stream, uint64_t time, enum trace_call call);
void trace_wait_on(struct trace_stream *stream, uint64_t time, const weft_item *items, size_t count);
void trace_resume(struct trace_stream *stream, uint64_t time);
/* Both at once. */
void trace_pass(struct trace_stream *stream, uint64_t time, enum trace_call call);

/* `who` is a worker, or for TRACE_STATE_PREPARING a device. */
void trace_state(struct trace_stream *stream, uint64_t time, enum trace_state state, int who);

/* A device's commands, as they are queued and as they are seen to be done. Those of a task share a batch. */
void trace_launch(struct trace_stream *stream, uint64_t time, trace_task_id task, int device, unsigned reason,
                  uint64_t batch, int version);
void trace_copy(struct trace_stream *stream, uint64_t time, int device, uint64_t batch,
                const weft_copy *copy);
/* It ran for `ns`, and ended `ns_ago`. Either is 0 if the device does not tell. */
void trace_done(struct trace_stream *stream, uint64_t time, int device, uint64_t batch,
                enum trace_engine engine, uint64_t ns, uint64_t ns_ago);
void trace_evict(struct trace_stream *stream, uint64_t time, int device, uintptr_t address, size_t bytes);

static inline enum trace_engine trace_engine_of(const weft_copy *copy)
{
    return !copy->from.buffer ? TRACE_UPLOADS : !copy->to.buffer ? TRACE_DOWNLOADS : TRACE_MOVES;
}

#endif
