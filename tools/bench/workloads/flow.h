/* The dependent workloads: a graph's tasks, submitted in order by one thread.
 * An adapter includes this file and defines task_submit. */
#ifndef BENCH_FLOW_H
#define BENCH_FLOW_H

#include "workloads/call.h"

static inline void task_submit(const struct flow *flow, const struct graph_task *task);

static inline void flow_submit(const struct flow *flow)
{
    const struct graph_task *first = flow->graph.tasks, *end = first + flow->graph.length, *task = first;
    for (size_t left = flow->tasks; left > 0; left--) {
        task_submit(flow, task);
        if (++task == end) task = first;
    }
}

#endif
