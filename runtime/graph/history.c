/* What an access learns from the regions' histories, and what it adds to them. */
#include "runtime/graph/refs.h"

#include <string.h>

/* More live tasks than this are worth a join, if their list stays to be consulted again. */
enum { JOIN_ABOVE = 8, ALL_ROLES = (1 << ROLES) - 1 };

bool refs_make_room(struct refs *refs, const struct context *context)
{
    uint32_t capacity = refs_capacity(refs);
    if (refs_prune(refs, context) <= capacity / 2) return true;
    capacity = 2 * capacity + 2;
    task_ref *heap = malloc(capacity * sizeof *heap);
    if (!heap) return false;
    memcpy(heap, refs_at(refs), refs->count * sizeof *heap);
    if (refs->heap_capacity) free(refs->heap);
    refs->heap = heap;
    refs->heap_capacity = capacity;
    return true;
}

/* Moves the list's live tasks to its front and to the predecessors, which have room. */
ALWAYS_INLINE uint32_t take_live(struct context *context, struct refs *refs)
{
    task_ref *at = refs_at(refs), *found = context->predecessors.at + context->predecessors.count;
    task_ref oldest = context->oldest;
    struct task *const *slots = context->slots.at;
    uint32_t live = 0;
    for (const task_ref *next = at, *end = at + refs->count; next != end; next++) {
        task_ref ref = *next;
        if (ref_is_before(ref, oldest) || !task_is_live(slots[ref & REF_SLOT_MASK], ref)) continue;
        found[live] = at[live] = ref;
        live++;
    }
    context->predecessors.count += live;
    return refs->count = live;
}

static NOINLINE bool replace_by_join(struct context *context, struct submitter *submitter, struct refs *refs)
{
    size_t from = context->predecessors.count - refs->count;
    if (!context_join(context, submitter, from)) return false;
    refs_at(refs)[0] = context->predecessors.at[from];
    refs->count = 1;
    return true;
}

ALWAYS_INLINE bool follow_history(struct context *context, struct submitter *submitter, struct refs *lists,
                                  uint8_t *roles, unsigned conflicts, bool stays)
{
    for (unsigned left = *roles & conflicts; left; left &= left - 1) {
        struct refs *refs = &lists[__builtin_ctz(left)];
        if (!vector_reserve(&context->predecessors, context->predecessors.count + refs->count)) return false;
        uint32_t live = take_live(context, refs);
        if (live == 0) *roles &= ~(left & -left);
        if (unlikely(live > JOIN_ABOVE) && stays && !replace_by_join(context, submitter, refs)) return false;
    }
    return true;
}

static inline unsigned conflicts_of(const struct use *use)
{
    return use->role == ROLE_WRITER || use->follows_all ? ALL_ROLES : ALL_ROLES & ~(1U << use->role);
}

static NOINLINE bool follow_overlaps(struct context *context, struct submitter *submitter,
                                     const struct use *use)
{
    struct region *region = use->region;
    unsigned conflicts = conflicts_of(use);
    if (!follow_history(context, submitter, region->inner, &region->inner_roles, conflicts,
                        use->role != ROLE_WRITER))
        return false;
    for (uint32_t i = 0; i < region->larger_count; i++) {
        struct region *larger = region->larger[i];
        if (!follow_history(context, submitter, larger->own, &larger->own_roles, conflicts, true) ||
            !refs_reserve(&larger->inner[use->role], context))
            return false;
    }
    return true;
}

bool regions_consult(struct context *context, struct submitter *submitter)
{
    for (const struct use *use = context->regions.uses.at, *end = use + context->regions.uses.count;
         use != end; use++) {
        struct region *region = use->region;
        enum role role = use->role;
        bool stays = role != ROLE_WRITER;
        if (!follow_history(context, submitter, region->own, &region->own_roles, conflicts_of(use), stays) ||
            (stays && !refs_reserve(&region->own[role], context)) ||
            (unlikely(region->inner_roles || region->larger_count) &&
             !follow_overlaps(context, submitter, use)))
            return false;
    }
    return true;
}

bool regions_order_commuter(struct context *context)
{
    struct use *commuter = NULL;
    for (struct use *use = context->regions.uses.at, *end = use + context->regions.uses.count; use != end;
         use++) {
        if (use->role != ROLE_COMMUTER) continue;
        if (commuter) return false;
        commuter = use;
    }
    if (!commuter) return false;
    struct region *region = commuter->region;
    struct refs *own = region->own;
    if (region->inner_roles || region->larger_count || refs_prune(&own[ROLE_COMMUTER], context) ||
        context->predecessors.count !=
            own[ROLE_WRITER].count + own[ROLE_READER].count + own[ROLE_REDUCER].count)
        return false;
    commuter->role = ROLE_WRITER;
    return true;
}

static inline void forget(struct refs *lists, uint8_t *roles)
{
    for (unsigned left = *roles; left; left &= left - 1) lists[__builtin_ctz(left)].count = 0;
    *roles = 0;
}

void regions_record(struct region_table *table, task_ref ref)
{
    const struct use *uses = table->uses.at;
    for (size_t i = 0, count = table->uses.count; i < count; i++) {
        struct region *region = uses[i].region;
        enum role role = uses[i].role;
        if (role == ROLE_WRITER) {
            forget(region->own, &region->own_roles);
            forget(region->inner, &region->inner_roles);
        }
        refs_add(&region->own[role], ref);
        region->own_roles |= 1U << role;
        for (uint32_t j = 0; j < region->larger_count; j++) {
            refs_add(&region->larger[j]->inner[role], ref);
            region->larger[j]->inner_roles |= 1U << role;
        }
    }
}
