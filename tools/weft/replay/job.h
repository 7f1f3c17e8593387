/* The traces of a job's ranks, and which of their deferred tasks belong together. */
#ifndef WEFT_TOOL_JOB_H
#define WEFT_TOOL_JOB_H

#include "tools/weft/replay/workload.h"

enum { JOB_MAX_RANKS = 256 };

/* A deferred task. One whose other end is in no trace has no role, and takes its recorded time. */
struct errand {
    const struct trace_deferral *deferral; /* NULL for any other step */
    enum weft_role role;
    uint32_t number; /* among the job's messages, or among its collectives */
    uint64_t bytes;  /* of its largest access */
    bool has_shares; /* a collective whose bytes grow with the number of ranks */
};

struct job_rank {
    struct trace *trace;
    struct workload *workload;
    struct errand *errands; /* by step; NULL if the trace is replayed alone */
};

struct job {
    ARRAY(struct job_rank) ranks;
    uint32_t messages, collectives;
    /* Sums over the ranks, and then the greatest of any. */
    uint32_t tasks, left_out;
    double recorded_ns, critical_ns, area_ns;
};

/* Reads PATH, or PATH.rank0 and its fellows. These two explain on stderr why they exit. */
struct job *job_load(const char *path);
void job_prepare(struct job *job, const struct machine *machine);
void job_free(struct job *job);

static inline bool job_has_network(const struct job *job)
{
    return array_count(job->ranks) > 1;
}

#endif
