/* What a task of a flow does, however it is scheduled. */
#ifndef BENCH_CALL_H
#define BENCH_CALL_H

#include "adapters/adapter.h"
#include "workloads/kinds.h"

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

#endif
