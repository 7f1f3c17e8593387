/* What a board's survey says of the time to come. The board is open. */
#ifndef WEFT_QUEUES_FORECAST_H
#define WEFT_QUEUES_FORECAST_H

#include "board.h"
#include <math.h>

/* How the work would best be shared out, were it not for its dependences. */
struct forecast {
    uint32_t stamp;    /* of the survey */
    double rate;       /* at which the machine gets through work, in units of the fastest device */
    double threshold;  /* the acceleration below which work belongs on the CPUs */
    double end;        /* the earliest time by which all can be done */
    double paid_until; /* keeps the effort of answering in proportion to the time that passes */
};

/* Infinite if no CPU can run it, and 0 if no device can. */
static inline double acceleration_of(const struct board *board, uint32_t index)
{
    const struct node *node = board_node(board, index);
    if (!(node->places & WEFT_PLACE_CPU)) return INFINITY;
    return node->device_ns > 0 ? board_time(board, index, WEFT_HOST) / node->device_ns : 0;
}

void forecast_renew(struct forecast *forecast, const struct board *board);

/* Whether all would be done no later if a CPU took `ns` over this job. */
bool forecast_allows_cpu(struct forecast *forecast, struct board *board, const struct ready *ready,
                         double ns);

#endif
