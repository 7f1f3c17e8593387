/* Commands in flight: their order across the lanes, their completion and their failure. */
#ifndef WEFT_OPENCL_QUEUE_H
#define WEFT_OPENCL_QUEUE_H

#include "device.h"

/* How a command touches the user's memory. */
enum ocl_host_use {
    OCL_HOST_UNUSED,
    OCL_HOST_DIRECT, /* the driver reads or writes the host end of `box`, or borrowed memory */
    OCL_HOST_UNPACK, /* `box` is copied out of the ring when the command has finished */
};

/* One OpenCL command. A copy or launch may take several, and the last carries its tag. A command counts
 * as finished only once those in `after` do, so none is ever reported behind a failure. */
typedef struct ocl_command {
    cl_event event;
    ocl_marks after;
    uint64_t order; /* among the commands of all lanes */
    void *tag;
    bool tagged, watched;
    enum ocl_host_use host_use;
    uint64_t ring_end; /* how far its end frees the lane's ring, or 0 */
    weft_copy box;
    /* For timing.c. The times are the host's. */
    int64_t queued_at, ended_at;
    uint64_t ran;
} ocl_command;

/* A command about to be enqueued. The caller sets `lane` and `after`, and ocl_queue_begin the rest. */
typedef struct ocl_start {
    enum ocl_lane lane;
    ocl_marks after;
    cl_command_queue handle;
    cl_uint wait_count;
    cl_event waits[OCL_LANES], event;
} ocl_start;

/* Calls a clEnqueue function with the arguments between its queue and its wait list, and records it. */
#define OCL_ENQUEUE(device, start, function, ...)                               \
    ocl_queue_end(device, start, #function,                                     \
                  function((start)->handle, ##__VA_ARGS__, (start)->wait_count, \
                           (start)->wait_count ? (start)->waits : NULL, &(start)->event))

int ocl_queue_begin(ocl_device *device, ocl_start *start);
int ocl_queue_end(ocl_device *device, const ocl_start *start, const char *call, cl_int code);
/* Makes the lane's newest command report `tag`. */
void ocl_queue_tag(ocl_device *device, enum ocl_lane lane, void *tag);

/* These fail only by losing the device. `advance` notes what has finished, without waiting. */
int ocl_queue_flush(ocl_device *device);
int ocl_queue_advance(ocl_device *device);
int ocl_queue_wait(ocl_device *device, enum ocl_lane lane, uint64_t number);
int ocl_queue_wait_marks(ocl_device *device, ocl_marks marks);
int ocl_queue_wait_all(ocl_device *device);

/* Tells the host of the finished commands, in the order that they were started. */
void ocl_queue_report(ocl_device *device);
/* Asks for a wake when the next command finishes. */
void ocl_queue_watch(ocl_device *device);
void ocl_queue_close(ocl_device *device);

/* The lane of the earliest command that is past `from` and not past `to`, or OCL_LANES. */
enum ocl_lane ocl_queue_earliest(const ocl_device *device, const ocl_marks *from, const ocl_marks *to);

static inline ocl_command *ocl_queue_command(const ocl_device *device, enum ocl_lane lane, uint64_t number)
{
    return &device->queues[lane].commands[number & (device->queues[lane].capacity - 1)];
}

static inline ocl_command *ocl_queue_newest(const ocl_device *device, enum ocl_lane lane)
{
    return ocl_queue_command(device, lane, device->queues[lane].started);
}

/* One of the queues' counters, for all lanes. */
#define OCL_MARKS(device, counter) \
    ((ocl_marks){{(device)->queues[0].counter, (device)->queues[1].counter, (device)->queues[2].counter}})

static inline void ocl_marks_join(ocl_marks *into, const ocl_marks *from)
{
    for (int lane = 0; lane < OCL_LANES; lane++)
        if (into->on[lane] < from->on[lane]) into->on[lane] = from->on[lane];
}

static inline bool ocl_marks_finished(const ocl_device *device, const ocl_marks *marks)
{
    for (int lane = 0; lane < OCL_LANES; lane++)
        if (marks->on[lane] > device->queues[lane].finished) return false;
    return true;
}

#endif
