/* A runtime that drops dependences, for the result check to catch. It orders only the tasks that write
 * the same block, and finishes one block before it starts on the next. */
#include "workloads/flow.h"

static size_t current_block;

static inline void task_submit(const struct flow *flow, const struct graph_task *task)
{
    if (task->out == current_block) task_call(flow, task);
}

static void flow_run(const struct flow *flow)
{
    for (current_block = flow->graph.blocks; current_block-- > 0;) flow_submit(flow);
}

const struct adapter adapter = {.flow = flow_run};
