/* Task reductions, on each construct that can begin one. */
#include "cases.h"

enum { COUNT = 200, SUM = COUNT * (COUNT - 1) / 2 };

/* The task passes its own copy on to its child. */
static void add_in_tasks(long *sum, long value)
{
#pragma omp task in_reduction(+ : sum[0]) if (value % 7)
    {
        sum[0] += value - 1;
#pragma omp task in_reduction(+ : sum[0])
        sum[0]++;
    }
}

CASE_IN_SINGLE(on_a_taskgroup)
{
    long sum = 5, bins[6] = {0};
    int largest = -1;
    double product = 3;
#pragma omp taskgroup task_reduction(+ : sum, bins[1 : 4]) task_reduction(max : largest) task_reduction(* : product)
    for (int i = 0; i < COUNT; i++) {
        add_in_tasks(&sum, i);
#pragma omp task in_reduction(+ : bins [1:4]) in_reduction(max : largest) in_reduction(* : product)
        {
            bins[1 + i % 4]++;
            largest = i > largest ? i : largest;
            product *= i < 10 ? 2 : 1;
        }
    }
    require(sum == 5 + SUM && largest == COUNT - 1 && product == 3072);
    for (int i = 0; i < 6; i++) require(bins[i] == (i % 5 ? COUNT / 4 : 0));
}

CASE_IN_SINGLE(in_nested_taskgroups)
{
    long outer = 0;
#pragma omp taskgroup task_reduction(+ : outer)
    for (int i = 0; i < 10; i++) {
#pragma omp task in_reduction(+ : outer)
        {
            long inner = 0;
#pragma omp taskgroup task_reduction(+ : inner)
#pragma omp taskgroup
            for (int j = 0; j < 10; j++) {
                add_in_tasks(&inner, j);
                add_in_tasks(&outer, 1);
            }
            outer += inner;
        }
    }
    require(outer == 550);
}

struct tally {
    _Alignas(256) long sum;
    long unit;
};

static void tally_start(struct tally *copy, const struct tally *original)
{
    const void *volatile address = copy;
    require((uintptr_t)address % 256 == 0);
    *copy = (struct tally){0, original->unit};
}

#pragma omp declare reduction(merge          \
                              : struct tally \
                              : omp_out.sum += omp_in.sum) initializer(tally_start(&omp_priv, &omp_orig))

CASE_IN_SINGLE(with_an_initializer_that_reads_the_original)
{
    struct tally tally = {1, 3};
#pragma omp taskgroup task_reduction(merge : tally)
    for (int i = 0; i < COUNT; i++) {
#pragma omp task in_reduction(merge : tally)
#pragma omp task in_reduction(merge : tally)
        tally.sum += tally.unit;
    }
    require(tally.sum == 1 + 3 * COUNT);
}

CASE_IN_SINGLE(on_a_taskloop)
{
    for (unsigned long long count = 0; count <= COUNT; count += COUNT) {
        long sum = 1, outer = 2;
#pragma omp taskloop reduction(+ : sum) grainsize(7)
        for (int i = 0; i < (int)count; i++) add_in_tasks(&sum, i);
#pragma omp taskgroup task_reduction(+ : outer)
#pragma omp taskloop reduction(+ : sum) in_reduction(+ : outer) num_tasks(9)
        for (unsigned long long i = 0; i < count; i++) {
            sum++;
            outer++;
        }
        require(sum == (count ? 1 + SUM + COUNT : 1) && outer == 2 + (long)count);
    }
}

CASE(on_a_region)
{
    long sum = 0;
#pragma omp parallel reduction(task, + : sum)
    {
        sum++;
        add_in_tasks(&sum, 10);
    }
    require(sum == 11L * omp_get_max_threads());
    sum = 0;
#pragma omp parallel for reduction(task, + : sum)
    for (int i = 0; i < COUNT; i++) add_in_tasks(&sum, i);
    require(sum == SUM);
}

#define PRAGMA(text) _Pragma(#text)
#define LOOP_THAT_SUMS(type, clauses)                                       \
    do {                                                                    \
        PRAGMA(omp single)                                                  \
        sum = 0;                                                            \
        PRAGMA(omp for reduction(task, + : sum) clauses)                    \
        for (type i = 0; i < (type)count; i++) add_in_tasks(&sum, (long)i); \
        require(sum == SUM);                                                \
        PRAGMA(omp barrier)                                                 \
    } while (0)

CASE(on_a_loop)
{
    volatile unsigned long long count = COUNT;
    long sum;
#pragma omp parallel
    {
        LOOP_THAT_SUMS(int, schedule(static));
        LOOP_THAT_SUMS(int, schedule(dynamic, 9));
        LOOP_THAT_SUMS(int, ordered);
        LOOP_THAT_SUMS(int, ordered(1));
        LOOP_THAT_SUMS(unsigned long long, schedule(guided));
        LOOP_THAT_SUMS(unsigned long long, ordered);
        LOOP_THAT_SUMS(unsigned long long, ordered(1));
    }
}

CASE(on_sections_inside_a_region_that_has_its_own)
{
    static long sum;
    long outer = sum = 0;
#pragma omp parallel reduction(task, + : outer)
    {
#pragma omp sections reduction(task, + : sum)
        {
            add_in_tasks(&sum, 20);
#pragma omp section
            {
                add_in_tasks(&sum, 22);
                add_in_tasks(&outer, 5);
            }
        }
        require(sum == 42);
    }
    require(outer == 5);
}

#if __GNUC__ >= 12
CASE(on_a_scope)
{
    long sum = 0;
#pragma omp parallel
    {
#pragma omp scope reduction(task, + : sum)
        add_in_tasks(&sum, 3);
        require(sum == 3L * omp_get_num_threads());
    }
}
#endif
