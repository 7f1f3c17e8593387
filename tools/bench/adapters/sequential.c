/* The baseline: a task is a call. */
typedef char fib_children;

#include "workloads/fib.h"
#include "workloads/flow.h"

static inline void task_submit(const struct flow *flow, const struct graph_task *task)
{
    task_call(flow, task);
}

static inline void fib_spawn(fib_children *children, int n, long *result)
{
    (void)children;
    /* Or the compiler folds the recursion, and most calls never happen. */
    static void (*volatile const body)(int, long *) = fib_body;
    body(n, result);
}

static inline void fib_join(fib_children *children)
{
    (void)children;
}

const struct adapter adapter = {.flow = flow_submit, .fib = fib_root};
