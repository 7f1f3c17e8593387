/* A share of the data for each place, for programs that sweep many blocks again and again.
 *
 * If moving a block takes longer than a job on it, no choice for one job can repay the move, but a steady
 * share does. Blocks that are neighbours in memory tend to read each other's edges, so a share is a range of
 * addresses. */
#ifndef WEFT_QUEUES_PARTITION_H
#define WEFT_QUEUES_PARTITION_H

#include "survey.h"

#define NO_BLOCK UINT32_MAX

/* A block, which stands for all the jobs that have its centre. */
struct block {
    uintptr_t centre;
    const weft_profile *profile; /* of one of them */
    float weight;                /* of that one, against the typical job */
    int owner;
};

/* All zeros is one that is not in force. */
struct partition {
    bool in_force;
    bool is_unsettled;         /* another survey should follow soon */
    LIST(struct block) blocks; /* by address */
    uint32_t places;           /* these four describe the typical job */
    double device_ns, cpu_ns, move_ns;
    size_t typical_jobs;
    double dealt[WEFT_MAX_PLACES]; /* the shares, before any trade */
};

void partition_free(struct partition *partition);

/* After a new survey, which began at `followed` jobs. Blocks keep their owners unless much has changed. */
void partition_renew(struct partition *partition, const struct survey *survey, size_t followed);

/* Whether so few jobs are ready or running that each had better go wherever it ends first. */
static inline bool partition_has_few_jobs(const struct partition *partition, size_t followed)
{
    enum { BLOCKS_PER_JOB = 32 };
    return followed * BLOCKS_PER_JOB < partition->blocks.count;
}

static inline bool partition_dwarfs(const struct partition *partition, const struct node *node)
{
    enum { SMALLEST_PART = 8 };
    return node->move_ns * SMALLEST_PART < partition->move_ns;
}

/* A small job, such as the copy of a halo, goes with a job that it feeds. NO_BLOCK for the other jobs that
 * are not typical, and those that lie far from all blocks. */
uint32_t partition_find(const struct partition *partition, const struct survey *survey, uint32_t index);

static inline bool partition_borders(const struct partition *partition, uint32_t block, int place)
{
    return (block > 0 && partition->blocks.at[block - 1].owner == place) ||
           (block + 1 < partition->blocks.count && partition->blocks.at[block + 1].owner == place);
}

#endif
