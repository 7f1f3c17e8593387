/* A copy of the graph that lies behind some unfinished jobs, with its costs and its longest paths. */
#ifndef WEFT_QUEUES_SURVEY_H
#define WEFT_QUEUES_SURVEY_H

#include "estimate.h"
#include "list.h"

#define NO_NODE UINT32_MAX
enum { SURVEY_SLOT_BITS = 8, SURVEY_SLOTS = 1 << SURVEY_SLOT_BITS };

struct node {
    const weft_job *job; /* only to compare with, since it may have finished */
    uint32_t first_edge, edge_count;
    uint32_t places;             /* 0 for a join */
    int32_t priority;            /* its own, or a higher one of a descendant */
    float ns;                    /* at its fastest place */
    float device_ns;             /* on its fastest device; 0 if none can run it */
    float rank;                  /* the longest path from its start on, by `ns` */
    float path;                  /* the same, with jobs that belong on the CPUs at their time there */
    float acceleration;          /* infinite if no CPU can run it, and 0 if no device can */
    float move_ns;               /* to upload its block; 0 if it has no choice of place */
    uintptr_t centre;            /* of that block */
    const weft_profile *profile; /* NULL without such a block */
    bool started;
};

/* A node comes after all its successors. All zeros but `machine` is an empty survey. */
struct survey {
    const weft_machine *machine;
    int places;
    float lag;        /* added to each job on a path */
    float cpus_below; /* jobs accelerated less than this belong on the CPUs */
    uint32_t stamp;   /* differs for each survey */
    LIST(struct node) nodes;
    LIST(struct estimate) estimates; /* `places` for each node; `ns` is a guess where none is known */
    LIST(uint32_t) edges;
    LIST(struct step {
        weft_job *job;
        weft_cursor cursor;
        size_t first_found;
    })
    path;
    LIST(uint32_t) found; /* the successors so far of the jobs on `path` */
    /* Jobs with the same profile and size of block are of one kind, and share their times if they have the
     * same places. This hash table holds 1 + the node last timed, for the first kinds that fill half of it.
     * No kind evicts another, since a replay must not depend on the addresses of profiles. */
    uint32_t examples[SURVEY_SLOTS];
    size_t kinds;
};

void survey_restart(struct survey *survey);
void survey_free(struct survey *survey);

/* Finds or adds the job's node, and those of its descendants. Neither the job nor they can finish meanwhile.
 * Short of memory, it leaves descendants out, so that `reserved` more jobs still fit. NO_NODE if this one
 * does not. */
uint32_t survey_add(struct survey *survey, weft_job *job, size_t reserved);
/* After the node's estimates have changed. Nodes of its kind to come will share them. Paths stay as they are.
 */
void survey_sum_up(struct survey *survey, uint32_t index);
/* Sets `cpus_below`, and finds each node's `path` again. */
void survey_divide(struct survey *survey, float cpus_below);

static inline struct estimate *survey_estimates(const struct survey *survey, uint32_t node)
{
    return &survey->estimates.at[(size_t)node * (size_t)survey->places];
}

static inline bool survey_is_sure(const struct survey *survey, uint32_t node)
{
    bool is_sure = true;
    for (int place = 0; place < survey->places; place++)
        is_sure &= !survey_estimates(survey, node)[place].doubt;
    return is_sure;
}

static inline bool survey_belongs_on_cpus(const struct survey *survey, const struct node *node)
{
    return node->acceleration < survey->cpus_below;
}

#endif
