/* A stencil on a ring of ranks, each with the same share, for scaling.sh. Prints the ms that its steps take.
 *
 * usage: mpiexec -n RANKS weft-bench-cluster-scaling FORM STRIPS STEPS DELAY-US [TRACE]
 * FORM is "free", or "coupled" if each step needs a sum over all ranks from the one before. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/arrays.h>
#include <weft/mpi.h>

#include "cluster/delay.h"
#include "support.h"

enum { WIDTH = 2048, STRIP_ROWS = 32 };

static void relax_cpu(void *const *arg)
{
    ptrdiff_t ld = weft_arg(arg, 1, ptrdiff_t);
    double weight = 0.25 / (1 + 1e-9 * weft_arg(arg, 4, double)), *out = arg[2];
    for (ptrdiff_t y = 0; y < STRIP_ROWS; y++) {
        const double *restrict u = (const double *)arg[0] + (y + 1) * ld + 1;
        double *restrict v = out + y * weft_arg(arg, 3, ptrdiff_t);
        for (ptrdiff_t x = 0; x < WIDTH; x++) v[x] = weight * (u[x - 1] + u[x + 1] + u[x - ld] + u[x + ld]);
    }
    if (arg[5]) weft_arg(arg, 5, double) += out[0];
}

static void steps_run(weft_array *const arrays[2], int steps, double *sums)
{
    static weft_kernel relax = {.name = "relax", .cpu = relax_cpu};
    static const double zero;
    for (int step = 0; step < steps; step++) {
        weft_array_task(&relax, weft_piece_halo(arrays[step % 2], WEFT_EACH),
                        weft_piece_out(arrays[1 - step % 2], WEFT_EACH),
                        sums ? weft_in(&sums[step], 1) : weft_value(zero),
                        sums ? weft_reduce(&sums[step + 1], 1, &weft_sum_f64) : weft_out((double *)NULL, 0));
        if (sums) weft_allreduce(weft_inout(&sums[step + 1], 1), &weft_sum_f64);
    }
    if (weft_wait() != 0) errx(1, "%s", weft_error());
}

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    if (argc < 5 || argc > 6)
        errx(2, "usage: mpiexec -n 2 %s free|coupled STRIPS STEPS DELAY-US [TRACE]", argv[0]);
    size_t strips = (size_t)integer_parse(argv[2], "the number of strips", 1, 1 << 20);
    int steps = (int)integer_parse(argv[3], "the number of steps", 1, 1 << 20);
    double delay = 1e-6 * (double)integer_parse(argv[4], "the delay", 0, 20000);
    double *sums = strcmp(argv[1], "coupled") == 0 ? memory_get((size_t)steps + 1, sizeof *sums) : NULL;
    weft_layout layout = {.element = sizeof(double),
                          .size = {WIDTH, strips * STRIP_ROWS * (size_t)weft_ranks()},
                          .piece = {WIDTH, STRIP_ROWS},
                          .halo = {1, 1},
                          .edge = {WEFT_FIXED, WEFT_PERIODIC},
                          .fill = &(double){1}};
    weft_array *arrays[] = {weft_array_create(&layout), weft_array_create(&layout)};

    /* The runtime starts anew, so that the trace has the steps alone. */
    if (weft_shutdown() != 0 || weft_init(&(weft_config){.trace = argv[5]}) != 0) errx(1, "%s", weft_error());
    delay_set(delay);
    double started = clock_seconds();
    steps_run(arrays, steps, sums);
    double seconds = clock_seconds() - started;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (weft_rank() == 0) printf("%.3f\n", 1e3 * seconds);
    weft_shutdown();
    for (int i = 0; i < 2; i++) weft_array_destroy(arrays[i]);
    delay_set(0);
    free(sums);
    MPI_Finalize();
    return weft_shutdown() != 0;
}
