/* The route that a copy takes. */
#ifndef WEFT_OPENCL_COPY_H
#define WEFT_OPENCL_COPY_H

#include "device.h"

int ocl_copy_start(ocl_device *device, const weft_copy *copy, void *tag);

/* A copy between two different buffers, on the kernel lane and without a tag. */
int ocl_copy_within(ocl_device *device, const weft_copy *copy);

#endif
