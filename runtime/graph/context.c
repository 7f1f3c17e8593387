#include "runtime/graph/context.h"

#include "runtime/graph/footprint.h"
#include <string.h>

enum {
    FIRST_SLAB = 4,
    LARGEST_SLAB = 64,
    PREFETCH_DISTANCE = 8,
    EDGES_PER_WEIGHT = 16,
    KEPT_SPILL_BYTES = 1024,
    KEPT_SLOTS = 256,
};

void submitter_init(struct submitter *submitter, struct context *context)
{
    *submitter = (struct submitter){
        .context = context, .scope = &submitter->outermost, .outermost.submitter = submitter};
}

void submitter_begin_scope(struct submitter *submitter)
{
    struct scope *scope = malloc(sizeof *scope);
    if (!scope) {
        submitter->scope->unopened++;
        return;
    }
    *scope = (struct scope){.outer = submitter->scope, .submitter = submitter};
    submitter->scope = scope;
}

void scope_free(struct scope *scope)
{
    map_free(&scope->footprint);
    map_free(&scope->reduced);
    free(scope);
}

void submitter_clear(struct submitter *submitter)
{
    while (submitter->scope != &submitter->outermost) {
        struct scope *scope = submitter->scope;
        submitter->scope = scope->outer;
        scope_free(scope);
    }
    if (submitter->outermost.footprint.index.all.capacity) map_free(&submitter->outermost.footprint);
}

void context_init(struct context *context)
{
    *context = (struct context){.lock = PTHREAD_MUTEX_INITIALIZER};
    submitter_init(&context->parent_submitter, context);
}

/* Slabs start small, since most parents have few children. */
static size_t slab_slots(size_t slots_before)
{
    return size_min(size_max(slots_before, FIRST_SLAB), LARGEST_SLAB);
}

static bool add_slab(struct context *context)
{
    size_t before = context->slots.count, count = slab_slots(before);
    if (before + count > STATE_SUCCESSOR_COUNT || !vector_reserve(&context->slots, before + count) ||
        !vector_reserve(&context->free_slots, before + count))
        return false;
    struct task *slab = aligned_alloc(_Alignof(struct task), count * sizeof *slab);
    if (!slab) return false;
    memset(slab, 0, count * sizeof *slab);
    for (size_t i = 0; i < count; i++) {
        slab[i].index = (uint32_t)(before + i);
        vector_push_reserved(&context->slots, &slab[i]);
        vector_push_reserved(&context->free_slots, (uint32_t)(before + count - 1 - i));
    }
    return true;
}

static void free_slabs(struct context *context)
{
    for (size_t i = 0; i < context->slots.count; i++) free(context->slots.at[i]->spill);
    for (size_t i = 0; i < context->slots.count; i += slab_slots(i)) free(context->slots.at[i]);
    vector_free(&context->slots);
    vector_free(&context->free_slots);
    vector_free(&context->issued);
    vector_free(&context->predecessors);
    for (struct chunk *chunk; (chunk = context->spare_chunks); free(chunk))
        context->spare_chunks = chunk->next;
    context->spare_chunk_count = 0;
}

void context_reset(struct context *context)
{
    context_compact(context);
    assert(context_is_idle(context) && !context->failure_lists && !context->token_holders);
    bool large = context->slots.count > KEPT_SLOTS;
    if (large) free_slabs(context);
    regions_reset(&context->regions);
    if (unlikely(context->runs.capacity)) footprints_forget(context);
    submitter_clear(&context->parent_submitter);
    context->inline_misses = 0;
    store_relaxed(&context->defers, false);
    store_relaxed(&context->attention, 0);
}

void context_clear(struct context *context)
{
    context_reset(context);
    free_slabs(context);
    regions_free(&context->regions);
    index_free(&context->reductions);
}

/* A parent that gets its record later sets `ancestor` and then reads `defers`, so one of the two marks it. */
void context_note_deferred(struct context *context, struct task *task)
{
    store_relaxed(&task->defers, true);
    while (context->depth && !context->defers) {
        context->defers = true;
        if (!(task = context->ancestor)) return;
        store_relaxed(&task->defers, true);
        context = task->context;
    }
}

static void spare_chunk(struct context *context, struct chunk *chunk)
{
    chunk->next = context->spare_chunks;
    context->spare_chunks = chunk;
    context->spare_chunk_count++;
}

static inline void free_slot(struct context *context, struct task *task, task_ref ref)
{
    context_charge(context, task->submitter, -(ptrdiff_t)task->weight);
    for (struct chunk *chunk; unlikely(chunk = task->first_chunk); spare_chunk(context, chunk))
        task->first_chunk = chunk->next;
    if (unlikely(task->spill_bytes > KEPT_SPILL_BYTES)) {
        free(task->spill);
        task->spill = NULL;
        task->spill_bytes = 0;
    }
    vector_push_reserved(&context->free_slots, (uint32_t)(ref & REF_SLOT_MASK));
}

static void raise_watermark(struct context *context)
{
    if (context_unreaped(context) == 0) {
        context->reaped = context->issued.count = 0;
        context->oldest = context->next_order << REF_SHIFT;
    } else {
        context->oldest = context->issued.at[context->reaped] & ~REF_SLOT_MASK;
    }
}

bool context_reap(struct context *context)
{
    size_t from = context->reaped;
    for (; context->reaped < context->issued.count; context->reaped++) {
        task_ref ref = context->issued.at[context->reaped];
        struct task *task = context_task(context, ref);
        if (task_is_live(task, ref)) break;
        free_slot(context, task, ref);
    }
    if (context->reaped == from) return false;
    raise_watermark(context);
    return true;
}

void context_compact(struct context *context)
{
    size_t kept = 0;
    for (size_t i = context->reaped; i < context->issued.count; i++) {
        task_ref ref = context->issued.at[i];
        struct task *task = context_task(context, ref);
        if (task_is_live(task, ref)) {
            context->issued.at[kept++] = ref;
        } else {
            free_slot(context, task, ref);
        }
    }
    context->reaped = 0;
    context->issued.count = kept;
    raise_watermark(context);
}

void context_skip_orders(struct context *context, uint64_t count)
{
    assert(context_is_idle(context));
    regions_reset(&context->regions); /* refs are compared modulo their range */
    context->next_order += count;
    raise_watermark(context);
}

size_t context_position(const struct context *context, task_ref ref)
{
    size_t low = context->reaped, high = context->issued.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (ref_is_before(context->issued.at[middle], ref)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* The slots that were next stay next, since they have been prefetched. */
static void reap_in_passing(struct context *context)
{
    size_t before = context->free_slots.count, warm = size_min(before, PREFETCH_DISTANCE);
    context_reap(context);
    uint32_t *at = context->free_slots.at;
    for (size_t i = 1, after = context->free_slots.count; i <= warm; i++) {
        uint32_t slot = at[before - i];
        at[before - i] = at[after - i];
        at[after - i] = slot;
    }
}

bool context_make_room(struct context *context, size_t edges)
{
    bool exhausted = context->free_slots.count == 0;
    if (exhausted || context->next_order % REAP_EVERY == 0) reap_in_passing(context);
    if (exhausted && context->free_slots.count <= slab_slots(context->slots.count) / 2 && !add_slab(context))
        return false;
    if (context->issued.count == context->issued.capacity) {
        size_t unreaped = context_unreaped(context);
        if (context->reaped)
            memmove(context->issued.at, context->issued.at + context->reaped, unreaped * sizeof(task_ref));
        context->reaped = 0;
        context->issued.count = unreaped;
        if (!vector_reserve(&context->issued, 2 * unreaped + 1)) return false;
    }
    while (context->spare_chunk_count < edges) {
        struct chunk *chunk = malloc(sizeof *chunk);
        if (!chunk) return false;
        spare_chunk(context, chunk);
    }
    return true;
}

static struct task **successor_place(struct task *task, uint32_t index)
{
    if (likely(index < INLINE_SUCCESSORS)) return &task->successors[index];
    return &task->last_chunk->successors[(index - INLINE_SUCCESSORS) % CHUNK_SUCCESSORS];
}

static void append_chunk(struct context *context, struct task *task)
{
    struct chunk *chunk = context->spare_chunks;
    context->spare_chunks = chunk->next;
    context->spare_chunk_count--;
    chunk->next = NULL;
    *(task->first_chunk ? &task->last_chunk->next : &task->first_chunk) = chunk;
    task->last_chunk = chunk;
}

/* False if the predecessor is done, or already has this edge. Only the holder adds edges or reuses a
 * slot, so the place can be filled before the exchange that publishes it to task_release. */
static inline bool add_edge(struct context *context, task_ref from, struct task *successor)
{
    struct task *task = context_task(context, from);
    uint64_t state = load_acquire(&task->state);
    if (!state_is_live(state, from)) return false;
    uint32_t count = state & STATE_SUCCESSOR_COUNT;
    if (count && *successor_place(task, count - 1) == successor) {
        /* That may be an edge to this slot's last task, if the predecessor is in task_release. Its work
         * is then over, and reaping that last task acquired it. */
        return false;
    }
    if (unlikely(count >= INLINE_SUCCESSORS) && (count - INLINE_SUCCESSORS) % CHUNK_SUCCESSORS == 0)
        append_chunk(context, task);
    *successor_place(task, count) = successor;
    while (!atomic_compare_exchange_weak_explicit(&task->state, &state, state + 1, memory_order_acq_rel,
                                                  memory_order_acquire))
        if (state & STATE_DONE) return false;
    return true;
}

bool context_issue(struct context *context, struct submitter *submitter, size_t from, task_ref *ref)
{
    uint32_t slot = context->free_slots.at[--context->free_slots.count];
    if (context->free_slots.count >= PREFETCH_DISTANCE) {
        const struct task *soon =
            context->slots.at[context->free_slots.at[context->free_slots.count - PREFETCH_DISTANCE]];
        for (size_t offset = 0; offset < TASK_HOT_BYTES; offset += CACHE_LINE)
            __builtin_prefetch((const char *)soon + offset, 1);
        for (size_t offset = 0; unlikely(offset < soon->spill_bytes); offset += CACHE_LINE)
            __builtin_prefetch(soon->spill + offset, 1);
    }

    struct task *task = context->slots.at[slot];
    size_t edges = context->predecessors.count - from;
    task->job.order = context->next_order++;
    task->job.depth = context->depth;
    task->job.behind =
        likely(submitter->load == context->load) ? UINT8_MAX : (uint8_t)size_min(submitter->load, UINT8_MAX);
    task->job.version = 0;
    task->note = 0;
    task->context = context;
    task->submitter = submitter;
    task->weight += 1 + (uint32_t)(edges / EDGES_PER_WEIGHT);
    store_relaxed(&task->chained_on, 0);
    store_relaxed(&task->urgent, 0);
    store_relaxed(&task->pending, (int)edges);
    /* A waiter on the slot's last task may see this in place of STATE_DONE, and acquires from it. */
    store_release(&task->state, task->job.order << REF_SHIFT);
    *ref = task->job.order << REF_SHIFT | slot;
    vector_push_reserved(&context->issued, *ref);
    context_charge(context, submitter, task->weight);

    /* `pending` counts every edge in advance, so an atomic is needed only for those not made. */
    size_t missed = 0;
    for (size_t i = from; i < from + edges; i++)
        missed += !add_edge(context, context->predecessors.at[i], task);
    context->predecessors.count = from;
    return missed == edges || (missed && task_count_down(task, (int)missed));
}

bool context_join(struct context *context, struct submitter *submitter, size_t from)
{
    assert(from < context->predecessors.count);
    struct task *join = context_reserve(context, context->predecessors.count - from);
    if (!join) return false;
    join->kernel = NULL;
    join->job.places = 0;
    join->flags = TASK_RAN;
    join->scope = submitter->scope;
    join->weight = join->access_count = 0;
    join->commutes = join->in_every_scope = false;
    store_relaxed(&join->defers, false);

    task_ref ref;
    struct task_list none = {0};
    if (context_issue(context, submitter, from, &ref)) task_release(join, &none);
    vector_push_reserved(&context->predecessors, ref);
    return true;
}
