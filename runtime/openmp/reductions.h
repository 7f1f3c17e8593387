/* Task reductions. The compiler's code sets up and combines the copies; the runtime only finds them.
 *
 * The compiler describes a construct's variables in a table of words. Each thread has a block with a copy of
 * every variable, and the blocks lie one after another. */
#ifndef WEFT_OPENMP_REDUCTIONS_H
#define WEFT_OPENMP_REDUCTIONS_H

#include "runtime/openmp/task.h"

enum {
    TABLE_COUNT,
    TABLE_BLOCK_BYTES,
    TABLE_BLOCKS, /* the compiler puts their alignment here */
    TABLE_NEXT = 4,
    TABLE_INDEX, /* libgomp's, and 0 in a table that is registered here */
    TABLE_BLOCKS_END,
    TABLE_VARIABLES, /* three words each: its address, its offset in a block, and one for libgomp */
};

/* Allocates the blocks, for the task's innermost taskgroup. */
void reductions_register(struct omp_task *task, uintptr_t *table);

#endif
