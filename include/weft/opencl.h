/* For a kernel's .enqueue version, which puts its own work on the queue that Weft hands it. */
#ifndef WEFT_OPENCL_H
#define WEFT_OPENCL_H

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>
#include <weft.h>

/* What an access or a weft_scratch arrives as. `mem` is NULL for a count of 0. */
typedef struct weft_cl_buffer {
    cl_mem mem;
    size_t offset; /* in bytes; a multiple of the element size */
} weft_cl_buffer;

#endif
