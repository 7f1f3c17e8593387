/* Times one solver on the runtime that it is linked with, and prints one line for the driver. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include "runner.h"
#include "support.h"

static const char usage[] =
    "arguments: THREADS SECONDS WAY SOLVER:SIZE[:BLOCKS], such as 2 0.5 recorded cg:32x32x32\n"
    "  WAY     submitted or recorded on Weft; loops or region on OpenMP\n"
    "  SOLVER  cg, fdtd or skeletons (FDTD again) with three sides; lattice or jacobi with two\n"
    "  BLOCKS  the number of tasks in a sweep\n"
    "The whole solve is repeated for at least SECONDS, and the median is printed.";

/* In µs a step. */
static double solve_time(const struct method *method, const struct grid *grid)
{
    grid_fill(grid);
    if (method->attach) method->attach(grid);
    double start = clock_seconds();
    int steps = method->solve(grid);
    double seconds = clock_seconds() - start;
    if (method->detach) method->detach(grid);
    return 1e6 * seconds / steps;
}

int main(int argc, char **argv)
{
    enum { MOST_SOLVES = 10000, WARM_UP_STEPS = 4 };
    if (argc != 5) errx(2, "%s", usage);
    int threads = (int)integer_parse(argv[1], "THREADS", 1, 4096);
    double seconds = number_parse(argv[2], "SECONDS", 0, 3600);
    struct grid grid = grid_create(argv[4], threads), warm_up = grid;
    struct method method = method_start(grid.solver, argv[3], threads);
    warm_up.steps = WARM_UP_STEPS;
    solve_time(&method, &warm_up);

    static double samples[MOST_SOLVES];
    int count = 0;
    uint64_t checksum = 0;
    for (double end = clock_seconds() + seconds; count == 0 || (count < MOST_SOLVES && clock_seconds() < end);
         count++) {
        samples[count] = solve_time(&method, &grid);
        uint64_t earlier = checksum;
        checksum = grid_checksum(&grid);
        if (count > 0 && checksum != earlier) errx(1, "wrong result: two solves differ");
    }
    printf("%.3f us a step, checksum %016" PRIx64 "\n", samples_median(samples, count), checksum);
    grid_free(&grid);
    return 0;
}
