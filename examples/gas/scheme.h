/* The Euler equations of an ideal gas, by MUSCL-Hancock with HLLC fluxes, one direction at a time. */
#ifndef GAS_SCHEME_H
#define GAS_SCHEME_H

#include <stdbool.h>

#define GAMMA 1.4

enum { HALO = 2 };

/* A sweep's iteration takes this many cells in a line through the stages of the scheme, so that nearly every
 * slope and flux is computed only once. */
enum { RUN = 32 };

/* Densities of what is conserved, or their fluxes. */
typedef struct cell {
    double mass, momentum_x, momentum_y, energy;
} cell;

typedef struct state {
    double rho, u, v, p;
} state;

/* Where the box ends along a sweep, counted from the block's first cell. Beyond lies its mirror image. */
typedef struct ends {
    int first, past;
    double bounce; /* what the mirror does to velocity: -1 at a wall, 1 at an open end */
} ends;

enum { MASS, MOMENTUM_X, MOMENTUM_Y, ENERGY, TOTALS };

static inline cell cell_of(state s)
{
    double energy = s.p * (1 / (GAMMA - 1)) + 0.5 * s.rho * (s.u * s.u + s.v * s.v);
    return (cell){s.rho, s.rho * s.u, s.rho * s.v, energy};
}

static inline state state_of(cell c)
{
    double volume = 1 / c.mass, u = c.momentum_x * volume, v = c.momentum_y * volume;
    return (state){c.mass, u, v, (GAMMA - 1) * (c.energy - 0.5 * (c.momentum_x * u + c.momentum_y * v))};
}

/* Advances w x h cells along x, or along y if `up` is 1. `from` points to the corner of their halo, and
 * `ratio` is dt / dx. `speed` rises to that of the fastest wave, or to infinity if a cell loses its mass or
 * pressure. */
void block_sweep(int w, int h, int up, ends box, double ratio, int ld, const cell from[][ld], cell to[][ld],
                 double *speed);

/* Adds the cells to totals[0..TOTALS). */
void block_total(int w, int h, int ld, const cell cells[][ld], double *totals);

#endif
