/* A library that brings libgomp into a program that has none. */
#include <omp.h>
#include <stdlib.h>

void helper_count(int *count);

static int count_at_load;

/* The number of tasks that ran for each thread. */
int plugin_count(void)
{
    int count = 0;
#pragma omp parallel
    {
        /* So that the thread that may hold the loader's lock is not the first in the other library. */
        if (omp_get_thread_num() == omp_get_num_threads() - 1) helper_count(&count);
#pragma omp barrier
        if (omp_get_thread_num() != omp_get_num_threads() - 1) helper_count(&count);
#pragma omp task
        __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED);
        /* The compiler jumps to this last call, so it returns straight to libgomp. */
#pragma omp taskwait
    }
    return count / omp_get_max_threads();
}

int plugin_count_at_load(void)
{
    return count_at_load;
}

/* This call returns straight to a program that has no libgomp. */
void plugin_set_threads(int threads)
{
    omp_set_num_threads(threads);
}

/* libgomp's threads would not survive its being unloaded. */
int plugin_end_threads(void)
{
    return omp_pause_resource_all(omp_pause_hard);
}

__attribute__((constructor)) static void plugin_load(void)
{
    if (getenv("COUNT_AT_LOAD")) count_at_load = plugin_count();
}
