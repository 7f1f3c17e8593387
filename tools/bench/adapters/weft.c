#include <weft.h>

typedef char call_group;

#include "status.h"
#include "workloads/cell.h"
#include "workloads/flow.h"
#include "workloads/recursion.h"

#define KERNEL_FUNCTION(name, inputs)                                             \
    static void name##_cpu(void *const *arg)                                      \
    {                                                                             \
        name##_body(weft_arg(arg, 0, long), arg[1], (inputs) > 0 ? arg[2] : NULL, \
                    (inputs) > 1 ? arg[3] : NULL, (inputs) > 2 ? arg[4] : NULL);  \
    }
TASK_KINDS(KERNEL_FUNCTION)

#define KERNEL(kind, inputs) {.name = #kind, .cpu = kind##_cpu},
static weft_kernel kernels[] = {TASK_KINDS(KERNEL)};

/* The same updates, with their inputs in one range. */
#define RANGE_FUNCTION(name, inputs)                                                  \
    static void name##_range_cpu(void *const *arg)                                    \
    {                                                                                 \
        const struct cell *in = arg[2];                                               \
        name##_body(weft_arg(arg, 0, long), arg[1], in, (inputs) > 1 ? in + 1 : NULL, \
                    (inputs) > 2 ? in + 2 : NULL);                                    \
    }
CELL_KINDS(RANGE_FUNCTION)

#define RANGE_KERNEL(kind, inputs) {.name = #kind "_range", .cpu = kind##_range_cpu},
static weft_kernel range_kernels[] = {CELL_KINDS(RANGE_KERNEL)};

static inline void task_submit(const struct flow *flow, const struct graph_task *task)
{
    weft_kernel *kernel = &kernels[task->kind];
    char *out = flow_block(flow, task->out);
    size_t n = flow->block_bytes;
    if (flow->graph.has_ranges) {
        weft_task(&range_kernels[task->kind], weft_value(flow->value), weft_inout(out, n),
                  weft_in(flow_block(flow, task->in[0]), task->inputs * n));
        return;
    }
#define INPUT(i) weft_in(flow_block(flow, task->in[i]), n)
    switch (task->inputs) {
    case 0:
        weft_task(kernel, weft_value(flow->value), weft_inout(out, n));
        break;
    case 1:
        weft_task(kernel, weft_value(flow->value), weft_inout(out, n), INPUT(0));
        break;
    case 2:
        weft_task(kernel, weft_value(flow->value), weft_inout(out, n), INPUT(0), INPUT(1));
        break;
    default:
        weft_task(kernel, weft_value(flow->value), weft_inout(out, n), INPUT(0), INPUT(1), INPUT(2));
    }
}

static void flow_run(const struct flow *flow)
{
    flow_submit(flow);
    status_check(weft_wait());
}

static weft_graph *recorded;

static void graph_record(const struct flow *flow)
{
    status_check(weft_graph_begin());
    flow_submit(flow);
    recorded = weft_graph_end();
    status_check(recorded == NULL);
}

static void graph_rerun(size_t times)
{
    status_check(weft_graph_run(recorded, times));
    status_check(weft_wait());
}

static void graph_discard(void)
{
    weft_graph_free(recorded);
}

#define CALL_FUNCTION(name)                          \
    static void name##_cpu(void *const *arg)         \
    {                                                \
        name##_body(weft_arg(arg, 0, long), arg[1]); \
    }
CALL_FUNCTION(fib)
CALL_FUNCTION(scoped_fib)
CALL_FUNCTION(tree)

static weft_kernel call_kernels[] = {[FIB] = {.name = "fib", .cpu = fib_cpu},
                                     [SCOPED_FIB] = {.name = "scoped_fib", .cpu = scoped_fib_cpu},
                                     [TREE] = {.name = "tree", .cpu = tree_cpu}};

static inline void calls_begin(enum recursion recursion)
{
    if (recursion == SCOPED_FIB) status_check(weft_scope_begin());
}

static inline void call_spawn(call_group *children, enum recursion recursion, long n, long *result)
{
    (void)children;
    weft_task(&call_kernels[recursion], weft_value(n), weft_out(result, 1));
}

static inline void calls_join(call_group *children, enum recursion recursion)
{
    (void)children;
    status_check(recursion == SCOPED_FIB ? weft_scope_end() : weft_wait());
}

static void runtime_start(int threads)
{
    status_check(weft_init(&(weft_config){.workers = threads}));
}

static void runtime_stop(void)
{
    status_check(weft_shutdown());
}

const struct adapter adapter = {.start = runtime_start,
                                .stop = runtime_stop,
                                .flow = flow_run,
                                .recurse = recursion_root,
                                .build = graph_record,
                                .rerun = graph_rerun,
                                .discard = graph_discard,
                                .runs_to_plan = 24};
