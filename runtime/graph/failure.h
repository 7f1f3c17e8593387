/* Failures, the bytes that they poison, and who is told of them.
 *
 * Poison is looked up when a task is about to start. The graph orders that after every earlier write to
 * its bytes and before every later one, so the outcome is that of the sequential program. Bytes that
 * a device loses are poisoned later than that, so the directory has it looked up again. */
#ifndef WEFT_GRAPH_FAILURE_H
#define WEFT_GRAPH_FAILURE_H

#include "runtime/graph/context.h"

/* Makes a failure of weft_error(), and logs it if it is the first. NULL if memory ran out; the
 * functions below take that too, and then call failure_break. */
struct failure *failure_create(int status);
/* The same, for failure_lose. It is not logged. */
struct failure *failure_create_loss(int status);
const char *failure_text(const struct failure *failure);
/* Makes the next failure the first. For the end of a wait at the top level. */
void failure_rearm_log(void);
/* Puts the kernel and the place of its submission before weft_error(). `what` is "failed", say. */
void failure_name_task(const weft_kernel *kernel, const char *file, uint32_t line, const char *what);

/* Fails a task in hand, with weft_error() as the cause, unless it has failed already. */
void failure_set(struct task *task, int status);
/* Files a failure that belongs to no task. For the context's holder. */
void failure_post(struct submitter *submitter, struct failure *failure);
/* Memory ran out, and something went unrecorded. Poisons every byte until the scope's wait, and needs no
 * memory for it. */
void failure_break(const struct scope *scope);
bool failure_has_broken(struct submitter *submitter);
/* Poisons bytes that a task of the scope wrote, and whose only copy is gone. `cause` is not taken over. */
void failure_lose(const struct scope *scope, const struct shape *shape, const struct failure *cause);

/* Whether the task would read poison. If so, it has now failed too. */
bool failure_skips(struct task *task);
/* For a task that is going to run: clears the poison from the bytes that it overwrites. */
void failure_heal(struct task *task);
/* For a finishing task: files its failure and poisons its output. */
void failure_commit(struct task *task);
/* For a finishing parent: passes up what its children left. */
void failure_inherit(struct task *parent);

/* The rest is for the context's holder, after a wait. Each sets weft_error() if it reports one. */

/* Reports the first of those in `scope`, or if that is NULL of all that concern the submitter. The
 * submitter's own stop affecting what is submitted from now on, unless one is of an order before
 * `settle_from`. */
int failure_report(struct submitter *submitter, const struct scope *scope, uint64_t settle_from);
#define SETTLE_ALL 0
#define SETTLE_NONE UINT64_MAX
int failure_reaching(struct submitter *submitter, const struct shape *shape);
/* Reports whatever is left, whoever submitted it, and forgets it all. */
int failure_clear(struct context *context);

#endif
