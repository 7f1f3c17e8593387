/* Built twice: by GCC for libgomp, and by Clang for libomp. */
#include <omp.h>

typedef char call_group;

#include "adapters/server.h"
#include "adapters/taskwait.h"
#include "support.h"
#include "workloads/flow.h"
#include "workloads/recursion.h"

size_t taskwait_period;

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
    taskwait_if_due();
}

/* The first thread submits, as under the other runtimes: it has just written the data. */
static void flow_run(const struct flow *flow)
{
#pragma omp parallel
#pragma omp master
    flow_submit(flow);
}

static inline void calls_begin(enum recursion recursion)
{
    (void)recursion;
}

static inline void call_spawn(call_group *children, enum recursion recursion, long n, long *result)
{
    (void)children;
    void (*body)(long, long *) = call_bodies[recursion];
#pragma omp task firstprivate(body)
    body(n, result);
}

static inline void calls_join(call_group *children, enum recursion recursion)
{
    (void)children, (void)recursion;
#pragma omp taskwait
}

static long recursion_run(enum recursion recursion, long n)
{
    long result = 0;
#pragma omp parallel
#pragma omp master
    result = recursion_root(recursion, n);
    return result;
}

static void runtime_start(int threads)
{
    omp_set_num_threads(threads);
    taskwait_period = wait_period(threads);
}

const struct adapter adapter = {
    .start = runtime_start, .stop = server_check, .flow = flow_run, .recurse = recursion_run};
