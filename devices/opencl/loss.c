#include "loss.h"

#include "queue.h"

#include <stdio.h>
#include <time.h>

/* Drivers differ on a command behind a failed one: it is aborted, runs anyway, or waits for ever. */
enum { BLOCKED_PATIENCE_MS = 200 };

enum host_traffic { TRAFFIC_OVER, TRAFFIC_BLOCKED, TRAFFIC_MOVING };

static bool command_is_blocked(const ocl_command *command, enum ocl_lane lane, const ocl_marks *first_blocked)
{
    if (first_blocked->on[lane]) return true;
    for (int other = 0; other < OCL_LANES; other++)
        if (first_blocked->on[other] && command->after.on[other] >= first_blocked->on[other]) return true;
    return false;
}

/* The state of the transfers that the driver makes straight to or from the user's memory. */
static enum host_traffic traffic_survey(const ocl_device *device)
{
    enum host_traffic traffic = TRAFFIC_OVER;
    ocl_marks seen = OCL_MARKS(device, finished), started = OCL_MARKS(device, started), first_blocked = {0};
    for (enum ocl_lane lane; (lane = ocl_queue_earliest(device, &seen, &started)) != OCL_LANES;) {
        uint64_t number = ++seen.on[lane];
        const ocl_command *command = ocl_queue_command(device, lane, number);
        bool blocked =
            number > device->queues[lane].flushed || command_is_blocked(command, lane, &first_blocked);
        cl_int state = blocked ? CL_QUEUED : CL_COMPLETE;
        if (number <= device->queues[lane].flushed &&
            clGetEventInfo(command->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL))
            state = CL_INVALID_EVENT;
        if ((blocked || state < 0) && !first_blocked.on[lane]) first_blocked.on[lane] = number;
        if (command->host_use != OCL_HOST_DIRECT || state < 0) continue;
        if (state == CL_COMPLETE)
            clWaitForEvents(1, &command->event);
        else if (!blocked || state == CL_RUNNING)
            return TRAFFIC_MOVING;
        else
            traffic = TRAFFIC_BLOCKED;
    }
    return traffic;
}

static void traffic_await(ocl_device *device)
{
    for (int lane = 0; lane < OCL_LANES; lane++) {
        ocl_queue *queue = &device->queues[lane];
        if (queue->flushed < queue->started && clFlush(queue->handle) == CL_SUCCESS)
            queue->flushed = queue->started;
    }
    for (int patience = BLOCKED_PATIENCE_MS; patience;) {
        enum host_traffic traffic = traffic_survey(device);
        if (traffic == TRAFFIC_OVER) return;
        if (traffic == TRAFFIC_BLOCKED) patience--;
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
}

int ocl_loss_error(ocl_device *device)
{
    return ocl_fail(device, WEFT_EDEVICE, "%s", device->loss);
}

int ocl_loss_declare(ocl_device *device)
{
    if (!device->lost) {
        device->lost = true;
        snprintf(device->loss, sizeof device->loss, "%s", ocl_text_string(&device->error));
        traffic_await(device);
    }
    return ocl_loss_error(device);
}

bool ocl_loss_insist(ocl_device *device, int *failures)
{
    enum { ATTEMPTS = 3 };
    if (!device->lost && ++*failures < ATTEMPTS) return true;
    ocl_loss_declare(device);
    return false;
}

/* With nothing in flight, no event would ever show that the device has gone. */
static bool device_answers(const ocl_device *device)
{
    cl_event marker;
    if (clEnqueueMarkerWithWaitList(device->service, 0, NULL, &marker) != CL_SUCCESS) return false;
    bool answers = clWaitForEvents(1, &marker) == CL_SUCCESS;
    clReleaseEvent(marker);
    return answers;
}

int ocl_loss_diagnose(ocl_device *device, int status)
{
    if (status != WEFT_EDEVICE && status != WEFT_ENOMEM) return status;
    return device->lost || !device_answers(device) ? ocl_loss_declare(device) : status;
}
