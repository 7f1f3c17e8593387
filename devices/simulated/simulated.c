/* A device has three engines, each of which runs its commands in order. As in the OpenCL back end, commands
 * on different engines are ordered by whole buffers. So a command's times are known as soon as it is given.
 */
#include "simulated.h"

#include "timeline.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* In bytes a ns, for copies between two buffers. */
#define MEMORY_BANDWIDTH 200.0

enum { KERNELS, UPLOADS, DOWNLOADS, ENGINES };

struct buffer {
    int64_t written_until, used_until;
};

struct command {
    struct command *next;
    void *tag;
    int64_t start, end;
};

struct engine {
    struct command *oldest, *newest;
};

struct device {
    struct alarm next_end; /* first, for device_wake */
    int index;
    const struct simulated_device *model;
    const weft_device_host *host;
    struct engine engines[ENGINES];
    size_t allocated;
};

struct simulated_fleet simulated_fleet;

static int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static int64_t buffer_free_at(const struct buffer *buffer, bool writes)
{
    return !buffer ? 0 : writes ? buffer->used_until : buffer->written_until;
}

static void buffer_hold(struct buffer *buffer, bool writes, int64_t until)
{
    if (!buffer) return;
    buffer->used_until = later(buffer->used_until, until);
    if (writes) buffer->written_until = until;
}

/* NULL if memory ran out. */
static const struct command *engine_queue(struct engine *engine, int64_t earliest, int64_t idle_ns,
                                          int64_t ns, void *tag)
{
    struct command *command = malloc(sizeof *command);
    if (!command) return NULL;
    int64_t start = later(earliest, engine->oldest ? engine->newest->end : 0) + idle_ns;
    *command = (struct command){.tag = tag, .start = start, .end = start + ns};
    *(engine->oldest ? &engine->newest->next : &engine->oldest) = command;
    simulated_fleet.busy_until = later(simulated_fleet.busy_until, command->end);
    return engine->newest = command;
}

static bool simulated_supports(const weft_kernel *kernel, bool has_grid)
{
    return kernel->enqueue || (has_grid && (kernel->opencl || kernel->file || kernel->version_count));
}

static int simulated_discover(weft_device_info *found, int capacity)
{
    int count = simulated_fleet.count < capacity ? simulated_fleet.count : capacity;
    for (int i = 0; i < count; i++) {
        const struct simulated_device *model = &simulated_fleet.devices[i];
        found[i] = (weft_device_info){
            .driver = "simulated", .type = "GPU", .memory = model->memory, .largest_buffer = model->memory};
        snprintf(found[i].name, sizeof found[i].name, "%s", model->name);
    }
    return count;
}

static void device_wake(struct alarm *alarm)
{
    const weft_device_host *host = ((struct device *)alarm)->host;
    host->wake(host->self);
}

static int simulated_open(int index, const weft_device_host *host, void **opened)
{
    struct device *device = *opened = malloc(sizeof *device);
    if (!device) return WEFT_ENOMEM;
    *device = (struct device){
        .next_end.ring = device_wake, .index = index, .model = &simulated_fleet.devices[index], .host = host};
    return 0;
}

static void simulated_close(void *data)
{
    struct device *device = data;
    alarm_cancel(&device->next_end);
    free(device);
}

/* Nothing else can go wrong. */
static const char *simulated_error(void *device)
{
    (void)device;
    return "out of memory";
}

static int simulated_allocate(void *data, size_t bytes, void **buffer)
{
    struct device *device = data;
    if (bytes > device->model->memory - device->allocated) return WEFT_ENOMEM;
    if (!(*buffer = calloc(1, sizeof(struct buffer)))) return WEFT_ENOMEM;
    device->allocated += bytes;
    return 0;
}

static void simulated_release(void *data, void *buffer, size_t bytes)
{
    struct device *device = data;
    device->allocated -= bytes;
    free(buffer);
}

static int simulated_copy(void *data, const weft_copy *copy, void *tag)
{
    struct device *device = data;
    size_t bytes = copy->run * copy->rows * copy->planes;
    int engine = !copy->from.buffer ? UPLOADS : !copy->to.buffer ? DOWNLOADS : KERNELS;
    double ns = engine == KERNELS ? (double)bytes / MEMORY_BANDWIDTH
                                  : device->model->latency_ns + (double)bytes / device->model->bandwidth;
    int64_t ready = later(buffer_free_at(copy->from.buffer, false), buffer_free_at(copy->to.buffer, true));
    const struct command *command =
        engine_queue(&device->engines[engine], later(timeline_now(), ready), 0, llround(ns), tag);
    if (!command) return WEFT_ENOMEM;
    buffer_hold(copy->from.buffer, false, command->end);
    buffer_hold(copy->to.buffer, true, command->end);
    if (engine != KERNELS) simulated_fleet.bytes_moved += bytes;
    return 0;
}

static int simulated_prepare(void *device, weft_launch *launch)
{
    (void)device;
    launch->empty = !(launch->grid[0] && launch->grid[1] && launch->grid[2]);
    return 0;
}

static int simulated_launch(void *data, const weft_launch *launch, void *tag)
{
    struct device *device = data;
    const weft_argument *end = launch->arguments + launch->count;
    int64_t idle_ns = simulated_fleet.idle_ns ? simulated_fleet.idle_ns(launch, device->index) : 0;
    int64_t ready = timeline_now() + llround(device->model->launch_ns);
    for (const weft_argument *argument = launch->arguments; argument != end; argument++)
        ready = later(ready, buffer_free_at(argument->buffer, argument->writes));
    const struct command *command = engine_queue(&device->engines[KERNELS], ready, idle_ns,
                                                 simulated_fleet.kernel_ns(launch, device->index), tag);
    if (!command) return WEFT_ENOMEM;
    for (const weft_argument *argument = launch->arguments; argument != end; argument++)
        buffer_hold(argument->buffer, argument->writes, command->end);
    return 0;
}

/* The engine whose command ends next, or NULL. */
static struct engine *device_next_engine(struct device *device)
{
    struct engine *next = NULL;
    for (struct engine *engine = device->engines; engine != device->engines + ENGINES; engine++)
        if (engine->oldest && (!next || engine->oldest->end < next->oldest->end)) next = engine;
    return next;
}

static int simulated_poll(void *data, bool sleeping)
{
    struct device *device = data;
    struct engine *engine;
    while ((engine = device_next_engine(device)) && engine->oldest->end <= timeline_now()) {
        struct command command = *engine->oldest;
        free(engine->oldest);
        engine->oldest = command.next;
        const weft_device_host *host = device->host;
        if (host->timed)
            host->timed(host->self, (uint64_t)(command.end - command.start),
                        (uint64_t)(timeline_now() - command.end));
        host->completed(host->self, command.tag);
    }
    if (engine && sleeping) alarm_set(&device->next_end, engine->oldest->end);
    return 0;
}

const weft_backend simulated_backend = {
    .abi = WEFT_BACKEND_ABI,
    .name = "OpenCL",
    .processor = WEFT_OPENCL,
    .supports = simulated_supports,
    .discover = simulated_discover,
    .open = simulated_open,
    .close = simulated_close,
    .error = simulated_error,
    .allocate = simulated_allocate,
    .release = simulated_release,
    .copy = simulated_copy,
    .prepare = simulated_prepare,
    .launch = simulated_launch,
    .poll = simulated_poll,
};
