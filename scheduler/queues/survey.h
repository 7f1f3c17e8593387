/* A copy of the graph that lies behind some unfinished jobs, with its costs and its longest paths. */
#ifndef WEFT_QUEUES_SURVEY_H
#define WEFT_QUEUES_SURVEY_H

#include "estimate.h"
#include "list.h"

#define NO_NODE UINT32_MAX

struct node {
    const weft_job *job; /* only to compare with, since it may have finished */
    uint32_t first_edge, edge_count;
    uint32_t places;  /* 0 for a join */
    int32_t priority; /* its own, or a higher one of a descendant */
    float ns;         /* at its fastest place */
    float device_ns;  /* on its fastest device; 0 if none can run it */
    float rank;       /* the longest path from its start on, by `ns` */
    float move_ns;    /* to upload its block; 0 if it has no choice of place */
    uintptr_t centre; /* of that block */
    bool started;
    float earliest; /* scratch for forecasts */
};

/* A node comes after all its successors. All zeros but `machine` is an empty survey. */
struct survey {
    const weft_machine *machine;
    int places;
    float lag;      /* added to each job on a path */
    uint32_t stamp; /* differs for each survey */
    LIST(struct node) nodes;
    LIST(struct estimate) estimates; /* `places` for each node; `ns` is a guess where none is known */
    LIST(uint32_t) edges;
    LIST(struct step {
        weft_job *job;
        weft_cursor cursor;
    })
    path;
};

void survey_restart(struct survey *survey);
void survey_free(struct survey *survey);

/* Finds or adds the job's node, and those of its descendants. Neither the job nor they can finish meanwhile.
 * Short of memory, it leaves descendants out, so that `reserved` more jobs still fit. NO_NODE if this one
 * does not. */
uint32_t survey_add(struct survey *survey, weft_job *job, size_t reserved);
/* Asks again for the job's estimates. Ranks stay as they are. */
void survey_refresh(struct survey *survey, uint32_t index, const weft_job *job);

static inline const struct estimate *survey_estimates(const struct survey *survey, uint32_t node)
{
    return &survey->estimates.at[(size_t)node * (size_t)survey->places];
}

#endif
