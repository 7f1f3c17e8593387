/* The solvers as parallel loops. Built without OpenMP, this is the sequential program.
 * The way "loops" opens a parallel region for each loop, and "region" one for the whole solve. */
#include <err.h>
#include <string.h>
#ifdef _OPENMP
#include <omp.h>
#endif

#include "kernels.h"
#include "runner.h"

static int cg_loops(const struct grid *grid)
{
    double *x = grid->field[X], *r = grid->field[R], *p = grid->field[P], *q = grid->field[Q];
    double rr = cg_square(grid, r);
    int steps = 0;
    do {
        double pq = 0, next_rr = 0;
#pragma omp parallel for schedule(static) reduction(+ : pq)
        for (int z = 1; z <= grid->slabs; z++) pq += cg_multiply(grid, z, 1, p, q);
        double alpha = cg_quotient(rr, pq);
#pragma omp parallel for schedule(static) reduction(+ : next_rr)
        for (int z = 1; z <= grid->slabs; z++) next_rr += cg_advance(grid, z, 1, alpha, p, q, x, r);
        double beta = cg_quotient(next_rr, rr);
#pragma omp parallel for schedule(static)
        for (int z = 1; z <= grid->slabs; z++) cg_turn(grid, z, 1, beta, r, p);
        rr = next_rr;
    } while (++steps % ITERATIONS_PER_LOOK || rr > cg_tolerance);
    return steps;
}

/* A sum is cleared one barrier after it was read, so that this needs no barrier of its own. */
static int cg_region(const struct grid *grid)
{
    double *x = grid->field[X], *r = grid->field[R], *p = grid->field[P], *q = grid->field[Q];
    double rr = cg_square(grid, r), pq = 0, next_rr = 0;
    int steps = 0;
#pragma omp parallel firstprivate(rr) reduction(max : steps)
    for (steps = 0; steps == 0 || steps % ITERATIONS_PER_LOOK || rr > cg_tolerance; steps++) {
#pragma omp for schedule(static) reduction(+ : pq)
        for (int z = 1; z <= grid->slabs; z++) pq += cg_multiply(grid, z, 1, p, q);
        double alpha = cg_quotient(rr, pq);
#pragma omp for schedule(static) reduction(+ : next_rr)
        for (int z = 1; z <= grid->slabs; z++) next_rr += cg_advance(grid, z, 1, alpha, p, q, x, r);
        double beta = cg_quotient(next_rr, rr);
        rr = next_rr;
#pragma omp master
        pq = 0;
#pragma omp for schedule(static)
        for (int z = 1; z <= grid->slabs; z++) cg_turn(grid, z, 1, beta, r, p);
#pragma omp master
        next_rr = 0;
    }
    return steps;
}

/* The other solvers are one loop after another. */
static void sweep_share(const struct grid *grid, int sweep)
{
    double *from = grid->field[sweep % 2], *to = grid->field[1 - sweep % 2];
#pragma omp for schedule(static) nowait
    for (int i = 1; i <= grid->slabs; i++) {
        if (grid->solver == LATTICE)
            lattice_step(grid, i, 1, from, to);
        else if (grid->solver == JACOBI)
            jacobi_step(grid, i, 1, from, to);
        else
            (sweep % 2 ? fdtd_magnetic : fdtd_electric)(grid, i, 1);
    }
}

static int sweeps_count(const struct grid *grid)
{
    return grid->solver == FDTD || grid->solver == FDTD_SKELETONS ? 2 * grid->steps : grid->steps;
}

static int sweeps_loops(const struct grid *grid)
{
    for (int sweep = 0; sweep < sweeps_count(grid); sweep++) {
#pragma omp parallel
        sweep_share(grid, sweep);
    }
    return grid->steps;
}

static int sweeps_region(const struct grid *grid)
{
#pragma omp parallel
    for (int sweep = 0; sweep < sweeps_count(grid); sweep++) {
        sweep_share(grid, sweep);
#pragma omp barrier
    }
    return grid->steps;
}

struct method method_start(enum solver solver, const char *way, int threads)
{
#ifdef _OPENMP
    omp_set_num_threads(threads);
#else
    (void)threads;
#endif
    if (strcmp(way, "loops") == 0) return (struct method){.solve = solver == CG ? cg_loops : sweeps_loops};
    if (strcmp(way, "region") == 0) return (struct method){.solve = solver == CG ? cg_region : sweeps_region};
    errx(2, "the way must be loops or region, not \"%s\"", way);
}
