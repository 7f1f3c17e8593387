/* Times a device's commands from when they are seen to end, for the cost model. An engine starts a command
 * when it has been queued and the engine's last one has ended. */
#ifndef WEFT_MEMORY_METER_H
#define WEFT_MEMORY_METER_H

#include "runtime/trace/format.h"

/* One batch's commands. All zeros is the start. */
struct reading {
    struct {
        uint64_t since; /* ticks */
        size_t bytes;
        unsigned outstanding;
    } engines[TRACE_ENGINES];
    int64_t kernel_ns; /* apart from its uploads; 0 until it has ended */
};

struct meter {
    uint64_t last_end[TRACE_ENGINES];
};

static inline void meter_queue(struct reading *reading, enum trace_engine engine, uint64_t ticks,
                               size_t bytes)
{
    if (reading->engines[engine].outstanding++ == 0) {
        reading->engines[engine].since = ticks;
        reading->engines[engine].bytes = 0;
    }
    reading->engines[engine].bytes += bytes;
}

void meter_end(struct meter *meter, struct reading *reading, enum trace_engine engine, int device,
               uint64_t ticks);

#endif
