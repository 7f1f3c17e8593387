#include "device.h"

#include "buffer.h"
#include "generated.h"
#include "loss.h"
#include "pinned.h"
#include "platform.h"
#include "program/program.h"
#include "queue.h"
#include "version.h"
#include "wake.h"

static int queue_create(ocl_device *device, cl_command_queue *handle)
{
    cl_int code;
    *handle = clCreateCommandQueue(device->context, device->id,
                                   device->host.timed ? CL_QUEUE_PROFILING_ENABLE : 0, &code);
    return ocl_check(device, "clCreateCommandQueue", code);
}

int ocl_device_open(ocl_device *device, int index)
{
    cl_platform_id platform;
    int status = ocl_platform_describe(device, index, &platform);
    if (!status) status = ocl_generated_open(device);
    if (status) return status;

    /* A context to itself: in a shared one, the driver would move whole buffers between devices. */
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    cl_int code;
    device->context = clCreateContext(properties, 1, &device->id, NULL, NULL, &code);
    status = ocl_check(device, "clCreateContext", code);
    if (!status) status = queue_create(device, &device->service);
    for (int lane = 0; !status && lane < OCL_LANES; lane++)
        status = queue_create(device, &device->queues[lane].handle);
    if (!status) ocl_wake_enable(device);
    return status;
}

void ocl_device_renew_service(ocl_device *device)
{
    cl_command_queue fresh;
    if (queue_create(device, &fresh)) {
        ocl_loss_declare(device);
        return;
    }
    clReleaseCommandQueue(device->service);
    device->service = fresh;
}

void ocl_device_close(ocl_device *device)
{
    ocl_wake_disable(device);
    if (!device->lost) ocl_queue_wait_all(device);
    ocl_pinned_close(device);
    ocl_staging_close(device);
    ocl_versions_close(device);
    ocl_generated_close(device);
    ocl_programs_close(device);
    ocl_queue_close(device);
    if (device->service) clReleaseCommandQueue(device->service);
    if (device->context) clReleaseContext(device->context);
    ocl_text_free(&device->enqueue_arguments);
    ocl_text_free(&device->identity);
    ocl_text_free(&device->error);
}
