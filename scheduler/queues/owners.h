/* Handing out the jobs that belong to a block of the ready list's partition. The ready list is open. */
#ifndef WEFT_QUEUES_OWNERS_H
#define WEFT_QUEUES_OWNERS_H

#include "ready_list.h"

/* The place's most urgent one, or NULL. A worker prefers one whose data is on its NUMA node. */
struct ready *owner_find_own(struct ready_list *list, int place, int worker, const weft_filter *filter);

/* A place that has run out of work takes over a block next to its own, from one that has plenty. Returns the
 * block's job, or NULL. `free_in` is how long each place is busy with what it has. */
struct ready *owner_trade(struct ready_list *list, int place, const double *free_in);

#endif
