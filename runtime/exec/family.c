#include "runtime/exec/family.h"

#include "runtime/exec/ready.h"
#include "runtime/graph/failure.h"
#include "runtime/graph/insert.h"
#include "runtime/graph/reduction.h"
#include "runtime/memory/coherence.h"

enum { MAX_SPARE_CONTEXTS = 256 };

static bool is_in_reduction(const struct task *task)
{
    bool reduces = task->context->is_in_reduction;
    for (uint32_t i = 0; (task->flags & TASK_NEEDS_WORKSPACE) && i < task->access_count; i++)
        reduces |= task->accesses[i].mode == WEFT_REDUCE;
    return reduces;
}

struct context *family_open(struct worker *worker, uint32_t depth, struct task *ancestor,
                            struct submitter *root)
{
    struct context *context = worker->spare_contexts;
    if (context) {
        worker->spare_contexts = context->next_spare;
        worker->spare_context_count--;
    } else {
        context = aligned_alloc(_Alignof(struct context), sizeof *context);
        if (!context) return NULL;
        context_init(context);
    }
    store_relaxed(&context->parent, NULL);
    store_relaxed(&context->ancestor, ancestor);
    context->depth = depth;
    context->root = ancestor ? task_root(ancestor) : root;
    context->holders = (ancestor ? ancestor->context->holders : 0) | UINT64_C(1) << worker->id % 64;
    context->is_in_reduction = ancestor && is_in_reduction(ancestor);
    return context;
}

void family_link(struct context *children, struct task *parent)
{
    parent->children = children;
    parent->flags |= TASK_HAS_CHILDREN;
    store_release(&children->parent, parent); /* publishes the record to children that are running */
    if (load_relaxed(&children->ancestor) == parent) return;
    children->ancestor = parent;
    if (children->defers) context_note_deferred(parent->context, parent);
}

bool family_end_submissions(struct context *children, struct worker *worker)
{
    if (unlikely(children->parent_submitter.recording))
        engine.up.abandon_recording(&children->parent_submitter);
    if (unlikely(children->reductions.all.count) && !graph_close_reductions(children, NULL))
        failure_break(&children->parent_submitter.outermost);
    ready_push_all(&children->ready, worker);
    context_reap(children);
    return context_unreaped(children) > 0;
}

bool family_detach(struct task *parent)
{
    struct context *context = parent->children;
    int done = 0;
    parent->flags |= TASK_RAN;
    store_relaxed(&parent->pending, (int)context_unreaped(context) + 1); /* published by task_mark */
    for (size_t i = context->reaped; i < context->issued.count; i++) {
        task_ref ref = context->issued.at[i];
        done += !task_mark(context_task(context, ref), ref, STATE_HOLDS_PARENT);
    }
    return task_count_down(parent, done + 1);
}

static void context_destroy(struct context *context)
{
    context_clear(context);
    free(context);
}

void family_close(struct context *context, struct worker *worker)
{
    struct task *parent = load_relaxed(&context->parent);
    if (unlikely(context_needs(context, ATTENTION_DEVICES)) && parent) coherence_inherit(parent);
    if (unlikely(context_needs(context, ATTENTION_FAILURES))) {
        reductions_free(reductions_abandon(context, NULL));
        if (parent) {
            failure_inherit(parent);
        } else {
            failure_clear(context);
        }
    }
    if (!worker || worker->spare_context_count == MAX_SPARE_CONTEXTS) {
        context_destroy(context);
        return;
    }
    context_reset(context);
    context->next_spare = worker->spare_contexts;
    worker->spare_contexts = context;
    worker->spare_context_count++;
}

void family_free_spares(struct worker *worker)
{
    for (struct context *context; (context = worker->spare_contexts); context_destroy(context))
        worker->spare_contexts = context->next_spare;
}
