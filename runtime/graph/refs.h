/* Lists of tasks in a region's history. */
#ifndef WEFT_GRAPH_REFS_H
#define WEFT_GRAPH_REFS_H

#include "runtime/graph/context.h"

static inline task_ref *refs_at(struct refs *refs)
{
    return unlikely(refs->heap_capacity) ? refs->heap : refs->local;
}

static inline uint32_t refs_capacity(const struct refs *refs)
{
    return refs->heap_capacity ? refs->heap_capacity : INLINE_REFS;
}

/* Drops the tasks that are done, and returns how many are left. */
static inline uint32_t refs_prune(struct refs *refs, const struct context *context)
{
    task_ref *at = refs_at(refs);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < refs->count; i++)
        if (context_is_live(context, at[i])) at[kept++] = at[i];
    return refs->count = kept;
}

/* In a list that is in order, where the tasks later than `ref` begin. */
static inline uint32_t refs_first_after(struct refs *refs, task_ref ref)
{
    const task_ref *at = refs_at(refs);
    uint32_t first = refs->count;
    while (first && ref_is_before(ref, at[first - 1])) first--;
    return first;
}

/* Joins take the place of earlier tasks, and only in lists that have been long. */
static inline bool refs_joined_since(const struct refs *refs, task_ref ref)
{
    return refs->heap_capacity && !ref_is_before(refs->joined, ref);
}

bool refs_make_room(struct refs *refs, const struct context *context);

/* Makes room for one more. */
static inline bool refs_reserve(struct refs *refs, const struct context *context)
{
    return likely(refs->count < refs_capacity(refs)) || refs_make_room(refs, context);
}

/* A task that is noted twice in a row takes one place. */
static inline void refs_add(struct refs *refs, task_ref ref)
{
    task_ref *at = refs_at(refs);
    if (refs->count == 0 || at[refs->count - 1] != ref) at[refs->count++] = ref;
}

static inline void refs_free(struct refs *refs)
{
    if (refs->heap_capacity) free(refs->heap);
    refs->count = refs->heap_capacity = 0;
}

#endif
