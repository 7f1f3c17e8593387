/* The programs on Weft. A device's kernel is a native kernel on PoCL, so it is asynchronous, as on a GPU. */
#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <weft/opencl.h>

#include "irregular/harness.h"
#include "support.h"

enum { MOST_ACCESSES = MOST_INPUTS + 2 };

/* A task's first argument. The cells that it names follow: the inputs, `out` and `inout`. */
struct call {
    const struct kernel *kernel;
    long id, size;
    uint8_t inputs;
    bool has_out, has_inout;
};

static bool is_running;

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
    call_perform(arg[0], arg + 1);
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

void runtime_submit(struct kernel *kernel, const struct task *task)
{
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
    status_require(weft_wait());
}

void scope_begin(void)
{
    if (is_running) status_require(weft_scope_begin());
}

void scope_end(void)
{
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
    is_running = true;
    program_time();
    is_running = false;
    status_require(weft_shutdown());
}
