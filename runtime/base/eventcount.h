/* Sleeping until something changes. A sleeper arms the wakeup, looks once more, and then sleeps.
 * Whoever makes the change rings afterwards, which costs one load if nobody has armed it. */
#ifndef WEFT_BASE_EVENTCOUNT_H
#define WEFT_BASE_EVENTCOUNT_H

#include "runtime/base/fence.h"

struct eventcount {
    atomic_uint rings; /* doubled; the low bit is set while armed */
};

#define NO_TIMEOUT 0

/* Returns the token for eventcount_wait. */
unsigned eventcount_prepare(struct eventcount *wakeup);
/* Returns once the wakeup has rung since it was armed, after the timeout, or for no reason. */
void eventcount_wait(struct eventcount *wakeup, unsigned token, int64_t timeout_ns);
void eventcount_wake_all(struct eventcount *wakeup);

/* For a short sleep that can afford to miss a ring, and so need not interrupt the other cores. */
static inline unsigned eventcount_prepare_lightly(struct eventcount *wakeup)
{
    return atomic_fetch_or(&wakeup->rings, 1) | 1;
}

/* A sleep that only the time ends. */
static inline void sleep_for(int64_t ns)
{
    struct eventcount silent = {0};
    eventcount_wait(&silent, eventcount_prepare_lightly(&silent), ns);
}

static inline bool eventcount_has_waiter(struct eventcount *wakeup)
{
    return load_relaxed(&wakeup->rings) & 1;
}

static inline void eventcount_notify(struct eventcount *wakeup)
{
    fence_light(); /* with eventcount_prepare: the ringer sees the bit, or the sleeper sees the change */
    if (unlikely(eventcount_has_waiter(wakeup))) eventcount_wake_all(wakeup);
}

#endif
