/* For run.sh, which finds the line of a directive by the comment after it. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COUNT = 100 };
static int cells[COUNT];

static void fill(void)
{
#pragma omp parallel for /* fill */
    for (int i = 0; i < COUNT; i++) cells[i] = i;
}

static void count_up(int tasks)
{
#pragma omp parallel
#pragma omp master
    for (int i = 0; i < tasks; i++) {
#pragma omp task depend(inout : cells[0]) /* count_up */
        cells[0]++;
    }
}

/* Four barriers and the end, with a taskgroup across three of them. */
static void sweep(void)
{
#pragma omp parallel
    {
        int step;
#pragma omp single copyprivate(step)
        step = 1;
#pragma omp taskgroup
        for (int round = 0; round < 3; round++) {
#pragma omp for schedule(dynamic)
            for (int i = 0; i < COUNT; i++) {
#pragma omp task
                cells[i] += step;
            }
        }
    }
}

static void cancel(void)
{
#pragma omp parallel
    {
#pragma omp barrier
#pragma omp cancel parallel
#pragma omp barrier
    }
}

static void grow_and_nest(void)
{
    for (int threads = 1; threads <= 3; threads++) {
#pragma omp parallel num_threads(threads)
#pragma omp parallel num_threads(2)
        {
#pragma omp barrier
        }
    }
}

static void undeferred(int by_final)
{
#pragma omp parallel
#pragma omp master
#pragma omp task final(by_final)
    for (int i = 0; i < 10; i++) {
#pragma omp task if (by_final) depend(out : cells[i])
        usleep(20000);
    }
}

static void crash(void)
{
#pragma omp parallel num_threads(1)
#pragma omp task /* crash */
    abort();
}

/* Many buffers' worth of records, with many tasks open at any time. */
static void recurse(int depth)
{
    for (int i = 0; depth && i < 2; i++) {
#pragma omp task
        recurse(depth - 1);
    }
#pragma omp taskwait
}

static void tree(void)
{
#pragma omp parallel
#pragma omp master
    recurse(14);
}

int main(int argc, char **argv)
{
    for (char **word = argv + 1; word != argv + argc; word++) {
        if (strcmp(*word, "loop") == 0) fill();
        if (strcmp(*word, "tasks") == 0) count_up(10);
        if (strcmp(*word, "barriers") == 0) sweep();
        if (strcmp(*word, "cancel") == 0) cancel();
        if (strcmp(*word, "teams") == 0) grow_and_nest();
        if (strcmp(*word, "if") == 0) undeferred(0);
        if (strcmp(*word, "final") == 0) undeferred(1);
        if (strcmp(*word, "crash") == 0) crash();
        if (strcmp(*word, "sleep") == 0) usleep(100000);
        if (strcmp(*word, "tree") == 0) tree();
        if (strcmp(*word, "abort") == 0) abort();
        if (strcmp(*word, "_exit") == 0) _exit(0);
        if (strcmp(*word, "exec") == 0) return execv(word[1], word + 1);
        if (strcmp(*word, "fail") == 0) return 7;
    }
    return 0;
}
