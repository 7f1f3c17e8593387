/* Putting first the tasks that an urgent task waits for. Each goes by the earliest such task that it leads
 * to. Otherwise a stencil runs its interior many steps ahead, and has nothing left to do while its borders
 * travel. */
#ifndef WEFT_DISPATCH_HASTEN_H
#define WEFT_DISPATCH_HASTEN_H

#include "runtime/dispatch/station.h"

/* For the urgent task that has just been consulted. The station is locked. */
void hasten_predecessors(struct station *station);

#endif
