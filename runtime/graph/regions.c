/* Making, linking and sweeping regions. */
#include "runtime/graph/refs.h"

#include <string.h>

enum {
    FIRST_SLOT_COUNT = 16,
    /* A program that cycles through fewer regions than this never has to make one twice. */
    REGIONS_BEFORE_SWEEP = 16384,
    /* Growing prefixes overlap all their forerunners. Sweeping early keeps them from costing n^2. */
    OVERLAPS_PER_REGION = 96,
    EFFORT_PER_REGION = 256,
    KEPT_SLOT_COUNT = 256,
    FIRST_SLAB = 2,
    LARGEST_SLAB = 32,
};

static void place(struct region_table *table, struct region *region)
{
    size_t i = region_home(table, &region->entry.shape);
    while (table->slots[i & (table->slot_count - 1)].region) i++;
    table->slots[i & (table->slot_count - 1)] = (struct region_slot){region->entry.shape.base, region};
}

static struct region *region_at(struct index_entry *const *entries, size_t i)
{
    return container_of(entries[i], struct region, entry);
}

static bool rehash(struct region_table *table, size_t slot_count)
{
    struct region_slot *slots = calloc(slot_count, sizeof *slots);
    if (!slots) return false;
    free(table->slots);
    table->slots = slots;
    table->slot_count = slot_count;
    for (size_t i = 0; i < table->index.all.count; i++) place(table, region_at(table->index.all.at, i));
    return true;
}

/* A spare keeps its memory, and its lists are empty. */
static void make_spare(struct region_table *table, struct region *region)
{
    for (int role = 0; role < ROLES; role++) {
        refs_free(&region->own[role]);
        if (region->inner) refs_free(&region->inner[role]);
    }
    region->own_roles = region->inner_roles = 0;
    region->link_count = 0;
    region->written = region->overlapped = false;
    region->next_spare = table->spares;
    table->spares = region;
}

/* Slabs start small, since most parents name few regions. */
static bool add_slab(struct region_table *table)
{
    size_t count = size_min(size_max(table->index.all.count, FIRST_SLAB), LARGEST_SLAB);
    if (!vector_reserve(&table->slabs, table->slabs.count + 1)) return false;
    struct region *slab = aligned_alloc(_Alignof(struct region), count * sizeof *slab);
    if (!slab) return false;
    vector_push_reserved(&table->slabs, slab);
    memset(slab, 0, count * sizeof *slab);
    for (size_t i = 1; i < count; i++) slab[i - 1].next_spare = &slab[i];
    table->spares = slab;
    return true;
}

static bool reserve_links(struct region *region, size_t more)
{
    size_t wanted = region->link_count + more, capacity = region->link_capacity;
    if (wanted <= capacity) return true;
    region->links = vector_grow(region->links, &capacity, wanted, sizeof *region->links);
    region->link_capacity = (uint32_t)capacity;
    return wanted <= capacity;
}

static bool reserve_inner(struct region *region)
{
    return region->inner || (region->inner = calloc(ROLES, sizeof(struct refs)));
}

static inline bool inherit(struct context *context, struct region *region, struct region *smaller,
                           unsigned roles)
{
    if (!reserve_inner(region)) return false;
    for (unsigned left = smaller->own_roles & roles; left; left &= left - 1) {
        int role = __builtin_ctz(left);
        struct refs *from = &smaller->own[role];
        for (uint32_t i = 0, live = refs_prune(from, context); i < live; i++) {
            if (!refs_reserve(&region->inner[role], context)) return false;
            refs_add(&region->inner[role], refs_at(from)[i]);
            region->inner_roles |= 1U << role;
        }
    }
    return true;
}

static bool is_smaller(const struct region *region, const struct region *than)
{
    return shape_bytes(&region->entry.shape) < shape_bytes(&than->entry.shape);
}

/* Links a region to the first `count` hits of the index, and gives it the tasks that the smaller ones have in
 * `roles`. No link is made until nothing more can fail. */
static bool link_to_hits(struct context *context, struct region *region, size_t count, unsigned roles)
{
    struct region_table *table = &context->regions;
    size_t larger = 0;
    for (size_t i = 0; i < count; i++) {
        struct region *other = region_at(table->index.hits.at, i);
        if (is_smaller(other, region) ? !reserve_links(other, 1) || !inherit(context, region, other, roles)
                                      : !reserve_links(region, ++larger) || !reserve_inner(other))
            return false;
    }
    for (size_t i = 0; i < count; i++) {
        struct region *from = region, *to = region_at(table->index.hits.at, i);
        if (is_smaller(to, region)) {
            from = to;
            to = region;
        }
        /* The search for an inherited writer starts at the end of the list. */
        from->links[from->link_count++] = (struct region_link){to, UINT32_MAX};
    }
    table->links += count;
    return true;
}

static bool link_and_index(struct context *context, struct region *region)
{
    struct shape_index *index = &context->regions.index;
    if (!index_reserve(index, 1)) return false;
    size_t hits = index_search(index, &region->entry.shape), count = 0;
    for (size_t i = 0; i < hits; i++) {
        struct region *other = region_at(index->hits.at, i);
        region->overlapped = other->overlapped = true;
        if (region->written || other->written) index->hits.at[count++] = &other->entry;
    }
    context->regions.overlaps_met += hits;
    context->regions.unlinked += hits - count;
    unsigned roles = region->written ? ALL_ROLES : ALL_ROLES & ~READERS;
    return link_to_hits(context, region, count, roles) && index_insert(index, &region->entry);
}

bool regions_make_written(struct context *context, struct region *region)
{
    struct shape_index *index = &context->regions.index;
    size_t hits = region->overlapped ? index_search(index, &region->entry.shape) : 0, count = 0;
    for (size_t i = 0; i < hits; i++) {
        struct region *other = region_at(index->hits.at, i);
        if (!other->written) {
            if (other != region) index->hits.at[count++] = &other->entry;
        } else if (!is_smaller(region, other) && !inherit(context, region, other, READERS)) {
            return false;
        }
    }
    context->regions.overlaps_met += hits;
    region->written = link_to_hits(context, region, count, READERS);
    return region->written;
}

struct region *regions_add(struct context *context, struct shape shape, bool written)
{
    struct region_table *table = &context->regions;
    size_t count = table->index.all.count + 1;
    if (2 * count > table->slot_count && !rehash(table, size_max(FIRST_SLOT_COUNT, 2 * table->slot_count)))
        return NULL;
    if (!table->spares && !add_slab(table)) return NULL;
    struct region *region = table->spares;
    table->spares = region->next_spare;
    region->entry.shape = shape;
    region->written = written;
    if (!link_and_index(context, region)) {
        make_spare(table, region);
        return NULL;
    }
    place(table, region);
    table->wants_sweep =
        count >= size_max(REGIONS_BEFORE_SWEEP, 2 * table->survivors) ||
        table->links + table->unlinked > OVERLAPS_PER_REGION * count + 2 * table->surviving_links ||
        table->index.effort > EFFORT_PER_REGION * count + 4 * table->surviving_links;
    return region;
}

/* A task that a later writer displaced from the history is covered by that writer, which outlives it. */
static bool is_in_use(const struct context *context, struct region *region)
{
    for (unsigned left = region->own_roles; left; left &= left - 1)
        if (refs_prune(&region->own[__builtin_ctz(left)], context)) return true;
    return false;
}

static void drop_links_to_unused(struct region_table *table, struct region *region)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < region->link_count; i++)
        if (region->links[i].larger->keep) region->links[kept++] = region->links[i];
    region->link_count = kept;
    table->links += kept;
}

static void drop(struct region_table *table, struct region *region)
{
    index_remove(&table->index, &region->entry);
    make_spare(table, region);
}

static void note_swept(struct region_table *table)
{
    table->wants_sweep = false;
    table->survivors = table->index.all.count;
    table->surviving_links = table->links;
    table->index.effort = table->unlinked = 0;
}

void regions_sweep(struct context *context)
{
    struct region_table *table = &context->regions;
    size_t count = table->index.all.count;
    for (size_t i = 0; i < count; i++) {
        struct region *region = region_at(table->index.all.at, i);
        region->keep = is_in_use(context, region);
    }
    table->links = 0;
    for (size_t i = count; i-- > 0;) {
        struct region *region = region_at(table->index.all.at, i);
        if (region->keep) {
            drop_links_to_unused(table, region);
        } else {
            drop(table, region);
        }
    }
    note_swept(table);
    if (table->slot_count > 8 * count && rehash(table, table->slot_count / 2)) return;
    memset(table->slots, 0, table->slot_count * sizeof *table->slots);
    for (size_t i = 0; i < table->survivors; i++) place(table, region_at(table->index.all.at, i));
}

static void drop_all(struct region_table *table)
{
    while (table->index.all.count) drop(table, region_at(table->index.all.at, table->index.all.count - 1));
    table->links = 0;
    note_swept(table);
}

void regions_reset(struct region_table *table)
{
    if (table->slot_count > KEPT_SLOT_COUNT) {
        regions_free(table);
    } else if (table->index.all.count) {
        drop_all(table);
        memset(table->slots, 0, table->slot_count * sizeof *table->slots);
    }
}

void regions_free(struct region_table *table)
{
    drop_all(table);
    for (struct region *region = table->spares; region; region = region->next_spare) {
        free(region->links);
        free(region->inner);
    }
    for (size_t i = 0; i < table->slabs.count; i++) free(table->slabs.at[i]);
    free(table->slabs.at);
    index_free(&table->index);
    free(table->slots);
    free(table->uses.at);
    *table = (struct region_table){0};
}
