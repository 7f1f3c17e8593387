/* From a gathered source to a built program and its signatures, by way of the cache where it can. */
#ifndef WEFT_OPENCL_BUILD_H
#define WEFT_OPENCL_BUILD_H

#include "../source/gather.h"
#include "signature.h"

/* Starts as zeros. */
typedef struct ocl_build {
    cl_program handle;
    ocl_signatures signatures;
} ocl_build;

/* WEFT_EBUILD means that the source is at fault, and another try would end the same way. */
int ocl_build_make(ocl_device *device, const ocl_source *source, ocl_build *build);
void ocl_build_free(ocl_build *build);

#endif
