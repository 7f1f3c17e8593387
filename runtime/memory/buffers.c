/* Keeping a device's buffers within its limit: reuse, eviction, and the list of mirrors by last use. */
#include "runtime/base/error.h"
#include "runtime/memory/space.h"
#include "runtime/trace/record.h"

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

static void unlist(struct space *space, struct mirror *mirror)
{
    *(mirror->older ? &mirror->older->newer : &space->least_recent) = mirror->newer;
    *(mirror->newer ? &mirror->newer->older : &space->most_recent) = mirror->older;
}

static void list_as_newest(struct space *space, struct mirror *mirror)
{
    mirror->older = space->most_recent;
    mirror->newer = NULL;
    *(space->most_recent ? &space->most_recent->newer : &space->least_recent) = mirror;
    space->most_recent = mirror;
}

static bool is_spared(const struct space *space, const struct mirror *mirror)
{
    return mirror->pinned_by == space->pin || mirror->kept_in == space->keeping;
}

/* Spared mirrors go to the back of the list, so that the next search does not pass them again. */
static struct mirror *least_needed(struct space *space)
{
    struct mirror *kept = NULL;
    for (size_t left = space->mirrors.all.count; left; left--) {
        struct mirror *mirror = space->least_recent;
        if (!is_spared(space, mirror)) return mirror;
        if (!kept && mirror->pinned_by != space->pin) kept = mirror;
        unlist(space, mirror);
        list_as_newest(space, mirror);
    }
    return kept;
}

/* An idle mirror that needs no write-back is preferred, if it is nearly as old. */
static struct mirror *choose_victim(struct space *space)
{
    struct mirror *victim = least_needed(space), *mirror = victim;
    directory_lock();
    for (int looked = 0; mirror && looked < CLEAN_VICTIM_SEARCH; looked++, mirror = mirror->newer) {
        if (!port_has_passed(&space->port, mirror->buffer.last_use)) break;
        if (is_spared(space, mirror) || directory_is_dirty(&mirror->entry.shape, space_bit(space))) continue;
        victim = mirror;
        break;
    }
    directory_unlock();
    return victim;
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
            space->peak_in_use = size_max(space->peak_in_use, space_in_use(space));
            return 0;
        }
        if (reuse_spare(space, bytes, true, buffer)) return 0;
        if (space->spares.count) {
            release_oldest_spare(space);
            continue;
        }
        struct mirror *victim = choose_victim(space);
        if (!victim) return status;
        TRACE(evict, space->device, victim->entry.shape.base, shape_bytes(&victim->entry.shape));
        space->has_overflowed = space->has_overflowed || space_holds_data(space, victim);
        if ((status = space_evict(space, victim))) return status;
    }
}

void space_add_mirror(struct space *space, struct mirror *mirror)
{
    index_insert(&space->mirrors, &mirror->entry);
    mirror->pinned_by = space->pin;
    list_as_newest(space, mirror);
}

void space_touch(struct space *space, struct mirror *mirror)
{
    unlist(space, mirror);
    mirror->pinned_by = space->pin;
    list_as_newest(space, mirror);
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
        if (safe) directory_evict(shape, space_bit(space));
        directory_unlock();
        if (safe) break;
        if (fetch == FETCH_NO_MEMORY) return error_no_memory();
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

void space_keep_anew(struct space *space, size_t bytes)
{
    space->keeping++;
    space->keep_room = bytes;
}

void space_keep(struct space *space, struct mirror *mirror, bool wanted)
{
    if (!wanted) {
        mirror->kept_in = 0;
    } else if (mirror->kept_in != space->keeping && space->keep_room) {
        mirror->kept_in = space->keeping;
        space->keep_room -= size_min(space->keep_room, mirror->buffer.bytes);
    }
}

bool space_keeps(struct space *space, const struct shape *shape)
{
    return index_search(&space->mirrors, shape) &&
           mirror_of(space->mirrors.hits.at[0])->kept_in == space->keeping;
}

void space_tidy(struct space *space)
{
    if (space->mirrors.all.count <= size_max(space->tidy_at_count, TIDY_ABOVE_COUNT) &&
        space_in_use(space) <= size_max(space->tidy_at_bytes, TIDY_ABOVE_BYTES))
        return;
    for (struct mirror *mirror = space->least_recent, *next; mirror; mirror = next) {
        next = mirror->newer;
        if (!space_holds_data(space, mirror)) space_remove_mirror(space, mirror);
    }
    space->tidy_at_count = 2 * space->mirrors.all.count;
    space->tidy_at_bytes = 2 * space_in_use(space);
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
