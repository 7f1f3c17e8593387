#include "runtime/graph/validate.h"

#include "runtime/graph/refs.h"

/* Tasks finish meanwhile, so only what the holder alone changes can be checked. */
static const char *find_task_fault(struct context *context, task_ref ref)
{
    struct task *task = context_task(context, ref);
    uint64_t state = load_acquire(&task->state);
    if (task->context != context || (state ^ ref) >> REF_SHIFT) return "an unreaped task has lost its slot";
    struct successor_cursor cursor = {0};
    for (struct task *successor;
         !(state & STATE_DONE) && (successor = task_next_successor(task, state, &cursor));)
        if (successor->context != context || successor->job.order <= task->job.order)
            return "an edge does not lead to a later sibling";
    return NULL;
}

static const char *find_tasks_fault(struct context *context)
{
    if (context_unreaped(context) + context->free_slots.count != context->slots.count)
        return "a slot is neither free nor in use, or is both";
    size_t weight = 0;
    for (size_t i = context->reaped; i < context->issued.count; i++) {
        task_ref ref = context->issued.at[i];
        if (ref_is_before(ref, i == context->reaped ? context->oldest : context->issued.at[i - 1]))
            return "the issued tasks are out of order";
        const char *fault = find_task_fault(context, ref);
        if (fault) return fault;
        weight += context_task(context, ref)->weight;
    }
    /* Open reductions count too. */
    bool adds_up = context->reductions.all.count ? weight < context->load : weight == context->load;
    return adds_up ? NULL : "the load is not that of the unreaped tasks";
}

static bool hides_tasks(const struct refs *lists, unsigned roles)
{
    for (int role = 0; lists && role < ROLES; role++)
        if (lists[role].count && !(roles >> role & 1)) return true;
    return false;
}

static bool is_in_order(struct refs *refs)
{
    for (uint32_t i = 1; i < refs->count; i++)
        if (!ref_is_before(refs_at(refs)[i - 1], refs_at(refs)[i])) return false;
    return true;
}

static const char *find_region_fault(const struct region_table *table, struct region *region)
{
    const struct shape *shape = &region->entry.shape;
    if (regions_find(table, shape) != region) return "a region cannot be found by its shape";
    if (hides_tasks(region->own, region->own_roles) || hides_tasks(region->inner, region->inner_roles))
        return "a history has tasks that no access would look at";
    for (int role = 0; role < ROLES; role++)
        if (!is_in_order(&region->own[role])) return "a region's own tasks are out of order";
    if (!region->written && (region->own_roles & ~READERS)) return "a region is written, and not marked so";
    for (uint32_t i = 0; i < region->link_count; i++) {
        const struct shape *larger = &region->links[i].larger->entry.shape;
        if (!region->links[i].larger->inner || shape_bytes(larger) < shape_bytes(shape) ||
            !shape_overlaps(larger, shape))
            return "a link does not lead to a larger region that overlaps";
    }
    return NULL;
}

const char *graph_find_fault(struct context *context)
{
    const struct region_table *table = &context->regions;
    const char *fault = find_tasks_fault(context);
    size_t links = 0;
    for (size_t i = 0; i < table->index.all.count && !fault; i++) {
        struct region *region = container_of(table->index.all.at[i], struct region, entry);
        fault = find_region_fault(table, region);
        links += region->link_count;
    }
    return fault || links == table->links ? fault : "a link between regions is missing";
}
