/* Runs one case once. Prints the makespan over the lower bound, then the figures behind it. */
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mixed/cases.h"
#include "mixed/run.h"
#include "support.h"
#include "tools/weft/replay/bound.h"

static struct {
    const char *tiles;
    size_t tile_kib;
    double scale;
    bool shares;
} given = {.tile_kib = 8, .scale = 1};

static void help_print(void)
{
    printf("usage: %1$s [OPTION]... CASE\n\n"
           "Runs a graph of kernels that sleep, and prints its makespan over the lower bound.\n\n"
           "  --workers N    CPU workers; the default is 4\n"
           "  --devices N    PoCL devices; the default is 2\n"
           "  --tiles N      tiles along a side; for sparse, grid points\n"
           "  --tile-kib N   the size of a whole tile, which changes no time; the default is 8\n"
           "  --scale X      multiplies every kernel's time\n"
           "  --shares       also print where each kernel ran\n\n"
           "Example, on CPUs alone and with tiles of 960 x 960 doubles:\n"
           "  %1$s --devices 0 --tile-kib 7200 --scale 0.1 lu\n\nCases, and their tiles:",
           program_invocation_short_name);
    for (int i = 0; i < CASE_COUNT; i++) printf(" %s %d", mixed_cases[i].name, mixed_cases[i].tiles);
    puts("\n\nKernels on whole tiles:");
    for (const struct sleeper_facts *facts = sleeper_facts; facts != sleeper_facts + SLEEPER_COUNT; facts++)
        printf("  %-14s%3g ms on a CPU; on a device, divided by %g, plus %g ms\n", facts->name, facts->cpu_ms,
               facts->acceleration, facts->fixed_ms);
}

static const struct mixed_case *options_parse(int argc, char **argv)
{
    static const struct option known[] = {
        {"workers", required_argument, NULL, 'w'}, {"devices", required_argument, NULL, 'd'},
        {"tiles", required_argument, NULL, 't'},   {"tile-kib", required_argument, NULL, 'k'},
        {"scale", required_argument, NULL, 's'},   {"shares", no_argument, NULL, 'p'},
        {"help", no_argument, NULL, 'h'},          {NULL, 0, NULL, 0}};
    run.counts[ON_CPU] = 4;
    run.counts[ON_DEVICE] = 2;
    for (int letter; (letter = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        if (letter == 'w') run.counts[ON_CPU] = (int)integer_parse(optarg, "--workers", 1, MOST_WORKERS);
        if (letter == 'd') run.counts[ON_DEVICE] = (int)integer_parse(optarg, "--devices", 0, MOST_DEVICES);
        if (letter == 't') given.tiles = optarg;
        if (letter == 'k') given.tile_kib = integer_parse(optarg, "--tile-kib", 1, 1 << 20);
        if (letter == 's') given.scale = number_parse(optarg, "--scale", 1e-6, 1e3);
        if (letter == 'p') given.shares = true;
        if (letter == '?') errx(2, "--help lists the options");
        if (letter == 'h') {
            help_print();
            exit(0);
        }
    }
    if (optind != argc - 1) errx(2, "name one case; --help lists them");
    return &mixed_cases[case_find(argv[optind])];
}

static double step_finish_soonest(const struct plan *plan, int step, double ready)
{
    const double *seconds = plan->steps[step].seconds;
    return ready + (run.counts[ON_DEVICE] ? fmin(seconds[ON_CPU], seconds[ON_DEVICE]) : seconds[ON_CPU]);
}

static double area_measure(void)
{
    double(*times)[CLASS_COUNT] = memory_get(run.plan.step_count, sizeof *times);
    for (int i = 0; i < run.plan.step_count; i++) memcpy(times[i], run.plan.steps[i].seconds, sizeof *times);
    double bound = bound_area(run.plan.step_count, CLASS_COUNT, (const double *)times, NULL, run.counts);
    free(times);
    return bound;
}

int main(int argc, char **argv)
{
    const struct mixed_case *chosen = options_parse(argc, argv);
    chosen->build(&run.plan, given.tiles
                                 ? (int)integer_parse(given.tiles, "--tiles", LEAST_TILES, chosen->most_tiles)
                                 : chosen->tiles);
    run_prepare(given.tile_kib, given.scale);
    runner_start();
    double start = clock_seconds();
    runner_run();
    double makespan = clock_seconds() - start;
    runner_stop();
    run_check();

    double area = area_measure(), path = plan_walk(&run.plan, step_finish_soonest);
    printf("%.4f of the bound: %d tasks in %.1f ms, area %.1f, path %.1f; kernels took %.3f of their time on "
           "CPUs and %.3f on devices\n",
           makespan / fmax(area, path), run.plan.step_count, 1e3 * makespan, 1e3 * area, 1e3 * path,
           run_stretch(ON_CPU), run_stretch(ON_DEVICE));
    if (given.shares) run_print_shares();
    run_free();
    return 0;
}
