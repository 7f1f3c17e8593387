/* A solver's problem and its fields. All runtimes share these, and the kernels. */
#ifndef BENCH_GRID_H
#define BENCH_GRID_H

#include <stddef.h>
#include <stdint.h>

enum solver { CG, LATTICE, FDTD, FDTD_SKELETONS, JACOBI, SOLVER_COUNT };
enum { MOST_FIELDS = 6 };

/* A field has a border of one cell, which no kernel writes. It is cut into slabs: the rows of a 2-D grid, or
 * the planes of a 3-D one. Slabs 0 and `slabs` + 1 are border. */
struct grid {
    enum solver solver;
    int nx, ny, slabs; /* without the border; ny is 1 in two dimensions */
    size_t ld, slab;   /* the numbers from one row to the next, and from one slab to the next */
    int blocks;        /* the tasks in a sweep */
    int steps;         /* an even number; conjugate gradients stop by their residual */
    double *field[MOST_FIELDS];
};

/* From SOLVER:SIZE[:BLOCKS], such as "cg:32x32x32". */
struct grid grid_create(const char *problem, int threads);
void grid_free(struct grid *grid);

/* Sets the state before the first step. */
void grid_fill(const struct grid *grid);
uint64_t grid_checksum(const struct grid *grid);

#endif
