/* Where a call of the API stands: inside a task, or at the top level. */
#ifndef WEFT_EXEC_SUBMIT_CONTEXT_H
#define WEFT_EXEC_SUBMIT_CONTEXT_H

#include "runtime/exec/frame.h"
#include "runtime/exec/ready.h"

struct submit_context {
    struct context *context;
    struct submitter *submitter;
    struct caller *caller; /* NULL inside a task */
    struct worker *worker; /* the slot that it holds, if any */
};

/* The frame has a context for its children. */
static inline struct submit_context submit_context_in(const struct frame *frame)
{
    return (struct submit_context){frame->children, &frame->children->parent_submitter, NULL, frame->worker};
}

static inline struct submit_context submit_context_at_top(struct caller *caller)
{
    return (struct submit_context){&top.context, &caller->submitter, caller, NULL};
}

/* Makes the caller the context's holder. No task may run until submit_context_unlock. */
static inline void submit_context_lock(struct submit_context *here)
{
    if (!here->caller) return;
    guard_enter(here->caller);
    if (unlikely(top.unrecorded)) frame_adopt_top(here->caller);
}

/* While locked: the slot that the caller holds, or slot 0 if that is free. It is as good as held until then.
 */
static inline struct worker *submit_context_slot(const struct submit_context *here)
{
    return here->worker || top.slot_holder ? here->worker : &engine.workers[0];
}

/* While locked. */
static inline bool submit_context_take_slot(struct submit_context *here)
{
    if (here->worker) return true;
    here->worker = submit_context_slot(here);
    if (here->worker) top.slot_holder = here->caller;
    return here->worker != NULL;
}

/* While locked: whether the caller must await_room. */
static inline bool submit_context_is_full(const struct submit_context *here)
{
    return here->submitter->load > engine.window || here->submitter->is_new;
}

/* Dispatches the tasks that became ready meanwhile. */
static inline void submit_context_unlock(struct submit_context *here)
{
    if (here->context->ready.first) ready_push_all(&here->context->ready, submit_context_slot(here));
    if (!here->caller) return;
    here->caller->expects_quiet = context_is_idle(here->context) && !here->submitter->recording;
    guard_leave(here->caller);
}

/* Cancellation is disabled while a thread waits, so at the top level it takes effect here, after the wait.
 * The thread's failures stay for another thread's. */
static inline void submit_context_test_cancel(const struct submit_context *here)
{
    if (here->caller) pthread_testcancel();
}

/* While unlocked. A task keeps its slot. */
static inline void submit_context_leave_slot(struct submit_context *here)
{
    struct worker *worker = here->worker;
    if (!here->caller || !worker) return;
    here->worker = NULL;
    if (likely(worker->id == 0)) {
        guard_enter(here->caller);
        top_leave_slot(here->caller);
    } else {
        parking_give_back(&worker->sleeper);
        wakeup_for_slot();
    }
}

#endif
