/* Putting idle workers to sleep, and waking no more of them than there is work for.
 *
 * New work wakes nobody while a worker is searching. In return, the last searcher to find work wakes the next
 * sleeper. Another thread may borrow a sleeper's slot; if the sleeper is wanted meanwhile, it is woken when
 * the slot comes back.
 *
 * While workers **doze**, other threads are expected to borrow their slots. Then new work wakes none, and one
 * of them watches the clock, to end a doze that has not been renewed. */
#ifndef WEFT_WORKERS_PARKING_H
#define WEFT_WORKERS_PARKING_H

#include "runtime/base/eventcount.h"
#include <pthread.h>

enum sleeper_state {
    SLEEPER_AWAKE,
    /* These three are listed. */
    SLEEPER_LOOKING,
    SLEEPER_ASLEEP,
    SLEEPER_LENT,
    SLEEPER_LENT_AND_WANTED,
};

struct sleeper {
    struct eventcount wakeup;
    struct sleeper *next;
    _Atomic enum sleeper_state state; /* changes under the lock, except from LOOKING to ASLEEP */
};

struct parking {
    _Alignas(2 * CACHE_LINE) atomic_int listed;
    atomic_int lent;                               /* of those */
    _Alignas(2 * CACHE_LINE) atomic_int searching; /* includes those who were woken and have yet to run */
    pthread_mutex_t lock;
    struct sleeper *sleepers;
    _Alignas(2 * CACHE_LINE) _Atomic(struct sleeper *) watchman;
    _Alignas(2 * CACHE_LINE) atomic_int doze; /* one of parking.c's states */
};

extern INTERNAL struct parking parking;

/* The workers begin as searchers. */
void parking_setup(int idle_workers);
/* Call after work has been queued, and after a fence. Wakes a sleeper unless a worker searches. False if
 * there is neither. */
bool parking_recruit(void);
/* False if none sleeps. */
bool parking_wake_one(void);
void parking_wake_all(void);
/* Call after work has been queued for that one. */
void parking_wake(struct sleeper *sleeper);

static inline bool parking_has_idle_worker(void)
{
    return atomic_load(&parking.searching) > 0 || atomic_load(&parking.listed) > atomic_load(&parking.lent);
}

static inline void parking_begin_search(void)
{
    atomic_fetch_add(&parking.searching, 1);
}

/* Returns whether it was the last searcher. */
static inline bool parking_end_search(void)
{
    return atomic_fetch_sub(&parking.searching, 1) == 1;
}

/* A searcher prepares, takes a last look for work, and then either sleeps or cancels. */
void parking_prepare(struct sleeper *sleeper);
void parking_sleep(struct sleeper *sleeper);
void parking_cancel(struct sleeper *sleeper);

/* Until one of the next two. */
void parking_begin_doze(void);
/* It ends within two milliseconds. */
void parking_wind_down_doze(void);
void parking_end_doze(void);

/* Whether an idle worker should sleep at once. */
static inline bool parking_dozes(void)
{
    return load_relaxed(&parking.doze);
}

/* NULL if no worker is asleep. */
struct sleeper *parking_borrow(void);
void parking_give_back(struct sleeper *sleeper);

#endif
