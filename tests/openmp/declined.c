/* A program with a call that Weft does not take over. All its tasks must be left to libgomp. */
#include "cases.h"

/* How GCC 4.8 starts a region. */
void GOMP_parallel_start(void (*fn)(void *), void *data, unsigned threads);
void GOMP_parallel_end(void);

static void add_in_tasks(void *count)
{
#pragma omp task
#pragma omp task
    bump(*(int *)count);
}

CASE_WITH_SERVICE(old_regions_among_new_ones, "calls GOMP_parallel_")
{
    int count = 0;
    for (int i = 0; i < 2; i++) {
        GOMP_parallel_start(add_in_tasks, &count, 0);
        add_in_tasks(&count);
        GOMP_parallel_end();
#pragma omp parallel
        add_in_tasks(&count);
    }
    require(count == 4 * omp_get_max_threads());
}
