/* For the adapters whose runtimes take tasks from plain threads. */
#ifndef BENCH_THREADS_H
#define BENCH_THREADS_H

#include <err.h>
#include <pthread.h>

#include "workloads/rounds.h"

static void *submitter_main(void *first)
{
    round_submit((size_t)first);
    return NULL;
}

/* The caller submits the first round. */
static inline void submitters_run(void)
{
    size_t count = job.tasks / job.round;
    pthread_t threads[count];
    for (size_t i = 1; i < count; i++)
        if (pthread_create(&threads[i], NULL, submitter_main, (void *)(i * job.round)) != 0)
            errx(1, "cannot start a thread");
    round_submit(0);
    for (size_t i = 1; i < count; i++) pthread_join(threads[i], NULL);
}

#endif
