/* One device and one queue, for the hand-written programs. A call that fails ends the program. */
#ifndef BENCH_SKELETONS_HOST_H
#define BENCH_SKELETONS_HOST_H

#include "device/program.h"
#include "support.h"

/* Builds NAME.cl of this folder. */
void host_start(const char *name);
int host_finish(void);
cl_kernel kernel_get(const char *name);
/* `contents` may be NULL. */
cl_mem buffer_create(size_t bytes, void *contents);
void buffer_read(cl_mem buffer, size_t bytes, void *to);
void kernel_launch(cl_kernel kernel, size_t items, size_t group);
#define ARGUMENT(kernel, index, x) OPENCL(clSetKernelArg, kernel, index, sizeof(__typeof__(x)), &(x))

#endif
