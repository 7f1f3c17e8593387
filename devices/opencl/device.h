/* An open device: its context, its queues, and how it reports errors. */
#ifndef WEFT_OPENCL_DEVICE_H
#define WEFT_OPENCL_DEVICE_H

#include "text.h"

#include <weft/device.h>
#include <weft/opencl.h>

/* One in-order queue each, so that the three can overlap. */
enum ocl_lane { OCL_UPLOAD, OCL_KERNEL, OCL_DOWNLOAD, OCL_LANES };

/* A command number for each lane. Commands count from 1, so zeros name none. */
typedef struct ocl_marks {
    uint64_t on[OCL_LANES];
} ocl_marks;

/* Pinned host memory, used as a ring. `taken` and `freed` count bytes and never wrap. */
typedef struct ocl_ring {
    cl_mem mem;
    char *bytes; /* NULL if transfers go straight to the user's memory */
    size_t size;
    uint64_t taken, freed;
    bool tried;
} ocl_ring;

/* reported <= finished <= flushed <= started. `commands` holds those after `reported`. */
typedef struct ocl_queue {
    cl_command_queue handle;
    struct ocl_command *commands;
    size_t capacity; /* a power of two */
    uint64_t reported, finished, flushed, started;
    ocl_marks awaited; /* what every later command of this lane already comes after */
    ocl_ring ring;
    uint64_t ran; /* ns of the finished commands since the last with a tag */
} ocl_queue;

/* From the device's profiling counter to the host's clock. */
typedef struct ocl_clock {
    int64_t offset, set_at;
} ocl_clock;

typedef struct ocl_limits {
    size_t memory, largest_buffer, constant_buffer, local_memory, argument_bytes, largest_grid, group[3];
    bool shares_memory;
} ocl_limits;

enum ocl_ability { OCL_DOUBLES = 1, OCL_FLOATS = 2, OCL_FLOAT_DIVISION = 4, OCL_WIDE_ATOMICS = 8 };

enum { OCL_MOST_STAGING = 64 };

/* Only the thread that drives the device touches this, except that wake.c reads `host` and owns the
 * `wake_` fields under its lock. */
typedef struct ocl_device {
    weft_device_host host;
    cl_device_id id;
    cl_context context;
    ocl_limits limits;
    unsigned abilities;
    ocl_text identity; /* everything about device and driver that a binary depends on */

    ocl_queue queues[OCL_LANES];
    cl_command_queue service; /* for the back end's own errands, which it waits for at once */
    uint64_t command_count;
    ocl_clock clock;
    struct ocl_download *downloads, *last_download; /* waiting for room in the ring */

    size_t allocated, staging_bytes;
    uint64_t buffer_count;
    struct ocl_buffer *staging[OCL_MOST_STAGING];
    unsigned staging_count;

    struct ocl_program *programs;
    struct ocl_versions *versions;
    ocl_text enqueue_arguments;
    cl_mem partials; /* of generated reductions */
    size_t partial_bytes;

    ocl_text error;
    char loss[160]; /* why the device is lost */
    bool lost;
    bool division_is_covered;

    uintptr_t wake_id;
    struct ocl_device *wake_next;
} ocl_device;

int ocl_device_open(ocl_device *device, int index);
void ocl_device_close(ocl_device *device);
/* After an errand has failed, since a command behind it might never end. It may lose the device. */
void ocl_device_renew_service(ocl_device *device);

/* These set the device's error and return a weft_status. */
int ocl_fail(ocl_device *device, int status, const char *format, ...) __attribute__((format(printf, 3, 4)));
int ocl_fail_memory(ocl_device *device);
int ocl_fail_call(ocl_device *device, const char *call, cl_int code);

/* 0 if an OpenCL call succeeded, and otherwise as ocl_fail_call. */
#define OCL_CALL(device, function, ...) ocl_check(device, #function, function(__VA_ARGS__))

static inline int ocl_check(ocl_device *device, const char *call, cl_int code)
{
    return code == CL_SUCCESS ? WEFT_OK : ocl_fail_call(device, call, code);
}

static inline size_t ocl_least(size_t a, size_t b)
{
    return a < b ? a : b;
}

#endif
