/* What to simulate. The box is 1 long in x, and its cells are square. */
#ifndef GAS_PROBLEM_H
#define GAS_PROBLEM_H

#include "scheme.h"

enum { TUBE, WAVE, BLAST, KELVIN_HELMHOLTZ };

/* All that decides the result. It has no padding, so a checkpoint's copy can be compared with it. */
typedef struct problem {
    long kind, size[2], frames;
    double end;
    state left, right;
} problem;

static inline bool problem_is_periodic(const problem *self)
{
    return self->kind == WAVE || self->kind == KELVIN_HELMHOLTZ;
}

/* Gives their first values to the w x h cells from (x, y) on. */
void problem_fill(const problem *self, int x, int y, int w, int h, int ld, cell cells[][ld]);

/* No wave is much faster than this at the start. */
double problem_speed(const problem *self);

/* For a block whose first cell is at `origin` along the sweep. */
ends problem_ends(const problem *self, int up, int origin);

/* Prints the integrals over the box. */
void problem_report(const problem *self, const char *when, const double totals[TOTALS]);

#endif
