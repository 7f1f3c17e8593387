/* Submission: unrecorded.c runs a task inline with no record, and submit.c does the rest. */
#ifndef WEFT_API_SUBMIT_H
#define WEFT_API_SUBMIT_H

#include "runtime/api/lifecycle.h"
#include "runtime/graph/request.h"
#include "runtime/workers/thread.h"

/* A child that runs inside its submission takes more stack than one that is waited for, and one that is
 * not waited for would take none. */
ALWAYS_INLINE bool submit_may_deepen(const struct frame *parent)
{
    return likely(thread_stack_is_ample() && parent->depth < MAX_NESTING);
}

/* `flags` are for the task. */
int submit_recorded(weft_kernel *kernel, const weft_item *items, size_t count, uint16_t flags);

/* Has the next wait fail with weft_error(), and poisons the request's outputs. Returns `status`. */
int submit_refuse(struct submit_context *here, const struct request *request, int status);

/* Runs a ready task here and now, unless it or its context needs a record. The submit context is locked and
 * has a slot to take; if the task runs, it is unlocked first. */
bool submit_run_unrecorded(const struct request *request, struct submit_context *here);

ALWAYS_INLINE bool submit_profile_inlines(const weft_profile *profile, struct worker *worker)
{
    return __atomic_load_n(&profile->inlining, __ATOMIC_RELAXED) + load_relaxed(&worker->is_stocked) >=
           WEFT_INLINE_ALWAYS;
}

#endif
