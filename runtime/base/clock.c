#include "runtime/base/clock.h"

#include <time.h>

enum { CALIBRATION_NS = 50000, READINGS = 4 };

double clock_ns_per_tick;
const struct time_base *time_base;

uint64_t clock_system_ns(void)
{
    if (unlikely(time_base)) return time_base->now();
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

struct reading {
    uint64_t ns, ticks;
};

/* Keeps the tightest of a few tries, since an interrupt may fall between the two clocks. */
static struct reading read_both(void)
{
    struct reading best = {0};
    uint64_t least_gap = UINT64_MAX;
    for (int i = 0; i < READINGS; i++) {
        struct reading reading = {.ticks = clock_ticks()};
        reading.ns = clock_system_ns();
        uint64_t gap = clock_ticks() - reading.ticks;
        if (gap <= least_gap) {
            least_gap = gap;
            best = reading;
        }
    }
    return best;
}

void clock_calibrate(void)
{
    while (clock_ns_per_tick <= 0) {
        struct reading start = read_both(), end;
        do {
            end = read_both();
        } while (end.ns - start.ns < CALIBRATION_NS);
        clock_ns_per_tick = (double)(end.ns - start.ns) / (double)(int64_t)(end.ticks - start.ticks);
    }
}

void clock_use(const struct time_base *base)
{
    time_base = base;
    clock_ns_per_tick = base ? 1 : 0;
    clock_calibrate();
}
