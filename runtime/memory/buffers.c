/* Keeping a device's buffers within its limit: reuse, eviction, and the list of mirrors by last use. */
#include "runtime/base/error.h"
#include "runtime/memory/space.h"

#include <string.h>

enum { MAX_SPARES = 1024, CLEAN_VICTIM_SEARCH = 8, TIDY_ABOVE_COUNT = 1024, TIDY_ABOVE_BYTES = 256 << 20 };

static void buffer_release(struct space *space, const struct buffer *buffer)
{
    space->port.backend->release(space->port.device, buffer->handle, buffer->bytes);
    space->allocated -= buffer->bytes;
}

static struct buffer take_spare(struct space *space, size_t i)
{
    struct buffer buffer = space->spares.at[i];
    memmove(&space->spares.at[i], &space->spares.at[i + 1], (--space->spares.count - i) * sizeof buffer);
    space->spare_bytes -= buffer.bytes;
    return buffer;
}

/* Waits for its commands, since the memory is not free before they end. */
static void release_oldest_spare(struct space *space)
{
    for (struct spin spin = {0}; !port_has_passed(&space->port, space->spares.at[0].last_use);)
        space_idle(space, &spin);
    struct buffer buffer = take_spare(space, 0);
    buffer_release(space, &buffer);
}

void space_recycle(struct space *space, const struct buffer *buffer)
{
    if (vector_push(&space->spares, *buffer)) {
        space->spare_bytes += buffer->bytes;
    } else {
        buffer_release(space, buffer);
    }
}

/* A busy one will do, for commands keep their order, but it holds up the next transfer. */
static bool reuse_spare(struct space *space, size_t bytes, bool even_busy, struct buffer *buffer)
{
    for (size_t i = 0; i < space->spares.count; i++) {
        const struct buffer *spare = &space->spares.at[i];
        if (spare->bytes != bytes || !(even_busy || port_has_passed(&space->port, spare->last_use))) continue;
        *buffer = take_spare(space, i);
        return true;
    }
    return false;
}

static struct mirror *choose_victim(const struct space *space)
{
    struct mirror *clean = space->least_recent;
    if (!clean || clean->pinned_by == space->pin) return NULL;
    directory_lock();
    for (int looked = 0; clean; clean = clean->newer) {
        if (clean->pinned_by == space->pin || !port_has_passed(&space->port, clean->buffer.last_use) ||
            ++looked > CLEAN_VICTIM_SEARCH)
            clean = NULL;
        if (!clean || !directory_is_dirty(&clean->entry.shape, space_bit(space))) break;
    }
    directory_unlock();
    return clean ? clean : space->least_recent;
}

int space_allocate(struct space *space, size_t bytes, struct buffer *buffer)
{
    if (bytes > space->largest_buffer) return SPACE_FULL;
    if (reuse_spare(space, bytes, false, buffer)) return 0;
    while (space->spares.count > MAX_SPARES || space->spare_bytes > space->peak_in_use)
        release_oldest_spare(space);

    for (;;) {
        int status = space_check(space);
        if (status) return status;
        status = SPACE_FULL;
        if (bytes <= space->limit - space->allocated) {
            *buffer = (struct buffer){.bytes = bytes};
            status = port_check(&space->port,
                                space->port.backend->allocate(space->port.device, bytes, &buffer->handle));
        }
        if (status == 0) {
            space->allocated += bytes;
            space->peak_in_use = size_max(space->peak_in_use, space->allocated - space->spare_bytes);
            return 0;
        }
        if (reuse_spare(space, bytes, true, buffer)) return 0;
        if (space->spares.count) {
            release_oldest_spare(space);
            continue;
        }
        struct mirror *victim = choose_victim(space);
        if (!victim || (status = space_evict(space, victim))) return status;
    }
}

static void unlist(struct space *space, struct mirror *mirror)
{
    *(mirror->older ? &mirror->older->newer : &space->least_recent) = mirror->newer;
    *(mirror->newer ? &mirror->newer->older : &space->most_recent) = mirror->older;
}

static void list_pinned(struct space *space, struct mirror *mirror)
{
    mirror->pinned_by = space->pin;
    mirror->older = space->most_recent;
    mirror->newer = NULL;
    *(space->most_recent ? &space->most_recent->newer : &space->least_recent) = mirror;
    space->most_recent = mirror;
}

void space_add_mirror(struct space *space, struct mirror *mirror)
{
    index_insert(&space->mirrors, &mirror->entry);
    list_pinned(space, mirror);
}

void space_touch(struct space *space, struct mirror *mirror)
{
    unlist(space, mirror);
    list_pinned(space, mirror);
}

void space_remove_mirror(struct space *space, struct mirror *mirror)
{
    unlist(space, mirror);
    index_remove(&space->mirrors, &mirror->entry);
    if (mirror->buffer.handle) space_recycle(space, &mirror->buffer);
    free(mirror);
}

int space_evict(struct space *space, struct mirror *mirror)
{
    const struct shape *shape = &mirror->entry.shape;
    for (struct spin spin = {0}; !space->port.lost;) {
        directory_lock();
        enum fetch fetch = directory_rescue(shape, space_bit(space));
        bool safe = fetch == FETCH_DONE && !directory_wants_download(space->device);
        if (safe) directory_drop(shape, space_bit(space));
        directory_unlock();
        if (safe) break;
        if (fetch == FETCH_NO_MEMORY) return directory_explain(fetch);
        if (fetch == FETCH_LATER) {
            space_idle(space, &spin);
        } else {
            space_progress(space);
        }
    }
    space_remove_mirror(space, mirror);
    return space_check(space);
}

bool space_holds_data(const struct space *space, const struct mirror *mirror)
{
    directory_lock();
    bool holds = directory_holders(&mirror->entry.shape) & space_bit(space);
    directory_unlock();
    return holds;
}

void space_tidy(struct space *space)
{
    if (space->mirrors.all.count <= size_max(space->tidy_at_count, TIDY_ABOVE_COUNT) &&
        space->allocated - space->spare_bytes <= size_max(space->tidy_at_bytes, TIDY_ABOVE_BYTES))
        return;
    for (struct mirror *mirror = space->least_recent, *next; mirror; mirror = next) {
        next = mirror->newer;
        if (!space_holds_data(space, mirror)) space_remove_mirror(space, mirror);
    }
    space->tidy_at_count = 2 * space->mirrors.all.count;
    space->tidy_at_bytes = 2 * (space->allocated - space->spare_bytes);
}

void space_free(struct space *space)
{
    for (struct spin spin = {0}; space->port.oldest;) space_idle(space, &spin);
    while (space->least_recent) space_remove_mirror(space, space->least_recent);
    while (space->spares.count) buffer_release(space, &space->spares.at[--space->spares.count]);
    vector_free(&space->spares);
    index_free(&space->mirrors);
    port_close(&space->port);
}
