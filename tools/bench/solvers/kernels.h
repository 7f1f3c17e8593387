/* The solvers' arithmetic, on `count` slabs from `first` on. Fields are passed whole. It is compiled once, so
 * every runtime runs the same machine code; skeletons alone inline their own copy. */
#ifndef BENCH_SOLVER_KERNELS_H
#define BENCH_SOLVER_KERNELS_H

#include "grid.h"

/* ---- Conjugate gradients for Poisson's equation, with seven points ---- */

enum { X, R, P, Q, CG_FIELDS };
enum { ITERATIONS_PER_LOOK = 10 };

/* The square of the residual at which to stop. */
static const double cg_tolerance = 1e-16;

/* The residual may reach 0 between two looks. */
static inline double cg_quotient(double dividend, double divisor)
{
    return divisor > 0 ? dividend / divisor : 0;
}

double cg_square(const struct grid *grid, const double *r);
/* q = A p. Returns the slabs' share of p.q. */
double cg_multiply(const struct grid *grid, int first, int count, const double *p, double *q);
/* x += alpha p, and r -= alpha q. Returns the share of r.r. */
double cg_advance(const struct grid *grid, int first, int count, double alpha, const double *p,
                  const double *q, double *x, double *r);
/* p = r + beta p */
void cg_turn(const struct grid *grid, int first, int count, double beta, const double *r, double *p);

/* ---- Lattice-Boltzmann, D2Q9. A slab holds a row of numbers for each direction. ---- */

enum { DIRECTIONS = 9 };

double lattice_equilibrium(int direction, double density, double u, double v);
/* Streams, and then collides. */
void lattice_step(const struct grid *grid, int first, int count, const double *from, double *to);

/* ---- Maxwell's equations on Yee's grid ---- */

enum { EX, EY, EZ, HX, HY, HZ, FDTD_FIELDS };

/* A component changes by the difference of two differences. */
static inline double fdtd_component(double old, double rise, double fall)
{
    return old + 0.5 * (rise - fall);
}

/* Each takes the grid's fields. The electric ones need the slab before, and the magnetic the slab after. */
void fdtd_electric(const struct grid *grid, int first, int count);
void fdtd_magnetic(const struct grid *grid, int first, int count);

/* ---- Jacobi's iteration, with five points ---- */

void jacobi_step(const struct grid *grid, int first, int count, const double *from, double *to);

#endif
