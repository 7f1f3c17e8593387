/* Where a call of the API stands: inside a task, or at the top level. */
#ifndef WEFT_EXEC_SUBMIT_CONTEXT_H
#define WEFT_EXEC_SUBMIT_CONTEXT_H

#include "runtime/exec/frame.h"
#include "runtime/exec/ready.h"

struct submit_context {
    struct context *context;
    struct submitter *submitter;
    struct caller *caller; /* NULL inside a task */
    struct worker *worker; /* the seat that it holds, if any */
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

/* While locked: the seat that the caller holds, or could take. A free one is as good as held until then. */
static inline struct worker *submit_context_seat(const struct submit_context *here)
{
    return here->worker || top.seated ? here->worker : &engine.workers[0];
}

/* While locked. */
static inline bool submit_context_take_seat(struct submit_context *here)
{
    if (here->worker) return true;
    here->worker = submit_context_seat(here);
    if (here->worker) top.seated = here->caller;
    return here->worker != NULL;
}

/* While locked: whether the caller must await_room. */
static inline bool submit_context_is_full(const struct submit_context *here)
{
    return here->submitter->load > engine.window || here->submitter->is_new;
}

/* While locked, at the top level. */
static inline void submit_context_note_quiet(struct submit_context *here)
{
    here->caller->expects_quiet = context_is_idle(here->context) && engine.policy.backlog;
}

/* Dispatches the tasks that became ready meanwhile. */
static inline void submit_context_unlock(struct submit_context *here)
{
    if (here->context->ready.first) ready_push_all(&here->context->ready, submit_context_seat(here));
    if (!here->caller) return;
    submit_context_note_quiet(here);
    guard_leave(here->caller);
}

/* Cancellation is disabled while a thread waits, so at the top level it takes effect here, after the wait.
 * The thread's failures stay for another thread's. */
static inline void submit_context_test_cancel(const struct submit_context *here)
{
    if (here->caller) pthread_testcancel();
}

/* While unlocked. */
static inline void submit_context_leave_seat(struct submit_context *here)
{
    if (!here->caller || !here->worker) return;
    here->worker = NULL;
    guard_enter(here->caller);
    seat_leave();
    guard_leave(here->caller);
}

#endif
