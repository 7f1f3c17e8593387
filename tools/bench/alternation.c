/* Phases of OpenMP loops, of Weft's tasks, and of both in turn. Run it with and without `weft run`. */
#include <err.h>
#include <stdio.h>
#include <weft.h>

#include "support.h"

enum { BLOCKS = 16, ROUNDS = 9, STEPS_IN_RUN = 30000000 };
enum way { LOOPS, TASKS, BOTH, WAY_COUNT };

static struct {
    _Alignas(128) double x;
} blocks[BLOCKS];
static long steps;

__attribute__((noinline)) static void block_advance(double *block)
{
    double x = *block;
    for (long i = 0; i < steps; i++) x = x * 0.999 + 1;
    *block = x;
}

static void advance_cpu(void *const *arg)
{
    block_advance(arg[0]);
}

static void loop_run(void)
{
#pragma omp parallel for
    for (int i = 0; i < BLOCKS; i++) block_advance(&blocks[i].x);
}

static void tasks_run(void)
{
    static weft_kernel advance = {.name = "advance", .cpu = advance_cpu};
    for (int i = 0; i < BLOCKS; i++) weft_task(&advance, weft_inout(&blocks[i].x, 1));
    if (weft_wait() != 0) errx(1, "%s", weft_error());
}

/* Only the second half is timed, so that the last way's threads have stopped spinning. */
static double phase_us(enum way way)
{
    long phases = 2 * (STEPS_IN_RUN / BLOCKS / steps / 2 + 1);
    double start = 0;
    for (long i = -phases; i < phases; i++) {
        if (i == 0) start = clock_seconds();
        (way == LOOPS || (way == BOTH && i % 2) ? loop_run : tasks_run)();
    }
    return 1e6 * (clock_seconds() - start) / (double)phases;
}

int main(void)
{
    puts("| µs a phase: loops | tasks | both in turn | over their mean |\n|--:|--:|--:|--:|");
    for (steps = 500; steps <= 500000; steps *= 10) {
        double samples[WAY_COUNT][ROUNDS], us[WAY_COUNT];
        for (int round = 0; round < ROUNDS; round++)
            for (enum way way = 0; way < WAY_COUNT; way++) samples[way][round] = phase_us(way);
        for (enum way way = 0; way < WAY_COUNT; way++) us[way] = samples_median(samples[way], ROUNDS);
        printf("| %.1f | %.1f | %.1f | %.2f |\n", us[LOOPS], us[TASKS], us[BOTH],
               2 * us[BOTH] / (us[LOOPS] + us[TASKS]));
    }
    return 0;
}
