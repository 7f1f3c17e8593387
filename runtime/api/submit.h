/* Submission: weft_submit's fast path is in shortcut.c, and everything else in submit.c. */
#ifndef WEFT_API_SUBMIT_H
#define WEFT_API_SUBMIT_H

#include "runtime/api/lifecycle.h"
#include "runtime/graph/request.h"
#include "runtime/workers/thread.h"

/* A child that runs inside its submission takes more stack than one that is waited for, and one that is
 * not waited for would take none. */
ALWAYS_INLINE bool submit_may_deepen(const struct frame *parent)
{
    return likely(parent->depth < SHALLOW_NESTING) ||
           (parent->depth < MAX_NESTING && thread_stack_room() == STACK_AMPLE);
}

/* `flags` are for the task. */
int submit_recorded(weft_kernel *kernel, const weft_item *items, size_t count, uint16_t flags);

/* Has the next wait fail with weft_error(), and poisons the request's outputs. Returns `status`. */
int submit_refuse(struct submit_context *here, const struct request *request, int status);

/* Runs a ready task here and now, unless it or its context needs more than the fast path offers. The station
 * is locked and has a seat to take; if the task runs, it is unlocked first. */
bool submit_run_unrecorded(const struct request *request, struct submit_context *here);

void submit_review_sharing(struct context *context);

/* For the context's holder: no task is live, and few reductions are open. */
ALWAYS_INLINE bool submit_is_alone(const struct context *context)
{
    enum { FEW_REDUCTIONS = 8 };
    return context->load == context->reductions.all.count && context->load <= FEW_REDUCTIONS;
}

/* With this backlog, a recursion has left enough for thieves. Each further task that it queued would
 * multiply the number that go through a queue by about the depth. */
#define PLENTY_IN_RECURSION 3

/* For the context's holder, which it tells of a CPU task. The context may be NULL. */
ALWAYS_INLINE bool submit_is_cheap(const weft_kernel *kernel, unsigned size_class, struct context *context)
{
    if (kernel_is(kernel, GRADE_CHEAP, size_class)) return true;
    if (!context || !kernel_is(kernel, GRADE_SHORT, size_class) ||
        KERNEL_BITS(kernel, traits) != TRAIT_HOST_ONLY)
        return false;
    if (unlikely(sharing_count(&context->sharing, kernel_is(kernel, GRADE_SMALL, size_class))))
        submit_review_sharing(context);
    return context->sharing.solo;
}

/* With no live sibling, the worker's backlog is all of coarser tasks. */
enum standing { AT_TOP, AMONG_SIBLINGS, ONLY_CHILD };

/* Whether a ready CPU task of priority 0 is better run by its submitter than queued. */
ALWAYS_INLINE bool submit_takes_shortcut(const weft_kernel *kernel, unsigned size_class, bool cheap,
                                         const struct worker *worker, enum standing standing)
{
    long plenty = 0;
    if (!cheap) {
        if (!kernel_has(kernel, TRAIT_HOST_ONLY)) return false;
        if (standing != AT_TOP && kernel_has(kernel, TRAIT_NESTS)) {
            plenty = PLENTY_IN_RECURSION;
        } else if (kernel_is(kernel, GRADE_SHORT, size_class)) {
            plenty = standing == ONLY_CHILD ? PLENTY_IN_RECURSION : engine.plenty;
        } else if (engine.worker_count > 1 || context_needs(&top.context, ATTENTION_DEVICES)) {
            return false;
        }
        if (engine.worker_count == 1) plenty = 0;
    }
    return worker_backlog(worker) >= plenty;
}

#endif
