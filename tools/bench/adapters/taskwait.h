/* OpenMP's libraries are fastest with few tasks outstanding, so a submitter waits every so many tasks. */
#ifndef BENCH_TASKWAIT_H
#define BENCH_TASKWAIT_H

#include <stddef.h>

/* In tasks; 0 for never. */
extern size_t taskwait_period;

/* Follows each submission. */
static inline void taskwait_if_due(void)
{
    static _Thread_local size_t submitted;
    if (++submitted != taskwait_period) return;
    submitted = 0;
#pragma omp taskwait
}

#endif
