#include "problem.h"

#include <math.h>
#include <stdio.h>

static const state blast_core = {1, 0, 0, 10};

/* Of a cell that the diaphragm cuts, each side has half. */
static cell tube_cell(const problem *self, int x)
{
    double share = fmin(1, fmax(0, 0.5 * (double)self->size[0] - x));
    cell l = cell_of(self->left), r = cell_of(self->right);
    return (cell){share * l.mass + (1 - share) * r.mass, share * l.momentum_x + (1 - share) * r.momentum_x, 0,
                  share * l.energy + (1 - share) * r.energy};
}

/* x and y run from 0 to 1 across the box. */
static state problem_state(const problem *self, double x, double y)
{
    bool is_flat = self->size[1] == 1;
    if (self->kind == WAVE)
        return (state){1 + 0.2 * sin(2 * M_PI * (is_flat ? x : x + y)), 1, is_flat ? 0 : 1, 1};
    if (self->kind == BLAST) {
        double height = (double)self->size[1] / (double)self->size[0];
        return hypot(x - 0.4, (y - 0.45) * height) < 0.1 ? blast_core : (state){1, 0, 0, 0.1};
    }
    double band = 0.5 * (tanh((y - 0.25) / 0.0125) - tanh((y - 0.75) / 0.0125));
    return (state){1 + band, band - 0.5, 0.01 * sin(4 * M_PI * x), 2.5};
}

void problem_fill(const problem *self, int x, int y, int w, int h, int ld, cell cells[][ld])
{
    double nx = (double)self->size[0], ny = (double)self->size[1];
    for (int j = 0; j < h; j++)
        for (int i = 0; i < w; i++)
            cells[j][i] = self->kind == TUBE
                              ? tube_cell(self, x + i)
                              : cell_of(problem_state(self, (x + i + 0.5) / nx, (y + j + 0.5) / ny));
}

static double state_speed(state s)
{
    return fabs(s.u) + sqrt(GAMMA * s.p / s.rho);
}

double problem_speed(const problem *self)
{
    if (self->kind == TUBE) return fmax(state_speed(self->left), state_speed(self->right));
    return state_speed(self->kind == BLAST ? blast_core : problem_state(self, 0, 0));
}

ends problem_ends(const problem *self, int up, int origin)
{
    int beyond = problem_is_periodic(self) ? HALO : 0;
    return (ends){-origin - beyond, (int)self->size[up] - origin + beyond, self->kind == BLAST ? -1 : 1};
}

void problem_report(const problem *self, const char *when, const double totals[TOTALS])
{
    double dx = 1 / (double)self->size[0], volume = self->size[1] > 1 ? dx * dx : dx;
    printf("%s: mass %.15g, momentum %.15g %.15g, energy %.15g\n", when, totals[MASS] * volume,
           totals[MOMENTUM_X] * volume, totals[MOMENTUM_Y] * volume, totals[ENERGY] * volume);
}
