/* One device's memory: the buffers in it, and the transfers to and from them. For its thread alone.
 *
 * Mirrors never overlap, so a host byte has one place on a device at most. That is why accesses that
 * overlap on the host alias on the device too. */
#ifndef WEFT_MEMORY_SPACE_H
#define WEFT_MEMORY_SPACE_H

#include "runtime/memory/directory.h"
#include "runtime/memory/mirror.h"

struct space {
    struct port port;
    int device;
    size_t limit, largest_buffer;
    size_t allocated, spare_bytes, peak_in_use;
    VECTOR(struct buffer) spares;
    struct shape_index mirrors;
    struct mirror *least_recent, *most_recent;
    uint64_t pin;        /* mirrors pinned by this number are the current task's */
    uint64_t keeping;    /* mirrors kept under this number, which is never 0, are the last to be evicted */
    size_t keep_room;    /* the bytes that may still be kept */
    bool has_overflowed; /* current data has had to make room */
    size_t tidy_at_count, tidy_at_bytes;
    bool forgotten; /* the directory knows that it is lost */
    /* Receives the tasks that were parked on downloads that have ended, if any. */
    void (*on_landing)(struct task_list *ready);
};

static inline uint32_t space_bit(const struct space *space)
{
    return WEFT_PLACE_DEVICE(space->device);
}

static inline size_t space_in_use(const struct space *space)
{
    return space->allocated - space->spare_bytes;
}

/* What a task needs on the device: an access, or with `element` 0 a workspace of `box.run` bytes. */
struct placement {
    struct shape box; /* as the user gave it */
    size_t element;
    size_t argument; /* the caller's */
    struct buffer workspace;
    struct mirror *mirror;
    weft_copy_end at;
};

/* ---- placement.c ---- */

/* Finds room for all or for none. It may wait for commands in flight, so no batch may be open.
 * `hopeless` is set if trying again cannot help. */
int space_place(struct space *space, struct placement *placements, size_t count, bool *hopeless);
/* The commands of `batch`, which may be NULL, are the last to use what was placed. */
void space_unplace(struct space *space, struct placement *placements, size_t count,
                   const struct batch *batch);

/* ---- buffers.c ---- */

#define SPACE_FULL 1 /* beside the weft_status codes: what is pinned leaves no room */
int space_allocate(struct space *space, size_t bytes, struct buffer *buffer);
void space_recycle(struct space *space, const struct buffer *buffer);
/* Takes over the mirror, as the most recently used. Room in the index has been reserved. */
void space_add_mirror(struct space *space, struct mirror *mirror);
void space_touch(struct space *space, struct mirror *mirror);
/* Frees a mirror whose contents are not needed. */
void space_remove_mirror(struct space *space, struct mirror *mirror);
/* Writes back what only the mirror holds, and frees it. */
int space_evict(struct space *space, struct mirror *mirror);
bool space_holds_data(const struct space *space, const struct mirror *mirror);
/* Lets go of the kept mirrors, and makes room to keep others. */
void space_keep_anew(struct space *space, size_t bytes);
/* Keeps the mirror if there is room, or lets go of it. */
void space_keep(struct space *space, struct mirror *mirror, bool wanted);
/* Whether a mirror of some of these bytes is kept. */
bool space_keeps(struct space *space, const struct shape *shape);
/* Frees empty mirrors, if enough have been made since the last time. */
void space_tidy(struct space *space);
void space_free(struct space *space);

/* ---- transfers.c ---- */

/* Copies between the host and whichever mirrors hold the shape. */
int space_upload(struct space *space, struct batch *batch, const struct shape *shape);
/* Starts the downloads that are wanted, and takes note of finished commands and of loss. */
void space_progress(struct space *space);
/* One step of waiting for commands, this device's or another's. */
void space_idle(struct space *space, struct spin *spin);
/* Sets weft_error() if the device is lost. */
int space_check(const struct space *space);

static inline struct mirror *mirror_of(struct index_entry *entry)
{
    return container_of(entry, struct mirror, entry);
}

#endif
