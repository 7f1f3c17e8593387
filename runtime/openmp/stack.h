/* More stack for deep nests of tasks.
 *
 * A generation takes more stack here than in libgomp, and a task cannot move to another thread. So once half
 * of the stack is gone, the thread goes on with a new one. */
#ifndef WEFT_OPENMP_STACK_H
#define WEFT_OPENMP_STACK_H

#include "runtime/openmp/team.h"

/* On the member's thread. */
void stack_call(struct member *member, outlined *fn, void *data);
/* For the start of the runtime, which needs more than the smallest stacks have. */
void stack_call_roomy(outlined *fn, void *data);
void stack_free_spare(struct member *member);

#endif
