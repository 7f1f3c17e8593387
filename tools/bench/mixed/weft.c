/* The run on Weft. A device's version is asynchronous, as on a GPU: it enqueues a native kernel. */
#include <err.h>
#include <weft/opencl.h>

#include "mixed/run.h"

static cl_command_queue queues[MOST_DEVICES];

struct launch {
    int step, device;
};

static void step_on_cpu(void *const *arg)
{
    step_perform(weft_arg(arg, 0, int), ON_CPU, weft_worker_id());
}

static void CL_CALLBACK step_on_device(void *argument)
{
    const struct launch *launch = argument;
    step_perform(launch->step, ON_DEVICE, launch->device);
}

static int step_enqueue(void *queue, void *const *arg)
{
    struct launch launch = {.step = weft_arg(arg, 0, int)};
    while (launch.device < run.counts[ON_DEVICE] && queues[launch.device] != queue) launch.device++;
    return clEnqueueNativeKernel(queue, step_on_device, &launch, sizeof launch, 0, NULL, NULL, 0, NULL, NULL);
}

#define SLEEPER_KERNEL(sleeper, ...) {.name = #sleeper, .cpu = step_on_cpu, .enqueue = step_enqueue},
static weft_kernel kernels[SLEEPER_COUNT] = {SLEEPERS(SLEEPER_KERNEL)};

static int queue_note(void *queue, void *const *arg)
{
    queues[weft_arg(arg, 0, int)] = queue;
    return 0;
}

static void status_require(int status)
{
    if (status != 0) errx(1, "%s", weft_error());
}

/* A first task opens each device, which StarPU too does before the clock starts. */
void runner_start(void)
{
    static weft_kernel open_device = {.name = "open_device", .enqueue = queue_note};
    int devices = run.counts[ON_DEVICE];
    if (devices) pocl_choose("pthread");
    status_require(
        weft_init(&(weft_config){.workers = run.counts[ON_CPU], .devices = devices ? "all" : "none"}));
    if (weft_device_count() != devices) errx(1, "PoCL did not supply %d devices", devices);
    for (int i = 0; i < devices; i++) weft_task(&open_device, weft_value(i), weft_on_device(i));
    status_require(weft_wait());
}

void runner_run(void)
{
    for (int number = 0; number < run.plan.step_count; number++) {
        const struct step *step = &run.plan.steps[number];
        weft_item items[MOST_USES + 2] = {weft_here(), weft_value(number)};
        for (int i = 0; i < step->use_count; i++) {
            struct span block = run.blocks[step->uses[i].block];
            items[i + 2] = step->uses[i].mode == READS    ? weft_in(block.bytes, block.size)
                           : step->uses[i].mode == WRITES ? weft_out(block.bytes, block.size)
                                                          : weft_inout(block.bytes, block.size);
        }
        weft_submit(&kernels[step->sleeper], items, (size_t)step->use_count + 2);
    }
    status_require(weft_drain());
}

void runner_stop(void)
{
    status_require(weft_shutdown());
}
