/* Running a plan's strands, repetition after repetition.
 *
 * Workers share nothing but the counters at the ends of edges. Only at the end of an epoch do roots and sinks
 * take the plan's lock: a root to learn whether it may go on, and a sink to be counted. */
#ifndef WEFT_RECORDED_REPETITION_H
#define WEFT_RECORDED_REPETITION_H

#include "runtime/exec/submit_context.h"
#include "runtime/recorded/plan.h"

/* For the body of a run, whose children are all done. The strands count as its children, and it helps with
 * them. It stops early if the policy wants a change. Returns how many repetitions it has made. */
uint64_t repetitions_run(struct plan *plan, struct submit_context *here, const weft_outline *outline,
                         uint64_t times);

/* upcalls.end_step */
void repetition_end_step(struct task *task, struct worker *worker, struct task_list *ready);

#endif
