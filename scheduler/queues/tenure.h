/* Handing out the jobs that belong to a plot of the board's territory. The board is open. */
#ifndef WEFT_QUEUES_TENURE_H
#define WEFT_QUEUES_TENURE_H

#include "board.h"

/* The place's most urgent one, or NULL. A worker prefers one whose data is on its NUMA node. */
struct ready *tenure_find_own(struct board *board, int place, int worker, const weft_filter *filter);

/* A place that has run out of work takes over a plot next to its own, from one that has plenty. Returns the
 * plot's job, or NULL. `free_in` is how long each place is busy with what it has. */
struct ready *tenure_trade(struct board *board, int place, const double *free_in);

#endif
