/* Tasks that do next to nothing, so that only the submission counts. */
#include "race.h"

#include <weft.h>

enum { TASKS = 200000, CELLS = 1024, SPACING = 16, FIB = 24, FIB_CALLS = 150049, FIB_RESULT = 46368 };

static long cells[CELLS * SPACING], submitted;

#define CELL(i) (cells + (size_t)((i) % CELLS) * SPACING)

#pragma weft task inout(*cell)
static void bump(long by, long *cell)
{
    *cell += by;
}

#pragma weft task inout(*cell) in(*left, *right)
static void blend(long *cell, const long *left, const long *right)
{
    *cell += 1 + (*left + *right < 0);
}

#pragma weft task out(*result)
static void fib(int n, long *result)
{
    long a = n, b = 0;
    if (n >= 2) {
        fib(n - 1, &a);
        fib(n - 2, &b);
#pragma weft wait
    }
    *result = a + b;
}

static void bump_cpu(void *const *arg)
{
    *(long *)arg[1] += weft_arg(arg, 0, long);
}

static void blend_cpu(void *const *arg)
{
    *(long *)arg[0] += 1 + (weft_arg(arg, 1, long) + weft_arg(arg, 2, long) < 0);
}

static weft_kernel fib_kernel;

static void fib_cpu(void *const *arg)
{
    int n = weft_arg(arg, 0, int);
    long a = n, b = 0;
    if (n >= 2) {
        weft_task(&fib_kernel, weft_value(n - 1), weft_out(&a, 1));
        weft_task(&fib_kernel, weft_value(n - 2), weft_out(&b, 1));
        if (weft_wait() != 0) weft_fail("%s", weft_error());
    }
    *(long *)arg[1] = a + b;
}

static weft_kernel bump_kernel = {.name = "bump", .cpu = bump_cpu},
                   blend_kernel = {.name = "blend", .cpu = blend_cpu},
                   fib_kernel = {.name = "fib", .cpu = fib_cpu};

static void finish(void)
{
    require(weft_wait() == 0, "a task failed");
    submitted += TASKS;
}

static void calls(void)
{
    for (int i = 0; i < TASKS; i++) bump(1, CELL(i));
    finish();
}

static void statements(void)
{
    for (int i = 0; i < TASKS; i++) {
        long *cell = CELL(i), by = 1;
#pragma weft task inout(*cell)
        *cell += by;
    }
    finish();
}

static void calls_by_hand(void)
{
    for (int i = 0; i < TASKS; i++) weft_task(&bump_kernel, weft_value(1L), weft_inout(CELL(i), 1));
    finish();
}

static void stencil(void)
{
    for (int i = 0; i < TASKS; i++) blend(CELL(i + 1), CELL(i), CELL(i + 2));
    finish();
}

static void stencil_by_hand(void)
{
    for (int i = 0; i < TASKS; i++)
        weft_task(&blend_kernel, weft_inout(CELL(i + 1), 1), weft_in(CELL(i), 1), weft_in(CELL(i + 2), 1));
    finish();
}

static void recursion(void)
{
    long result;
    fib(FIB, &result);
#pragma weft wait
    require(result == FIB_RESULT, "fib is wrong");
}

static void recursion_by_hand(void)
{
    long result = 0;
    weft_task(&fib_kernel, weft_value(FIB), weft_out(&result, 1));
    require(weft_wait() == 0 && result == FIB_RESULT, "fib is wrong");
}

void tasks_race(void)
{
    race("function task, one access", TASKS, calls, (rival *[]){calls_by_hand, NULL});
    race("statement task, one access", TASKS, statements, (rival *[]){calls_by_hand, NULL});
    race("function task, three accesses", TASKS, stencil, (rival *[]){stencil_by_hand, NULL});
    race("recursive task", FIB_CALLS, recursion, (rival *[]){recursion_by_hand, NULL});
    for (int i = 0; i < CELLS; i++) submitted -= *CELL(i);
    require(submitted == 0, "some tasks did not run");
}
