/* The devices of all platforms, in one list. */
#ifndef WEFT_OPENCL_PLATFORM_H
#define WEFT_OPENCL_PLATFORM_H

#include "device.h"

int ocl_platform_discover(weft_device_info *found, int capacity);

/* Sets the `id`, `limits` and `identity` of the device that the last discovery put at `index`. */
int ocl_platform_describe(ocl_device *device, int index, cl_platform_id *platform);

#endif
