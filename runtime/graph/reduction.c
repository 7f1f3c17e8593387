#include "runtime/graph/reduction.h"

#include "runtime/builtins.h"
#include <string.h>

static int worker_count;
static pthread_mutex_t device_shelf_lock;
/* The children of two reducing parents may name the same target, with nothing to order their combining. */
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

void *reduction_copy_create(const struct reduction *reduction)
{
    const weft_reducer *op = reduction->op;
    size_t bytes = reduction->entry.shape.run;
    void *copy;
    if (builtin_host_backend->allocate(NULL, copy_bytes(reduction), &copy) != 0) return NULL;
    if (!op->identity) return memset(copy, 0, bytes);
    memcpy(copy, op->identity, op->size);
    for (size_t filled = op->size; filled < bytes; filled *= 2)
        memcpy((char *)copy + filled, copy, size_min(filled, bytes - filled));
    return copy;
}

static void *shelf_take(struct reduction *reduction, int worker)
{
    void **top = &reduction->shelves[worker - WEFT_NO_WORKER].top, *copy = *top;
    if (copy) *top = *copy_link(reduction, copy);
    return copy;
}

void *reduction_borrow(struct reduction *reduction, int worker)
{
    void *copy = shelf_take(reduction, worker);
    return copy ? copy : reduction_copy_create(reduction);
}

void reduction_absorb(struct reduction *reduction, void *copy)
{
    pthread_mutex_lock(&device_shelf_lock);
    void *earlier = shelf_take(reduction, WEFT_NO_WORKER);
    pthread_mutex_unlock(&device_shelf_lock);
    if (earlier) {
        fold(reduction, copy, earlier);
        reduction_copy_free(reduction, earlier);
    }
    reduction_give_back(reduction, WEFT_NO_WORKER, copy);
}

void reduction_give_back(struct reduction *reduction, int worker, void *copy)
{
    if (worker == WEFT_NO_WORKER) pthread_mutex_lock(&device_shelf_lock);
    void **top = &reduction->shelves[worker - WEFT_NO_WORKER].top;
    *copy_link(reduction, copy) = *top;
    *top = copy;
    if (worker == WEFT_NO_WORKER) pthread_mutex_unlock(&device_shelf_lock);
}

/* `target` may be NULL, to throw the copies away. */
static void reduction_finish(struct reduction *reduction, void *target)
{
    for (int worker = WEFT_NO_WORKER; worker < reduction->workers; worker++) {
        for (void *copy; (copy = shelf_take(reduction, worker));) {
            if (target) fold(reduction, target, copy);
            reduction_copy_free(reduction, copy);
        }
    }
    free(reduction);
}

static void combine(void *const *arg)
{
    pthread_mutex_lock(&target_lock);
    reduction_finish(weft_arg(arg, 1, struct reduction *), arg[0]);
    pthread_mutex_unlock(&target_lock);
}

weft_kernel reduction_combiner = {.name = "(combine)", .cpu = combine};

struct reduction *reduction_join(struct context *context, struct submitter *submitter,
                                 const struct shape *target, const weft_reducer *op)
{
    struct reduction *same = NULL;
    for (size_t i = 0, hits = index_search(&context->reductions, target); i < hits; i++) {
        struct reduction *open = reduction_of(context->reductions.hits.at[i]);
        if (open->op == op && shape_equal(&open->entry.shape, target)) same = open;
        if (open->scope && open->scope != submitter->scope && (open->scope->outer || submitter->scope->outer))
            open->scope = NULL;
    }
    if (same) return same;

    size_t bytes = sizeof(struct reduction) + (size_t)(worker_count + 1) * sizeof(struct shelf);
    struct reduction *reduction = aligned_alloc(_Alignof(struct reduction), bytes);
    if (!reduction) return NULL;
    memset(reduction, 0, bytes);
    reduction->entry.shape = *target;
    reduction->op = op;
    reduction->submitter = submitter;
    reduction->scope = submitter->scope;
    reduction->workers = worker_count;
    if (!index_insert(&context->reductions, &reduction->entry)) {
        free(reduction);
        return NULL;
    }
    context_charge(context, submitter, 1);
    return reduction;
}

void reduction_seal(struct context *context, struct reduction *reduction)
{
    index_remove(&context->reductions, &reduction->entry);
    context_charge(context, reduction->submitter, -1);
}

void reductions_discard(struct context *context)
{
    while (context->reductions.all.count) {
        struct reduction *reduction = reduction_of(context->reductions.all.at[0]);
        reduction_seal(context, reduction);
        reduction_finish(reduction, NULL);
    }
}
