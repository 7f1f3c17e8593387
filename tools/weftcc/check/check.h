/* Finds what would make a program's tasks give another answer than its sequential run. What is certain is an
 * error, and what is likely is a warning. */
#ifndef WEFTCC_CHECK_H
#define WEFTCC_CHECK_H

#include "model/task.h"

/* What a version does, against what the task declares. */
void check_version(program *p, const task *t, const version *v);
/* What a function does with its tasks' data before it waits. */
void check_flow(program *p, const node *function);
/* Whether OpenMP's pragmas keep their meaning. */
void check_openmp(program *p);
/* Whether the iterations of parallel loops get in each other's way. */
void check_nest(program *p, const task *t, const version *v, const list *loops);

/* A jump from inside `region` to outside it, or the other way; NULL if there is none. `continues` allows
 * those that go on with the loop whose body it is. */
const node *jump_crossing(const node *region, bool continues);
const char *jump_name(const node *jump);

#endif
