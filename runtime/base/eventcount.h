/* Sleeping until something changes. A waiter prepares, looks once more, and then waits. Whoever makes the
 * change notifies afterwards, which costs one load if nobody has prepared. */
#ifndef WEFT_BASE_EVENTCOUNT_H
#define WEFT_BASE_EVENTCOUNT_H

#include "runtime/base/fence.h"

struct eventcount {
    atomic_uint epoch; /* doubled; the low bit is set while a waiter has prepared */
};

#define NO_TIMEOUT 0

/* Returns the token for eventcount_wait. */
unsigned eventcount_prepare(struct eventcount *wakeup);
/* Returns after a notification since the preparation, after the timeout, or for no reason. */
void eventcount_wait(struct eventcount *wakeup, unsigned token, int64_t timeout_ns);
void eventcount_wake_all(struct eventcount *wakeup);

/* Has no fence. So the notifier must use a lock or eventcount_wake_all, or the wait may miss it. */
static inline unsigned eventcount_prepare_lightly(struct eventcount *wakeup)
{
    return atomic_fetch_or(&wakeup->epoch, 1) | 1;
}

/* A sleep that only the time ends. */
static inline void sleep_for(int64_t ns)
{
    struct eventcount silent = {0};
    eventcount_wait(&silent, eventcount_prepare_lightly(&silent), ns);
}

static inline bool eventcount_has_waiter(struct eventcount *wakeup)
{
    return load_relaxed(&wakeup->epoch) & 1;
}

static inline void eventcount_notify(struct eventcount *wakeup)
{
    fence_light(); /* with eventcount_prepare: the notifier sees the bit, or the sleeper sees the change */
    if (unlikely(eventcount_has_waiter(wakeup))) eventcount_wake_all(wakeup);
}

#endif
