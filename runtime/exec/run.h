/* The steps that take a ready task to its end, on any processor. */
#ifndef WEFT_EXEC_RUN_H
#define WEFT_EXEC_RUN_H

#include "runtime/exec/frame.h"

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
/* For a recorded frame whose body has returned. */
struct task *run_end_frame(struct frame *frame);
/* With no worker, all successors are pushed. */
struct task *run_finish(struct task *task, struct worker *worker);

/* run_end_frame, for a caller that will not run the successor. */
void run_end_and_push(struct frame *frame);

/* Frees the scratch memory that the worker has kept. */
void run_drop_scratch(struct worker *worker);

#endif
