/* Calling a task's body, and telling the policy how long it took. Every task is timed unless it is brief or
 * runs inline. Of those, one in a few is, and the heartbeat finds any that was long. */
#ifndef WEFT_EXEC_TIMING_H
#define WEFT_EXEC_TIMING_H

#include "runtime/exec/frame.h"
#include "runtime/workers/heartbeat.h"

/* Counts a task that the worker begins. */
ALWAYS_INLINE bool timing_sample_is_due(struct worker *worker)
{
    return ++worker->calls >= worker->next_sample;
}

void timing_call(struct frame *frame, void *const *arg);
/* The same, with the kernel in view of a program's sanitizer. */
void timing_call_exposed(struct frame *frame, void *const *arg);

void timing_renew_heartbeat(struct worker *worker);
/* A beat came while the frame's body ran. */
void timing_check_overrun(struct frame *frame);

ALWAYS_INLINE void timing_call_inline(struct frame *frame, void *const *arg)
{
    struct worker *worker = frame->worker;
    if (unlikely(timing_sample_is_due(worker) || worker->beat != load_relaxed(&heartbeat.count))) {
        timing_renew_heartbeat(worker);
        timing_call(frame, arg);
    } else {
        frame_call(frame, arg);
        if (unlikely(frame->worker->beat != load_relaxed(&heartbeat.count))) timing_check_overrun(frame);
    }
}

#endif
