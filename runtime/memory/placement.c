/* Giving each access of a task a mirror that holds it whole. */
#include "runtime/base/error.h"
#include "runtime/memory/space.h"

enum keep { KEEP_PINNED, KEEP_ALL_DATA };

static size_t mirrors_over(struct space *space, const struct shape *shape)
{
    return index_search(&space->mirrors, shape);
}

static struct mirror *mirror_found(const struct space *space, size_t i)
{
    return mirror_of(space->mirrors.hits.at[i]);
}

static bool is_kept(const struct space *space, const struct mirror *mirror, enum keep keep)
{
    return mirror->pinned_by == space->pin || (keep == KEEP_ALL_DATA && space_holds_data(space, mirror));
}

/* Grows a shape until it holds the kept mirrors that it overlaps. Returns their bytes. */
static size_t grow_over(struct space *space, struct shape *shape, enum keep keep)
{
    for (;;) {
        struct shape grown = *shape;
        size_t bytes = 0;
        for (size_t i = 0, hits = mirrors_over(space, shape); i < hits; i++) {
            const struct mirror *mirror = mirror_found(space, i);
            if (!is_kept(space, mirror, keep)) continue;
            grown = shape_hull(&grown, &mirror->entry.shape);
            bytes += mirror->buffer.bytes;
        }
        if (shape_equal(&grown, shape)) return bytes;
        *shape = grown;
    }
}

/* Eviction searches the index too, so the victims are listed first. */
static int evict_over(struct space *space, const struct shape *shape, bool spare_kept)
{
    VECTOR(struct mirror *) victims = {0};
    size_t hits = mirrors_over(space, shape);
    if (!vector_reserve(&victims, hits)) return error_no_memory();
    for (size_t i = 0; i < hits; i++) {
        struct mirror *mirror = mirror_found(space, i);
        if (spare_kept && is_kept(space, mirror, KEEP_ALL_DATA)) {
            space_touch(space, mirror);
        } else {
            vector_push_reserved(&victims, mirror);
        }
    }
    int status = 0;
    for (size_t i = 0; i < victims.count && status == 0; i++) status = space_evict(space, victims.at[i]);
    vector_free(&victims);
    return status;
}

static struct mirror *mirror_new(struct space *space, const struct shape *shape, uintptr_t origin)
{
    struct mirror *mirror = index_reserve(&space->mirrors, 1) ? calloc(1, sizeof *mirror) : NULL;
    if (!mirror) return NULL;
    mirror->entry.shape = *shape;
    mirror->origin = origin;
    return mirror;
}

/* A mirror that several accesses share keeps the alignment of each. */
static uintptr_t aligned_origin(uintptr_t address)
{
    return address & ~(uintptr_t)(DEVICE_ALIGNMENT - 1);
}

static int place_afresh(struct space *space, const struct shape *shape, bool shared, size_t *wanted)
{
    int status = evict_over(space, shape, false);
    if (status) return status;
    struct mirror *mirror = mirror_new(space, shape, shared ? aligned_origin(shape->base) : shape->base);
    if (!mirror) return error_no_memory();
    *wanted = shape->base - mirror->origin + shape_bytes(shape);
    status = space_allocate(space, *wanted, &mirror->buffer);
    if (status) {
        free(mirror);
    } else {
        space_add_mirror(space, mirror);
    }
    return status;
}

static void free_batch(struct batch *batch)
{
    free(batch);
}

/* Moves the mirrors under `merged` into it. `heir`, if any, lends it the buffer, and needs no copy. */
static int absorb(struct space *space, struct mirror *merged, struct mirror *heir)
{
    struct batch *batch = malloc(sizeof *batch);
    if (!batch) return error_no_memory();
    batch_open(&space->port, batch, free_batch);
    int status = 0;
    size_t hits = mirrors_over(space, &merged->entry.shape);
    for (size_t i = 0; i < hits && status == 0; i++) {
        struct mirror *old = mirror_found(space, i);
        if (old != heir) status = mirror_copy(&space->port, batch, merged, old, &old->entry.shape);
    }
    batch_close(&space->port, batch);
    if (heir) heir->buffer = merged->buffer;
    if (status) return status;
    if (heir) heir->buffer.handle = NULL;
    for (size_t i = 0; i < hits; i++) space_remove_mirror(space, mirror_found(space, i));
    return 0;
}

static struct mirror *largest_over(struct space *space, const struct shape *shape)
{
    struct mirror *largest = NULL;
    for (size_t i = 0, hits = mirrors_over(space, shape); i < hits; i++)
        if (!largest || mirror_found(space, i)->buffer.bytes > largest->buffer.bytes)
            largest = mirror_found(space, i);
    return largest;
}

/* A mirror that keeps growing gets room to grow, or a sweep over n blocks would copy n^2 of them. */
static int merge(struct space *space, const struct shape *hull, size_t room)
{
    int status = evict_over(space, hull, true);
    if (status) return status;
    struct mirror *heir = largest_over(space, hull);
    uintptr_t origin = aligned_origin(hull->base), end = shape_end(hull);
    if (heir && heir->merged && heir->origin <= origin && end <= heir->origin + heir->buffer.bytes) {
        origin = heir->origin;
    } else {
        size_t slack = heir && heir->merged ? size_min(hull->run, room - (end - origin)) : 0;
        if (slack && hull->base < heir->origin) {
            origin -= aligned_origin(size_min(slack, origin));
        } else {
            end += slack;
        }
        heir = NULL;
    }

    struct mirror *merged = mirror_new(space, hull, origin);
    if (!merged) return error_no_memory();
    merged->merged = true;
    if (heir) merged->buffer = heir->buffer;
    status = heir ? 0 : space_allocate(space, end - origin, &merged->buffer);
    if (status == 0 && (status = absorb(space, merged, heir)) && !heir) space_recycle(space, &merged->buffer);
    if (status) {
        free(merged);
    } else {
        space_add_mirror(space, merged);
    }
    return status;
}

static bool find(struct space *space, struct placement *placement)
{
    struct shape shape = shape_normal(placement->box);
    placement->mirror = mirrors_over(space, &shape) == 1 ? mirror_found(space, 0) : NULL;
    return placement->mirror &&
           mirror_locate(placement->mirror, &placement->box, placement->element, &placement->at);
}

static int place_access(struct space *space, struct placement *placement, bool tight, size_t *wanted)
{
    struct shape shape = shape_normal(placement->box), hull = shape;
    /* The old mirrors and the new one must fit together, with room left for the other operands. */
    size_t room = size_min(space->limit / 3, space->largest_buffer);
    size_t old_bytes = tight ? 0 : grow_over(space, &hull, KEEP_ALL_DATA);
    if (old_bytes && hull.run + DEVICE_ALIGNMENT <= room) return merge(space, &hull, room);
    bool shared = grow_over(space, &shape, KEEP_PINNED) > 0;
    return place_afresh(space, &shape, shared, wanted);
}

static int place_all(struct space *space, struct placement *placements, size_t count, bool tight,
                     size_t *wanted)
{
    bool moved = false;
    for (size_t i = 0; i < count; i++) {
        struct placement *placement = &placements[i];
        int status = 0;
        if (placement->element == 0) {
            struct buffer buffer;
            *wanted = placement->box.run;
            if ((status = space_allocate(space, *wanted, &buffer)) == 0) placement->workspace = buffer;
            placement->at = (weft_copy_end){.buffer = placement->workspace.handle};
        } else if (find(space, placement)) {
            space_touch(space, placement->mirror);
        } else {
            status = place_access(space, placement, tight, wanted);
            moved = true;
        }
        if (status) return status;
    }
    for (size_t i = 0; moved && i < count; i++) {
        bool found = placements[i].element == 0 || find(space, &placements[i]);
        assert(found);
        (void)found;
    }
    return 0;
}

static void release_workspaces(struct space *space, struct placement *placements, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (placements[i].workspace.handle) space_recycle(space, &placements[i].workspace);
        placements[i].workspace.handle = NULL;
    }
}

static int too_large(const struct space *space, size_t total, size_t largest)
{
    if (total > space->limit)
        return error_set(WEFT_ENOMEM, "it needs %zu bytes of device memory, but Weft may use only %zu", total,
                         space->limit);
    return error_set(WEFT_ENOMEM, "it needs a buffer of %zu bytes, but the device allows only %zu", largest,
                     space->largest_buffer);
}

int space_place(struct space *space, struct placement *placements, size_t count, bool *hopeless)
{
    size_t total = 0, largest = 0;
    for (size_t i = 0; i < count; i++) {
        total += shape_bytes(&placements[i].box);
        largest = size_max(largest, shape_bytes(&placements[i].box));
    }
    *hopeless = largest > size_min(space->limit, space->largest_buffer);
    if (*hopeless) return too_large(space, total, largest);

    space_tidy(space);
    space->pin++;
    size_t wanted = 0;
    int status = place_all(space, placements, count, false, &wanted);
    if (status == SPACE_FULL) {
        /* The mirrors it found may be far larger than it needs, so it starts again on an empty device. */
        release_workspaces(space, placements, count);
        for (status = 0; status == 0 && space->least_recent;)
            status = space_evict(space, space->least_recent);
        if (status == 0) status = place_all(space, placements, count, true, &wanted);
    }
    *hopeless = status == SPACE_FULL;
    if (*hopeless) status = too_large(space, size_max(total, space_in_use(space) + wanted), wanted);
    if (status) release_workspaces(space, placements, count);
    return status;
}

void space_unplace(struct space *space, struct placement *placements, size_t count, const struct batch *batch)
{
    for (size_t i = 0; batch && i < count; i++)
        (placements[i].element ? &placements[i].mirror->buffer : &placements[i].workspace)->last_use =
            batch->serial;
    release_workspaces(space, placements, count);
}
