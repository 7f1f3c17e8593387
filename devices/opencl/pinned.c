#include "pinned.h"

#include "box.h"
#include "loss.h"
#include "transfer.h"

#include <stdlib.h>

/* Pinned memory is dear, so a small device gets small rings. */
enum { SMALLEST_RING = 256 << 10, LARGEST_RING = 16 << 20, RING_SHARE = 256 };
enum { PIECES_PER_RING = 8, PIECE_ALIGNMENT = 64 };

typedef struct ocl_download {
    struct ocl_download *next;
    weft_copy box;
    size_t done;
    ocl_marks after;
    void *tag;
} ocl_download;

bool ocl_pinned_is_available(ocl_device *device, enum ocl_lane lane)
{
    ocl_ring *ring = &device->queues[lane].ring;
    if (!ring->tried && !device->limits.shares_memory) {
        const size_t grain = (size_t)PIECES_PER_RING * PIECE_ALIGNMENT;
        cl_int code;
        ring->tried = true;
        size_t share = ocl_least(device->limits.memory / RING_SHARE, LARGEST_RING);
        if (share < SMALLEST_RING) share = SMALLEST_RING;
        ring->size = ocl_least(share, device->limits.largest_buffer) / grain * grain;
        ring->mem = clCreateBuffer(device->context, CL_MEM_ALLOC_HOST_PTR, ring->size, NULL, &code);
        if (code) return false;
        void *bytes = clEnqueueMapBuffer(device->service, ring->mem, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                         ring->size, 0, NULL, NULL, &code);
        if (code) ocl_device_renew_service(device);
        ring->bytes = code ? NULL : bytes;
    }
    return ring->bytes != NULL;
}

/* Finds an unbroken stretch of the ring, and returns its address or 0. It is taken only once the ring's
 * `taken` is set to `*end`. An empty ring always has room. */
static size_t ring_find(const ocl_ring *ring, size_t bytes, uint64_t *end)
{
    uint64_t start = ring->taken;
    bytes = (bytes + PIECE_ALIGNMENT - 1) / PIECE_ALIGNMENT * PIECE_ALIGNMENT;
    if (start % ring->size + bytes > ring->size) start += ring->size - start % ring->size;
    *end = start + bytes;
    return *end - ring->freed <= ring->size ? (size_t)ring->bytes + start % ring->size : 0;
}

/* A piece, as its two moves: between the user's memory and the ring, and between the ring and the device. */
typedef struct leg {
    weft_copy host, device;
    uint64_t ring_end;
} leg;

static bool leg_plan(const ocl_device *device, const weft_copy *box, size_t done, leg *planned)
{
    enum ocl_lane lane = ocl_transfer_lane(box);
    const ocl_ring *ring = &device->queues[lane].ring;
    weft_copy piece = ocl_box_piece(box, done, ring->size / PIECES_PER_RING);
    size_t address = ring_find(ring, ocl_box_bytes(&piece), &planned->ring_end);
    weft_copy into_ring = piece, out_of_ring = piece;
    into_ring.to = out_of_ring.from = ocl_box_packed(&piece, NULL, address);
    planned->host = ocl_box_simplify(lane == OCL_UPLOAD ? into_ring : out_of_ring);
    planned->device = ocl_box_simplify(lane == OCL_UPLOAD ? out_of_ring : into_ring);
    return address != 0;
}

static int leg_enqueue(ocl_device *device, const leg *planned, ocl_marks after)
{
    enum ocl_lane lane = ocl_transfer_lane(&planned->device);
    int status = ocl_transfer_piece(device, &planned->device, after);
    if (status) return status;
    ocl_command *command = ocl_queue_newest(device, lane);
    command->ring_end = device->queues[lane].ring.taken = planned->ring_end;
    if (lane == OCL_DOWNLOAD) {
        command->host_use = OCL_HOST_UNPACK;
        command->box = planned->host;
    }
    return WEFT_OK;
}

static int ring_await_room(ocl_device *device, enum ocl_lane lane)
{
    return ocl_queue_wait(device, lane, device->queues[lane].finished + 1);
}

int ocl_pinned_upload(ocl_device *device, const weft_copy *box)
{
    int status = WEFT_OK;
    for (size_t done = 0; !status && done < ocl_box_bytes(box);) {
        /* A long upload keeps the other lanes fed. */
        if (done) status = ocl_queue_advance(device);
        if (!status) status = ocl_pinned_continue(device);
        leg planned;
        while (!status && !leg_plan(device, box, done, &planned))
            status = ring_await_room(device, OCL_UPLOAD);
        if (status) break;
        ocl_box_move(&planned.host);
        status = leg_enqueue(device, &planned, (ocl_marks){0});
        done += ocl_box_bytes(&planned.host);
    }
    return status;
}

static void download_pop(ocl_device *device)
{
    ocl_download *download = device->downloads;
    device->downloads = download->next;
    ocl_buffer_drop_download(download->box.from.buffer);
    free(download);
}

int ocl_pinned_continue(ocl_device *device)
{
    int failures = 0;
    leg planned;
    for (ocl_download *download;
         (download = device->downloads) && leg_plan(device, &download->box, download->done, &planned);) {
        if (leg_enqueue(device, &planned, download->after)) {
            /* The download was accepted, so it is too late to refuse it. */
            if (ocl_loss_insist(device, &failures)) continue;
            return WEFT_EDEVICE;
        }
        download->done += ocl_box_bytes(&planned.host);
        if (download->done < ocl_box_bytes(&download->box)) continue;
        ocl_queue_tag(device, OCL_DOWNLOAD, download->tag);
        download_pop(device);
    }
    return WEFT_OK;
}

int ocl_pinned_download(ocl_device *device, const weft_copy *box, ocl_marks after, void *tag)
{
    ocl_buffer *buffer = box->from.buffer;
    ocl_buffer_order(buffer, false, &after);
    /* Waiting here keeps the wait out of `poll`. */
    int status = device->host.blocking_kernels ? ocl_queue_wait_marks(device, after) : WEFT_OK;
    if (status) return status;

    ocl_download *download = malloc(sizeof *download);
    if (!download) return ocl_fail_memory(device);
    *download = (ocl_download){.box = *box, .after = after, .tag = tag};
    *(device->downloads ? &device->last_download->next : &device->downloads) = download;
    device->last_download = download;
    buffer->downloads++;
    return ocl_pinned_continue(device);
}

static int downloads_push(ocl_device *device)
{
    const ocl_queue *queue = &device->queues[OCL_DOWNLOAD];
    int status = queue->finished < queue->started ? ring_await_room(device, OCL_DOWNLOAD) : WEFT_OK;
    return status ? status : ocl_pinned_continue(device);
}

int ocl_pinned_finish_reading(ocl_device *device, const ocl_buffer *buffer)
{
    int status = WEFT_OK;
    while (!status && buffer->downloads) status = downloads_push(device);
    return status;
}

static bool downloads_may_meet(const ocl_device *device, const weft_copy *upload)
{
    for (const ocl_download *download = device->downloads; download; download = download->next)
        if (ocl_box_may_meet(&download->box, upload)) return true;
    return false;
}

int ocl_pinned_finish_writing(ocl_device *device, const weft_copy *upload)
{
    int status = WEFT_OK;
    while (!status && downloads_may_meet(device, upload)) status = downloads_push(device);
    return status;
}

void ocl_pinned_close(ocl_device *device)
{
    while (device->downloads) download_pop(device);
    for (int lane = 0; lane < OCL_LANES; lane++) {
        const ocl_queue *queue = &device->queues[lane];
        /* On the ring's own lane, so that it stays mapped for whatever a lost device still runs. */
        cl_event unmapped;
        if (queue->ring.bytes && clEnqueueUnmapMemObject(queue->handle, queue->ring.mem, queue->ring.bytes, 0,
                                                         NULL, &unmapped) == 0) {
            if (!device->lost) clWaitForEvents(1, &unmapped);
            clReleaseEvent(unmapped);
        }
        if (queue->ring.mem) clReleaseMemObject(queue->ring.mem);
    }
}
