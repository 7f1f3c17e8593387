/* A library that the plug-in needs. It has tasks, and starts no team. */
void helper_count(int *count)
{
#pragma omp task
    __atomic_add_fetch(count, 1, __ATOMIC_RELAXED);
#pragma omp taskwait
}
