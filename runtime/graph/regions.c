/* Making, linking and sweeping regions. */
#include "runtime/graph/refs.h"

#include <string.h>

enum {
    FIRST_SLOT_COUNT = 16,
    /* A program that cycles through fewer regions than this never has to make one twice. */
    REGIONS_BEFORE_SWEEP = 16384,
    /* Growing prefixes overlap all their forerunners. Sweeping early keeps them from costing n^2. */
    LINKS_PER_REGION = 96,
    EFFORT_PER_REGION = 256,
    KEPT_SLOT_COUNT = 256,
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
    region->larger_count = 0;
    region->next_spare = table->spares;
    table->spares = region;
}

static struct region *take_spare(struct region_table *table)
{
    struct region *region = table->spares;
    if (region) {
        table->spares = region->next_spare;
    } else if ((region = aligned_alloc(_Alignof(struct region), sizeof *region))) {
        memset(region, 0, sizeof *region);
    }
    return region;
}

static bool prepare_link(struct region *smaller, struct region *larger)
{
    if (!larger->inner && !(larger->inner = calloc(ROLES, sizeof(struct refs)))) return false;
    if (smaller->larger_count < smaller->larger_capacity) return true;
    size_t capacity = smaller->larger_capacity;
    smaller->larger = vector_grow(smaller->larger, &capacity, capacity + 1, sizeof(struct region *));
    smaller->larger_capacity = (uint32_t)capacity;
    return smaller->larger_count < capacity;
}

static bool inherit(struct context *context, struct region *region, struct region *smaller)
{
    for (unsigned left = smaller->own_roles; left; left &= left - 1) {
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

/* No other region points to the new one until nothing more can fail. */
static bool link_and_index(struct context *context, struct region *region)
{
    struct region_table *table = &context->regions;
    size_t hits = index_search(&table->index, &region->entry.shape);
    for (size_t i = 0; i < hits; i++) {
        struct region *other = region_at(table->index.hits.at, i);
        if (is_smaller(other, region)) {
            if (!prepare_link(other, region) || !inherit(context, region, other)) return false;
        } else {
            if (!prepare_link(region, other)) return false;
            region->larger[region->larger_count++] = other;
        }
    }
    if (!index_insert(&table->index, &region->entry)) return false;
    for (size_t i = 0; i < hits; i++) {
        struct region *other = region_at(table->index.hits.at, i);
        if (is_smaller(other, region)) other->larger[other->larger_count++] = region;
    }
    table->links += hits;
    table->links_made += hits;
    return true;
}

struct region *regions_add(struct context *context, const struct shape *shape)
{
    struct region_table *table = &context->regions;
    size_t count = table->index.all.count + 1;
    if (2 * count > table->slot_count && !rehash(table, size_max(FIRST_SLOT_COUNT, 2 * table->slot_count)))
        return NULL;
    struct region *region = take_spare(table);
    if (!region) return NULL;
    region->entry.shape = *shape;
    if (!link_and_index(context, region)) {
        make_spare(table, region);
        return NULL;
    }
    place(table, region);
    table->wants_sweep = count >= size_max(REGIONS_BEFORE_SWEEP, 2 * table->survivors) ||
                         table->links > LINKS_PER_REGION * count + 2 * table->surviving_links ||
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
    for (uint32_t i = 0; i < region->larger_count; i++)
        if (region->larger[i]->keep) region->larger[kept++] = region->larger[i];
    region->larger_count = kept;
    table->links += kept;
}

static void drop_unused(struct region_table *table)
{
    struct shape_index *index = &table->index;
    table->links = 0;
    for (size_t i = index->all.count; i-- > 0;) {
        struct region *region = region_at(index->all.at, i);
        if (region->keep) {
            drop_links_to_unused(table, region);
        } else {
            index_remove(index, &region->entry);
            make_spare(table, region);
        }
    }
    table->wants_sweep = false;
    table->survivors = index->all.count;
    table->surviving_links = table->links;
    index->effort = 0;
}

void regions_sweep(struct context *context)
{
    struct region_table *table = &context->regions;
    size_t count = table->index.all.count;
    for (size_t i = 0; i < count; i++) {
        struct region *region = region_at(table->index.all.at, i);
        region->keep = is_in_use(context, region);
    }
    drop_unused(table);
    if (table->slot_count > 8 * count && rehash(table, table->slot_count / 2)) return;
    memset(table->slots, 0, table->slot_count * sizeof *table->slots);
    for (size_t i = 0; i < table->survivors; i++) place(table, region_at(table->index.all.at, i));
}

static void drop_all(struct region_table *table)
{
    for (size_t i = 0; i < table->index.all.count; i++) region_at(table->index.all.at, i)->keep = false;
    drop_unused(table);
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
    for (struct region *region; (region = table->spares); free(region)) {
        table->spares = region->next_spare;
        free(region->larger);
        free(region->inner);
    }
    index_free(&table->index);
    free(table->slots);
    free(table->uses.at);
    *table = (struct region_table){0};
}
