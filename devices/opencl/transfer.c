#include "transfer.h"

#include "box.h"

/* An end of a rectangular copy, in OpenCL's terms. */
typedef struct corner {
    cl_mem mem;
    void *host;
    size_t origin[3], row, plane;
} corner;

static corner corner_of(const weft_copy *piece, const weft_copy_end *end)
{
    corner c = {.row = end->row, .plane = piece->planes > 1 ? end->plane : 0};
    if (!end->buffer) {
        c.host = (void *)end->offset;
        return c;
    }
    c.mem = ((const ocl_buffer *)end->buffer)->mem;
    size_t in_plane = c.plane ? end->offset % c.plane : end->offset;
    c.origin[0] = in_plane % c.row;
    c.origin[1] = in_plane / c.row;
    c.origin[2] = c.plane ? end->offset / c.plane : 0;
    return c;
}

static int run_enqueue(ocl_device *device, ocl_start *start, const weft_copy *piece)
{
    const ocl_buffer *to = piece->to.buffer, *from = piece->from.buffer;
    size_t to_offset = piece->to.offset, from_offset = piece->from.offset;
    if (to && from)
        return OCL_ENQUEUE(device, start, clEnqueueCopyBuffer, from->mem, to->mem, from_offset, to_offset,
                           piece->run);
    if (to)
        return OCL_ENQUEUE(device, start, clEnqueueWriteBuffer, to->mem, CL_FALSE, to_offset, piece->run,
                           (const void *)from_offset);
    return OCL_ENQUEUE(device, start, clEnqueueReadBuffer, from->mem, CL_FALSE, from_offset, piece->run,
                       (void *)to_offset);
}

static int rectangle_enqueue(ocl_device *device, ocl_start *start, const weft_copy *piece)
{
    corner to = corner_of(piece, &piece->to), from = corner_of(piece, &piece->from);
    size_t region[3] = {piece->run, piece->rows, piece->planes};
    if (to.mem && from.mem)
        return OCL_ENQUEUE(device, start, clEnqueueCopyBufferRect, from.mem, to.mem, from.origin, to.origin,
                           region, from.row, from.plane, to.row, to.plane);
    if (to.mem)
        return OCL_ENQUEUE(device, start, clEnqueueWriteBufferRect, to.mem, CL_FALSE, to.origin, from.origin,
                           region, to.row, to.plane, from.row, from.plane, from.host);
    return OCL_ENQUEUE(device, start, clEnqueueReadBufferRect, from.mem, CL_FALSE, from.origin, to.origin,
                       region, from.row, from.plane, to.row, to.plane, to.host);
}

enum ocl_lane ocl_transfer_lane(const weft_copy *box)
{
    return !box->from.buffer ? OCL_UPLOAD : !box->to.buffer ? OCL_DOWNLOAD : OCL_KERNEL;
}

int ocl_transfer_piece(ocl_device *device, const weft_copy *piece, ocl_marks after)
{
    ocl_buffer *to = piece->to.buffer, *from = piece->from.buffer;
    ocl_start start = {.lane = ocl_transfer_lane(piece), .after = after};
    if (to) ocl_buffer_order(to, true, &start.after);
    if (from) ocl_buffer_order(from, false, &start.after);
    int status = ocl_queue_begin(device, &start);
    if (status) return status;
    status = piece->rows == 1 ? run_enqueue(device, &start, piece) : rectangle_enqueue(device, &start, piece);
    if (status) return status;
    if (to) ocl_buffer_note(device, to, start.lane, true);
    if (from) ocl_buffer_note(device, from, start.lane, false);
    return WEFT_OK;
}

int ocl_transfer_box(ocl_device *device, const weft_copy *box, ocl_marks after)
{
    enum ocl_lane lane = ocl_transfer_lane(box);
    for (size_t done = 0; done < ocl_box_bytes(box);) {
        weft_copy piece = ocl_box_piece(box, done, SIZE_MAX);
        int status = ocl_transfer_piece(device, &piece, after);
        if (status) {
            if (done && lane != OCL_KERNEL && !device->lost)
                ocl_queue_wait(device, lane, device->queues[lane].started);
            return status;
        }
        if (lane != OCL_KERNEL) {
            ocl_queue_newest(device, lane)->host_use = OCL_HOST_DIRECT;
            ocl_queue_newest(device, lane)->box = piece;
        }
        done += ocl_box_bytes(&piece);
    }
    return WEFT_OK;
}
