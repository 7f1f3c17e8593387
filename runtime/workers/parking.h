/* Putting idle workers to sleep, and waking no more of them than there is work for.
 *
 * New work wakes nobody while a worker is searching. In return, the last searcher to find work wakes
 * the next sleeper. Threads that wait for tasks sleep apart, and are woken if no worker is idle. */
#ifndef WEFT_WORKERS_PARKING_H
#define WEFT_WORKERS_PARKING_H

#include "runtime/base/eventcount.h"
#include <pthread.h>

struct sleeper {
    struct eventcount wakeup;
    struct sleeper *next;
    atomic_bool listed;
};

struct parking {
    _Alignas(2 * CACHE_LINE) atomic_int sleeping;
    struct eventcount waiters;
    _Alignas(2 * CACHE_LINE) atomic_int searching; /* includes those who were woken and have yet to run */
    pthread_mutex_t lock;
    struct sleeper *sleepers;
};

extern INTERNAL struct parking parking;

/* The workers begin as searchers. */
void parking_setup(int idle_workers);
void parking_wake_one(void);
void parking_wake_all(void);
/* Call after work has been queued for that one. */
void parking_wake(struct sleeper *sleeper);

static inline bool parking_has_sleeper(void)
{
    fence_light(); /* with eventcount_prepare: this sees the sleeper, or its last look sees what was queued
                      before */
    return load_relaxed(&parking.sleeping) || eventcount_has_waiter(&parking.waiters);
}

/* Call after work has been queued. */
static inline void parking_announce(void)
{
    if (unlikely(parking_has_sleeper())) parking_wake_one();
}

static inline bool parking_has_idle_worker(void)
{
    return atomic_load(&parking.searching) > 0 || atomic_load(&parking.sleeping) > 0;
}

void parking_begin_search(void);
void parking_end_search(void);

/* A searcher sleeps in three steps, with a last look for work before the second, which it may skip. */
unsigned parking_prepare(struct sleeper *sleeper);
void parking_sleep(struct sleeper *sleeper, unsigned token);
void parking_resume(struct sleeper *sleeper);

#endif
