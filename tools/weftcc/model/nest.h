/* The loops that `#pragma weft for` marks. */
#ifndef WEFTCC_NEST_H
#define WEFTCC_NEST_H

#include "model/task.h"

enum { NEST_MOST_LOOPS = 3 };

typedef struct loop {
    list *preamble; /* the statements between the loop around it, or the task's start, and it */
    const node *statement, *body;
    variable *counter;
    const node *first, *limit, *step; /* `step` is NULL for 1 */
    bool counts_down, includes_limit;
    bool seeks_limit; /* its test is != */
} loop;

/* NULL unless the for statement counts an integer up or down to a limit. */
loop *loop_recognise(const node *statement);
/* Outermost first, and empty if the body has none. Reports those that a device cannot run. */
list *nest_find(const node *body);

/* Whether a step may carry the counter past the end of its type, and back before the limit. */
bool loop_may_step_round(const loop *l);
/* C for how often the loop runs. `bounds` spells the first value in the counter's type, the limit and the
 * step; `wide` is a 64-bit unsigned type. */
const char *loop_count(const loop *l, const char *const bounds[3], const char *wide);

/* How many it takes to outweigh a work-item's part in a reduction. */
long loop_iterations_an_item(const loop *l);

/* Marks the `out` sections that a task's loops are seen to write completely. */
void nest_mark_overwritten(task *t, const list *loops);

#endif
