#include "census.h"

#include "../example.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The counts need no atomics: one thread at a time runs as a worker, or drives a device. */
struct processor {
    char name[256];
    cl_device_id device;
    cl_device_fp_config doubles;
    size_t tasks[STEP_COUNT];
};

/* One array: the workers, then the devices. */
static struct processor *workers, *devices, *end;

static cl_device_id queue_device(cl_command_queue queue)
{
    cl_device_id device = NULL;
    clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
    return device;
}

/* Enqueues nothing: it only looks at the device behind the queue. */
static int identify_enqueue(void *queue, void *const *arg)
{
    struct processor *self = &devices[weft_arg(arg, 0, int)];
    self->device = queue_device(queue);
    /* Before OpenCL 1.2, a device without doubles refuses this question, which leaves the 0. */
    clGetDeviceInfo(self->device, CL_DEVICE_DOUBLE_FP_CONFIG, sizeof self->doubles, &self->doubles, NULL);
    return clGetDeviceInfo(self->device, CL_DEVICE_NAME, sizeof self->name, self->name, NULL);
}

static weft_kernel identify = {.name = "identify", .enqueue = identify_enqueue};

void census_open(void)
{
    int worker_count = weft_worker_count(), device_count = weft_device_count();
    workers = example_allocate(worker_count + device_count, sizeof *workers);
    devices = workers + worker_count;
    end = devices + device_count;
    for (int i = 0; i < device_count; i++) weft_task(&identify, weft_value(i), weft_on_device(i));
    example_require(weft_wait());
}

void census_close(void)
{
    free(workers);
}

const char *census_device_name(int device)
{
    return devices[device].name;
}

bool census_device_has_doubles(int device)
{
    return devices[device].doubles != 0;
}

void census_count_cpu(enum step step)
{
    workers[weft_worker_id()].tasks[step]++;
}

void census_count_device(enum step step, cl_command_queue queue)
{
    cl_device_id device = queue_device(queue);
    for (struct processor *processor = devices; processor < end; processor++)
        if (processor->device == device) processor->tasks[step]++;
}

void census_reset(void)
{
    for (struct processor *processor = workers; processor < end; processor++)
        memset(processor->tasks, 0, sizeof processor->tasks);
}

void census_print(void)
{
    printf("%-18s %7s %7s %7s %7s\n", "tasks run by", "potrf", "trsm", "syrk", "gemm");
    for (const struct processor *processor = workers; processor < end; processor++) {
        if (processor < devices)
            printf("CPU worker %-7td", processor - workers);
        else
            printf("OpenCL device %-4td", processor - devices);
        for (int step = 0; step < STEP_COUNT; step++) printf(" %7zu", processor->tasks[step]);
        printf("\n");
    }
}
