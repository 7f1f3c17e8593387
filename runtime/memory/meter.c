#include "runtime/memory/meter.h"

#include "runtime/base/clock.h"
#include "runtime/model/costs.h"

static uint64_t later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

void meter_end(struct meter *meter, struct reading *reading, enum trace_engine engine, int device,
               uint64_t ticks)
{
    if (reading->engines[engine].outstanding == 0 || --reading->engines[engine].outstanding > 0) return;
    uint64_t start = later(reading->engines[engine].since, meter->last_end[engine]);
    int64_t ns = clock_ns_between(start, ticks);
    size_t bytes = reading->engines[engine].bytes;
    meter->last_end[engine] = ticks;
    switch (engine) {
    case TRACE_KERNELS:
        reading->kernel_ns = ns + 1;
        return;
    case TRACE_DOWNLOADS:
        /* It may have waited for a kernel that ended meanwhile. */
        if (meter->last_end[TRACE_KERNELS] <= start) costs_learn_link(1 + device, LINK_DOWN, bytes, ns);
        return;
    case TRACE_UPLOADS:
        costs_learn_link(1 + device, LINK_UP, bytes, ns);
        break;
    default:
        break;
    }
    reading->engines[TRACE_KERNELS].since = later(reading->engines[TRACE_KERNELS].since, ticks);
}
