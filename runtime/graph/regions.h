/* The dependence table: which live tasks have touched which bytes.
 *
 * Each distinct shape is a region, and nothing is fragmented. Of two regions that overlap, the smaller
 * links to the larger. An access consults its own region and those it links to, and is noted in the same
 * ones. So it costs nothing that a whole array overlaps a million tiles, and a tile pays for one link.
 * Regions that have only been read need no link, until one of them is written. */
#ifndef WEFT_GRAPH_REGIONS_H
#define WEFT_GRAPH_REGIONS_H

#include "runtime/graph/task.h"
#include "runtime/shape/index.h"

/* Two accesses to a byte are ordered unless they have the same role and do not write. */
enum role { ROLE_WRITER, ROLE_READER, ROLE_COMMUTER, ROLE_REDUCER, ROLES };
enum { WRITERS = 1 << ROLE_WRITER, READERS = 1 << ROLE_READER, ALL_ROLES = (1 << ROLES) - 1 };

static inline enum role role_of(enum weft_mode mode)
{
    static const uint8_t roles[] = {[WEFT_IN] = ROLE_READER,
                                    [WEFT_OUT] = ROLE_WRITER,
                                    [WEFT_INOUT] = ROLE_WRITER,
                                    [WEFT_COMMUTE] = ROLE_COMMUTER,
                                    [WEFT_REDUCE] = ROLE_REDUCER};
    return (enum role)roles[mode];
}

enum { INLINE_REFS = 3 };

/* May hold tasks that are done. All zeros is empty. */
struct refs {
    uint32_t count, heap_capacity;
    union {
        task_ref local[INLINE_REFS];
        struct {
            task_ref *heap;
            task_ref followed; /* the tasks before this one have been consulted as part of a long list */
            task_ref joined;   /* no later entry is a join */
        };
    };
};

struct region_link {
    struct region *larger;
    uint32_t writer_at; /* the smaller region's last writer is here in the inner list, or further forward */
};

/* Both histories go back to the region's last writer, which stands for all that came before, and which all
 * their other tasks follow. The own lists are in the order of submission. */
struct region {
    _Alignas(CACHE_LINE) struct region_link *links;
    uint32_t link_count;
    uint8_t own_roles, inner_roles; /* a bit for each list that has been added to, and may be non-empty */
    bool written;                   /* it has had a role other than the reader's */
    struct index_entry entry;
    uint32_t link_capacity;
    bool overlapped; /* another region has met it, with a link or without */
    bool keep;
    /* [ROLES], for accesses to smaller regions; NULL if there are none. Their readers matter only once the
     * region is `written`, and are noted from then on. */
    struct refs *inner;
    struct region *next_spare;
    _Alignas(CACHE_LINE) struct refs own[ROLES]; /* the list of writers has one task at most */
};

/* One access of the task being inserted. */
struct use {
    struct region *region;
    uint32_t predecessors; /* that no earlier use had listed */
    uint8_t role;
    uint8_t conflicts; /* a bit for each role whose earlier accesses it follows */
};

static inline struct use use_of(struct region *region, enum role role)
{
    return (struct use){.region = region, .role = role, .conflicts = (ALL_ROLES & ~(1U << role)) | WRITERS};
}

struct region_slot {
    uintptr_t base;
    struct region *region;
};

/* All zeros is an empty table. */
struct region_table {
    struct region_slot *slots; /* open addressing, at most half full */
    size_t slot_count;
    VECTOR(struct use) uses;
    size_t overlaps_met; /* in linking the regions of the task being inserted */
    bool wants_sweep;
    struct shape_index index;
    struct region *spares;
    VECTOR(struct region *) slabs;
    size_t unlinked; /* overlaps met since the last sweep that needed no link */
    size_t links, survivors, surviving_links;
    uint8_t listed_at[256]; /* by a task's hash, where it may be among the predecessors; never cleared */
};

/* From the product's top bits, which spread equally spaced addresses evenly. */
static inline size_t region_home(const struct region_table *table, const struct shape *shape)
{
    uint64_t hash =
        (shape->base + (shape->run + (shape->rows << 16)) * 0x632BE5AB) * 0x9E3779B97F4A7C15 >> 32;
    return (size_t)(hash * table->slot_count >> 32);
}

struct context;
struct submitter;

struct region *regions_add(struct context *context, struct shape shape, bool written);
/* Prepares a region that has only been read for any other role. False if memory ran out. */
bool regions_make_written(struct context *context, struct region *region);

/* NULL if the shape is new. */
static inline struct region *regions_find(const struct region_table *table, const struct shape *shape)
{
    if (unlikely(!table->slots)) return NULL;
    for (size_t i = region_home(table, shape);; i++) {
        const struct region_slot *slot = &table->slots[i & (table->slot_count - 1)];
        if (!slot->region ||
            likely(slot->base == shape->base && shape_equal(&slot->region->entry.shape, shape)))
            return slot->region;
    }
}

/* Appends to the context's predecessors the live tasks that `uses` must follow, less those that are known to
 * precede another, and makes room to record them. Long lists that others consult too are replaced by joins.
 */
bool regions_consult(struct context *context, struct submitter *submitter);
/* After regions_consult. If the one commuting use waits for nothing that a later one would not wait for
 * too, makes it a writer, which needs no token. */
bool regions_order_commuter(struct context *context);
void regions_record(struct context *context, task_ref ref);

/* Drops the regions that no live task uses. Not while `uses` is needed. */
void regions_sweep(struct context *context);
void regions_reset(struct region_table *table);
void regions_free(struct region_table *table);

#endif
