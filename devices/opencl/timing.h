/* When commands ran, by the device's profiling counter, for a host that asks. */
#ifndef WEFT_OPENCL_TIMING_H
#define WEFT_OPENCL_TIMING_H

#include "queue.h"

/* The command has just been enqueued. */
void ocl_timing_begin(ocl_command *command);
/* It has finished, and still has its event. */
void ocl_timing_end(ocl_device *device, enum ocl_lane lane, ocl_command *command);
/* It has a tag, and is about to be reported. */
void ocl_timing_report(ocl_device *device, const ocl_command *command);

#endif
