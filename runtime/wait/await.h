/* Waiting for tasks, and running some of them meanwhile. A waiter runs only what it is waiting for, or
 * what that depends on, so nothing unrelated delays it or gets buried on its stack.
 * The submit context is unlocked on entry and return, unless noted. */
#ifndef WEFT_WAIT_AWAIT_H
#define WEFT_WAIT_AWAIT_H

#include "runtime/exec/submit_context.h"

/* All tasks so far, or with a scope only those in it. */
void await_all(struct submit_context *here, const struct scope *scope);
/* The same for all, but a deferred task may be waiting for a later submission. So while one is live, this
 * gives up after that long, and returns false. */
bool await_all_unless_deferred(struct submit_context *here, int64_t patience_ns);
/* For a parent that need not wait. It gives up, with false, once a descendant is a deferred task. */
bool await_all_unless_deferring(struct submit_context *here);
/* One task. The submit context is locked on entry. */
void await_task(struct submit_context *here, task_ref ref);
/* struct upcalls.await_children. Their failures stay, to pass up. */
void await_children(struct frame *frame);

#endif
