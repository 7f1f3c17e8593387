/* What a ready list's survey says of the time to come. The ready list is open. */
#ifndef WEFT_QUEUES_FORECAST_H
#define WEFT_QUEUES_FORECAST_H

#include "ready_list.h"

/* How the work would best be shared out, were it not for its dependences. */
struct forecast {
    uint32_t stamp;   /* of the survey */
    size_t finished;  /* of that survey's jobs, by then */
    double devices;   /* in units of the fastest */
    double rate;      /* at which the machine gets through work, in those units */
    double threshold; /* the acceleration below which some of the work belongs on the CPUs */
    double end;       /* the earliest time by which all can be done */
    double horizon;   /* the most time that any forecast has seen ahead */
};

/* Does nothing until there is a new survey, or a good part of its jobs have finished. It may reorder the
 * ready jobs. */
void forecast_renew(struct forecast *forecast, struct ready_list *list);

/* Whether the other ready jobs would keep the devices busy while a CPU took `ns` over this one. */
bool forecast_covers(const struct forecast *forecast, const struct ready_list *list,
                     const struct ready *ready, double ns);

#endif
