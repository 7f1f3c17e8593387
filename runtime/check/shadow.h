/* A copy of the bytes that belong to one context's tasks, from submission until a wait hands them back. Only
 * a task that declared a write brings it up to date, so any other change shows.
 *
 * Bytes that it has no copy of go unchecked, so forgetting is always safe, and is what it does when memory
 * runs out, with a warning. Any thread may call these, with a NULL shadow too. False is a finding, and
 * weft_error() has it.
 */
#ifndef WEFT_CHECK_SHADOW_H
#define WEFT_CHECK_SHADOW_H

#include "runtime/check/watch.h"

struct shadow *shadow_create(void);
void shadow_free(struct shadow *shadow);

/* A task's submission, start and finish. One that is skipped has no start. */
void shadow_admit(struct shadow *shadow, const struct watch *watch);
bool shadow_start(struct shadow *shadow, const struct watch *watch);
bool shadow_finish(struct shadow *shadow, const struct watch *watch);

/* No live task writes these bytes. */
bool shadow_inspect(struct shadow *shadow, const struct shape *shape);
/* Inspects all, unless tasks are live, and forgets all that is not kept (kept.h). */
bool shadow_hand_back(struct shadow *shadow);
void shadow_forget(struct shadow *shadow, const struct shape *shape);

/* If it has any of these bytes, sets weft_error() to the task that brought them. */
bool shadow_holds(struct shadow *shadow, const struct shape *shape);

#endif
