/* The top level, which the application's threads share: its context, its guard, and worker 0's seat.
 *
 * The guard is a mutex that a thread comes to own by using it alone. The owner enters with plain loads
 * and stores. Another thread takes it away with a heavy fence, after which the owner uses the mutex too. */
#ifndef WEFT_EXEC_TOP_H
#define WEFT_EXEC_TOP_H

#include "runtime/exec/engine.h"

/* See api/promptness.h. */
struct promptness {
    size_t submissions, waits; /* since the last wait; in a row, each right after its one task */
    uintptr_t output;
    uint64_t returned_at;
};

/* An application thread. The record outlives it, and is reused. */
struct caller {
    _Alignas(2 * CACHE_LINE) atomic_bool inside; /* as the owner */
    bool locked;                                 /* it holds the mutex */
    bool expects_quiet;                          /* nothing was live when it last looked */
    bool expects_alone; /* the same for tasks, but a priority or a reduction kept it from the quickest path */
    size_t cheap_ranked; /* cheap tasks in a row among those with a priority */
    struct submitter submitter;
    struct promptness promptness;
    struct caller *next;
};

/* The bits of task.wanted. */
enum { MARKS = 32 };

/* All but `owner` and `markers` is under the guard. */
struct top {
    _Alignas(2 * CACHE_LINE) _Atomic(struct caller *) owner;
    struct caller *seated;
    bool seat_wanted;
    /* The seated thread is running this without a record. Whoever next needs the context makes one. */
    struct frame *unrecorded;
    struct task *adopted;
    const void *markers[MARKS]; /* the waiter that last used each mark; for the thread in the seat */

    pthread_mutex_t mutex;
    struct caller *last_locker, *last_to_give_way, *callers;
    unsigned streak, handovers, caller_count;
    /* Threads that have ended share one window, which holds back each new thread. */
    struct submitter departed;
    /* For a thread that must wait, and has no memory for a record of its own. */
    pthread_mutex_t spare_mutex;
    struct caller spare;
    struct context context;
};

extern INTERNAL struct top top;
extern INTERNAL THREAD_LOCAL struct caller *current_caller;

/* Runs once in a process, and again in a forked child. */
int top_setup(void);
/* NULL if memory ran out. */
struct caller *caller_attach(void);

/* Under the guard: brings the load of `top.departed` up to date. With `gather`, it takes in the threads that
 * have ended since. */
void top_count_departed(bool gather);

void guard_lock(struct caller *caller);

/* Threads that all submit cheap tasks spend their time on passing the context's lines around, so they take
 * long turns. Under the guard, this says whether to call guard_give_way after leaving it. */
ALWAYS_INLINE bool guard_is_contested(struct caller *caller)
{
    enum { HANDOVERS_TO_GIVE_WAY = 64 };
    if (likely(top.handovers < HANDOVERS_TO_GIVE_WAY) || top.last_to_give_way == caller) return false;
    top.handovers = 0;
    top.last_to_give_way = caller;
    return true;
}

void guard_give_way(void);

ALWAYS_INLINE void guard_enter(struct caller *caller)
{
    store_relaxed(&caller->inside, true);
    atomic_signal_fence(memory_order_seq_cst); /* with fence_heavy in take_from_owner */
    if (unlikely(load_relaxed(&top.owner) != caller)) guard_lock(caller);
}

ALWAYS_INLINE void guard_leave(struct caller *caller)
{
    if (likely(!caller->locked)) {
        store_release(&caller->inside, false); /* publishes the context to take_from_owner */
    } else {
        caller->locked = false;
        pthread_mutex_unlock(&top.mutex);
    }
}

/* Under the guard. */
ALWAYS_INLINE void seat_leave(void)
{
    top.seated = NULL;
    if (unlikely(top.seat_wanted)) {
        top.seat_wanted = false;
        eventcount_wake_all(&parking.waiters);
    }
}

#endif
