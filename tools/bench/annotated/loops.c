/* The CPU version of a task, against the same loop without pragmas. */
#include "race.h"

#define TASK(...) PRAGMA(weft task __VA_ARGS__ device(cpu, opencl)) __attribute__((noinline))
#define FOR(...) PRAGMA(weft for __VA_ARGS__)
#define NAMED(name) name##_task
#include "work.h"

#define TASK(...) __attribute__((noinline))
#define FOR(...)
#define NAMED(name) name##_plain
#include "work.h" /* NOLINT(readability-duplicate-include) */

#include <weft.h>

#define RIVALS(name, ...)           \
    static void name##_ours(void)   \
    {                               \
        name##_task(__VA_ARGS__);   \
        PRAGMA(weft wait)           \
    }                               \
    static void name##_theirs(void) \
    {                               \
        name##_plain(__VA_ARGS__);  \
    }

RIVALS(saxpy, length, 0.5F, xs, ys)
RIVALS(heat, side, side + 2, plate, next)
RIVALS(nbody, body_count, bodies, pulls)
RIVALS(dot, length, xs, ys, &total)

static void statement_ours(void)
{
    double sum = 0;
    int n = length;
#pragma weft task in(xs[0:n], ys[0:n]) reduce(+: sum)
    for (int i = 0; i < n; i++) sum += xs[i] * ys[i];
#pragma weft wait
    total = sum;
}

static void statement_theirs(void)
{
    double sum = 0;
    int n = length;
    for (int i = 0; i < n; i++) sum += xs[i] * ys[i];
    require(sum == total, "the dot products differ");
}

void loops_race(void)
{
    require(weft_init(&(weft_config){.workers = 1, .devices = "none"}) == 0, "Weft did not start");
    work_prepare();
    race("saxpy, an element", LENGTH, saxpy_ours, (rival *[]){saxpy_theirs, NULL});
    race("heat, a cell", SIDE * SIDE, heat_ours, (rival *[]){heat_theirs, NULL});
    race("N-body, a pair", BODIES * BODIES, nbody_ours, (rival *[]){nbody_theirs, NULL});
    race("dot product, an element", LENGTH, dot_ours, (rival *[]){dot_theirs, NULL});
    race("the same as a statement", LENGTH, statement_ours, (rival *[]){statement_theirs, NULL});
}
