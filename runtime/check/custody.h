/* A copy of the bytes that belong to one context's tasks, from submission until a wait hands them back. Only
 * a task that declared a write brings it up to date, so any other change shows.
 *
 * Bytes that it has no copy of go unchecked, so forgetting is always safe, and is what it does when memory
 * runs out, with a warning. Any thread may call these, with a NULL custody too. False is a finding, and
 * weft_error() has it.
 */
#ifndef WEFT_CHECK_CUSTODY_H
#define WEFT_CHECK_CUSTODY_H

#include "runtime/check/watch.h"

struct custody *custody_create(void);
void custody_free(struct custody *custody);

/* A task's submission, start and finish. One that is skipped has no start. */
void custody_admit(struct custody *custody, const struct watch *watch);
bool custody_start(struct custody *custody, const struct watch *watch);
bool custody_finish(struct custody *custody, const struct watch *watch);

/* No live task writes these bytes. */
bool custody_inspect(struct custody *custody, const struct shape *shape);
/* Inspects all, unless tasks are live, and forgets all that is not kept (kept.h). */
bool custody_hand_back(struct custody *custody);
void custody_forget(struct custody *custody, const struct shape *shape);

/* If it has any of these bytes, sets weft_error() to the task that brought them. */
bool custody_holds(struct custody *custody, const struct shape *shape);

#endif
