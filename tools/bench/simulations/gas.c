/* The baseline of examples/gas: its kernels and options, with OpenMP loops and blocking MPI. It writes no
 * files. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#include "options.h"
#include "pace.h"
#include "simulation/console.h"
#include "slab.h"

static void *row_at(const slab *mine, char *grid, int y, int x)
{
    return grid + y * mine->layer_bytes + x * sizeof(cell);
}

static double sweep(const options *asked, const slab *mine, int up, double ratio, char *from, char *to)
{
    const problem *what = &asked->what;
    int w = (int)what->size[0], rows = asked->block ? (int)asked->block : RUN;
    double speed = 0;
    if (up) slab_exchange(mine, from);
#pragma omp parallel for schedule(runtime) reduction(max : speed)
    for (int y = 0; y < mine->count; y += rows) {
        int h = mine->count - y < rows ? mine->count - y : rows;
        for (int j = HALO + y; !up && problem_is_periodic(what) && j < HALO + y + h; j++) {
            memcpy(row_at(mine, from, j, 0), row_at(mine, from, j, w), HALO * sizeof(cell));
            memcpy(row_at(mine, from, j, HALO + w), row_at(mine, from, j, HALO), HALO * sizeof(cell));
        }
        block_sweep(w, h, up, problem_ends(what, up, up ? mine->first + y : 0), ratio, w + 2 * HALO,
                    row_at(mine, from, y, 0), row_at(mine, to, HALO + y, HALO), &speed);
    }
    return speed;
}

int main(int argc, char **argv)
{
    options asked = options_parse(argc, argv);
    const problem *what = &asked.what;
    int w = (int)what->size[0], ld = w + 2 * HALO;
    slab mine = slab_start((int)what->size[1], HALO, ld * sizeof(cell), problem_is_periodic(what));
    char *grids[2] = {slab_allocate(&mine), slab_allocate(&mine)};
#pragma omp parallel for
    for (int y = 0; y < mine.count; y++)
        for (int i = 0; i < 2; i++)
            problem_fill(what, 0, mine.first + y, w, 1, ld, row_at(&mine, grids[i], HALO + y, HALO));

    double speeds[LAG], totals[TOTALS] = {0}, began = slab_clock();
    pace clock = pace_start(what, speeds);
    while (clock.time < what->end) {
        double *speed = &speeds[clock.step % LAG], ratio = pace_advance(&clock, what, *speed);
        *speed = 0;
        for (int i = 0; i < 2; i++) {
            double fastest =
                sweep(&asked, &mine, pace_direction(&clock, what, i), ratio, grids[i], grids[1 - i]);
            if (fastest > *speed) *speed = fastest;
        }
        MPI_Allreduce(MPI_IN_PLACE, speed, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
    double seconds = slab_clock() - began;

    block_total(w, mine.count, ld, row_at(&mine, grids[0], HALO, HALO), totals);
    MPI_Allreduce(MPI_IN_PLACE, totals, TOTALS, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (mine.rank == 0) console_speed(clock.step, (double)w * (double)what->size[1], seconds);
    if (mine.rank == 0) problem_report(what, "end", totals);
    for (int i = 0; i < 2; i++) free(grids[i]);
    return MPI_Finalize();
}
