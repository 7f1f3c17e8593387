#include "copy.h"

#include "box.h"
#include "pinned.h"
#include "transfer.h"

int ocl_copy_within(ocl_device *device, const weft_copy *copy)
{
    weft_copy box = ocl_box_simplify(*copy);
    int status = ocl_pinned_finish_reading(device, box.to.buffer);
    return status ? status : ocl_transfer_box(device, &box, (ocl_marks){0});
}

/* Splits a copy in two at a buffer that holds it packed. */
static void copy_split(const weft_copy *box, ocl_buffer *middle, weft_copy *first, weft_copy *second)
{
    weft_copy in = *box, out = *box;
    in.to = out.from = ocl_box_packed(box, middle, 0);
    *first = ocl_box_simplify(in);
    *second = ocl_box_simplify(out);
}

/* OpenCL limits the pitches and the overlap of a copy inside one buffer. */
static int copy_inside(ocl_device *device, const weft_copy *box)
{
    ocl_buffer *middle;
    int status = ocl_buffer_allocate(device, ocl_box_bytes(box), &middle);
    if (status) return status;
    weft_copy first, second;
    copy_split(box, middle, &first, &second);
    status = ocl_copy_within(device, &first);
    if (!status) status = ocl_copy_within(device, &second);
    ocl_buffer_release(device, middle);
    return status;
}

/* The last unfinished transfer in the other direction that may use the same host bytes. */
static ocl_marks host_conflicts(const ocl_device *device, const weft_copy *box)
{
    bool uploading = ocl_transfer_lane(box) == OCL_UPLOAD;
    enum ocl_lane other = uploading ? OCL_DOWNLOAD : OCL_UPLOAD;
    ocl_marks after = {0};
    for (uint64_t number = device->queues[other].started; number > device->queues[other].finished; number--) {
        const ocl_command *command = ocl_queue_command(device, other, number);
        if (command->host_use == OCL_HOST_UNUSED) continue;
        if (uploading ? ocl_box_may_meet(&command->box, box) : ocl_box_may_meet(box, &command->box)) {
            after.on[other] = number;
            break;
        }
    }
    return after;
}

/* A transfer that used a buffer while kernels do would have to wait for them, and they for it. Through a
 * staging buffer only a short copy on the device does. Where the device shares the host's memory, that copy
 * would cost as much as the transfer. */
static ocl_buffer *staging_choose(ocl_device *device, const ocl_buffer *buffer, const weft_copy *box)
{
    bool busy = buffer->used.on[OCL_KERNEL] > device->queues[OCL_KERNEL].finished;
    return busy && !device->limits.shares_memory ? ocl_staging_take(device, ocl_box_bytes(box)) : NULL;
}

static int upload_send(ocl_device *device, const weft_copy *box)
{
    int status = ocl_pinned_finish_writing(device, box);
    if (!status) status = ocl_pinned_finish_reading(device, box->to.buffer);
    if (status) return status;
    ocl_marks after = host_conflicts(device, box);
    /* No event covers the host's own copies into and out of the rings. */
    if (!device->limits.shares_memory) status = ocl_queue_wait_marks(device, after);
    if (status) return status;
    return ocl_pinned_is_available(device, OCL_UPLOAD) ? ocl_pinned_upload(device, box)
                                                       : ocl_transfer_box(device, box, after);
}

static int upload_start(ocl_device *device, const weft_copy *box, void *tag)
{
    ocl_buffer *staging = staging_choose(device, box->to.buffer, box);
    weft_copy upload = *box, scatter;
    if (staging) copy_split(box, staging, &upload, &scatter);
    int status = upload_send(device, &upload);
    if (status) return status;
    if (staging) status = ocl_copy_within(device, &scatter);
    if (!status)
        ocl_queue_tag(device, staging ? OCL_KERNEL : OCL_UPLOAD, tag);
    else if (!device->lost) /* a refused copy must have finished reading the host */
        ocl_queue_wait(device, OCL_UPLOAD, device->queues[OCL_UPLOAD].started);
    return status;
}

static int download_start(ocl_device *device, const weft_copy *box, void *tag)
{
    /* When most of the buffer is wanted, little is left for other kernels to work on meanwhile. */
    const ocl_buffer *buffer = box->from.buffer;
    ocl_buffer *staging = ocl_box_bytes(box) <= buffer->size / 2 ? staging_choose(device, buffer, box) : NULL;
    weft_copy download = *box, gather;
    if (staging) copy_split(box, staging, &gather, &download);
    int status = staging ? ocl_copy_within(device, &gather) : WEFT_OK;
    if (status) return status;

    ocl_marks after = host_conflicts(device, &download);
    if (ocl_pinned_is_available(device, OCL_DOWNLOAD))
        return ocl_pinned_download(device, &download, after, tag);
    status = ocl_transfer_box(device, &download, after);
    if (!status) ocl_queue_tag(device, OCL_DOWNLOAD, tag);
    return status;
}

static bool end_fits(const weft_copy *box, const weft_copy_end *end)
{
    const ocl_buffer *buffer = end->buffer;
    if (end->row < box->run) return false;
    return !buffer || (end->offset <= buffer->size && ocl_box_span(box, end) <= buffer->size - end->offset);
}

int ocl_copy_start(ocl_device *device, const weft_copy *copy, void *tag)
{
    weft_copy box = ocl_box_simplify(*copy);
    if (!ocl_box_bytes(&box) || (!box.to.buffer && !box.from.buffer) || !end_fits(&box, &box.to) ||
        !end_fits(&box, &box.from))
        return ocl_fail(device, WEFT_EINVAL, "a copy of %zu x %zu x %zu bytes does not fit its buffer",
                        copy->planes, copy->rows, copy->run);

    /* Packing can take long, and earlier commands should be running meanwhile. */
    int status = device->limits.shares_memory ? WEFT_OK : ocl_queue_flush(device);
    if (status) return status;
    if (!box.from.buffer) return upload_start(device, &box, tag);
    if (!box.to.buffer) return download_start(device, &box, tag);
    status = box.to.buffer == box.from.buffer ? copy_inside(device, &box) : ocl_copy_within(device, &box);
    if (!status) ocl_queue_tag(device, OCL_KERNEL, tag);
    return status;
}
