/* Lets kernels take a pointer at any offset in a buffer, which OpenCL itself does not:
 *
 *     kernel void f(global float *x) { ...
 *     kernel void f(global float *x, ulong weft_offset_0) { x = (__global void *)((...)x + weft_offset_0);
 * ...
 *
 * A parameter gets its offset only together with the statement that applies it, and a wrong guess about a
 * parameter does not compile. A kernel that the source calls, or whose header is hidden, is left as it is. */
#ifndef WEFT_OPENCL_REWRITE_H
#define WEFT_OPENCL_REWRITE_H

#include "../text.h"

#define OCL_OFFSET_PREFIX "weft_offset_"

/* Appends to `rewritten`. False without memory. */
bool ocl_source_rewrite(const char *source, ocl_text *rewritten);

#endif
