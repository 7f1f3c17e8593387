/* Sleeping until something changes. A sleeper arms the bell, looks once more, and then sleeps.
 * Whoever makes the change rings afterwards, which costs one load if nobody has armed it. */
#ifndef WEFT_BASE_BELL_H
#define WEFT_BASE_BELL_H

#include "runtime/base/fence.h"

struct bell {
    atomic_uint rings; /* doubled; the low bit is set while armed */
};

#define BELL_NO_TIMEOUT 0

/* Returns the token for bell_sleep. */
unsigned bell_arm(struct bell *bell);
/* Returns once the bell has rung since it was armed, after the timeout, or for no reason. */
void bell_sleep(struct bell *bell, unsigned token, int64_t timeout_ns);
void bell_wake_all(struct bell *bell);

/* For a short sleep that can afford to miss a ring, and so need not interrupt the other cores. */
static inline unsigned bell_arm_lightly(struct bell *bell)
{
    return atomic_fetch_or(&bell->rings, 1) | 1;
}

/* A sleep that only the time ends. */
static inline void bell_nap(int64_t ns)
{
    struct bell silent = {0};
    bell_sleep(&silent, bell_arm_lightly(&silent), ns);
}

static inline bool bell_is_armed(struct bell *bell)
{
    return load_relaxed(&bell->rings) & 1;
}

static inline void bell_ring(struct bell *bell)
{
    fence_light(); /* with bell_arm: the ringer sees the bit, or the sleeper sees the change */
    if (unlikely(bell_is_armed(bell))) bell_wake_all(bell);
}

#endif
