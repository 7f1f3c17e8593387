/* The OpenCL kernel of a task, whose parameters follow its slots. */
#ifndef WEFTCC_KERNEL_H
#define WEFTCC_KERNEL_H

#include "kernel/order.h"
#include "opencl/generator.h"

typedef struct kernel {
    const char *entry, *source;
    /* Host statements that set weft_grid and weft_group from the task's values; empty for one work-item. */
    const char *geometry;
    bool is_exact; /* a work-item runs one iteration, so any work-group will do */
    const gen_unit *unit;
    order order;
} kernel;

kernel kernel_generate(program *p, task *t, const version *v);

#endif
