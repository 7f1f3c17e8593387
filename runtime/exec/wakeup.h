/* Waking the right thread: for a task that has finished, for new work, or for a free worker slot.
 *
 * Each thread that waits for tasks sleeps on a word of its own. New work goes to an idle worker if there is
 * one. Otherwise it wakes the parents that might help with it, and one of the application's threads. That one
 * wakes the next when it gives up its slot, until each has looked. */
#ifndef WEFT_EXEC_WAKEUP_H
#define WEFT_EXEC_WAKEUP_H

#include "runtime/exec/engine.h"

/* A thread that sleeps until a task is done. */
struct watcher {
    struct watcher *next;
    const struct task *task;
    struct eventcount *wakeup; /* outlives the wait */
    atomic_bool is_listed;
};

/* An application thread, which sleeps without a slot. */
struct candidate {
    struct candidate *next;
    struct eventcount wakeup;
    bool has_looked; /* for work, since the last came */
    atomic_bool is_listed;
};

/* How many listed candidates have looked, and how many have not. */
struct candidate_counts {
    _Alignas(2 * CACHE_LINE) atomic_int looked, waiting;
};

extern INTERNAL struct candidate_counts candidates;

void wakeup_setup(void);

/* Call before the task is given STATE_WATCHED. */
void watcher_list(struct watcher *watcher);
void watcher_unlist(struct watcher *watcher);
/* The task's record may have been reused. */
void wakeup_watchers(const struct task *task);

void candidate_list(struct candidate *candidate, bool will_look);
/* Returns whether it was woken for its turn. It must then give up a slot or call wakeup_next_candidate. */
bool candidate_unlist(struct candidate *candidate);
void wakeup_next_candidate(void);

/* Call after a slot has been given up. */
ALWAYS_INLINE void wakeup_for_slot(void)
{
    if (unlikely(atomic_load(&candidates.waiting))) wakeup_next_candidate();
}

/* Call after a fence. `holders` and `depth` are those of the work's context. */
void wakeup_for_work(uint64_t holders, uint32_t depth);
/* For work that any waiter might want. It has its own fence. */
void wakeup_for_any_work(void);

/* Whether wakeup_for_work might wake anybody. */
ALWAYS_INLINE bool wakeup_may_be_due(uint64_t holders)
{
    fence_light(); /* this sees a sleeper, or its last look sees what was queued before */
    return holders || load_relaxed(&parking.listed) || load_relaxed(&candidates.looked);
}

#endif
