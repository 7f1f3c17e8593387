/* A clock cheap enough to time tasks of a hundred nanoseconds. */
#ifndef WEFT_BASE_CLOCK_H
#define WEFT_BASE_CLOCK_H

#include "runtime/base/time_base.h"

extern INTERNAL double clock_ns_per_tick;

uint64_t clock_system_ns(void);
/* Must have run before any conversion. */
void clock_calibrate(void);
/* NULL goes back to real time. */
void clock_use(const struct time_base *base);

static inline uint64_t clock_ticks(void)
{
#if defined(__x86_64__)
    return unlikely(time_base) ? clock_system_ns() : __builtin_ia32_rdtsc();
#else
    return clock_system_ns();
#endif
}

/* Never negative, though a thread may move to a core whose counter lags. */
static inline int64_t clock_ns_between(uint64_t start, uint64_t end)
{
    int64_t ticks = (int64_t)(end - start);
    return ticks > 0 ? (int64_t)((double)ticks * clock_ns_per_tick) : 0;
}

static inline int64_t clock_ns_since(uint64_t start)
{
    return clock_ns_between(start, clock_ticks());
}

#endif
