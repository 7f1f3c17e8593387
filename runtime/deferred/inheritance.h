/* Putting first the tasks that an urgent task waits for. Each goes by the earliest such task that it leads
 * to. Otherwise a stencil runs its interior many steps ahead, and has nothing left to do while its borders
 * travel. */
#ifndef WEFT_DEFERRED_INHERITANCE_H
#define WEFT_DEFERRED_INHERITANCE_H

#include "runtime/exec/submit_context.h"

/* For the urgent task that has just been consulted. The submit context is locked. */
void inheritance_raise_predecessors(struct submit_context *here);

#endif
