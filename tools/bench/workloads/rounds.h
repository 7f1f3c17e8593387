/* The loops of a job. An adapter includes this file and defines the two hooks. */
#ifndef BENCH_ROUNDS_H
#define BENCH_ROUNDS_H

#include "support.h"
#include "workloads/job.h"

static inline void pick_submit(const uint32_t *pick);

/* Calls round_submit, with whatever the feature puts around it. */
static inline void round_run(size_t first);

static inline void round_submit(size_t first)
{
    const uint32_t *pick = job_pick(first);
    for (size_t left = job.round; left > 0; left--, pick = pick_next(pick)) pick_submit(pick);
}

static inline void rounds_run(void)
{
    for (size_t first = 0; first < job.tasks; first += job.round) {
        round_open();
        round_run(first);
        round_close(first);
    }
}

#define WORDS_OF(value) (value).words, COUNT_OF((value).words)

/* The program's own value, which it changes for each task. */
static inline void value_stamp(const uint32_t *pick, uint64_t *words, size_t count)
{
    words[0] = words[count - 1] = pick[0];
}

#endif
