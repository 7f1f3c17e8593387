/* The counter has its own origin and drifts. The host reads its clock just after each command was queued, so
 * the least difference between the two, allowed to creep, is the offset. */
#include "timing.h"

#include <stdlib.h>
#include <time.h>

enum { NS_PER_NS_OF_DRIFT = 10000 };

static int64_t host_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

void ocl_timing_begin(ocl_command *command)
{
    command->queued_at = host_ns();
}

static void offset_refine(ocl_clock *clock, int64_t host, cl_ulong counter)
{
    int64_t offset = (int64_t)((uint64_t)host - counter);
    if (clock->set_at && offset > clock->offset + llabs(host - clock->set_at) / NS_PER_NS_OF_DRIFT) return;
    *clock = (ocl_clock){offset, host};
}

static bool counter_read(cl_event event, cl_profiling_info which, cl_ulong *ns)
{
    return clGetEventProfilingInfo(event, which, sizeof *ns, ns, NULL) == CL_SUCCESS && *ns != 0;
}

/* A tag stands for all of its lane's commands since the last one. A marker follows commands that a user's
 * function enqueued, so it tells only when they ended. */
void ocl_timing_end(ocl_device *device, enum ocl_lane lane, ocl_command *command)
{
    uint64_t *ran = &device->queues[lane].ran;
    cl_ulong queued, start, end;
    cl_command_type type;
    bool known =
        counter_read(command->event, CL_PROFILING_COMMAND_QUEUED, &queued) &&
        counter_read(command->event, CL_PROFILING_COMMAND_START, &start) &&
        counter_read(command->event, CL_PROFILING_COMMAND_END, &end) && start <= end &&
        clGetEventInfo(command->event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL) == CL_SUCCESS;
    if (known) offset_refine(&device->clock, command->queued_at, queued);
    command->ended_at = known ? (int64_t)(end + (uint64_t)device->clock.offset) : 0;
    command->ran = known && type != CL_COMMAND_MARKER ? *ran + end - start : 0;
    *ran = command->tagged ? 0 : command->ran;
}

void ocl_timing_report(ocl_device *device, const ocl_command *command)
{
    int64_t ago = host_ns() - command->ended_at;
    if (command->ended_at) device->host.timed(device->host.self, command->ran, ago > 0 ? (uint64_t)ago : 0);
}
