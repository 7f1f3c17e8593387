/* The taskloop construct. Each task has its own copy of `task`, which tells how the loop was cut. */
#include "cases.h"

#include <limits.h>

enum { LENGTH = 103 };

struct cut {
    int tasks, runs[LENGTH], lengths[LENGTH];
};

static void cut_note(struct cut *cut, int *task, int i)
{
    if (*task < 0) *task = bump(cut->tasks) - 1;
    cut->lengths[*task]++;
    bump(cut->runs[i]);
}

/* The number of tasks whose length is in that range. */
static int cut_count(const struct cut *cut, int shortest, int longest)
{
    int count = 0;
    for (int i = 0; i < LENGTH; i++) require(cut->runs[i] == 1);
    for (int i = 0; i < cut->tasks; i++) count += cut->lengths[i] >= shortest && cut->lengths[i] <= longest;
    return count;
}

#define PRAGMA(text) _Pragma(#text)
#define CUT_BY(clauses)                                         \
    struct cut cut = {0};                                       \
    int task = -1;                                              \
    PRAGMA(omp taskloop shared(cut) firstprivate(task) clauses) \
    for (int i = 0; i < LENGTH; i++) cut_note(&cut, &task, i)

CASE_IN_SINGLE(by_default_each_thread_gets_a_task)
{
    CUT_BY(untied mergeable priority(3));
    require(cut_count(&cut, 1, LENGTH) == omp_get_num_threads());
}

CASE_IN_SINGLE(grainsize_bounds_each_task)
{
    for (int grain = 1; grain < 2 * LENGTH; grain += grain / 2 + 1) {
        CUT_BY(grainsize(grain));
        require(cut_count(&cut, grain < LENGTH ? grain : LENGTH, 2 * grain - 1) == cut.tasks);
    }
}

CASE_IN_SINGLE(num_tasks_is_exact)
{
    for (int tasks = 1; tasks < 2 * LENGTH; tasks += tasks / 2 + 1) {
        CUT_BY(num_tasks(tasks));
        require(cut_count(&cut, LENGTH / tasks, LENGTH / tasks + 1) == (tasks < LENGTH ? tasks : LENGTH));
    }
}

#if __GNUC__ >= 12
CASE_IN_SINGLE(strict_grainsize_leaves_one_short_task)
{
    CUT_BY(grainsize(strict : 10));
    require(cut_count(&cut, 10, 10) == 10 && cut_count(&cut, 3, 3) == 1);
}

CASE_IN_SINGLE(strict_num_tasks_is_even)
{
    CUT_BY(num_tasks(strict : 10));
    require(cut_count(&cut, 11, 11) == 3 && cut_count(&cut, 10, 10) == 7);
}
#endif

CASE_IN_SINGLE(if_and_final_apply_to_each_task)
{
    int next = 0, thread = omp_get_thread_num();
#pragma omp taskloop if (false) nogroup grainsize(2) shared(next)
    for (int i = 0; i < 20; i++) require(next++ == i && omp_get_thread_num() == thread && !omp_in_final());
    require(next == 20);
#pragma omp taskloop final(true) grainsize(2)
    for (int i = 0; i < 20; i++) require(omp_in_final());
}

CASE_IN_SINGLE(the_group_holds_descendants_unless_there_is_none)
{
    int count = 0, has_gone_on = 0;
#pragma omp taskloop num_tasks(4) shared(count)
    for (int i = 0; i < 8; i++) {
#pragma omp task shared(count)
        {
            linger();
            bump(count);
        }
    }
    require(count == 8);
#pragma omp taskloop nogroup num_tasks(4) shared(count, has_gone_on)
    for (int i = 0; i < 8; i++) {
        spin_until(peek(has_gone_on));
        bump(count);
    }
    bump(has_gone_on);
#pragma omp taskwait
    require(count == 16);
}

#define SAME_AS_PLAIN(type, from, test, to, step)                                              \
    do {                                                                                       \
        volatile type start = from, end = to;                                                  \
        unsigned long long expected = 0, sum = 0;                                              \
        for (type i = start; i test end; i step) expected += (unsigned long long)i % 1009 + 1; \
        PRAGMA(omp taskloop num_tasks(5) shared(sum))                                          \
        for (type i = start; i test end; i step)                                               \
            __atomic_add_fetch(&sum, (unsigned long long)i % 1009 + 1, __ATOMIC_RELAXED);      \
        require(sum == expected);                                                              \
    } while (0)

CASE_IN_SINGLE(counters_of_every_type_and_direction)
{
    SAME_AS_PLAIN(int, -50, <, 50, += 7);
    SAME_AS_PLAIN(int, 50, >=, -50, -= 10);
    SAME_AS_PLAIN(int, 5, <, 5, ++);
    SAME_AS_PLAIN(int, 5, >, 9, --);
    SAME_AS_PLAIN(unsigned, UINT_MAX - 99, <, UINT_MAX - 3, += 3);
    SAME_AS_PLAIN(long, LONG_MAX - 100, <, LONG_MAX - 9, += 9);
    SAME_AS_PLAIN(long, LONG_MIN + 100, >, LONG_MIN + 9, -= 9);
    SAME_AS_PLAIN(unsigned long long, LONG_MAX - 40ULL, <, LONG_MAX + 40ULL, += 3);
    SAME_AS_PLAIN(unsigned long long, ULLONG_MAX, >, ULLONG_MAX - 80, -= 7);
    SAME_AS_PLAIN(unsigned long long, 9, <, 2, ++);
}

CASE_IN_SINGLE(lastprivate_collapse_and_simd)
{
    int grid[7][9] = {0}, weights[2] = {9, 1}, last = 0, *cell;
#pragma omp taskloop collapse(2) grainsize(4) lastprivate(last) firstprivate(weights) shared(grid)
    for (int i = 0; i < 7; i++)
        for (int j = 0; j < 9; j++) last = grid[i][j] += weights[0] * i + weights[1] * j;
    require(last == 62);
#pragma omp taskloop lastprivate(cell) num_tasks(4)
    for (cell = grid[3]; cell < grid[3] + 9; cell++) ++*cell;
    require(cell == grid[3] + 9);
#pragma omp taskloop simd shared(grid) num_tasks(2)
    for (int j = 0; j < 9; j++) grid[3][j]--;
    for (int i = 0; i < 63; i++) require(grid[i / 9][i % 9] == i);
}

CASE(loops_nest)
{
    int count = 0;
#pragma omp parallel
#pragma omp single nowait
#pragma omp taskloop grainsize(1) nogroup
    for (int i = 0; i < 40; i++) {
#pragma omp taskloop grainsize(1)
        for (int j = 0; j < 100; j++) bump(count);
    }
    require(count == 4000);
}
