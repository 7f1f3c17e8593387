/* The time that a device's driver took to start each kernel, as a trace shows it. */
#ifndef WEFT_TOOL_PREPARATION_H
#define WEFT_TOOL_PREPARATION_H

#include "tools/weft/trace/trace.h"

/* The first launch on a device may open it and build the kernel. */
struct preparation {
    int64_t first_ns, usual_ns;
};

/* For each of the trace's kernels, the means over the devices of this name, or zeros. The caller frees it. */
struct preparation *preparation_measure(const struct trace *trace, const char *device_name);

#endif
