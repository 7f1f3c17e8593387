/* A callback carries an id that is never reused, and not a pointer. So one that fires after its device
 * has closed finds nothing, and one that never fires leaks nothing. */
#include "wake.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ocl_device *enabled;
static uintptr_t last_id;

void ocl_wake_enable(ocl_device *device)
{
    pthread_mutex_lock(&lock);
    device->wake_id = ++last_id;
    device->wake_next = enabled;
    enabled = device;
    pthread_mutex_unlock(&lock);
}

void ocl_wake_disable(ocl_device *device)
{
    if (!device->wake_id) return;
    pthread_mutex_lock(&lock);
    ocl_device **link = &enabled;
    while (*link != device) link = &(*link)->wake_next;
    *link = device->wake_next;
    pthread_mutex_unlock(&lock);
}

static void CL_CALLBACK wake_deliver(cl_event event, cl_int status, void *id)
{
    (void)event;
    (void)status;
    pthread_mutex_lock(&lock);
    for (const ocl_device *device = enabled; device; device = device->wake_next)
        if (device->wake_id == (uintptr_t)id) device->host.wake(device->host.self);
    pthread_mutex_unlock(&lock);
}

void ocl_wake_after(ocl_device *device, cl_event event)
{
    /* If this fails, the caller's timer stands in. */
    clSetEventCallback(event, CL_COMPLETE, wake_deliver, (void *)device->wake_id);
}
