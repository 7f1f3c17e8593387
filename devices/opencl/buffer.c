#include "buffer.h"

#include <stdlib.h>

enum { STAGING_GRAIN = 4096, STAGING_SHARE = 16 /* staging takes at most 1/16 of the device's memory */ };

/* Drivers find the memory at a buffer's first use. Using it now lets a shortage fail the allocation,
 * where the runtime can evict, and not a command in the middle of a queue. */
static cl_int memory_commit(ocl_device *device, cl_mem mem)
{
    cl_event event;
    cl_int code = clEnqueueMigrateMemObjects(device->service, 1, &mem,
                                             CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, NULL, &event);
    if (code) return code;
    code = clWaitForEvents(1, &event);
    clReleaseEvent(event);
    if (code) ocl_device_renew_service(device);
    return code;
}

static void buffer_destroy(ocl_buffer *buffer)
{
    if (buffer->mem) clReleaseMemObject(buffer->mem);
    free(buffer);
}

static ocl_buffer *buffer_new(ocl_device *device, size_t bytes, void *borrowed)
{
    ocl_buffer *buffer = malloc(sizeof *buffer);
    if (buffer) *buffer = (ocl_buffer){.size = bytes, .borrowed = borrowed, .id = ++device->buffer_count};
    return buffer;
}

int ocl_buffer_borrow(ocl_device *device, void *address, size_t bytes, bool writable, ocl_buffer **made)
{
    ocl_buffer *buffer = buffer_new(device, bytes, address);
    if (!buffer) return ocl_fail_memory(device);
    cl_int code;
    cl_mem_flags flags = CL_MEM_USE_HOST_PTR | (writable ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY);
    buffer->mem = clCreateBuffer(device->context, flags, bytes, address, &code);
    if (code) buffer_destroy(buffer);
    *made = code ? NULL : buffer;
    return ocl_check(device, "clCreateBuffer", code);
}

static int buffer_create(ocl_device *device, size_t bytes, ocl_buffer **made)
{
    ocl_buffer *buffer = buffer_new(device, bytes, NULL);
    if (!buffer) return ocl_fail_memory(device);
    cl_int code;
    buffer->mem = clCreateBuffer(device->context, CL_MEM_READ_WRITE, bytes ? bytes : 1, NULL, &code);
    if (!code && !device->limits.shares_memory) code = memory_commit(device, buffer->mem);
    if (code) {
        buffer_destroy(buffer);
        ocl_fail_call(device, "the allocation", code);
        ocl_fail(device, 0, "%zu bytes of device memory were wanted, and %s", bytes,
                 ocl_text_string(&device->error));
        return WEFT_ENOMEM;
    }
    device->allocated += bytes;
    *made = buffer;
    return WEFT_OK;
}

void ocl_buffer_release(ocl_device *device, ocl_buffer *buffer)
{
    if (!buffer->borrowed) device->allocated -= buffer->size;
    buffer->released = true;
    if (!buffer->downloads) buffer_destroy(buffer);
}

void ocl_buffer_drop_download(ocl_buffer *buffer)
{
    if (--buffer->downloads == 0 && buffer->released) buffer_destroy(buffer);
}

static bool buffer_is_idle(const ocl_device *device, const ocl_buffer *buffer)
{
    return !buffer->downloads && ocl_marks_finished(device, &buffer->used);
}

static void staging_drop(ocl_device *device, bool busy_too)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < device->staging_count; i++) {
        ocl_buffer *buffer = device->staging[i];
        if (busy_too || buffer_is_idle(device, buffer)) {
            device->staging_bytes -= buffer->size;
            ocl_buffer_release(device, buffer);
        } else {
            device->staging[kept++] = buffer;
        }
    }
    device->staging_count = kept;
}

void ocl_staging_close(ocl_device *device)
{
    staging_drop(device, true);
}

static bool memory_has_room(const ocl_device *device, size_t bytes)
{
    size_t limit = device->host.memory_limit ? device->host.memory_limit : device->limits.memory;
    return bytes <= limit && device->allocated <= limit - bytes;
}

int ocl_buffer_allocate(ocl_device *device, size_t bytes, ocl_buffer **buffer)
{
    if (bytes > device->limits.largest_buffer)
        return ocl_fail(device, WEFT_ENOMEM, "a buffer of %zu bytes exceeds the device's largest, of %zu",
                        bytes, device->limits.largest_buffer);
    if (!memory_has_room(device, bytes)) staging_drop(device, true);
    if (buffer_create(device, bytes, buffer) == WEFT_OK) return WEFT_OK;

    /* Released buffers hold their memory until the commands that use them end. */
    staging_drop(device, true);
    int status = device->lost ? WEFT_EDEVICE : ocl_queue_wait_all(device);
    return status ? status : buffer_create(device, bytes, buffer);
}

static bool staging_has_room(const ocl_device *device, size_t bytes)
{
    return device->staging_count < OCL_MOST_STAGING && memory_has_room(device, bytes) &&
           device->staging_bytes + bytes <= device->limits.memory / STAGING_SHARE;
}

ocl_buffer *ocl_staging_take(ocl_device *device, size_t bytes)
{
    ocl_buffer *best = NULL;
    for (unsigned i = 0; i < device->staging_count; i++) {
        ocl_buffer *buffer = device->staging[i];
        if (buffer->size >= bytes && buffer_is_idle(device, buffer) && (!best || buffer->size < best->size))
            best = buffer;
    }
    if (best) return best;

    bytes =
        ocl_least((bytes + STAGING_GRAIN - 1) / STAGING_GRAIN * STAGING_GRAIN, device->limits.largest_buffer);
    if (!staging_has_room(device, bytes)) staging_drop(device, false);
    if (!staging_has_room(device, bytes) || buffer_create(device, bytes, &best)) return NULL;
    device->staging_bytes += bytes;
    return device->staging[device->staging_count++] = best;
}
