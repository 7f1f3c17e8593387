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

ALWAYS_INLINE bool follow_list(struct context *context, struct submitter *submitter, struct refs *refs,
                               bool stays)
{
    size_t from = context->predecessors.count;
    if (!vector_reserve(&context->predecessors, from + refs->count)) return false;
    task_ref *at = refs_at(refs), *found = context->predecessors.at + from;
    uint32_t live = 0;
    for (uint32_t i = 0, count = refs->count; i < count; i++)
        if (context_is_live(context, at[i])) found[live] = at[live] = at[i], live++;
    refs->count = live;
    context->predecessors.count += live;
    if (likely(live <= JOIN_ABOVE) || !stays) return true;

    if (!context_join(context, submitter, from)) return false;
    at[0] = context->predecessors.at[from];
    refs->count = 1;
    return true;
}

ALWAYS_INLINE bool follow_history(struct context *context, struct submitter *submitter, struct refs *lists,
                                  uint8_t *roles, unsigned conflicts, bool stays)
{
    for (unsigned left = *roles & conflicts; left; left &= left - 1) {
        int role = __builtin_ctz(left);
        if (!follow_list(context, submitter, &lists[role], stays)) return false;
        if (lists[role].count == 0) *roles &= ~(1U << role);
    }
    return true;
}

bool regions_consult(struct context *context, struct submitter *submitter)
{
    const struct use *uses = context->regions.uses.at;
    for (size_t i = 0, count = context->regions.uses.count; i < count; i++) {
        struct region *region = uses[i].region;
        enum role role = uses[i].role;
        bool stays = role != ROLE_WRITER;
        unsigned conflicts = stays ? ALL_ROLES & ~(1U << role) : ALL_ROLES;
        if (!follow_history(context, submitter, region->own, &region->own_roles, conflicts, stays) ||
            (stays && !refs_reserve(&region->own[role], context)))
            return false;
        if (likely(!region->inner_roles && !region->larger_count)) continue;

        if (!follow_history(context, submitter, region->inner, &region->inner_roles, conflicts, stays))
            return false;
        for (uint32_t j = 0; j < region->larger_count; j++) {
            struct region *larger = region->larger[j];
            if (!follow_history(context, submitter, larger->own, &larger->own_roles, conflicts, true) ||
                !refs_reserve(&larger->inner[role], context))
                return false;
        }
    }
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
