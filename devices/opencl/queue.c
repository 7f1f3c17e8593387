#include "queue.h"

#include "box.h"
#include "loss.h"
#include "timing.h"
#include "wake.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 64 };

/* For the calls without which nothing is known of the commands in flight. If they keep failing, the device is
 * lost. */
#define INSIST(device, function, ...)                                \
    for (int failures = 0; OCL_CALL(device, function, __VA_ARGS__);) \
        if (!ocl_loss_insist(device, &failures)) return WEFT_EDEVICE

static int queue_grow(ocl_device *device, enum ocl_lane lane)
{
    ocl_queue *queue = &device->queues[lane];
    size_t capacity = queue->capacity ? 2 * queue->capacity : FIRST_CAPACITY;
    ocl_command *commands = calloc(capacity, sizeof *commands);
    if (!commands) return ocl_fail_memory(device);
    for (uint64_t number = queue->reported + 1; number <= queue->started; number++)
        commands[number & (capacity - 1)] = *ocl_queue_command(device, lane, number);
    free(queue->commands);
    queue->commands = commands;
    queue->capacity = capacity;
    return WEFT_OK;
}

static int lane_flush(ocl_device *device, enum ocl_lane lane, uint64_t number)
{
    ocl_queue *queue = &device->queues[lane];
    if (number <= queue->flushed) return WEFT_OK;
    INSIST(device, clFlush, queue->handle);
    queue->flushed = queue->started;
    return WEFT_OK;
}

int ocl_queue_flush(ocl_device *device)
{
    int status = WEFT_OK;
    for (int lane = 0; !status && lane < OCL_LANES; lane++)
        status = lane_flush(device, lane, device->queues[lane].started);
    return status;
}

int ocl_queue_begin(ocl_device *device, ocl_start *start)
{
    ocl_queue *queue = &device->queues[start->lane];
    if (device->lost) return ocl_loss_error(device);
    start->handle = queue->handle;
    start->wait_count = 0;
    start->after.on[start->lane] = 0;
    int status = queue->started - queue->reported == queue->capacity ? queue_grow(device, start->lane) : 0;
    if (!status && device->host.blocking_kernels) status = ocl_queue_wait_marks(device, start->after);
    for (int lane = 0; !status && lane < OCL_LANES; lane++) {
        uint64_t number = start->after.on[lane];
        if (number <= device->queues[lane].finished || number <= queue->awaited.on[lane]) continue;
        start->waits[start->wait_count++] = ocl_queue_command(device, lane, number)->event;
        status = lane_flush(device, lane, number);
    }
    return status;
}

int ocl_queue_end(ocl_device *device, const ocl_start *start, const char *call, cl_int code)
{
    if (code != CL_SUCCESS) return ocl_fail_call(device, call, code);
    ocl_queue *queue = &device->queues[start->lane];
    ocl_marks_join(&queue->awaited, &start->after);
    ocl_command *command = ocl_queue_command(device, start->lane, ++queue->started);
    command->event = start->event;
    command->after = start->after;
    command->order = ++device->command_count;
    command->tagged = command->watched = false;
    command->host_use = OCL_HOST_UNUSED;
    command->ring_end = 0;
    if (device->host.timed) ocl_timing_begin(command);
    return WEFT_OK;
}

void ocl_queue_tag(ocl_device *device, enum ocl_lane lane, void *tag)
{
    ocl_command *command = ocl_queue_newest(device, lane);
    command->tag = tag;
    command->tagged = true;
}

/* Waiting is what makes a command's effects visible; seeing CL_COMPLETE does not. */
static int lane_retire(ocl_device *device, enum ocl_lane lane, uint64_t last)
{
    ocl_queue *queue = &device->queues[lane];
    INSIST(device, clWaitForEvents, 1, &ocl_queue_command(device, lane, last)->event);
    while (queue->finished < last) {
        ocl_command *command = ocl_queue_command(device, lane, ++queue->finished);
        if (device->host.timed) ocl_timing_end(device, lane, command);
        if (command->host_use == OCL_HOST_UNPACK) ocl_box_move(&command->box);
        if (command->ring_end) queue->ring.freed = command->ring_end;
        clReleaseEvent(command->event);
    }
    return WEFT_OK;
}

static int lane_advance(ocl_device *device, enum ocl_lane lane)
{
    static const char *const command_names[] = {"an upload", "a kernel or copy", "a download"};
    const ocl_queue *queue = &device->queues[lane];
    uint64_t last = queue->finished;
    for (; last < queue->started; last++) {
        const ocl_command *command = ocl_queue_command(device, lane, last + 1);
        if (!ocl_marks_finished(device, &command->after)) break;
        cl_int state;
        INSIST(device, clGetEventInfo, command->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
               &state, NULL);
        if (state > CL_COMPLETE) break;
        if (ocl_check(device, command_names[lane], state)) return ocl_loss_declare(device);
    }
    return last > queue->finished ? lane_retire(device, lane, last) : WEFT_OK;
}

int ocl_queue_advance(ocl_device *device)
{
    int status = ocl_queue_flush(device);
    for (int lane = 0; !status && lane < OCL_LANES; lane++) status = lane_advance(device, lane);
    return status;
}

/* A command behind a failed one may never end, so this blocks only on one with nothing left before it. */
int ocl_queue_wait(ocl_device *device, enum ocl_lane lane, uint64_t number)
{
    const ocl_queue *queue = &device->queues[lane];
    int status = queue->finished < number ? ocl_queue_flush(device) : WEFT_OK;
    while (!status && queue->finished < number) {
        status = ocl_queue_wait_marks(device, ocl_queue_command(device, lane, queue->finished + 1)->after);
        if (!status) status = lane_retire(device, lane, queue->finished + 1);
    }
    return status;
}

int ocl_queue_wait_marks(ocl_device *device, ocl_marks marks)
{
    int status = WEFT_OK;
    for (int lane = 0; !status && lane < OCL_LANES; lane++)
        status = ocl_queue_wait(device, lane, marks.on[lane]);
    return status;
}

int ocl_queue_wait_all(ocl_device *device)
{
    return ocl_queue_wait_marks(device, OCL_MARKS(device, started));
}

enum ocl_lane ocl_queue_earliest(const ocl_device *device, const ocl_marks *from, const ocl_marks *to)
{
    enum ocl_lane earliest = OCL_LANES;
    uint64_t least = UINT64_MAX;
    for (int lane = 0; lane < OCL_LANES; lane++) {
        if (from->on[lane] >= to->on[lane]) continue;
        uint64_t order = ocl_queue_command(device, lane, from->on[lane] + 1)->order;
        if (order > least) continue;
        least = order;
        earliest = lane;
    }
    return earliest;
}

/* The host may start commands from inside `completed`, so nothing is held across it. */
void ocl_queue_report(ocl_device *device)
{
    for (;;) {
        enum ocl_lane lane =
            ocl_queue_earliest(device, &OCL_MARKS(device, reported), &OCL_MARKS(device, finished));
        if (lane == OCL_LANES) return;
        const ocl_command *command = ocl_queue_command(device, lane, ++device->queues[lane].reported);
        if (command->tagged && device->host.timed) ocl_timing_report(device, command);
        if (command->tagged) device->host.completed(device->host.self, command->tag);
    }
}

void ocl_queue_watch(ocl_device *device)
{
    for (int lane = 0; lane < OCL_LANES; lane++) {
        const ocl_queue *queue = &device->queues[lane];
        if (queue->finished == queue->started) continue;
        ocl_command *command = ocl_queue_command(device, lane, queue->finished + 1);
        if (command->watched || !ocl_marks_finished(device, &command->after)) continue;
        command->watched = true;
        ocl_wake_after(device, command->event);
    }
}

void ocl_queue_close(ocl_device *device)
{
    for (int lane = 0; lane < OCL_LANES; lane++) {
        ocl_queue *queue = &device->queues[lane];
        while (queue->finished < queue->started)
            clReleaseEvent(ocl_queue_command(device, lane, ++queue->finished)->event);
        if (queue->handle) clReleaseCommandQueue(queue->handle);
        free(queue->commands);
    }
}
