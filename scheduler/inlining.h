/* Which tasks run inside their submission.
 *
 * Running inline is a bet, because it cannot be taken back: if the task turns out long, its submitter submits
 * nothing meanwhile. A kernel that loses stays queued until queuing has cost as much as was lost. */
#ifndef WEFT_SCHEDULER_INLINING_H
#define WEFT_SCHEDULER_INLINING_H

#include "sharing.h"
#include <weft/scheduler.h>

/* Bounds on a task's mean time on a CPU. */
enum grade {
    GRADE_CHEAP,    /* cheaper to run than to hand to another core */
    GRADE_SMALL,    /* perhaps not worth handing over */
    GRADE_SHORT,    /* short enough to run in a submitter without starving the others */
    GRADE_MODERATE, /* too short for the order of tasks to be worth planning */
    GRADE_LONG,
};

/* With this backlog, a recursion has left enough for thieves. Each further task that it queued would
 * multiply the number that go through a queue by about the depth. */
enum { STOCK = 3 };

/* GRADE_MODERATE until a task has been timed, and for a parent, whose time says little about its own work. */
enum grade profile_grade(const weft_profile *profile);

/* Whether its tasks are of GRADE_LONG, or enough of them to outweigh the planning of the rest. */
bool profile_may_be_long(const weft_profile *profile);

/* What its next task will probably take. Negative until two have been timed. */
int64_t profile_mean_ns(const weft_profile *profile);
/* Whether a task may take far longer than that: it is a parent, or one has lately. */
bool profile_is_erratic(const weft_profile *profile);

static inline bool profile_is_brief(const weft_profile *profile)
{
    return __atomic_load_n(&profile->brief, __ATOMIC_RELAXED);
}

/* weft_policy.timed, for a policy whose state begins with its weft_machine. */
void inlining_timed(void *state, const weft_sample *sample);

/* For weft_policy.route. `sharing` and `backlog` are the worker's. Sets `stocked` if later children may run
 * inline too, for as long as the backlog stays at STOCK. */
enum weft_route inlining_route(const weft_machine *machine, struct sharing *sharing,
                               const weft_submission *submission, long backlog, bool *stocked);

#endif
