#include "runtime/graph/footprint.h"

#include <string.h>

struct byte_set {
    VECTOR(struct index_entry) entries;
    struct shape_index index;
};

/* It has no lock, which a fork could leave held. */
struct footprint {
    atomic_size_t users;
    uint64_t number;
    struct byte_set read, written;
    /* Two graphs may take turns. Twice the number of the last other footprint, plus 1 if they conflict. */
    _Atomic uint64_t last_comparison;
};

static const struct shape all_bytes = {0, INTPTR_MAX, 1, 0, 1, 0};
struct access footprint_access = {.shape = &all_bytes, .mode = WEFT_INOUT, .after = true};

struct footprint *footprint_create(void)
{
    static _Atomic uint64_t last_number;
    struct footprint *footprint = malloc(sizeof *footprint);
    if (footprint) *footprint = (struct footprint){.users = 1, .number = ++last_number};
    return footprint;
}

bool footprint_add(struct footprint *footprint, const struct shape *shape, bool writes)
{
    struct byte_set *set = writes ? &footprint->written : &footprint->read;
    return vector_push(&set->entries, (struct index_entry){.shape = *shape});
}

static int compare_entries(const void *first, const void *second)
{
    const struct shape *a = &((const struct index_entry *)first)->shape,
                       *b = &((const struct index_entry *)second)->shape;
    if (shape_is_interval(a) != shape_is_interval(b)) return shape_is_interval(a) ? -1 : 1;
    return a->base != b->base ? (a->base < b->base ? -1 : 1) : memcmp(a, b, sizeof *a);
}

/* Intervals that touch become one, and no shape stands twice. */
static bool byte_set_seal(struct byte_set *set)
{
    struct index_entry *entries = set->entries.at;
    if (set->entries.count == 0) return true;
    qsort(entries, set->entries.count, sizeof *entries, compare_entries);
    size_t count = 1;
    for (size_t i = 1; i < set->entries.count; i++) {
        struct shape *last = &entries[count - 1].shape, *next = &entries[i].shape;
        if (shape_is_interval(next) && next->base <= shape_end(last)) {
            *last = shape_hull(last, next);
        } else if (!shape_equal(last, next)) {
            entries[count++] = entries[i];
        }
    }
    set->entries.count = set->entries.capacity = count;
    set->entries.at = realloc(entries, count * sizeof *entries) ?: entries;
    for (size_t i = 0; i < count; i++)
        if (!index_insert(&set->index, &set->entries.at[i])) return false;
    return index_seal(&set->index);
}

bool footprint_seal(struct footprint *footprint)
{
    return byte_set_seal(&footprint->read) && byte_set_seal(&footprint->written);
}

static void byte_set_free(struct byte_set *set)
{
    index_free(&set->index);
    vector_free(&set->entries);
}

void footprint_drop(struct footprint *footprint)
{
    if (!footprint || atomic_fetch_sub(&footprint->users, 1) > 1) return;
    byte_set_free(&footprint->read);
    byte_set_free(&footprint->written);
    free(footprint);
}

bool footprint_meets(const struct footprint *footprint, const struct shape *shape, bool writes)
{
    return index_meets(&footprint->written.index, shape) ||
           (writes && index_meets(&footprint->read.index, shape));
}

static bool meets_set(const struct footprint *footprint, const struct byte_set *set, bool writes)
{
    for (size_t i = 0; i < set->entries.count; i++)
        if (footprint_meets(footprint, &set->entries.at[i].shape, writes)) return true;
    return false;
}

static bool conflicts(struct footprint *footprint, const struct footprint *other)
{
    uint64_t last = load_relaxed(&footprint->last_comparison);
    if (last / 2 == other->number) return last % 2;
    bool meets = meets_set(footprint, &other->written, true) || meets_set(footprint, &other->read, false);
    store_relaxed(&footprint->last_comparison, 2 * other->number + meets);
    return meets;
}

/* Forgets the runs that are done, and makes room to follow the others. A task counts for more in the window
 * if they are many, since it has to look at each. */
static bool runs_review(struct context *context)
{
    size_t kept = 0;
    for (size_t i = 0; i < context->runs.count; i++) {
        struct graph_run run = context->runs.at[i];
        if (context_is_live(context, run.ref)) {
            context->runs.at[kept++] = run;
        } else {
            footprint_drop(run.footprint);
        }
    }
    context->runs.count = kept;
    context->regions.overlaps_met += kept;
    return vector_reserve(&context->predecessors, context->predecessors.count + kept);
}

bool footprints_follow_runs(struct context *context)
{
    if (!runs_review(context)) return false;
    const struct use *uses = context->regions.uses.at;
    for (size_t i = 0; i < context->runs.count; i++) {
        const struct graph_run *run = &context->runs.at[i];
        bool meets = false;
        for (size_t j = 0; j < context->regions.uses.count && !meets; j++)
            meets =
                footprint_meets(run->footprint, &uses[j].region->entry.shape, uses[j].role != ROLE_READER);
        if (meets) vector_push_reserved(&context->predecessors, run->ref);
    }
    return true;
}

static bool meets_task(const struct footprint *footprint, const struct task *task)
{
    for (uint32_t i = 0; i < task->access_count; i++) {
        const struct access *access = &task->accesses[i];
        if (access != &footprint_access && access->shape &&
            footprint_meets(footprint, access->shape, access_writes(access)))
            return true;
    }
    return false;
}

bool footprint_follow_siblings(struct context *context, struct footprint *footprint)
{
    if (!runs_review(context) || !vector_reserve(&context->runs, context->runs.count + 1)) return false;
    /* The graph's last run has followed all that came before it. */
    size_t from = context->reaped;
    for (size_t i = 0; i < context->runs.count; i++) {
        const struct graph_run *run = &context->runs.at[i];
        if (run->footprint == footprint) from = context_position(context, run->ref) + 1;
        if (run->footprint == footprint || conflicts(footprint, run->footprint))
            vector_push_reserved(&context->predecessors, run->ref);
    }
    for (size_t i = from; i < context->issued.count; i++) {
        task_ref ref = context->issued.at[i];
        if (context_is_live(context, ref) && meets_task(footprint, context_task(context, ref)) &&
            !vector_push(&context->predecessors, ref))
            return false;
    }
    return true;
}

void footprint_note_run(struct context *context, struct footprint *footprint, task_ref ref)
{
    for (size_t i = 0; i < context->runs.count; i++) {
        if (context->runs.at[i].footprint != footprint) continue;
        context->runs.at[i].ref = ref;
        return;
    }
    atomic_fetch_add(&footprint->users, 1);
    vector_push_reserved(&context->runs, ((struct graph_run){ref, footprint}));
}

void footprints_forget(struct context *context)
{
    for (size_t i = 0; i < context->runs.count; i++) footprint_drop(context->runs.at[i].footprint);
    vector_free(&context->runs);
}
