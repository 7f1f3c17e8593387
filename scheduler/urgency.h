/* How far the priority of an urgent deferred task reaches back through the graph. */
#ifndef WEFT_SCHEDULER_URGENCY_H
#define WEFT_SCHEDULER_URGENCY_H

#include "inlining.h"

/* weft_policy.inherits. The looks are spaced so that each task is visited a few times, and small tasks do not
 * repay even that. */
static inline bool urgency_inherits(void *state, const weft_profile *predecessor, size_t live, size_t fresh)
{
    enum { VISITS_PER_TASK = 16 };
    (void)state;
    return fresh * VISITS_PER_TASK >= live && profile_grade(predecessor) > GRADE_SMALL;
}

#endif
