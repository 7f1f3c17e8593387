/* Waiting for tasks, and running some of them meanwhile. A waiter runs only what it is waiting for, or
 * what that depends on, so nothing unrelated delays it or gets buried on its stack.
 * The station is unlocked on entry and return, unless noted. */
#ifndef WEFT_DISPATCH_AWAIT_H
#define WEFT_DISPATCH_AWAIT_H

#include "runtime/dispatch/station.h"

/* All tasks so far, or with a scope only those in it. */
void await_all(struct station *station, const struct scope *scope);
/* One task. The station is locked on entry. */
void await_task(struct station *station, task_ref ref);
/* Until the submitter is well inside its window again. */
void await_room(struct station *station);
/* Tries briefly to finish everything, so that cheap tasks can run in their submissions again.
 * Returns whether it did. */
bool await_catching_up(struct station *station);

#endif
