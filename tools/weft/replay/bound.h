/* The area bound: the least time in which some work fits on unequal processors, if tasks had no dependences
 * and could be split. It needs only the C library. */
#ifndef WEFT_TOOL_BOUND_H
#define WEFT_TOOL_BOUND_H

#include <stddef.h>

#define BOUND_MAX_KINDS 32

/* There are `tasks[c]` tasks of class c, or one if `tasks` is NULL, and `processors[k]` processors of kind k.
 * One such task takes `times[c * kinds + k]` on one of them, or INFINITY if it cannot run there.
 * The result is in the unit of the times, and is INFINITY if some task can run nowhere. With more than
 * about 20 kinds it may fall a little short of the best bound. */
double bound_area(size_t classes, size_t kinds, const double *times, const double *tasks,
                  const int *processors);

#endif
