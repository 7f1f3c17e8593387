/* The programs on Weft. A device's kernel is a native kernel on PoCL, so it is asynchronous, as on a GPU.
 *
 * With IRREGULAR_WAY=again, the third pass of a program is timed. IRREGULAR_WAY=recorded also makes a graph
 * of each stretch of top-level submissions between two waits. The first pass records them, and the others
 * only run them. */
#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <weft/opencl.h>

#include "irregular/harness.h"
#include "support.h"

enum { MOST_ACCESSES = MOST_INPUTS + 2, PASSES = 3, MOST_GRAPHS = 1024 };

/* A task's first argument. The cells that it names follow: the inputs, `out` and `inout`. */
struct call {
    const struct kernel *kernel;
    long id, size;
    uint8_t inputs;
    bool has_out, has_inout;
};

static bool is_running;

/* It is false inside a task, since only the program's own submissions are recorded. */
static _Thread_local bool records;

static struct {
    weft_graph *graphs[MOST_GRAPHS];
    int next;
    bool is_open; /* there have been submissions since the last wait */
} stretches;

static void status_require(int status)
{
    if (status != 0) errx(1, "%s", weft_error());
}

static void call_perform(const struct call *call, void *const *cells)
{
    struct task task = {.id = call->id, .size = call->size};
    for (int i = 0; i < call->inputs; i++) task.in[i] = *cells++;
    if (call->has_out) task.out = *cells++;
    if (call->has_inout) task.inout = *cells;
    task_perform(call->kernel, &task);
}

void task_on_cpu(void *const *arg)
{
    bool caller_records = records;
    records = false;
    call_perform(arg[0], arg + 1);
    records = caller_records;
}

/* OpenCL turns each of `buffers` from a cl_mem into an address. */
struct launch {
    struct call call;
    void *buffers[MOST_ACCESSES];
    size_t offsets[MOST_ACCESSES];
};

static void CL_CALLBACK task_on_device(void *argument)
{
    const struct launch *launch = argument;
    void *cells[MOST_ACCESSES] = {0};
    for (int i = 0; i < MOST_ACCESSES && launch->buffers[i]; i++)
        cells[i] = (char *)launch->buffers[i] + launch->offsets[i];
    call_perform(&launch->call, cells);
}

int task_enqueue(void *queue, void *const *arg)
{
    struct launch launch = {.call = weft_arg(arg, 0, struct call)};
    cl_uint count = launch.call.inputs + launch.call.has_out + launch.call.has_inout;
    cl_mem buffers[MOST_ACCESSES];
    const void *places[MOST_ACCESSES];
    for (cl_uint i = 0; i < count; i++) {
        const weft_cl_buffer *buffer = arg[1 + i];
        launch.buffers[i] = buffers[i] = buffer->mem;
        launch.offsets[i] = buffer->offset;
        places[i] = &launch.buffers[i];
    }
    return clEnqueueNativeKernel(queue, task_on_device, &launch, sizeof launch, count, count ? buffers : NULL,
                                 count ? places : NULL, 0, NULL, NULL);
}

/* Returns whether an earlier pass has recorded the stretch. */
static bool stretch_open(void)
{
    if (stretches.next == MOST_GRAPHS) errx(1, "a program may have %d graphs", MOST_GRAPHS);
    bool is_recorded = stretches.graphs[stretches.next] != NULL;
    if (!is_recorded && !stretches.is_open) status_require(weft_graph_begin());
    stretches.is_open = true;
    return is_recorded;
}

static void stretch_run(void)
{
    if (!records || !stretches.is_open) return;
    stretches.is_open = false;
    weft_graph **graph = &stretches.graphs[stretches.next++];
    if (!*graph) *graph = weft_graph_end();
    status_require(!*graph || weft_graph_run(*graph, 1));
}

void runtime_submit(struct kernel *kernel, const struct task *task)
{
    if (records && stretch_open()) return;
    struct call call = {kernel, task->id, task->size, 0, task->out != NULL, task->inout != NULL};
    weft_item items[MOST_ACCESSES + 2];
    size_t count = 1;
    for (int i = 0; i < MOST_INPUTS; i++)
        if (task->in[i]) items[count++] = weft_in(task->in[i], 1);
    call.inputs = (uint8_t)(count - 1);
    items[0] = weft_value(call);
    if (task->out) items[count++] = weft_out(task->out, 1);
    if (task->inout) items[count++] = weft_inout(task->inout, 1);
    if (task->priority) items[count++] = weft_priority(task->priority);
    status_require(weft_submit(&kernel->binding.weft, items, count));
}

void runtime_wait(void)
{
    stretch_run();
    status_require(weft_wait());
}

void scope_begin(void)
{
    stretch_run();
    if (is_running) status_require(weft_scope_begin());
}

void scope_end(void)
{
    stretch_run();
    if (is_running) status_require(weft_scope_end());
}

struct thread {
    pthread_t handle;
    void (*body)(int thread, int workers);
    int number, workers;
};

static void *thread_main(void *argument)
{
    const struct thread *thread = argument;
    thread->body(thread->number, thread->workers);
    return NULL;
}

void runtime_threads(int count, void (*body)(int thread, int workers), int workers)
{
    /* The threads would get other cells in each pass. */
    if (records) exit(CANNOT_RECORD);
    struct thread *threads = memory_get((size_t)count, sizeof *threads);
    for (int i = 0; i < count; i++) {
        threads[i] = (struct thread){.body = body, .number = i, .workers = workers};
        if (pthread_create(&threads[i].handle, NULL, thread_main, &threads[i]) != 0)
            errx(1, "cannot start a thread");
    }
    for (int i = 0; i < count; i++) pthread_join(threads[i].handle, NULL);
    free(threads);
}

DEVICE_KERNEL(open_device)
{
}

/* Opening the device is left out of the time, as starting the workers is. */
void runtime_run(const struct program *program, int workers)
{
    setenv("OCL_ICD_VENDORS", "pocl.icd", 1);
    setenv("POCL_DEVICES", "pthread", 1);
    status_require(
        weft_init(&(weft_config){.workers = workers, .devices = program->uses_device ? "all" : "none"}));
    if (program->uses_device) {
        runtime_submit(&open_device, &(struct task){0});
        runtime_wait();
    }
    const char *way = getenv("IRREGULAR_WAY");
    records = way && strcmp(way, "recorded") == 0;
    is_running = true;
    for (int pass = 0; pass < (way ? PASSES : 1); pass++) {
        stretches.next = 0;
        program_time();
    }
    is_running = records = false;
    for (int i = 0; i < stretches.next; i++) weft_graph_free(stretches.graphs[i]);
    status_require(weft_shutdown());
}
