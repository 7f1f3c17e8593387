/* The starts and ends of the slices of all lanes, in order of time. */
#ifndef WEFT_TOOL_SWEEP_H
#define WEFT_TOOL_SWEEP_H

#include "tools/weft/trace/trace.h"

struct sweep_event {
    int64_t time;
    const struct trace_slice *slice;
    uint32_t lane;
    bool starts;
};

/* `stage` names the job, for its progress. */
void trace_sweep(const struct trace *trace, const char *stage,
                 void (*visit)(const struct sweep_event *event, void *data), void *data);

#endif
