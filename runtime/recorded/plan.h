/* A recorded graph as strands, and the edges that remain between them. */
#ifndef WEFT_RECORDED_PLAN_H
#define WEFT_RECORDED_PLAN_H

#include "runtime/recorded/analysis.h"

/* Repetitions are counted from the plan's first, through all its runs. They fall into epochs, of which two
 * may be under way. So a strand has few repetitions to count predecessors for, and has a counter for each. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each group has lines of its own
struct plan {
    struct strand *strands;
    size_t strand_count, sink_count, node_count;
    atomic_uint *counters; /* 1 << ring_log for each strand */
    unsigned ring_log;
    uint64_t epoch_length; /* a power of two */
    bool depth_first;
    struct step *steps;
    uint32_t *edges;

    /* These are constant during a run. */
    struct context *context;
    uint64_t start, end;
    const weft_outline *outline;

    _Alignas(2 * CACHE_LINE) pthread_mutex_t lock; /* for the rest */
    uint64_t finished;                             /* all repetitions before this one are over */
    uint64_t horizon;                              /* no root starts this one */
    size_t sinks_left[2];                          /* of each epoch that is under way, by its parity */
    bool is_stopping;
    struct task_list at_horizon; /* roots */

    struct task ending; /* is done when a run is */
};

/* Beside the predecessors that are left, a counter has a bit for a worker that spins on it, and one that
 * tells its repetition from the next to use it. */
#define COUNTER_LEFT ((1U << 30) - 1)
#define COUNTER_AWAITED (1U << 30)
#define COUNTER_LAP (1U << 31)

static inline atomic_uint *plan_counter(const struct plan *plan, size_t strand, uint64_t repetition)
{
    return &plan->counters[strand << plan->ring_log | (repetition & ((1U << plan->ring_log) - 1))];
}

/* NULL if memory ran out, or if the policy's plan breaks the rules. It points into the analysis. */
struct plan *plan_create(const struct analysis *analysis, const weft_plan *wanted, int workers);
void plan_free(struct plan *plan);

#endif
