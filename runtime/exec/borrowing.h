/* Borrowing an OpenMP team's threads for the length of a wait.
 *
 * They spin for milliseconds after a region, on the cores that the workers would need. So the workers doze,
 * and those threads take their slots. */
#ifndef WEFT_EXEC_BORROWING_H
#define WEFT_EXEC_BORROWING_H

#include "runtime/exec/engine.h"

/* Starts as zeros. */
struct borrowing {
    atomic_bool is_over, lacks_a_thread;
    bool is_open;
    size_t stack_bytes; /* what a task can count on, here or on a worker */
};

/* At each start of a runtime that has workers of its own. */
void borrowing_setup(void);

/* For an application thread that is about to wait. Borrowed threads take any task and must finish it before
 * the wait returns, so `takes_any` says whether the waiter might do the same. */
void borrowing_begin(struct borrowing *borrowing, bool takes_any);
void borrowing_end(struct borrowing *borrowing);

#endif
