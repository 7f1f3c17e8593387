/* What a ready list's survey says of the time to come. The ready list is open. */
#ifndef WEFT_QUEUES_FORECAST_H
#define WEFT_QUEUES_FORECAST_H

#include "ready_list.h"
#include <math.h>

/* How the work would best be shared out, were it not for its dependences. */
struct forecast {
    uint32_t stamp;    /* of the survey */
    double rate;       /* at which the machine gets through work, in units of the fastest device */
    double threshold;  /* the acceleration below which work belongs on the CPUs */
    double end;        /* the earliest time by which all can be done */
    double horizon;    /* the most time that any forecast has seen ahead */
    double paid_until; /* keeps the effort of answering in proportion to the time that passes */
};

/* Infinite if no CPU can run it, and 0 if no device can. */
static inline double acceleration_of(const struct ready_list *list, uint32_t index)
{
    const struct node *node = ready_list_node(list, index);
    if (!(node->places & WEFT_PLACE_CPU)) return INFINITY;
    return node->device_ns > 0 ? ready_list_time(list, index, WEFT_HOST) / node->device_ns : 0;
}

void forecast_renew(struct forecast *forecast, const struct ready_list *list);

/* Whether all would be done no later if a CPU took `ns` over this job. */
bool forecast_allows_cpu(struct forecast *forecast, struct ready_list *list, const struct ready *ready,
                         double ns);

#endif
