/* Putting a prepared task on the kernel lane. */
#ifndef WEFT_OPENCL_LAUNCH_H
#define WEFT_OPENCL_LAUNCH_H

#include "device.h"

int ocl_launch_start(ocl_device *device, const weft_launch *launch, void *tag);

#endif
