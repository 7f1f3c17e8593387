/* Device memory, and which commands still use it. */
#ifndef WEFT_OPENCL_BUFFER_H
#define WEFT_OPENCL_BUFFER_H

#include "queue.h"

/* OpenCL 1.2 forbids changing a buffer while another queue uses any part of it, so order is kept for the
 * whole buffer: a reader comes after `written`, and a writer after `used`. */
typedef struct ocl_buffer {
    cl_mem mem;
    size_t size;
    void *borrowed; /* the host memory that it wraps, if any */
    uint64_t id;    /* unlike `mem`, never reused */
    ocl_marks used, written;
    unsigned downloads; /* that are not yet wholly enqueued; each keeps the buffer alive */
    bool released;
} ocl_buffer;

int ocl_buffer_allocate(ocl_device *device, size_t bytes, ocl_buffer **buffer);
int ocl_buffer_borrow(ocl_device *device, void *address, size_t bytes, bool writable, ocl_buffer **made);
void ocl_buffer_release(ocl_device *device, ocl_buffer *buffer);
/* Ends one of the buffer's `downloads`. */
void ocl_buffer_drop_download(ocl_buffer *buffer);

/* An idle buffer of at least that size, which the device keeps, or NULL if none can be spared. */
ocl_buffer *ocl_staging_take(ocl_device *device, size_t bytes);
void ocl_staging_close(ocl_device *device);

static inline void ocl_buffer_order(const ocl_buffer *buffer, bool writes, ocl_marks *after)
{
    ocl_marks_join(after, writes ? &buffer->used : &buffer->written);
}

/* Records that the lane's newest command uses the buffer. */
static inline void ocl_buffer_note(const ocl_device *device, ocl_buffer *buffer, enum ocl_lane lane,
                                   bool writes)
{
    buffer->used.on[lane] = device->queues[lane].started;
    if (writes) buffer->written.on[lane] = device->queues[lane].started;
}

#endif
