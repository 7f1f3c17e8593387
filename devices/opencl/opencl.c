/* The descriptor. Each entry refuses a lost device, and asks whether a failure has lost it. */
#include "opencl.h"

#include "buffer.h"
#include "copy.h"
#include "division.h"
#include "launch.h"
#include "loss.h"
#include "pinned.h"
#include "platform.h"
#include "preserve.h"
#include "version.h"

#include <stdlib.h>

#define UNLESS_LOST(device, call) ((device)->lost ? ocl_loss_error(device) : ocl_loss_diagnose(device, call))

static int backend_open(int index, const weft_device_host *host, void **opened)
{
    ocl_device *device = calloc(1, sizeof *device);
    *opened = device;
    if (!device) return WEFT_ENOMEM;
    device->host = *host;
    return OCL_PRESERVING(ocl_device_open(device, index));
}

static void backend_close(void *device)
{
    if (!device) return;
    ocl_device_close(device);
    ocl_division_uncover(device);
    free(device);
}

static const char *backend_error(void *self)
{
    const ocl_device *device = self;
    return !device || device->error.failed ? "out of host memory" : ocl_text_string(&device->error);
}

static int backend_allocate(void *self, size_t bytes, void **made)
{
    ocl_device *device = self;
    ocl_buffer *buffer = NULL;
    int status = UNLESS_LOST(device, ocl_buffer_allocate(device, bytes, &buffer));
    *made = buffer;
    return status;
}

static int backend_borrow(void *self, void *address, size_t bytes, bool writable, void **made)
{
    ocl_device *device = self;
    ocl_buffer *buffer = NULL;
    int status = UNLESS_LOST(device, ocl_buffer_borrow(device, address, bytes, writable, &buffer));
    *made = buffer;
    return status;
}

static void backend_release(void *device, void *buffer, size_t bytes)
{
    (void)bytes;
    ocl_buffer_release(device, buffer);
}

static int backend_copy(void *self, const weft_copy *copy, void *tag)
{
    ocl_device *device = self;
    return UNLESS_LOST(device, ocl_copy_start(device, copy, tag));
}

static int backend_prepare(void *self, weft_launch *launch)
{
    ocl_device *device = self;
    return UNLESS_LOST(device, ocl_versions_choose(device, launch));
}

static int backend_launch(void *self, const weft_launch *launch, void *tag)
{
    ocl_device *device = self;
    ocl_division_cover(device);
    return UNLESS_LOST(device, ocl_launch_start(device, launch, tag));
}

static int backend_poll(void *self, bool sleeping)
{
    ocl_device *device = self;
    if (!device->lost) ocl_queue_advance(device);
    if (!device->lost) ocl_pinned_continue(device);
    if (device->queues[OCL_KERNEL].finished == device->queues[OCL_KERNEL].started)
        ocl_division_uncover(device);
    ocl_queue_report(device);
    if (!device->lost) ocl_queue_flush(device);
    if (device->lost) return ocl_loss_error(device);
    if (sleeping) ocl_queue_watch(device);
    return WEFT_OK;
}

const weft_backend opencl_backend = {
    .abi = WEFT_BACKEND_ABI,
    .name = "OpenCL",
    .processor = WEFT_OPENCL,
    .supports = ocl_versions_support,
    .discover = ocl_platform_discover,
    .open = backend_open,
    .close = backend_close,
    .error = backend_error,
    .allocate = backend_allocate,
    .borrow = backend_borrow,
    .release = backend_release,
    .copy = backend_copy,
    .prepare = backend_prepare,
    .launch = backend_launch,
    .poll = backend_poll,
};
