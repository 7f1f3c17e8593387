#include "runtime/base/spin.h"

#include "runtime/base/clock.h"
#include <sched.h>

/* Each look takes a cache line from the thread that is about to write it, so looks are spaced out. */
enum { SHORTEST_PAUSE_NS = 60, LONGEST_PAUSE_NS = 500, YIELD_AFTER_NS = 10000 };

/* Looking again and again would only slow a simulation down, so the spin seems to have lasted long already.
 */
static int64_t pause_virtually(struct spin *spin)
{
    enum { LONG_AGO_NS = 1000000000 };
    time_base->pause();
    *spin = (struct spin){clock_ticks() - LONG_AGO_NS, true};
    return LONG_AGO_NS;
}

int64_t spin_pause(struct spin *spin)
{
    if (unlikely(time_base)) return pause_virtually(spin);
    uint64_t now = clock_ticks();
    if (!spin->spinning) *spin = (struct spin){now, true};
    int64_t waited = clock_ns_since(spin->started);
    if (waited >= YIELD_AFTER_NS) {
        sched_yield();
        return waited;
    }
    int64_t pause = (int64_t)size_min(SHORTEST_PAUSE_NS + (size_t)waited / 4, LONGEST_PAUSE_NS);
    do {
        cpu_relax();
    } while (clock_ns_since(now) < pause);
    return waited;
}
