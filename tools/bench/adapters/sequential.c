/* The baseline: a task is a call. */
typedef char call_group;

#include "workloads/flow.h"
#include "workloads/recursion.h"

static inline void task_submit(const struct flow *flow, const struct graph_task *task)
{
    task_call(flow, task);
}

static inline void calls_begin(enum recursion recursion)
{
    (void)recursion;
}

static inline void call_spawn(call_group *children, enum recursion recursion, long n, long *result)
{
    (void)children;
    /* Or the compiler folds the recursion, and most calls never happen. */
    void (*volatile const body)(long, long *) = call_bodies[recursion];
    body(n, result);
}

static inline void calls_join(call_group *children, enum recursion recursion)
{
    (void)children, (void)recursion;
}

const struct adapter adapter = {.flow = flow_submit, .recurse = recursion_root};
