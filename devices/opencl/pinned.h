/* Transfers through pinned host memory, which a discrete device can reach without the host's help.
 *
 * Each direction has a ring of fixed size, and a transfer passes through it in pieces. An upload waits for
 * room. A download may be behind a long kernel, so it joins a list instead and goes on in later calls. */
#ifndef WEFT_OPENCL_PINNED_H
#define WEFT_OPENCL_PINNED_H

#include "buffer.h"

/* Whether the lane has a ring, which the first call makes. */
bool ocl_pinned_is_available(ocl_device *device, enum ocl_lane lane);

/* Has read all of the host's bytes when it returns. */
int ocl_pinned_upload(ocl_device *device, const weft_copy *box);
int ocl_pinned_download(ocl_device *device, const weft_copy *box, ocl_marks after, void *tag);

/* Enqueues as much of the waiting downloads as there is room for. */
int ocl_pinned_continue(ocl_device *device);
/* Enqueues the waiting downloads that read the buffer, so that a write can be ordered after them. */
int ocl_pinned_finish_reading(ocl_device *device, const ocl_buffer *buffer);
/* The same for those that write what the upload reads. */
int ocl_pinned_finish_writing(ocl_device *device, const weft_copy *upload);

void ocl_pinned_close(ocl_device *device);

#endif
