#include "runtime/wait/await.h"

#include "runtime/base/clock.h"
#include "runtime/graph/failure.h"
#include "runtime/memory/coherence.h"
#include "runtime/wait/help.h"

/* It watches the selected tasks one at a time from the newest, which tends to finish last. */
struct finish_waiter {
    struct waiter waiter;
    struct selection selection;
    uint64_t began_at; /* only with a timeout */
    bool leaves_deferred;
};

static void choose_earlier_target(struct finish_waiter *self)
{
    struct waiter *waiter = &self->waiter;
    struct context *context = waiter->here->context;
    for (size_t i = context_position(context, waiter->target_ref);
         !self->selection.task && i-- > context->reaped;) {
        waiter->target_ref = context->issued.at[i];
        waiter->target = context_task(context, waiter->target_ref);
        if (task_is_live(waiter->target, waiter->target_ref) &&
            selection_holds(&self->selection, waiter->target))
            return;
    }
    waiter->target = NULL;
    context_reap(context);
}

static bool all_are_finished(struct waiter *waiter)
{
    struct finish_waiter *self = container_of(waiter, struct finish_waiter, waiter);
    if (waiter->target && !task_is_live(waiter->target, waiter->target_ref)) {
        submit_context_lock(waiter->here);
        choose_earlier_target(self);
        submit_context_unlock(waiter->here);
    }
    return !waiter->target || (self->leaves_deferred && load_relaxed(&waiter->here->context->defers)) ||
           (waiter->timeout_ns && progress_is_due() && clock_ns_since(self->began_at) > waiter->timeout_ns);
}

/* The submit context is locked on entry. */
static void await_selection(struct finish_waiter *self, struct submit_context *here)
{
    struct waiter *waiter = &self->waiter;
    waiter->here = here;
    waiter->is_over = all_are_finished;
    if (!waiter->target) {
        waiter->target_ref = here->context->next_order << REF_SHIFT;
        choose_earlier_target(self);
    }
    self->selection.last = waiter->target_ref;
    if (self->selection.scope || self->selection.task) waiter->selection = &self->selection;
    submit_context_unlock(here);
    if (waiter->target) help_until_over(waiter);
}

void await_all(struct submit_context *here, const struct scope *scope)
{
    submit_context_lock(here);
    await_selection(&(struct finish_waiter){.selection.scope = scope}, here);
}

bool await_all_unless_deferred(struct submit_context *here, int64_t patience_ns)
{
    struct finish_waiter self = {.waiter.timeout_ns = patience_ns, .began_at = clock_ticks()};
    submit_context_lock(here);
    await_selection(&self, here);
    return !self.waiter.target;
}

bool await_all_unless_deferring(struct submit_context *here)
{
    struct finish_waiter self = {.leaves_deferred = true};
    submit_context_lock(here);
    await_selection(&self, here);
    return !self.waiter.target;
}

void await_task(struct submit_context *here, task_ref ref)
{
    struct task *task = context_task(here->context, ref);
    await_selection(
        &(struct finish_waiter){.waiter = {.target = task, .target_ref = ref}, .selection.task = task}, here);
}

void await_children(struct frame *frame)
{
    struct submit_context here = submit_context_in(frame);
    await_all(&here, NULL);
    if (!context_needs(here.context, ATTENTION_DEVICES)) return;
    struct scope *innermost = here.submitter->scope;
    int status = coherence_hand_back_scopes(innermost, NULL) ? 0 : coherence_report_scopes(innermost, NULL);
    if (status && frame->task) failure_set(frame->task, status);
}
