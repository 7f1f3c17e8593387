/* The top level, which the application's threads share: its context, its guard, and worker slot 0.
 *
 * The guard is a mutex that a thread comes to own by using it alone. The owner enters with plain loads
 * and stores. Another thread takes it away with a heavy fence, after which the owner uses the mutex too. */
#ifndef WEFT_EXEC_TOP_H
#define WEFT_EXEC_TOP_H

#include "runtime/exec/wakeup.h"

/* An application thread. The record outlives it, and is reused. */
struct caller {
    _Alignas(2 * CACHE_LINE) atomic_bool inside; /* as the owner */
    bool locked;                                 /* it holds the mutex */
    bool expects_quiet;                          /* nothing was live when it last looked */
    struct submitter submitter;
    struct candidate candidate;
    struct caller *next;
};

/* All but `owner` is under the guard. */
struct top {
    _Alignas(2 * CACHE_LINE) _Atomic(struct caller *) owner;
    struct caller *slot_holder;
    /* The slot's holder is running this without a record. Whoever next needs the context makes one. */
    struct frame *unrecorded;
    struct task *adopted;

    pthread_mutex_t mutex;
    struct caller *last_locker, *callers;
    unsigned streak;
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

ALWAYS_INLINE void guard_enter(struct caller *caller)
{
    store_relaxed(&caller->inside, true);
    atomic_signal_fence(memory_order_seq_cst); /* with fence_all_threads in take_from_owner */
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

/* Under the guard, which it leaves. */
ALWAYS_INLINE void top_leave_slot(struct caller *caller)
{
    top.slot_holder = NULL;
    guard_leave(caller);
    wakeup_for_slot();
}

#endif
