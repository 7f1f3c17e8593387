/* A StarPU task may not wait for others, so there is no recursion here. */
#include <err.h>
#include <starpu.h>
#include <stdlib.h>

#include "support.h"
#include "workloads/flow.h"

#define BUFFER(i, inputs) ((i) <= (inputs) ? (void *)STARPU_VARIABLE_GET_PTR(buffers[i]) : NULL)
#define CODELET_FUNCTION(name, inputs)                                                       \
    static void name##_cpu(void *buffers[], void *value)                                     \
    {                                                                                        \
        name##_body(*(long *)value, BUFFER(0, inputs), BUFFER(1, inputs), BUFFER(2, inputs), \
                    BUFFER(3, inputs));                                                      \
    }
TASK_KINDS(CODELET_FUNCTION)

#define CODELET(kind, inputs)                            \
    {.name = #kind,                                      \
     .cpu_funcs = {kind##_cpu},                          \
     .nbuffers = 1 + (inputs),                           \
     .modes = {STARPU_RW, STARPU_R, STARPU_R, STARPU_R}, \
     .flags = STARPU_CODELET_NOPLANS},
static struct starpu_codelet codelets[] = {TASK_KINDS(CODELET)};

static starpu_data_handle_t *handles;

/* Filling in the task is cheaper than starpu_task_insert, which copies values to the heap. */
static inline void task_submit(const struct flow *flow, const struct graph_task *task)
{
    struct starpu_task *created = starpu_task_create();
    created->cl = &codelets[task->kind];
    created->cl_arg = (void *)&flow->value;
    created->handles[0] = handles[task->out];
    for (int i = 0; i < task->inputs; i++) created->handles[1 + i] = handles[task->in[i]];
    if (starpu_task_submit(created) != 0) errx(1, "StarPU refused a task");
}

static void flow_run(const struct flow *flow)
{
    flow_submit(flow);
    starpu_task_wait_for_all();
}

static void flow_attach(const struct flow *flow)
{
    handles = memory_get(flow->graph.blocks, sizeof(starpu_data_handle_t));
    for (size_t i = 0; i < flow->graph.blocks; i++)
        starpu_variable_data_register(&handles[i], STARPU_MAIN_RAM, (uintptr_t)flow_block(flow, i),
                                      flow->block_bytes);
}

static void flow_detach(const struct flow *flow)
{
    for (size_t i = 0; i < flow->graph.blocks; i++) starpu_data_unregister(handles[i]);
    free(handles);
}

/* The submitter is not a worker. It shares a core with one, unless BENCH_SUBMITTER_CORE is set. */
static void runtime_start(int threads)
{
    struct starpu_conf conf;
    starpu_conf_init(&conf);
    conf.ncpus = threads > 1 && getenv("BENCH_SUBMITTER_CORE") ? threads - 1 : threads;
    conf.ncuda = conf.nopencl = 0;
    if (starpu_init(&conf) != 0) errx(1, "StarPU did not start");
}

const struct adapter adapter = {.start = runtime_start,
                                .stop = starpu_shutdown,
                                .attach = flow_attach,
                                .detach = flow_detach,
                                .flow = flow_run};
