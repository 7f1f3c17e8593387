#include "runtime/exec/family.h"

#include "runtime/base/error.h"
#include "runtime/graph/failure.h"
#include "runtime/graph/insert.h"
#include "runtime/graph/reduction.h"
#include "runtime/memory/coherence.h"
#include "runtime/wait/await.h"

enum { MAX_SPARE_CONTEXTS = 64 };

struct context *family_open(struct task *parent, struct worker *worker)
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
    context->parent = parent;
    context->depth = parent->job.depth + 1;
    parent->children = context;
    parent->flags |= TASK_HAS_CHILDREN;
    return context;
}

/* One that began with no record uses a reduction's copy without holding it. */
static bool uses_workspace(const struct task *task)
{
    for (uint32_t i = 0; i < task->access_count; i++)
        if (access_is_workspace(&task->accesses[i])) return true;
    return false;
}

static void close_reductions(struct submit_context *here)
{
    struct context *context = here->context;
    if (unlikely(context->reductions.all.count) && !graph_close_reductions(context, NULL))
        failure_break(&here->submitter->outermost);
    submit_context_unlock(here);
}

/* Brings back what the children left on devices too. Their failures stay, to pass up. */
static void await_children(struct frame *frame, struct submit_context *here)
{
    await_all(here, NULL);
    if (!context_needs(here->context, ATTENTION_DEVICES)) return;
    struct scope *innermost = here->submitter->scope;
    int status = coherence_hand_back_scopes(innermost, NULL) ? 0 : coherence_report_scopes(innermost, NULL);
    if (status) failure_set(frame->task, status);
}

void family_await_unwinding(void)
{
    struct frame *frame = current_frame;
    if (!frame || !frame->children) return;
    struct submit_context here = submit_context_in(frame);
    close_reductions(&here);
    await_children(frame, &here);
}

void family_escape(struct frame *frame)
{
    current_frame = frame;
    error_describe("it was left by longjmp, pthread_exit or cancellation");
    frame_fail(frame);
    family_await_unwinding();
    /* A task that an outer handler waits for may jump too, and must not meet this handler again. */
    cleanup_pop(&frame->on_escape);
}

bool family_seal(struct frame *frame)
{
    struct task *parent = frame->task;
    struct context *context = frame->children;
    struct submit_context here = submit_context_in(frame);
    close_reductions(&here);
    /* A workspace goes when the parent finishes, so what children made of it on devices must be back. */
    if (unlikely(context_needs(context, ATTENTION_DEVICES)) && uses_workspace(parent))
        await_children(frame, &here);

    context_reap(context);
    int children = (int)context_unreaped(context), done = 0;
    if (children == 0) return true;
    parent->flags |= TASK_RAN;
    store_relaxed(&parent->pending, children + 1); /* published by task_mark */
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

void family_close(struct task *parent, struct worker *worker)
{
    struct context *context = parent->children;
    if (unlikely(context_needs(context, ATTENTION_DEVICES))) coherence_inherit(parent);
    if (unlikely(context_needs(context, ATTENTION_FAILURES))) {
        reductions_free(reductions_abandon(context, NULL));
        failure_inherit(parent);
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
