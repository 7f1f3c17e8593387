/* Built twice: by GCC for libgomp, and by Clang for libomp. */
#include <omp.h>

typedef char fib_children;

#include "workloads/fib.h"
#include "workloads/flow.h"

/* `body` is firstprivate anyway, but Clang 14 crashes unless that is written out. */
static inline void task_submit(const struct flow *flow, const struct graph_task *task)
{
    task_body *body = task_bodies[task->kind];
    long value = flow->value;
    char *out = flow_block(flow, task->out), *a = flow_block(flow, task->in[0]),
         *b = flow_block(flow, task->in[1]), *c = flow_block(flow, task->in[2]);
    switch (task->inputs) {
    case 0:
#pragma omp task firstprivate(body) depend(inout : out[0])
        body(value, out, NULL, NULL, NULL);
        break;
    case 1:
#pragma omp task firstprivate(body) depend(inout : out[0]) depend(in : a[0])
        body(value, out, a, NULL, NULL);
        break;
    case 2:
#pragma omp task firstprivate(body) depend(inout : out[0]) depend(in : a[0], b[0])
        body(value, out, a, b, NULL);
        break;
    default:
#pragma omp task firstprivate(body) depend(inout : out[0]) depend(in : a[0], b[0], c[0])
        body(value, out, a, b, c);
    }
}

/* The first thread submits, as under the other runtimes: it has just written the data. */
static void flow_run(const struct flow *flow)
{
#pragma omp parallel
#pragma omp master
    flow_submit(flow);
}

static inline void fib_spawn(fib_children *children, int n, long *result)
{
    (void)children;
#pragma omp task
    fib_body(n, result);
}

static inline void fib_join(fib_children *children)
{
    (void)children;
#pragma omp taskwait
}

static long fib_run(int n)
{
    long result = 0;
#pragma omp parallel
#pragma omp master
    result = fib_root(n);
    return result;
}

const struct adapter adapter = {.start = omp_set_num_threads, .flow = flow_run, .fib = fib_run};
