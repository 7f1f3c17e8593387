/* Which memory spaces hold a current copy of each byte that a device has touched.
 *
 * A byte that is not listed is current on the host alone. A device's copy counts as current from the
 * command that makes it so, since its later commands come after that one. The host's counts only once the
 * download has landed. Data goes between devices by way of the host.
 *
 * A piece that the host lacks has an owner: the scope of the task that wrote it. If its only copy goes, it
 * becomes poison in that scope and is no longer listed.
 *
 * Functions need the lock unless they say otherwise, and none blocks. A space is a WEFT_PLACE_ bit. */
#ifndef WEFT_MEMORY_DIRECTORY_H
#define WEFT_MEMORY_DIRECTORY_H

#include "runtime/graph/context.h"

#define SPACE_HOST WEFT_PLACE_CPU
#define DEVICE_SPACES (~(uint32_t)SPACE_HOST)

/* Until it has landed, nothing else may read or write those bytes of host memory. */
struct download {
    struct index_entry entry;
    int device;
    struct task_list parked;
    struct download *next_wanted;
};

typedef VECTOR(struct shape) shape_vector;

/* `wake` tells a device's thread that downloads are wanted of it. */
void directory_setup(void (*wake)(int device));
void directory_free(void);
void directory_lock(void);
void directory_unlock(void);

bool directory_is_empty(void);
/* The spaces that hold any of these bytes, leaving out the host's unlisted ones. */
uint32_t directory_holders(const struct shape *shape);
/* Whether `space` holds any of these bytes that the host lacks. */
bool directory_is_dirty(const struct shape *shape, uint32_t space);
/* Adds to what each place needs in order to read these bytes. Returns the devices that would send some. */
uint32_t directory_measure(const struct shape *shape, int places, weft_need *needs);
/* Counts the steps of all searches. */
size_t directory_effort(void);
/* Whether any byte has been lost in this run. Poison may then have come since a task was admitted. Without
 * the lock, it knows of the losses of bytes that directory_ignores has just cleared. */
bool directory_has_lost(void);
/* Needs no lock. If true, these bytes are neither listed nor being downloaded. False may be a false alarm. */
bool directory_ignores(const struct shape *shape);
/* A CPU task has come for these bytes. Enough false alarms make directory_ignores precise again. */
void directory_review(const struct shape *shape);
/* Appends the shapes of all listed bytes. */
bool directory_list(shape_vector *shapes);

enum fetch {
    FETCH_DONE,  /* `space` or the host has every byte, or will once the downloads asked for land */
    FETCH_LATER, /* an older download is in the way: ask again when it has landed */
    FETCH_NO_MEMORY,
};
/* Asks for the download of bytes that neither `space` nor the host has. */
enum fetch directory_fetch(const struct shape *shape, uint32_t space);
/* The same, for only the bytes that `space` alone has. */
enum fetch directory_rescue(const struct shape *shape, uint32_t space);
/* A download under way to any of these bytes that `space` lacks, or for SPACE_HOST to any at all. */
struct download *directory_blocker(const struct shape *shape, uint32_t space);

/* Appends the parts that a device lacks, all current on the host, and counts them as uploaded. */
bool directory_share(const struct shape *shape, uint32_t space, shape_vector *missing);
/* The bytes are being overwritten, and will be current in `spaces` only. */
bool directory_write(const struct shape *shape, uint32_t spaces, struct scope *owner);
/* The scope is going, so `heir` now owns what it did. Its footprint covers all that. */
void directory_bequeath(const struct scope *scope, struct scope *heir);
/* The devices among `spaces` give up their copies of those bytes that the host has. */
void directory_drop(const struct shape *shape, uint32_t spaces);
/* A device that has started all its downloads also gives up what is on its way to the host. */
void directory_evict(const struct shape *shape, uint32_t space);
/* Forgets every device's copy of these bytes, and maybe of others, and needs no memory for it. What the host
 * lacks is then lost. No download to them is under way. */
void directory_abandon(const struct shape *shape);

/* For a device's thread. The first needs no lock. */
bool directory_wants_download(int device);
struct download *directory_next_download(int device);
/* Frees the download, and lists the tasks that were parked on it. */
void directory_land(struct download *download, struct task_list *ready);
/* The device's memory is gone, and with it its downloads. weft_error() says why. */
void directory_lose(int device, struct task_list *ready);

#endif
