/* The steps that take a ready task to its end, on any processor. */
#ifndef WEFT_EXEC_RUN_H
#define WEFT_EXEC_RUN_H

#include "runtime/exec/frame.h"

static inline bool task_is_brief(const struct task *task)
{
    return kernel_is_brief(task->kernel, task->size_class);
}

/* Takes the task's tokens and checks it for poison. May be repeated. `worker` may be NULL. */
enum start run_admit(struct task *task, struct worker *worker);

/* Each of these returns a successor for the worker to run next or push, or NULL. */
struct task *run_task(struct worker *worker, struct task *task);
/* For a task that is not run inside its submission. It leaves the thread in the task's floating-point mode.
 */
static inline struct task *run_queued(struct worker *worker, struct task *task)
{
    float_mode_set(task_float_mode(task));
    return run_task(worker, task);
}
/* With no worker, all successors are pushed. */
struct task *run_finish(struct task *task, struct worker *worker);

/* The part of that which undoes what the task's flags say. It lists the tasks that get its tokens. */
void run_wind_up(struct task *task, struct worker *worker, struct task_list *ready);

/* For an unrecorded frame whose body has returned. It gets a record if it has failed or has live children. */
void run_settle_frame(struct frame *frame);
/* Finishes a recorded frame whose body has returned, and pushes its successors. */
void run_end_and_push(struct frame *frame);
/* For a body that is about to be unwound. Its children may be using its local variables, so it waits. */
void run_await_unwinding(void);
/* The same, for one that is left by longjmp or by the end of its thread. Also fails it. */
void run_escape(struct frame *frame);

/* Frees the scratch memory that the worker has kept. */
void run_drop_scratch(struct worker *worker);

#endif
