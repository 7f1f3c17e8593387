/* What it took a trace's devices to start each kernel. */
#ifndef WEFT_TOOL_PREPARATION_H
#define WEFT_TOOL_PREPARATION_H

#include "tools/weft/replay/machine.h"

struct start_cost {
    int64_t driver_ns; /* in the calls that launch it */
    int64_t idle_ns;   /* of the device, once it is free and has the kernel and its data */
};

/* The first launch on a device may open it and build the kernel. */
struct preparation {
    struct start_cost first, usual;
};

/* For each of the trace's kernels, the means over the devices of this model's name, or zeros. The caller
 * frees it. */
struct preparation *preparation_measure(const struct trace *trace, const struct simulated_device *model);

#endif
