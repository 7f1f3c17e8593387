/* Target constructs, where the host is the only device. */
#include "cases.h"

CASE_IN_SINGLE(regions_are_ordered_among_tasks)
{
    int x = 0;
    for (int i = 0; i < 9; i += 3) {
#pragma omp task depend(inout : x) shared(x)
        {
            linger();
            require(x++ == i);
        }
#pragma omp target nowait depend(inout : x) map(tofrom : x)
        x += x == i + 1;
#pragma omp target depend(inout : x) map(tofrom : x)
        x += x == i + 2;
        require(x == i + 3);
    }
}

CASE_IN_SINGLE(nowait_copies_firstprivate_at_once)
{
    int results[8] = {0}, gate = 0;
#pragma omp task depend(out : gate) shared(gate)
    linger();
    for (int i = 0; i < 8; i++) {
        _Alignas(128) int block[40] = {[39] = i};
        double half = i / 2.0;
#pragma omp target nowait depend(in : gate) firstprivate(block, half) map(from : results [i:1])
        {
            const void *volatile address = block;
            results[i] = block[39] + (int)(2 * half) + (int)((uintptr_t)address % 128);
        }
        block[39] = -1;
    }
#pragma omp taskwait
    for (int i = 0; i < 8; i++) require(results[i] == 2 * i);
}

CASE_IN_SINGLE(data_movement_passes_dependences_on)
{
    int x = 0, links[3];
#pragma omp task depend(out : x) shared(x)
    {
        linger();
        x = 1;
    }
#pragma omp target enter data map(to : x) nowait depend(in : x) depend(out : links[0])
#pragma omp target update to(x) nowait depend(in : links[0]) depend(out : links[1])
#pragma omp target exit data map(from : x) nowait depend(in : links[1]) depend(out : links[2])
#pragma omp target update from(x) depend(in : links[2])
    require(x == 1);
#pragma omp taskwait
}

CASE_IN_SINGLE(a_region_has_teams_and_tasks_of_its_own)
{
    int sums[2] = {0};
#pragma omp taskgroup
#pragma omp task shared(sums)
    {
#pragma omp target teams distribute parallel for nowait num_teams(2) thread_limit(2) map(tofrom : sums [0:1])
        for (int i = 0; i < 100; i++) bump(sums[0]);
#pragma omp target nowait map(tofrom : sums [1:1])
#pragma omp parallel num_threads(2)
        for (int i = 0; i < 10; i++) {
#pragma omp task
#pragma omp task
            bump(sums[1]);
        }
    }
    require(sums[0] == 100 && sums[1] == 20);
}

#if __GNUC__ >= 12
CASE_IN_SINGLE(a_region_takes_part_in_a_reduction)
{
    int sum = 0;
#pragma omp taskgroup task_reduction(+ : sum)
    for (int i = 0; i < 10; i++) {
#pragma omp task in_reduction(+ : sum)
        sum += i;
#pragma omp target in_reduction(+ : sum)
        sum += 100;
    }
    require(sum == 1045);
}
#endif
