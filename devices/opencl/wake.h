/* Event callbacks, used only to wake the driving thread: they can be late, or never come. */
#ifndef WEFT_OPENCL_WAKE_H
#define WEFT_OPENCL_WAKE_H

#include "device.h"

void ocl_wake_enable(ocl_device *device);
/* No `wake` of the host's is running or will run once this returns. */
void ocl_wake_disable(ocl_device *device);
void ocl_wake_after(ocl_device *device, cl_event event);

#endif
