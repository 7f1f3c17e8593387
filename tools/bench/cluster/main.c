/* mpiexec -n RANKS weft-bench-cluster-RUNTIME, and then one of
 *
 *   ping-pong BYTES ROUNDS             prints the microseconds for one way
 *   cholesky TILES ORDER               prints GFLOP/s
 *   halo WIDTH ROWS STRIPS STEPS       prints the percentage of the delay that is hidden, and the times
 * behind it */
#include <err.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cluster/delay.h"
#include "cluster/runner.h"
#include "support.h"
#include "workloads/graph.h"

enum { RUNS = 3, HALO_RUNS = 5 };

int rank, ranks;
static double started, seconds;

void timer_start(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    started = clock_seconds();
}

void timer_stop(void)
{
    seconds = clock_seconds() - started;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
}

static void ping_pong_measure(size_t count, int rounds)
{
    double samples[RUNS];
    long *ball = memory_get(count, sizeof *ball);
    for (int i = 0; i < RUNS; i++) {
        ball[0] = 0;
        runner.ping_pong(ball, count, rounds);
        if (ball[0] != 2L * rounds) errx(1, "the ball was hit %ld times in %d rounds", ball[0], rounds);
        samples[i] = 1e6 * seconds / rounds / 2;
    }
    if (rank == 0) printf("%g\n", samples_median(samples, RUNS));
    free(ball);
}

double *tile_at(const struct matrix *matrix, int row, int column)
{
    return matrix->elements + (size_t)tile_block(row, column) * matrix->order * matrix->order;
}

static void cholesky_measure(int tiles, int order)
{
    double samples[RUNS], n = (double)tiles * order;
    struct matrix matrix = {memory_get((size_t)tile_block(tiles, 0) * order * order, sizeof(double)), tiles,
                            order};
    blas_start();
    for (int i = 0; i < RUNS; i++) {
        matrix_fill(&matrix);
        runner.cholesky(&matrix);
        samples[i] = 1e-9 * n * n * n / 3 / seconds;
    }
    for (int row = 0; row < tiles; row++)
        for (int column = 0; column <= row; column++)
            MPI_Bcast(tile_at(&matrix, row, column), order * order, MPI_DOUBLE, tile_owner(column),
                      MPI_COMM_WORLD);
    if (!(matrix_residual(&matrix) < 1e-12)) errx(1, "the factor is wrong");
    if (rank == 0) printf("%g\n", samples_median(samples, RUNS));
    free(matrix.elements);
}

void strip_relax(const double *from, size_t from_ld, double *to, size_t to_ld, size_t width, size_t rows)
{
    for (size_t y = 0; y < rows; y++) {
        const double *restrict above = from + y * from_ld + 1, *restrict row = above + from_ld,
                               *restrict below = row + from_ld;
        double *restrict out = to + y * to_ld;
        for (size_t x = 0; x < width; x++) out[x] = 0.25 * (above[x] + below[x] + row[x - 1] + row[x + 1]);
    }
}

/* A product of sines only shrinks under relaxation, by a known factor. */
static double relax_time(const struct grid *grid, int steps)
{
    double across = M_PI / (double)(grid->width + 1), down = 2 * M_PI / (double)(grid->rows * ranks);
    for (int pass = 0; pass < 2; pass++) {
        if (pass) runner.relax(grid, steps);
        for (size_t y = 0; y < grid->rows; y++) {
            double height = sin(down * (double)(rank * grid->rows + y)) *
                            pow((cos(across) + cos(down)) / 2, pass * steps);
            double *row = grid->cells + (y + 1) * (grid->width + 2);
            for (size_t x = 1; x <= grid->width; x++) {
                double value = height * sin(across * (double)x);
                if (pass && !(fabs(row[x] - value) < 1e-11)) errx(1, "the grid is wrong in row %zu", y);
                row[x] = value;
            }
        }
    }
    return seconds / steps;
}

/* The delay is the time of a step without the two strips that border on other ranks. */
static void halo_measure(size_t width, size_t rows, size_t strips, int steps)
{
    struct grid grid = {memory_get((width + 2) * (rows + 2), sizeof(double)), width, rows,
                        (rows + strips - 1) / strips};
    double free_step[HALO_RUNS], delayed_step[HALO_RUNS], hidden[HALO_RUNS];
    for (int i = 0; i < HALO_RUNS; i++) {
        delay_set(0);
        free_step[i] = relax_time(&grid, steps);
        double delay = free_step[i] * (double)(strips - 2) / (double)strips;
        delay_set(delay);
        delayed_step[i] = relax_time(&grid, steps);
        hidden[i] = 100 * (1 - (delayed_step[i] - free_step[i]) / delay);
    }
    if (rank == 0)
        printf("%g %g %g\n", samples_median(hidden, HALO_RUNS), 1e6 * samples_median(free_step, HALO_RUNS),
               1e6 * samples_median(delayed_step, HALO_RUNS));
    free(grid.cells);
}

int main(int argc, char **argv)
{
    int level, n[4] = {0};
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 2; i < argc && i < 6; i++) n[i - 2] = (int)integer_parse(argv[i], "a size", 1, 1 << 30);
    if (runner.start) runner.start();
    if (argc == 4 && strcmp(argv[1], "ping-pong") == 0 && ranks == 2) {
        ping_pong_measure((n[0] + sizeof(long) - 1) / sizeof(long), n[1]);
    } else if (argc == 4 && strcmp(argv[1], "cholesky") == 0 && runner.cholesky) {
        cholesky_measure(n[0], n[1]);
    } else if (argc == 6 && strcmp(argv[1], "halo") == 0 && runner.relax && ranks > 1 && n[2] > 2 &&
               n[1] % n[2] == 0) {
        halo_measure(n[0], n[1], n[2], n[3]);
    } else {
        errx(2,
             "usage: mpiexec -n 2 %s ping-pong BYTES ROUNDS | cholesky TILES ORDER | halo WIDTH ROWS STRIPS "
             "STEPS",
             argv[0]);
    }
    if (runner.stop) runner.stop();
    MPI_Finalize();
    return 0;
}
