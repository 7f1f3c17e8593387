/* Blocking MPI. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#include "cluster/runner.h"
#include "support.h"

static void ping_pong(long *ball, size_t count, int rounds)
{
    timer_start();
    for (int hit = 0; hit < 2 * rounds; hit++) {
        if (hit % 2 == rank) {
            ball[0]++;
            PMPI_Send(ball, (int)count, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD);
        } else {
            PMPI_Recv(ball, (int)count, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
    timer_stop();
}

/* Both rows travel at once, so a step pays the delay only once. */
static void relax(const struct grid *grid, int steps)
{
    size_t ld = grid->width + 2, cells = ld * (grid->rows + 2);
    double *both = memory_get(2 * cells, sizeof *both), *from = both, *to = both + cells;
    int up = (rank + ranks - 1) % ranks, down = (rank + 1) % ranks;
    for (int i = 0; i < 2; i++) memcpy(both + i * cells, grid->cells, cells * sizeof *both);
    timer_start();
    for (int step = 0; step < steps; step++) {
        MPI_Request sends[2];
        MPI_Isend(from + ld, (int)ld, MPI_DOUBLE, up, 0, MPI_COMM_WORLD, &sends[0]);
        MPI_Isend(from + grid->rows * ld, (int)ld, MPI_DOUBLE, down, 1, MPI_COMM_WORLD, &sends[1]);
        MPI_Recv(from + cells - ld, (int)ld, MPI_DOUBLE, down, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(from, (int)ld, MPI_DOUBLE, up, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);
        strip_relax(from, ld, to + ld + 1, ld, grid->width, grid->rows);
        double *newer = to;
        to = from;
        from = newer;
    }
    timer_stop();
    memcpy(grid->cells, from, cells * sizeof *from);
    free(both);
}

const struct runner runner = {.ping_pong = ping_pong, .relax = relax};
