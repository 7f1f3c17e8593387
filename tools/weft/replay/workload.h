/* A trace's tasks on another machine: where each can run, how long it takes there, and the bounds that
 * follow. */
#ifndef WEFT_TOOL_WORKLOAD_H
#define WEFT_TOOL_WORKLOAD_H

#include "tools/weft/replay/bound.h"
#include "tools/weft/replay/machine.h"
#include "tools/weft/replay/preparation.h"
#include "tools/weft/trace/graph.h"

struct workload {
    const struct trace *trace;
    const struct machine *machine;
    struct graph *graph;
    /* Kind 0 is a core, and kind 1 + g a device of the machine's group g. */
    size_t kinds;
    double
        *times; /* in ns, by step and then by kind; INFINITY where it cannot run, and 0 if it is left out */
    struct preparation *preparations[BOUND_MAX_KINDS]; /* by kind, and then by kernel */
    uint32_t tasks, left_out;
    double critical_ns, area_ns;
};

/* NULL, with `error` set, if some task can run nowhere on the machine. Warns on stderr of times that it
 * guesses. */
struct workload *workload_create(const struct trace *trace, const struct machine *machine, GError **error);
void workload_free(struct workload *workload);

/* Tasks that never ran have no time, and the runtime makes those that end a reduction anew. */
static inline bool step_is_replayed_task(const struct trace_step *step)
{
    return step_has_run(step) && !(step->flags & TRACE_TASK_COMBINES);
}

static inline double *workload_times(const struct workload *workload, uint32_t step)
{
    return &workload->times[step * workload->kinds];
}

static inline bool workload_has_children(const struct workload *workload, uint32_t task)
{
    return array_at(workload->graph->first_member, task + 1) !=
           array_at(workload->graph->first_member, task + 2);
}

/* The caller's own time before this step. */
int64_t workload_gap(const struct workload *workload, const struct trace_step *step);
/* The least that it costs its submitter to queue the task. */
int64_t workload_queuing_ns(const struct workload *workload, const struct trace_step *task);
/* The machine's device to which the task is tied, or -1. */
int workload_pinned_device(const struct workload *workload, const struct trace_step *task);
/* The kind of the machine's device with this number. */
size_t workload_device_kind(const struct workload *workload, int device);

#endif
