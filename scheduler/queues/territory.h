/* A share of the data for each place, for programs that sweep many blocks again and again.
 *
 * If moving a block takes longer than a job on it, no choice for one job can repay the move, but a steady
 * share does. Blocks that are neighbours in memory tend to read each other's edges, so a share is a range of
 * addresses. */
#ifndef WEFT_QUEUES_TERRITORY_H
#define WEFT_QUEUES_TERRITORY_H

#include "survey.h"

#define NO_PLOT UINT32_MAX

/* A block, which stands for all the jobs that have its centre. */
struct plot {
    uintptr_t centre;
    float weight; /* of one of them, against the typical job */
    int owner;
};

/* All zeros is one that is not in force. */
struct territory {
    bool in_force;
    bool is_unsettled;       /* another survey should follow soon */
    LIST(struct plot) plots; /* by address */
    uint32_t places;         /* these four describe the typical job */
    double device_ns, cpu_ns, move_ns;
    size_t typical_jobs;
    double dealt[WEFT_MAX_PLACES]; /* the shares, before any trade */
};

void territory_free(struct territory *territory);

/* After a new survey, which began at `followed` jobs. Plots keep their owners unless much has changed. */
void territory_renew(struct territory *territory, const struct survey *survey, size_t followed);

/* Whether so few jobs are ready or running that each had better go wherever it ends first. */
static inline bool territory_is_deserted(const struct territory *territory, size_t followed)
{
    enum { PLOTS_PER_JOB = 32 };
    return followed * PLOTS_PER_JOB < territory->plots.count;
}

static inline bool territory_dwarfs(const struct territory *territory, const struct node *node)
{
    enum { SMALLEST_PART = 8 };
    return node->move_ns * SMALLEST_PART < territory->move_ns;
}

/* A small job, such as the copy of a halo, goes with a job that it feeds. NO_PLOT for the other jobs that are
 * not typical, and those that lie far from all plots. */
uint32_t territory_find(const struct territory *territory, const struct survey *survey, uint32_t index);

static inline bool territory_borders(const struct territory *territory, uint32_t plot, int place)
{
    return (plot > 0 && territory->plots.at[plot - 1].owner == place) ||
           (plot + 1 < territory->plots.count && territory->plots.at[plot + 1].owner == place);
}

#endif
