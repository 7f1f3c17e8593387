/* Mutual exclusion between siblings whose commute accesses overlap. A task takes its tokens, all or
 * nothing, just before it starts, so there are about as many holders as processors. */
#ifndef WEFT_GRAPH_TOKENS_H
#define WEFT_GRAPH_TOKENS_H

#include "runtime/graph/task.h"

/* If false, the task is parked, and a later call lists it as ready again. */
bool tokens_acquire(struct task *task, struct task_list *ready);
void tokens_release(struct task *task, struct task_list *ready);

#endif
