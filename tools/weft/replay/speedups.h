/* How much faster than a core each of a trace's devices ran each task's like, where the trace shows both.
 * Tasks are alike if they have the same kernel, bytes and work-items. Devices of one name count as the first.
 */
#ifndef WEFT_TOOL_SPEEDUPS_H
#define WEFT_TOOL_SPEEDUPS_H

#include "tools/weft/trace/trace.h"

struct speedups *speedups_measure(const struct trace *trace);
void speedups_free(struct speedups *speedups);

/* From tasks that are alike, or else from the kernel's other tasks. 0 if the trace does not show it. */
double speedups_find(const struct speedups *speedups, const struct trace_step *task, uint32_t device);
/* The device on which the task ran, or TRACE_NONE. */
uint32_t speedups_device_of(const struct speedups *speedups, const struct trace_step *task);

#endif
