/* The skeleton examples against hand-written programs. Each prints "TIME ms a step; the result is NUMBER". */
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench_config.h"
#include "driver/command.h"
#include "driver/options.h"
#include "driver/rows.h"
#include "driver/sections.h"
#include "driver/table.h"
#include "support.h"

#define EXAMPLES "../../examples/skeletons/"

/* The first size is for --quick. Each example runs from its caches, and beyond them. */
static const struct contest {
    const char *name, *ours;
    struct {
        int n, steps;
    } sizes[3];
} contests[] = {
    {"frobenius", EXAMPLES "frobenius", {{301, 1}, {700, 2000}, {4096, 30}}},
    {"cannon", EXAMPLES "cannon", {{256, 1}, {512, 50}, {2048, 1}}},
    {"nbody", EXAMPLES "nbody", {{301, 2}, {2000, 100}, {16384, 2}}},
    {"fish", EXAMPLES "fish", {{3001, 2}, {10000, 200}, {200000, 10}}},
    {"chain", "skeletons/weft-bench-chain", {{100003, 1}, {1 << 23, 20}, {1 << 26, 4}}},
};

static double program_time(const char *program, int n, int steps, const char *place, double *result)
{
    struct command command = {.arguments = {sibling_path(program), text_format("n=%d", n),
                                            text_format("steps=%d", steps), text_format("on=%s", place)}};
    char *variables = text_format("WEFT_WORKERS=%d OMP_NUM_THREADS=%d POCL_AFFINITY=1 %s", options.threads,
                                  options.quick ? 1 : options.threads,
                                  strstr(program, "openmp") ? "OMP_PROC_BIND=true" : "");
    command_set_all(&command, variables);
    double ms = command_run(&command);
    *result = strtod(strrchr(command.output, ' '), NULL);
    command_free(&command);
    free(variables);
    return ms;
}

/* The medians of our milliseconds, of theirs, and of the ratio. */
static void contest_measure(const struct contest *contest, int n, int steps, const char *place,
                            const char *rival, double medians[3])
{
    char *theirs = text_format("skeletons/weft-bench-%s-%s", contest->name, rival);
    double samples[3][MOST_REPETITIONS], got, expected;
    for (int i = 0; i < options.repetitions; i++) {
        samples[0][i] = program_time(contest->ours, n, steps, place, &got);
        samples[1][i] = program_time(theirs, n, steps, place, &expected);
        samples[2][i] = samples[1][i] / samples[0][i];
        if (!(fabs(got - expected) <= 1e-2 * fabs(expected)))
            errx(1, "%s, n=%d gives %.9g, and %s gives %.9g", contest->name, n, got, theirs, expected);
    }
    for (int i = 0; i < 3; i++) medians[i] = samples_median(samples[i], options.repetitions);
    free(theirs);
}

static void contest_run(const struct contest *contest, int size, const char *place, const char *rival)
{
    double medians[3];
    contest_measure(contest, contest->sizes[size].n, contest->sizes[size].steps, place, rival, medians);
    char *label = text_format("%s, n=%d", contest->name, contest->sizes[size].n);
    row_begin(label);
    for (int i = 0; i < 3; i++) row_add_number(medians[i]);
    row_end();
    free(label);
}

/* The row's words are the matrix's side, and its tasks the steps. */
void skeleton_measure(const struct row *row, struct duel duels[2])
{
    double ms[3];
    contest_measure(&contests[0], (int)integer_parse(row->words, "a side", 1, 1 << 15),
                    options.quick ? 1 : (int)row->tasks, "cpu", "openmp", ms);
    duels[0] = (struct duel){1e6 * ms[0], 1e6 * ms[1], "omp for"};
}

static void contests_run(size_t count, const char *place, const char *rival)
{
    if (!HAVE_SKELETONS) {
        puts("\nThis build leaves out the skeletons: they need weftcc, the examples and OpenMP.");
        return;
    }
    table_begin("Skeletons against hand-written programs, ms a step",
                (const char *[]){"program and its size", "weft", rival, "ratio"}, 4);
    for (size_t i = 0; i < count; i++)
        for (int size = !options.quick; size < (options.quick ? 1 : 3); size++)
            contest_run(&contests[i], size, place, rival);
}

void skeletons_section(void)
{
    contests_run(COUNT_OF(contests), "cpu", "openmp");
}

/* Building all the kernels takes too long for a quick run. */
void kernels_section(void)
{
    contests_run(options.quick ? 1 : COUNT_OF(contests) - 1, "opencl", "opencl");
}
