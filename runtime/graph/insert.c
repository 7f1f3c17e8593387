#include "runtime/graph/insert.h"

#include "runtime/base/error.h"
#include "runtime/graph/footprint.h"
#include "runtime/graph/reduction.h"
#include "runtime/graph/validate.h"
#include "runtime/trace/record.h"

/* Live regions that all overlap cost the square of their number, so the window admits fewer of them. */
enum { PAYLOAD_BYTES_PER_WEIGHT = 2048, OVERLAPS_PER_WEIGHT = 4, MAX_OPEN_REDUCTIONS = 256 };

task_watcher *graph_watcher;

/* Compiled once for plain requests, which need few of its branches. */
ALWAYS_INLINE bool find_regions(struct context *context, const struct request *request, bool plain)
{
    struct region_table *table = &context->regions;
    struct use *use = table->uses.at;
    for (const weft_item *item = request->items, *end = item + request->count; item != end; item++) {
        if (plain ? item->tag.kind != WEFT_ITEM_1D : !item_is_access(item) || item_is_empty(item)) continue;
        struct shape shape = item_shape(item);
        struct region *region = regions_find(table, &shape);
        bool reads = item->tag.mode == WEFT_IN;
        if (unlikely(!region) && !(region = regions_add(context, item_shape(item), !reads))) return false;
        if (reads) {
            *use++ = use_of(region, ROLE_READER);
        } else {
            if (unlikely(!region->written) && !regions_make_written(context, region)) return false;
            *use++ = use_of(region, plain || request->running ? ROLE_WRITER : role_of(item->tag.mode));
        }
    }
    /* It keeps the conflicts of a writer. */
    if (unlikely(request->interim)) use[-1].role = ROLE_REDUCER;
    table->uses.count = (size_t)(use - table->uses.at);
    return true;
}

static NOINLINE bool find_any_regions(struct context *context, const struct request *request)
{
    return find_regions(context, request, false);
}

ALWAYS_INLINE bool consult_regions(struct context *context, struct submitter *submitter,
                                   const struct request *request)
{
    struct region_table *table = &context->regions;
    if (unlikely(table->wants_sweep)) regions_sweep(context);
    table->overlaps_met = context->predecessors.count = 0;
    return vector_reserve(&table->uses, request->accesses) &&
           (likely(request->plain) ? find_regions(context, request, true)
                                   : find_any_regions(context, request)) &&
           regions_consult(context, submitter) &&
           (likely(!context->runs.count) || footprints_follow_runs(context));
}

static unsigned char *payload_reserve(struct task *task, size_t bytes)
{
    if (likely(bytes <= INLINE_PAYLOAD)) return task->payload;
    if (bytes > task->spill_bytes) {
        free(task->spill);
        task->spill = aligned_alloc(CACHE_LINE, size_align(bytes, CACHE_LINE));
        task->spill_bytes = task->spill ? bytes : 0;
    }
    return task->spill;
}

/* Compiled once for plain requests, which need few of its branches. */
ALWAYS_INLINE bool bind_items(struct task *task, struct context *context, struct submitter *submitter,
                              const struct request *request, bool plain)
{
    void **first_arg = task->arg;
    struct binding binding = {first_arg, (unsigned char *)(first_arg + request->args)};
    struct access *access = task->accesses;
    const struct use *use = context->regions.uses.at;
    unsigned direct_args = 0, written_args = 0;
    for (const weft_item *item = request->items, *end = item + request->count; item != end; item++) {
        uint32_t arg = (uint32_t)(binding.arg - first_arg);
        uint8_t mode = item->tag.mode;
        if (plain ? item->tag.kind == WEFT_ITEM_1D : item_is_access(item)) {
            bool after = !plain && item->tag.after;
            if (plain) {
                *binding.arg++ = (void *)item->as.box.p;
            } else {
                item_bind_access(item, &binding);
                if (item_is_empty(item)) continue;
            }
            *access = (struct access){
                .shape = &use++->region->entry.shape, .arg = arg, .mode = mode, .after = after};
            if (!plain && mode == WEFT_REDUCE && !reduction_join(submitter, access, item->as.reduce.op))
                return false;
            if (plain || (arg < 16 && access_is_direct(access))) {
                direct_args |= 1U << arg;
                written_args |= (unsigned)(mode != WEFT_IN) << arg;
            }
            access++;
        } else if (item->tag.kind == WEFT_ITEM_VALUE) {
            item_bind_value(item, &binding);
        } else if (!plain && (item->tag.kind == WEFT_ITEM_SCRATCH || item->tag.kind == WEFT_ITEM_LOCAL)) {
            *access++ = (struct access){.scratch_bytes = item->size, .arg = arg, .mode = MODE_SCRATCH};
            *binding.arg++ = NULL;
        }
    }
    task->access_count = plain ? request->accesses : (uint32_t)(access - task->accesses);
    task->read_args = (uint16_t)(direct_args & ~written_args);
    task->written_args = (uint16_t)written_args;
    return true;
}

static NOINLINE bool bind_any(struct task *task, struct context *context, struct submitter *submitter,
                              const struct request *request)
{
    return bind_items(task, context, submitter, request, false);
}

/* One that is running is in the trace already, and one that is refused never will be. */
static NOINLINE void task_trace(struct task *task, const struct request *request)
{
    task->job.reason = WEFT_REASON_UNKNOWN;
    if (request->running || request->failure || !trace_stream_here()) return;
    unsigned flags = request->flags & TASK_DISCARDS           ? TRACE_TASK_RELEASES
                     : request->kernel == &reduction_combiner ? TRACE_TASK_COMBINES
                                                              : 0;
    /* A reader of the trace finds the edges again, so it must not take an interim combiner for a writer. */
    weft_item as_member = request->interim ? request->items[0] : (weft_item){0};
    as_member.tag.mode = WEFT_REDUCE;
    ((uint64_t *)task->arg)[-1] = trace_submit(trace_own_stream, clock_ticks(), request->kernel,
                                               request->interim ? &as_member : request->items,
                                               request->interim ? 1 : request->count, request->places, flags);
}

static struct task *task_build(struct context *context, struct submitter *submitter,
                               const struct request *request)
{
    struct task *task = context_reserve(context, context->predecessors.count);
    if (!task) return NULL;
    size_t accesses_at = request->args * sizeof(void *) + request->value_bytes;
    size_t items_at = accesses_at + request->accesses * sizeof(struct access);
    size_t item_count = request->places == WEFT_PLACE_CPU ? 0 : request->count;
    size_t bytes = items_at + item_count * sizeof(weft_item);
    size_t id_bytes = trace_is_on * sizeof(trace_task_id);
    unsigned char *payload = payload_reserve(task, id_bytes + bytes);
    if (!payload) return NULL;
    payload += id_bytes;

    task->arg = (void **)payload;
    task->accesses = (struct access *)(payload + accesses_at);
    if (likely(request->plain) ? !bind_items(task, context, submitter, request, true)
                               : !bind_any(task, context, submitter, request))
        return NULL;
    task->item_count = (uint32_t)item_count;
    if (unlikely(item_count))
        task->items = memcpy(payload + items_at, request->items, item_count * sizeof(weft_item));

    task->kernel = request->kernel;
    task->job.priority = request->priority;
    task->job.places = request->places;
    task->flags = request->running ? 0 : request->flags;
    float_mode mode = float_mode_get();
    if (unlikely(mode)) {
        task->float_mode = mode;
        task->flags |= TASK_FLOAT_MODE;
    }
    task->size_class = (uint8_t)size_class_of(request->touched_bytes);
    task->touched_bytes = request->touched_bytes;
    task->scope = submitter->scope;
    task->file = request->file;
    task->line = request->line;
    task->weight = (uint32_t)size_min(
        bytes / PAYLOAD_BYTES_PER_WEIGHT + context->regions.overlaps_met / OVERLAPS_PER_WEIGHT, UINT16_MAX);
    task->commutes = request->flags & TASK_NEEDS_TOKENS;
    task->in_every_scope = false;
    store_relaxed(&task->defers, false);
    if (unlikely(request->failure)) {
        task->failure = request->failure;
        task->flags |= TASK_FAILED;
    }
    if (unlikely((uintptr_t)request->deferred | (uintptr_t)graph_watcher)) {
        task->deferred = request->deferred;
        if (request->deferred) context_note_deferred(context, task);
        if (graph_watcher && !graph_watcher(task, context, request)) return NULL;
    }
    if (unlikely(id_bytes)) task_trace(task, request);
    return task;
}

static bool task_issue(struct context *context, struct submitter *submitter)
{
    task_ref ref;
    bool ready = context_issue(context, submitter, 0, &ref);
    regions_record(context, ref);
    assert(!graph_validation_is_due(context) || error_is_absent(graph_find_fault(context)));
    return ready;
}

struct task *graph_insert(struct context *context, struct submitter *submitter, const struct request *request,
                          bool *ready)
{
    struct task *task = task_build(context, submitter, request);
    if (task) *ready = task_issue(context, submitter);
    return task;
}

struct task *graph_insert_run(struct context *context, struct submitter *submitter,
                              const struct request *request, struct footprint *footprint, bool *ready)
{
    struct task *task = task_build(context, submitter, request);
    if (!task) return NULL;
    task->accesses = &footprint_access;
    task->access_count = 1;
    task_ref ref;
    *ready = context_issue(context, submitter, 0, &ref);
    footprint_note_run(context, footprint, ref);
    return task;
}

/* The combining task writes the target, so it follows all members and precedes every later access. An
 * `interim` one lets later members, which touch only their copies, go ahead. */
static bool close_reduction(struct context *context, struct reduction *reduction, bool interim)
{
    const struct shape *target = &reduction->entry.shape;
    const weft_item items[] = {weft_inout((char *)target->base, target->run), weft_value(reduction)};
    struct request request = {.kernel = &reduction_combiner, .items = items, .count = array_length(items)};
    request_scan(&request);
    request.places = WEFT_PLACE_CPU;
    request.flags = TASK_UNSKIPPABLE;
    request.interim = interim;

    struct submitter *submitter = reduction->submitter;
    struct task *task =
        consult_regions(context, submitter, &request) ? task_build(context, submitter, &request) : NULL;
    if (!task) return false;
    task->scope = reduction->scope ? reduction->scope : &submitter->outermost;
    task->in_every_scope = !reduction->scope;
    reduction->combiner = task;
    reduction->may_race |= interim;
    reduction_seal(context, reduction);
    if (task_issue(context, submitter)) task_list_append(&context->ready, task);
    return true;
}

bool graph_close_reductions(struct context *context, const struct scope *scope)
{
    for (size_t i = context->reductions.all.count; i-- > 0;) {
        struct reduction *reduction = reduction_of(context->reductions.all.at[i]);
        if ((!scope || !reduction->scope || reduction->scope == scope) &&
            !close_reduction(context, reduction, false))
            return false;
    }
    return true;
}

static NOINLINE bool close_reductions_under(struct context *context, const struct request *request)
{
    if (context->reductions.all.count >= MAX_OPEN_REDUCTIONS) return graph_close_reductions(context, NULL);
    for (const weft_item *item = request->items, *end = item + request->count; item != end; item++) {
        if (!item_is_access(item) || item_is_empty(item)) continue;
        struct shape shape = item_shape(item);
        const weft_reducer *op = item->tag.mode == WEFT_REDUCE ? item->as.reduce.op : NULL;
        for (size_t i = 0, hits = index_search(&context->reductions, &shape); i < hits; i++) {
            struct reduction *reduction = reduction_of(context->reductions.hits.at[i]);
            bool same_run = reduction->op == op;
            if (!(same_run && reduction_admits(reduction, &shape, float_mode_get())) &&
                !close_reduction(context, reduction, same_run))
                return false;
        }
    }
    return true;
}

bool graph_consult(struct context *context, struct submitter *submitter, const struct request *request)
{
    /* A task that began with no record met no reduction that it had to close. */
    bool is_adopted = request->running && request->kernel;
    if (unlikely(context->reductions.all.count) && !is_adopted && !close_reductions_under(context, request))
        return false;
    return consult_regions(context, submitter, request);
}

bool graph_consult_run(struct context *context, struct footprint *footprint)
{
    for (size_t i = context->reductions.all.count; i-- > 0;) {
        struct reduction *reduction = reduction_of(context->reductions.all.at[i]);
        if (footprint_meets(footprint, &reduction->entry.shape, true) &&
            !close_reduction(context, reduction, false))
            return false;
    }
    context->regions.overlaps_met = context->predecessors.count = 0;
    return footprint_follow_siblings(context, footprint);
}
