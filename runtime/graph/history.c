/* What an access learns from the regions' histories, and what it adds to them. */
#include "runtime/graph/refs.h"

#include <string.h>

/* A list that stays in a history is replaced by a join if it is very long, or if it is long and is followed a
 * second time. The 9 or 27 neighbours of a tile are followed once, so a join would only add to their cost. */
enum { JOIN_AT_ONCE_ABOVE = 32, JOIN_AGAIN_ABOVE = 8 };
/* A writer that pruning has moved further than this is left in its list. */
enum { WRITER_SEARCH_STEPS = 32 };

bool refs_make_room(struct refs *refs, const struct context *context)
{
    uint32_t capacity = refs_capacity(refs);
    if (refs_prune(refs, context) <= capacity / 2) return true;
    capacity = 2 * capacity + 2;
    task_ref *heap = malloc(capacity * sizeof *heap);
    if (!heap) return false;
    memcpy(heap, refs_at(refs), refs->count * sizeof *heap);
    if (refs->heap_capacity) {
        free(refs->heap);
    } else {
        refs->followed = refs->joined = context->oldest - 1;
    }
    refs->heap = heap;
    refs->heap_capacity = capacity;
    return true;
}

/* Lists a task as a predecessor, for which there is room, unless it is done. Most that are listed already are
 * left out, and making the edges finds the rest. */
ALWAYS_INLINE bool list_if_live(struct context *context, task_ref ref, task_ref *listed, size_t *count)
{
    uint8_t *place = &context->regions.listed_at[ref * 0x9E3779B97F4A7C15 >> 56];
    if (*place < *count && listed[*place] == ref) return true;
    if (!context_is_live(context, ref)) return false;
    *place = (uint8_t)*count;
    listed[(*count)++] = ref;
    return true;
}

/* Lists the live tasks from `from` on, and drops the others. */
ALWAYS_INLINE void take_live(struct context *context, struct refs *refs, uint32_t from)
{
    task_ref *at = refs_at(refs), *kept = at + from, *listed = context->predecessors.at;
    size_t count = context->predecessors.count;
    for (const task_ref *next = kept, *end = at + refs->count; next != end; next++) {
        task_ref ref = *next;
        if (list_if_live(context, ref, listed, &count)) *kept++ = ref;
    }
    context->predecessors.count = count;
    refs->count = (uint32_t)(kept - at);
}

/* The list's tasks from `from` on have just been listed, after `listed` other predecessors. */
static NOINLINE bool consider_join(struct context *context, struct submitter *submitter, struct refs *refs,
                                   uint32_t from, size_t listed)
{
    uint32_t count = refs->count - from, followed = 0;
    for (uint32_t i = from; i < refs->count; i++) followed += ref_is_before(refs->heap[i], refs->followed);
    refs->followed = context->next_order << REF_SHIFT;
    if (count <= JOIN_AT_ONCE_ABOVE && followed <= JOIN_AGAIN_ABOVE) return true;

    memcpy(context->predecessors.at + listed, refs->heap + from, count * sizeof(task_ref));
    context->predecessors.count = listed + count;
    if (!context_join(context, submitter, listed)) return false;
    refs->joined = refs->heap[from] = context->predecessors.at[listed];
    refs->count = from + 1;
    return true;
}

ALWAYS_INLINE bool follow_list(struct context *context, struct submitter *submitter, struct refs *refs,
                               uint32_t from, bool stays)
{
    size_t listed = context->predecessors.count;
    if (!vector_reserve(&context->predecessors, listed + refs->count)) return false;
    take_live(context, refs, from);
    return likely(refs->count - from <= JOIN_AGAIN_ABOVE) || !stays ||
           consider_join(context, submitter, refs, from, listed);
}

/* Follows the `wanted` lists of a region's own or inner history. */
ALWAYS_INLINE bool follow_history(struct context *context, struct submitter *submitter, struct refs *lists,
                                  uint8_t *roles, unsigned wanted, bool stays)
{
    for (unsigned left = wanted; left; left &= left - 1) {
        struct refs *refs = &lists[__builtin_ctz(left)];
        if (!follow_list(context, submitter, refs, 0, stays)) return false;
        if (refs->count == 0) *roles &= ~(left & -left);
    }
    return true;
}

ALWAYS_INLINE bool follow_writer(struct context *context, struct region *region)
{
    size_t count = context->predecessors.count;
    if (!vector_reserve(&context->predecessors, count + 1)) return false;
    if (!list_if_live(context, region->own[ROLE_WRITER].local[0], context->predecessors.at, &count)) {
        region->own[ROLE_WRITER].count = 0;
        region->own_roles &= ~WRITERS;
    }
    context->predecessors.count = count;
    return true;
}

/* False if the region has no writer that may be live. */
static inline bool find_writer(const struct context *context, const struct region *region, task_ref *writer)
{
    *writer = region->own[ROLE_WRITER].local[0];
    return region->own[ROLE_WRITER].count &&
           *writer - context->oldest < (context->next_order << REF_SHIFT) - context->oldest;
}

/* Whether accesses to smaller regions in this role concern it. */
static inline bool notes_role(const struct region *larger, enum role role)
{
    return role != ROLE_READER || larger->written;
}

/* Follows a larger region's own tasks that are later than `writer`, and sets `covered` if one of them is sure
 * to follow that. */
ALWAYS_INLINE bool follow_later(struct context *context, struct submitter *submitter, struct region *larger,
                                unsigned wanted, task_ref writer, bool *covered)
{
    for (unsigned left = wanted; left; left &= left - 1) {
        struct refs *refs = &larger->own[__builtin_ctz(left)];
        uint32_t from = refs_first_after(refs, writer);
        if (from == refs->count) continue;
        /* A join may be later than the writer though its tasks are not. */
        *covered = *covered || !refs_joined_since(refs, refs_at(refs)[refs->count - 1]);
        if (!follow_list(context, submitter, refs, from, true)) return false;
    }
    return true;
}

/* For a writer that is covered by another predecessor. A device learns from a task's direct successors that
 * its output will be overwritten, and then leaves out the download, so there the edge stays. */
static inline unsigned without_writer(struct context *context, unsigned roles)
{
    return context_needs(context, ATTENTION_DEVICES) ? roles : roles & ~WRITERS;
}

/* A region's other tasks follow its writer, so each of them covers it. */
static inline unsigned roles_to_follow(struct context *context, const struct region *region,
                                       const struct use *use)
{
    unsigned roles = region->own_roles & use->conflicts;
    return roles & ~WRITERS ? without_writer(context, roles) : roles;
}

/* The region's writer has followed all earlier accesses to the larger regions, so only later ones count.
 * Those follow the writer in turn, which is then `covered`. */
static NOINLINE bool follow_overlaps(struct context *context, struct submitter *submitter,
                                     const struct use *use, bool *covered)
{
    struct region *region = use->region;
    enum role role = use->role;
    unsigned inner_wanted = region->inner_roles & use->conflicts;
    if (!follow_history(context, submitter, region->inner, &region->inner_roles, inner_wanted,
                        role != ROLE_WRITER))
        return false;
    task_ref writer;
    bool has_writer = find_writer(context, region, &writer), follows_writer = inner_wanted;
    for (const struct region_link *link = region->links, *end = link + region->link_count; link != end;
         link++) {
        struct region *larger = link->larger;
        if (!notes_role(larger, role)) continue;
        unsigned wanted = roles_to_follow(context, larger, use);
        if (has_writer ? !follow_later(context, submitter, larger, wanted, writer, &follows_writer)
                       : !follow_history(context, submitter, larger->own, &larger->own_roles, wanted, true))
            return false;
        if (!refs_reserve(&larger->inner[role], context)) return false;
    }
    *covered = follows_writer;
    return true;
}

bool regions_consult(struct context *context, struct submitter *submitter)
{
    for (struct use *use = context->regions.uses.at, *end = use + context->regions.uses.count; use != end;
         use++) {
        struct region *region = use->region;
        size_t listed = context->predecessors.count;
        unsigned wanted = roles_to_follow(context, region, use);
        if (unlikely(region->inner_roles || region->link_count)) {
            bool covered;
            if (!follow_overlaps(context, submitter, use, &covered)) return false;
            if (covered) wanted = without_writer(context, wanted);
        }
        bool stays = use->role != ROLE_WRITER;
        if (wanted == WRITERS
                ? !follow_writer(context, region)
                : !follow_history(context, submitter, region->own, &region->own_roles, wanted, stays))
            return false;
        if (stays && !refs_reserve(&region->own[use->role], context)) return false;
        use->predecessors = (uint32_t)(context->predecessors.count - listed);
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
    if (region->inner_roles || region->link_count || refs_prune(&region->own[ROLE_COMMUTER], context) ||
        context->predecessors.count != commuter->predecessors)
        return false;
    commuter->role = ROLE_WRITER;
    return true;
}

static inline void forget(struct refs *lists, unsigned roles)
{
    for (unsigned left = roles; left; left &= left - 1) lists[__builtin_ctz(left)].count = 0;
}

/* A writer follows its region's last one, so it can take that one's place in a larger region's list. */
static inline bool replace_writer(struct region_link *link, task_ref last, task_ref ref)
{
    struct refs *refs = &link->larger->inner[ROLE_WRITER];
    if (refs_joined_since(refs, last)) return false;
    task_ref *at = refs_at(refs);
    uint32_t i = link->writer_at < refs->count ? link->writer_at + 1 : refs->count;
    for (uint32_t stop = i > WRITER_SEARCH_STEPS ? i - WRITER_SEARCH_STEPS : 0; i-- > stop;) {
        if (at[i] != last) continue;
        at[i] = ref;
        link->writer_at = i;
        return true;
    }
    return false;
}

static NOINLINE void record_in_larger(const struct context *context, struct region *region, enum role role,
                                      task_ref ref)
{
    task_ref last = 0;
    bool replaces = role == ROLE_WRITER && find_writer(context, region, &last);
    for (struct region_link *link = region->links, *end = link + region->link_count; link != end; link++) {
        struct region *larger = link->larger;
        if (!notes_role(larger, role) || (replaces && replace_writer(link, last, ref))) continue;
        if (role == ROLE_WRITER) link->writer_at = larger->inner[role].count;
        refs_add(&larger->inner[role], ref);
        larger->inner_roles |= 1U << role;
    }
}

void regions_record(struct context *context, task_ref ref)
{
    for (const struct use *use = context->regions.uses.at, *end = use + context->regions.uses.count;
         use != end; use++) {
        struct region *region = use->region;
        enum role role = use->role;
        if (unlikely(region->link_count)) record_in_larger(context, region, role, ref);
        if (role == ROLE_WRITER) {
            forget(region->own, region->own_roles & ~WRITERS);
            forget(region->inner, region->inner_roles);
            region->own[ROLE_WRITER].count = 1;
            region->own[ROLE_WRITER].local[0] = ref;
            region->own_roles = WRITERS;
            region->inner_roles = 0;
        } else {
            refs_add(&region->own[role], ref);
            region->own_roles |= 1U << role;
        }
    }
}
