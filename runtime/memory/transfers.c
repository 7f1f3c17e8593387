/* Uploads and downloads, and what follows when the device cannot do them. */
#include "runtime/base/error.h"
#include "runtime/memory/space.h"

#include <stdio.h>

enum { DOWNLOAD_ATTEMPTS = 3 };

struct landing {
    struct batch batch;
    struct space *space;
    struct download *download;
};

static int transfer(struct space *space, struct batch *batch, const struct shape *shape, bool up)
{
    int status = 0;
    for (size_t i = 0, hits = index_search(&space->mirrors, shape); i < hits && status == 0; i++) {
        struct mirror *mirror = mirror_of(space->mirrors.hits.at[i]);
        status = mirror_copy(&space->port, batch, up ? mirror : NULL, up ? NULL : mirror, shape);
    }
    return status;
}

int space_upload(struct space *space, struct batch *batch, const struct shape *shape)
{
    return transfer(space, batch, shape, true);
}

static void on_downloaded(struct batch *batch)
{
    struct landing *landing = container_of(batch, struct landing, batch);
    if (landing->download && !batch->abandoned) {
        struct task_list ready = {0};
        directory_lock();
        directory_land(landing->download, &ready);
        directory_unlock();
        landing->space->on_landing(&ready);
    }
    free(landing);
}

/* Data that cannot be got back is as good as lost, and so then is the device. */
static void start_download(struct space *space, struct download *download)
{
    struct landing *landing = NULL;
    for (int attempt = 0; attempt < DOWNLOAD_ATTEMPTS && !landing; attempt++)
        landing = malloc(sizeof *landing);
    int status = landing ? WEFT_EDEVICE : error_no_memory();
    if (landing) {
        batch_open(&space->port, &landing->batch, on_downloaded);
        for (int attempt = 0; attempt < DOWNLOAD_ATTEMPTS && status; attempt++)
            status = transfer(space, &landing->batch, &download->entry.shape, false);
        landing->space = space;
        landing->download = status ? NULL : download;
        batch_close(&space->port, &landing->batch);
    }
    if (status == 0) return;

    char reason[sizeof space->port.loss];
    snprintf(reason, sizeof reason, "%s", weft_error());
    for (struct spin spin = {0}; space->port.oldest; spin_pause(&spin)) port_poll(&space->port);
    if (!space->port.lost) port_lose(&space->port, reason);
}

static void forget_device(struct space *space)
{
    struct task_list ready = {0};
    space->forgotten = true;
    error_log("warning: device %d is lost, and takes no more tasks: %s", space->device, space->port.loss);
    error_describe(
        "a device was lost, and it held the only copy of some bytes; WEFT_RESILIENT=1 keeps one on "
        "the host (device %d: %s)",
        space->device, space->port.loss);
    directory_lock();
    directory_lose(space->device, &ready);
    directory_unlock();
    space->on_landing(&ready);
}

void space_progress(struct space *space)
{
    while (!space->port.lost && directory_wants_download(space->device)) {
        directory_lock();
        struct download *download = directory_next_download(space->device);
        directory_unlock();
        start_download(space, download);
    }
    port_poll(&space->port);
    if (unlikely(space->port.lost && !space->forgotten)) forget_device(space);
}

static bool has_downloads_to_start(void *data)
{
    return directory_wants_download(((struct space *)data)->device);
}

void space_idle(struct space *space, struct spin *spin)
{
    port_idle(&space->port, spin, true, has_downloads_to_start, space);
    space_progress(space);
}

int space_check(const struct space *space)
{
    return space->port.lost ? error_set(WEFT_EDEVICE, "the device is lost: %s", space->port.loss) : 0;
}
