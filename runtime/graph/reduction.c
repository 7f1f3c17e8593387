#include "runtime/graph/reduction.h"

#include "runtime/base/error.h"
#include "runtime/base/unwind.h"
#include "runtime/builtins.h"
#include "runtime/graph/failure.h"
#include <string.h>

static int worker_count;
static pthread_mutex_t device_shelf_lock;
/* The children of a large reduction's members may name its target. Nothing orders their combining with that
 * of their cousins, or with an interim combiner that the member has overtaken. */
static pthread_mutex_t target_lock;

void reductions_setup(int workers)
{
    worker_count = workers;
    pthread_mutex_init(&device_shelf_lock, NULL);
    pthread_mutex_init(&target_lock, NULL);
}

/* A copy ends with the link to the one below it, and fills whole cache lines. */
static size_t copy_bytes(const struct reduction *reduction)
{
    return size_align(reduction->entry.shape.run + sizeof(void *), CACHE_LINE);
}

static void **copy_link(const struct reduction *reduction, void *copy)
{
    return (void **)((char *)copy + copy_bytes(reduction)) - 1;
}

void reduction_copy_free(const struct reduction *reduction, void *copy)
{
    builtin_host_backend->release(NULL, copy, copy_bytes(reduction));
}

static void fold(const struct reduction *reduction, void *into, const void *from)
{
    reduction->op->combine(into, from, reduction->entry.shape.run / reduction->op->size);
}

/* Calls `folds` with the reduction and two more arguments, in its members' mode. False if the reducer threw.
 */
static bool call_reducer(void (*folds)(void *const *arg), struct reduction *reduction, void *into, void *from)
{
    float_mode own = float_mode_save();
    float_mode_set(reduction->float_mode);
    bool returned = unwind_catch(folds, (void *[]){reduction, into, from});
    float_mode_set(own);
    return returned;
}

static void fold_one(void *const *arg)
{
    fold(arg[0], arg[1], arg[2]);
}

static void *fill_with_identity(const struct reduction *reduction, void *copy)
{
    const weft_reducer *op = reduction->op;
    size_t bytes = reduction->entry.shape.run;
    if (!op->identity) return memset(copy, 0, bytes);
    memcpy(copy, op->identity, op->size);
    for (size_t filled = op->size; filled < bytes; filled *= 2)
        memcpy((char *)copy + filled, copy, size_min(filled, bytes - filled));
    return copy;
}

void *reduction_copy_create(const struct reduction *reduction)
{
    void *copy;
    if (builtin_host_backend->allocate(NULL, copy_bytes(reduction), &copy) != 0) return NULL;
    return fill_with_identity(reduction, copy);
}

static bool is_ordered(const struct reduction *reduction)
{
    return reduction_orders(&reduction->entry.shape);
}

static void *shelf_take(struct reduction *reduction, int worker)
{
    void **top = &reduction->lines[worker - WEFT_NO_WORKER].top, *copy = *top;
    if (copy) *top = *copy_link(reduction, copy);
    return copy;
}

void *reduction_borrow(const struct access *member, int worker)
{
    struct reduction *reduction = member->reduction;
    if (is_ordered(reduction)) {
        /* Another core filled it, and a kernel mostly adds to it last of all. */
        __builtin_prefetch(&reduction->lines[member->member], 1);
        return reduction->lines[member->member].bytes;
    }
    void *copy = shelf_take(reduction, worker);
    return copy ? copy : reduction_copy_create(reduction);
}

void reduction_give_back(struct reduction *reduction, int worker, void *copy)
{
    if (is_ordered(reduction)) return;
    if (worker == WEFT_NO_WORKER) pthread_mutex_lock(&device_shelf_lock);
    void **top = &reduction->lines[worker - WEFT_NO_WORKER].top;
    *copy_link(reduction, copy) = *top;
    *top = copy;
    if (worker == WEFT_NO_WORKER) pthread_mutex_unlock(&device_shelf_lock);
}

bool reduction_absorb(const struct access *member, void *copy)
{
    struct reduction *reduction = member->reduction;
    if (is_ordered(reduction)) {
        memcpy(reduction->lines[member->member].bytes, copy, reduction->entry.shape.run);
        reduction_copy_free(reduction, copy);
        return true;
    }
    pthread_mutex_lock(&device_shelf_lock);
    void *earlier = shelf_take(reduction, WEFT_NO_WORKER);
    pthread_mutex_unlock(&device_shelf_lock);
    bool folded = !earlier || call_reducer(fold_one, reduction, copy, earlier);
    if (earlier) reduction_copy_free(reduction, earlier);
    reduction_give_back(reduction, WEFT_NO_WORKER, copy);
    return folded;
}

static size_t shelf_count(const struct shape *target)
{
    return reduction_orders(target) ? 0 : (size_t)worker_count + 1;
}

static void fold_copies(void *const *arg)
{
    const struct reduction *reduction = arg[0];
    for (unsigned i = 0; i < reduction->members; i++) {
        fold(reduction, arg[1], reduction->lines[i].bytes);
        if (unlikely(reduction->from_children[i])) fold(reduction, arg[1], reduction->from_children[i]);
    }
    for (size_t i = 0; i < shelf_count(&reduction->entry.shape); i++)
        for (void *copy = reduction->lines[i].top; copy; copy = *copy_link(reduction, copy))
            fold(reduction, arg[1], copy);
}

/* Frees the copies that are not its own lines. `target` may be NULL, to throw them away. False if the reducer
 * threw. */
static bool fold_all(struct reduction *reduction, void *target)
{
    bool folded = !target || call_reducer(fold_copies, reduction, target, NULL);
    for (unsigned i = 0; i < reduction->members; i++) {
        if (likely(!reduction->from_children[i])) continue;
        reduction_copy_free(reduction, reduction->from_children[i]);
        reduction->from_children[i] = NULL;
    }
    for (int i = 0; i < (int)shelf_count(&reduction->entry.shape); i++)
        for (void *copy; (copy = shelf_take(reduction, WEFT_NO_WORKER + i));)
            reduction_copy_free(reduction, copy);
    return folded;
}

static void add_member(struct reduction *reduction)
{
    reduction->from_children[reduction->members] = NULL;
    fill_with_identity(reduction, reduction->lines[reduction->members++].bytes);
}

/* The target is NULL if it could not be brought to the host. */
static void combine(void *const *arg)
{
    struct reduction *reduction = *(struct reduction **)arg[1];
    for (unsigned i = 0; i < reduction->members; i++) __builtin_prefetch(&reduction->lines[i], 1);
    if (reduction->may_race) pthread_mutex_lock(&target_lock);
    bool folded = fold_all(reduction, reduction->diverted ? reduction->diverted : arg[0]);
    if (reduction->may_race) pthread_mutex_unlock(&target_lock);
    if (!folded) failure_set(reduction->combiner, WEFT_ETASK);
    if (!reduction->is_kept) {
        free(reduction);
        return;
    }
    for (unsigned i = 0; i < reduction->members; i++)
        fill_with_identity(reduction, reduction->lines[i].bytes);
}

void reduction_rearm(struct task *combiner)
{
    struct reduction *reduction = *(struct reduction **)combiner->arg[1];
    /* Every member reads this line, so it is written only if need be. */
    if (reduction->combiner != combiner) reduction->combiner = combiner;
    if (combiner->arg[0] != (void *)reduction->entry.shape.base)
        combiner->arg[0] = (void *)reduction->entry.shape.base;
}

weft_kernel reduction_combiner = {.name = "(combine)", .cpu = combine};

/* If the parent is a member of an ordered reduction into these bytes, what its children add takes its turn.
 */
static bool divert(struct reduction *reduction, const struct task *parent)
{
    const struct shape *target = &reduction->entry.shape;
    for (uint32_t i = 0; parent && i < parent->access_count; i++) {
        const struct access *access = &parent->accesses[i];
        if (access->mode != WEFT_REDUCE || !reduction_orders(access->shape) ||
            !shape_contains(access->shape, target) || access->reduction->op != reduction->op)
            continue;
        void **copy = &access->reduction->from_children[access->member];
        if (!*copy && !(*copy = reduction_copy_create(access->reduction))) return false;
        reduction->diverted = (char *)*copy + (target->base - access->shape->base);
    }
    return true;
}

static struct reduction *reduction_open(struct submitter *submitter, const struct shape *target,
                                        const weft_reducer *op)
{
    struct context *context = submitter->context;
    size_t shelves = shelf_count(target);
    struct reduction *reduction = aligned_alloc(
        _Alignof(struct reduction),
        sizeof *reduction + (shelves ? shelves : MOST_ORDERED_MEMBERS) * sizeof(union copy_line));
    if (!reduction) return NULL;
    memset(reduction, 0, offsetof(struct reduction, from_children));
    memset(reduction->lines, 0, shelves * sizeof(union copy_line));
    reduction->entry.shape = *target;
    reduction->op = op;
    reduction->may_race = context->is_in_reduction;
    reduction->submitter = submitter;
    reduction->scope = submitter->scope;
    reduction->float_mode = float_mode_get();
    if (!divert(reduction, context->parent) || !index_insert(&context->reductions, &reduction->entry)) {
        free(reduction);
        return NULL;
    }
    context_charge(context, submitter, 1);
    return reduction;
}

bool reduction_admits(const struct reduction *reduction, const struct shape *target, float_mode mode)
{
    if (reduction->float_mode != mode) return false;
    if (!is_ordered(reduction) && !reduction_orders(target)) return true;
    return shape_equal(&reduction->entry.shape, target) && reduction->members < MOST_ORDERED_MEMBERS;
}

bool reduction_join(struct submitter *submitter, struct access *access, const weft_reducer *op)
{
    struct context *context = submitter->context;
    struct reduction *same = NULL;
    for (size_t i = 0, hits = index_search(&context->reductions, access->shape); i < hits; i++) {
        struct reduction *open = reduction_of(context->reductions.hits.at[i]);
        if (open->op == op && shape_equal(&open->entry.shape, access->shape)) same = open;
        if (open->scope && open->scope != submitter->scope && (open->scope->outer || submitter->scope->outer))
            open->scope = NULL;
    }
    struct scope *scope = submitter->scope;
    if (scope->outer && (!same || same->scope != scope) && !map_cover(&scope->reduced, access->shape, 0))
        return false;
    access->reduction = same ? same : reduction_open(submitter, access->shape, op);
    if (!access->reduction || !is_ordered(access->reduction)) return access->reduction != NULL;
    add_member(access->reduction);
    access->member = access->reduction->members - 1;
    return true;
}

void reduction_seal(struct context *context, struct reduction *reduction)
{
    index_remove(&context->reductions, &reduction->entry);
    context_charge(context, reduction->submitter, -1);
}

struct reduction *reductions_abandon(struct context *context, const struct shape *shape)
{
    struct reduction *abandoned = NULL;
    for (size_t i = context->reductions.all.count; i-- > 0;) {
        struct reduction *reduction = reduction_of(context->reductions.all.at[i]);
        if (shape && !shape_overlaps(shape, &reduction->entry.shape)) continue;
        failure_break(reduction->scope ? reduction->scope : &reduction->submitter->outermost);
        reduction_seal(context, reduction);
        reduction->next_abandoned = abandoned;
        abandoned = reduction;
    }
    return abandoned;
}

void reductions_free(struct reduction *abandoned)
{
    for (struct reduction *next; abandoned; abandoned = next) {
        next = abandoned->next_abandoned;
        fold_all(abandoned, NULL);
        free(abandoned);
    }
}
