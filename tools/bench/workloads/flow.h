/* The dependent workloads: a graph's tasks, submitted in order by one thread.
 * An adapter includes this file and defines task_submit. */
#ifndef BENCH_FLOW_H
#define BENCH_FLOW_H

#include "adapters/adapter.h"
#include "workloads/kinds.h"

static inline void task_submit(const struct flow *flow, const struct graph_task *task);

static inline char *flow_block(const struct flow *flow, size_t block)
{
    return flow->data + block * flow->block_bytes;
}

/* Runs a task here and now. */
static inline void task_call(const struct flow *flow, const struct graph_task *task)
{
    task_bodies[task->kind](flow->value, flow_block(flow, task->out), flow_block(flow, task->in[0]),
                            flow_block(flow, task->in[1]), flow_block(flow, task->in[2]));
}

static inline void flow_submit(const struct flow *flow)
{
    const struct graph_task *first = flow->graph.tasks, *end = first + flow->graph.length, *task = first;
    for (size_t left = flow->tasks; left > 0; left--) {
        task_submit(flow, task);
        if (++task == end) task = first;
    }
}

#endif
