/* When a recorded graph runs by a plan, and what that plan is. The policy's state begins with its
 * weft_machine.
 *
 * A plan needs the tasks' times, so a graph is submitted until they are known. It is submitted too if its
 * tasks are long, since the order of those matters more than their cost. */
#ifndef WEFT_SCHEDULER_REPEATS_H
#define WEFT_SCHEDULER_REPEATS_H

#include <weft/scheduler.h>

/* inlining_timed, which also learns the time of a task that takes about as long in each repetition. */
void repeats_timed(void *state, const weft_sample *sample);

/* weft_policy.repeats and weft_policy.plan */
enum weft_repetition repeats_choose(void *state, const weft_outline *outline);
bool repeats_plan(void *state, const weft_outline *outline, weft_plan *plan);

#endif
