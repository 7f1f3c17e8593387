/* Waiting for tasks, and running some of them meanwhile. A waiter runs only what it is waiting for, or
 * what that depends on, so nothing unrelated delays it or gets buried on its stack.
 * The station is unlocked on entry and return, unless noted. */
#ifndef WEFT_WAIT_AWAIT_H
#define WEFT_WAIT_AWAIT_H

#include "runtime/exec/submit_context.h"

/* All tasks so far, or with a scope only those in it. */
void await_all(struct submit_context *here, const struct scope *scope);
/* The same for all, but a deferred task may be waiting for a later submission. So while one is live, this
 * gives up after that long, and returns false. */
bool await_all_unless_deferred(struct submit_context *here, int64_t patience_ns);
/* One task. The station is locked on entry. */
void await_task(struct submit_context *here, task_ref ref);
/* Until the submitter is well inside its window again, and for a new thread those that have ended too. */
void await_room(struct submit_context *here);
/* Tries briefly to finish everything, so that cheap tasks can run in their submissions again.
 * Returns whether it did. */
bool await_catching_up(struct submit_context *here);

struct waiter;
/* A waiter's `mark`, for the tasks that lead to a deferred one. */
void await_mark_deferred(struct waiter *waiter);

#endif
