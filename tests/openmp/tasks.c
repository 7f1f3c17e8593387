/* The task construct and its clauses, and the points at which tasks must have finished. */
#include "cases.h"

#include <string.h>

enum { MANY = 3000 };

static void add_late(int *count)
{
#pragma omp task
    {
        linger();
        bump(*count);
    }
}

CASE(each_task_runs_once)
{
    int runs[MANY] = {0};
#pragma omp parallel for schedule(dynamic, 700)
    for (int i = 0; i < MANY; i++) {
#pragma omp task
        runs[i]++;
    }
    for (int i = 0; i < MANY; i++) require(runs[i] == 1);
}

CASE(each_barrier_waits_for_tasks)
{
    int counts[5] = {0};
#pragma omp parallel
    {
        int size = omp_get_num_threads(), copied = 0;
        add_late(&counts[0]);
#pragma omp barrier
        require(peek(counts[0]) == size);
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 5; i++) add_late(&counts[1]);
        require(peek(counts[1]) == 5);
#pragma omp sections
        {
            add_late(&counts[2]);
#pragma omp section
            add_late(&counts[2]);
        }
        require(peek(counts[2]) == 2);
#pragma omp single
        add_late(&counts[3]);
        require(peek(counts[3]) == 1);
#pragma omp single copyprivate(copied)
        {
            add_late(&counts[4]);
            copied = 7;
        }
        require(peek(counts[4]) == 1 && copied == 7);
    }
}

#define PRAGMA(text) _Pragma(#text)
#define LOOP_OF_TASKS(...)                         \
    count = 0;                                     \
    PRAGMA(omp parallel for schedule(__VA_ARGS__)) \
    for (int i = 0; i < 4; i++) add_late(&count);  \
    require(count == 4)

CASE(each_kind_of_region_waits_for_tasks)
{
    int count;
    LOOP_OF_TASKS(static, 1);
    LOOP_OF_TASKS(dynamic);
    LOOP_OF_TASKS(monotonic : dynamic);
    LOOP_OF_TASKS(guided);
    LOOP_OF_TASKS(monotonic : guided);
    LOOP_OF_TASKS(runtime);
    LOOP_OF_TASKS(monotonic : runtime);
    LOOP_OF_TASKS(nonmonotonic : runtime);
#pragma omp parallel sections
    {
        add_late(&count);
#pragma omp section
        add_late(&count);
    }
    require(count == 6);
}

CASE(many_short_regions)
{
    int count = 0;
    for (int region = 0; region < 100; region++) {
#pragma omp parallel
        if (omp_get_thread_num() == region % omp_get_num_threads()) {
#pragma omp task
            bump(count);
        }
        require(count == region + 1);
    }
}

CASE_IN_SINGLE(undeferred_task_runs_at_once_on_its_creators_thread)
{
    int thread = -1, children = 0;
#pragma omp taskgroup
    {
#pragma omp task if (false) shared(thread, children)
        {
            linger();
            require(!omp_in_final());
            thread = omp_get_thread_num();
            add_late(&children);
        }
        require(thread == omp_get_thread_num());
    }
    require(children == 1);
}

CASE_IN_SINGLE(final_task_includes_its_descendants)
{
    require(!omp_in_final());
    for (int i = 0; i < 4; i++) {
#pragma omp task final(i & 1) if (i & 2)
        {
            int done = 0;
            require(omp_in_final() == (i & 1));
#pragma omp task shared(done) final(false)
            {
                require(omp_in_final() == (i & 1));
                add_late(&done);
#pragma omp taskwait
            }
            require(!(i & 1) || done);
#pragma omp taskwait
            require(omp_in_final() == (i & 1));
        }
    }
#pragma omp taskwait
    require(!omp_in_final());
}

#if __GNUC__ >= 13
CASE_IN_SINGLE(explicit_tasks_know_that_they_are)
{
    for (int i = 0; i < 2; i++) {
#pragma omp task if (i)
        require(omp_in_explicit_task());
    }
#pragma omp taskwait
    require(!omp_in_explicit_task());
}
#endif

static long fibonacci(int n)
{
    long a, b;
    if (n < 2) return n;
#pragma omp task shared(a) untied
    a = fibonacci(n - 1);
#pragma omp task shared(b) mergeable final(n < 6) priority(priority_if_safe(n % 3))
    b = fibonacci(n - 2);
#pragma omp taskyield
#pragma omp taskwait
    return a + b;
}

CASE_IN_SINGLE(recursion_with_every_hint)
{
    require(fibonacci(18) == 2584);
}

CASE(one_thread_takes_the_highest_priority_first)
{
    int order[3], count = 0;
#pragma omp parallel num_threads(1)
    for (int i = 0; i < 3; i++) {
        /* The last is above the maximum, and counts as that. */
#pragma omp task priority(i == 0 ? 4 : i == 1 ? 1 : 1000)
        order[count++] = i;
    }
    require(order[0] == 2 && order[1] == 0 && order[2] == 1);
}

static void spawn_tree(int depth, int *leaves)
{
    if (depth == 0) bump(*leaves);
    for (int i = 0; i < 3 && depth; i++) {
#pragma omp task
        spawn_tree(depth - 1, leaves);
    }
}

CASE_IN_SINGLE(taskgroup_waits_for_all_descendants)
{
    int outer = 0, inner = 0;
#pragma omp taskgroup
    {
        spawn_tree(6, &outer);
#pragma omp taskgroup
        spawn_tree(5, &inner);
        require(peek(inner) == 243);
#pragma omp taskgroup
        {
        }
        spawn_tree(1, &outer);
    }
    require(peek(outer) == 732);
}

CASE_IN_SINGLE(cancel_does_nothing_unless_it_is_turned_on)
{
    int count = 0;
#pragma omp taskgroup
    for (int i = 0; i < 10; i++) {
#pragma omp task shared(count)
        {
#pragma omp cancel taskgroup
#pragma omp cancellation point taskgroup
            bump(count);
        }
    }
    require(count == 10);
}

static void spawn_chain(int left, int *count)
{
    bump(*count);
    if (left == 1) return;
#pragma omp task
    spawn_chain(left - 1, count);
}

CASE(a_long_chain_of_generations_fits_the_stack)
{
    int count = 0;
#pragma omp parallel num_threads(omp_get_max_threads() > 1 ? 2 : 1)
#pragma omp single
    spawn_chain(70000, &count);
    require(count == 70000);
}

static int count_waiting_generations(int left, bool defers)
{
    int count = 0;
    if (left == 0) return 0;
#pragma omp task shared(count) if (defers)
    count = count_waiting_generations(left - 1, defers);
#pragma omp taskwait
    return count + 1;
}

/* Weft's frames are larger than libgomp's, so it must not be held to the thread's stack. */
CASE(a_deep_nest_of_waiting_parents)
{
    int depth = is_on_weft() ? 30000 : 1000;
#pragma omp parallel num_threads(omp_get_max_threads() > 1 ? 2 : 1)
#pragma omp single
    for (int defers = 0; defers < 2; defers++) require(count_waiting_generations(depth, defers) == depth);
}

/* The compiler cannot take the alignment for granted. */
static bool is_aligned(const void *pointer, uintptr_t alignment)
{
    const void *volatile address = pointer;
    return (uintptr_t)address % alignment == 0;
}

/* Clang only lints this file, and cannot copy an array of variable length into a task. */
#ifdef __clang__
#define VARIABLE_LENGTH(length) MANY
#else
#define VARIABLE_LENGTH(length) (length)
#endif

CASE_IN_SINGLE(firstprivate_is_an_aligned_copy)
{
    typedef int wide __attribute__((vector_size(64), aligned(64)));
    for (int i = 0; i < 300; i++) {
        _Alignas(4096) int page[3] = {i, i, i};
        int variable[VARIABLE_LENGTH(i + 1)];
        wide vector = {i};
        variable[i] = i;
#pragma omp task firstprivate(page, variable) if (i % 3)
        {
            require(is_aligned(page, 4096) && page[2] == i && variable[i] == i);
            page[2] = variable[i] = -1;
        }
#pragma omp task firstprivate(vector) if (i % 3)
        require(is_aligned(&vector, 64) && vector[0] == i);
        require(page[2] == i && variable[i] == i);
        page[2] = variable[i] = vector[0] = -2;
    }
}

CASE_IN_SINGLE(firstprivate_may_be_large)
{
    char block[1 << 18];
    for (char i = 0; i < 4; i++) {
        memset(block, i, sizeof block);
#pragma omp task firstprivate(block)
        require(block[0] == i && block[sizeof block - 1] == i);
    }
}

static int count_without_data;

CASE(task_with_no_data)
{
    count_without_data = 0;
#pragma omp parallel
#pragma omp task
    bump(count_without_data);
    require(count_without_data == omp_get_max_threads());
}
