/* Programs that keep all workers busy with short sleeps. */
#ifndef CONTENTION_WORKLOADS_H
#define CONTENTION_WORKLOADS_H

#include <stdbool.h>

struct workload {
    const char *name;
    void (*submit)(long tasks); /* about that many; the caller waits for them */
    bool uses_device;
};

/* It ends in a row of zeros. */
extern const struct workload workloads[];

struct totals {
    long tasks;
    double slept_seconds;
};

/* Most tasks sleep for `mean_us` on average. */
struct totals workload_run(const struct workload *workload, int workers, int mean_us);

/* Exits with Weft's message unless the status is 0. */
void status_require(int status);

#endif
