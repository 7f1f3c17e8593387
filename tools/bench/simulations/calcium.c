/* The baseline of examples/calcium: its kernels and options, with OpenMP loops and blocking MPI. It writes no
 * files. Its loops are tiled, so that a step reads each voxel from memory only once. */
#include <mpi.h>
#include <stdlib.h>

#include "problem.h"
#include "simulation/console.h"
#include "slab.h"

enum { USUAL_ROWS = 8, USUAL_PLANES = 80 };

static void *value_at(const problem *what, double *grid, int z, int y, int x)
{
    return grid + ((size_t)z * (what->size[1] + 2) + y) * (FIELDS * what->size[0] + 2) + x;
}

static void advance(const problem *what, const slab *mine, double *from, double *to)
{
    int w = what->size[0], ny = what->size[1];
    int h = what->block[0] ? what->block[0] : USUAL_ROWS, d = what->block[1] ? what->block[1] : USUAL_PLANES;
    slab_exchange(mine, from);
#pragma omp parallel for collapse(2) schedule(runtime)
    for (int z = 0; z < mine->count; z += d)
        for (int y = 0; y < ny; y += h)
            block_advance(w, ny - y < h ? ny - y : h, mine->count - z < d ? mine->count - z : d,
                          problem_block(what, y, mine->first + z), what->kind == SPARKS, false, ny + 2,
                          FIELDS * w + 2, value_at(what, from, z, y, 0), value_at(what, to, z + 1, y + 1, 1));
}

int main(int argc, char **argv)
{
    problem what = problem_parse(argc, argv);
    int w = what.size[0], h = what.size[1];
    slab mine = slab_start(what.size[2], 1, sizeof(double) * (FIELDS * w + 2) * (h + 2), false);
    double *grids[2] = {slab_allocate(&mine), slab_allocate(&mine)};
#pragma omp parallel for
    for (int z = 0; z < mine.count; z++)
        for (int i = 0; i < 2; i++)
            problem_fill(&what, h, 1, problem_block(&what, 0, mine.first + z), h + 2, FIELDS * w + 2,
                         value_at(&what, grids[i], z + 1, 1, 1));

    double totals[FIELDS] = {0}, began = slab_clock();
    for (long step = 0; step < what.steps; step++)
        advance(&what, &mine, grids[step % 2], grids[(step + 1) % 2]);
    double seconds = slab_clock() - began;

    block_total(w, h, mine.count, h + 2, FIELDS * w + 2, value_at(&what, grids[what.steps % 2], 1, 1, 1),
                totals);
    MPI_Allreduce(MPI_IN_PLACE, totals, FIELDS, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (mine.rank == 0) console_speed(what.steps, problem_voxels(&what), seconds);
    if (mine.rank == 0) problem_report(&what, "end", totals);
    for (int i = 0; i < 2; i++) free(grids[i]);
    return MPI_Finalize();
}
