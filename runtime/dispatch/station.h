/* Where a call of the API stands: inside a task, or at the top level. */
#ifndef WEFT_DISPATCH_STATION_H
#define WEFT_DISPATCH_STATION_H

#include "runtime/dispatch/frame.h"
#include "runtime/dispatch/ready.h"

struct station {
    struct context *context;
    struct submitter *submitter;
    struct caller *caller; /* NULL inside a task */
    struct worker *worker; /* the seat that it holds, if any */
};

/* The frame has a context for its children. */
static inline struct station station_in(const struct frame *frame)
{
    return (struct station){frame->children, &frame->children->parent_submitter, NULL, frame->worker};
}

static inline struct station station_at_top(struct caller *caller)
{
    return (struct station){&top.context, &caller->submitter, caller, NULL};
}

/* Makes the caller the context's holder. No task may run until station_unlock. */
static inline void station_lock(struct station *station)
{
    if (!station->caller) return;
    guard_enter(station->caller);
    if (unlikely(top.unrecorded)) frame_adopt_top(station->caller);
}

/* While locked: the seat that the caller holds, or could take. A free one is as good as held until then. */
static inline struct worker *station_seat(const struct station *station)
{
    return station->worker || top.seated ? station->worker : &engine.workers[0];
}

/* While locked. */
static inline bool station_take_seat(struct station *station)
{
    if (station->worker) return true;
    station->worker = station_seat(station);
    if (station->worker) top.seated = station->caller;
    return station->worker != NULL;
}

/* While locked: whether the caller must await_room. */
static inline bool station_is_full(const struct station *station)
{
    return station->submitter->load > engine.window || station->submitter->is_new;
}

/* While locked, at the top level. */
static inline void station_note_quiet(struct station *station)
{
    station->caller->expects_quiet = context_is_idle(station->context) && engine.policy.backlog;
}

/* Dispatches the tasks that became ready meanwhile. */
static inline void station_unlock(struct station *station)
{
    if (station->context->ready.first) ready_push_all(&station->context->ready, station_seat(station));
    if (!station->caller) return;
    station_note_quiet(station);
    guard_leave(station->caller);
}

/* Cancellation is disabled while a thread waits, so at the top level it takes effect here, after the wait.
 * The thread's failures stay for another thread's. */
static inline void station_test_cancel(const struct station *station)
{
    if (station->caller) pthread_testcancel();
}

/* While unlocked. */
static inline void station_leave_seat(struct station *station)
{
    if (!station->caller || !station->worker) return;
    station->worker = NULL;
    guard_enter(station->caller);
    seat_leave();
    guard_leave(station->caller);
}

#endif
