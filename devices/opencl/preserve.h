/* Keeping the program's state across the calls in which a driver starts, or starts its compiler.
 *
 * Drivers and their LLVM install signal handlers for the whole process, and may change the calling thread's
 * alternate stack, mask and floating-point mode. Threads that they start inherit the last two. */
#ifndef WEFT_OPENCL_PRESERVE_H
#define WEFT_OPENCL_PRESERVE_H

#include <fenv.h>
#include <signal.h>
#include <stddef.h>

typedef struct ocl_preserved {
    sigset_t mask;
    stack_t alternate_stack;
    fenv_t floating_point;
    size_t libraries; /* how many were loaded */
} ocl_preserved;

ocl_preserved ocl_preserve_begin(void);
/* Gives this thread what a driver's threads should inherit: the default floating-point mode, and all signals
 * but faults blocked, OCL_DRIVER_MARK among them. */
void ocl_preserve_neutralise(void);
void ocl_preserve_end(const ocl_preserved *before);

/* Lasts to the end of the block. */
#define OCL_PRESERVE \
    __attribute__((cleanup(ocl_preserve_end), unused)) const ocl_preserved before_ = ocl_preserve_begin()

/* For a call of the driver. */
#define OCL_PRESERVING(call)       \
    ({                             \
        OCL_PRESERVE;              \
        ocl_preserve_neutralise(); \
        call;                      \
    })

#endif
