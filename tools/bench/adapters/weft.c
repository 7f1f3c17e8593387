#include <weft.h>

typedef char fib_children;

#include "status.h"
#include "workloads/fib.h"
#include "workloads/flow.h"

#define KERNEL_FUNCTION(name, inputs)                                             \
    static void name##_cpu(void *const *arg)                                      \
    {                                                                             \
        name##_body(weft_arg(arg, 0, long), arg[1], (inputs) > 0 ? arg[2] : NULL, \
                    (inputs) > 1 ? arg[3] : NULL, (inputs) > 2 ? arg[4] : NULL);  \
    }
TASK_KINDS(KERNEL_FUNCTION)

#define KERNEL(kind, inputs) {.name = #kind, .cpu = kind##_cpu},
static weft_kernel kernels[] = {TASK_KINDS(KERNEL)};

static inline void task_submit(const struct flow *flow, const struct graph_task *task)
{
    weft_kernel *kernel = &kernels[task->kind];
    char *out = flow_block(flow, task->out);
    size_t n = flow->block_bytes;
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

static void fib_cpu(void *const *arg)
{
    fib_body(weft_arg(arg, 0, int), arg[1]);
}

static weft_kernel fib_kernel = {.name = "fib", .cpu = fib_cpu};

static inline void fib_spawn(fib_children *children, int n, long *result)
{
    (void)children;
    weft_task(&fib_kernel, weft_value(n), weft_out(result, 1));
}

static inline void fib_join(fib_children *children)
{
    (void)children;
    status_check(weft_wait());
}

static void runtime_start(int threads)
{
    status_check(weft_init(&(weft_config){.workers = threads}));
}

static void runtime_stop(void)
{
    status_check(weft_shutdown());
}

const struct adapter adapter = {
    .start = runtime_start, .stop = runtime_stop, .flow = flow_run, .fib = fib_root};
