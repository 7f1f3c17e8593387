/* What to simulate, as the command line says. */
#ifndef CALCIUM_PROBLEM_H
#define CALCIUM_PROBLEM_H

#include "scheme.h"

enum { SPARKS, DIFFUSION };

typedef struct problem {
    int kind, size[3], block[2], waves;
    long steps, frames;
    const char *output;
} problem;

/* Ends the program if they make no sense. */
problem problem_parse(int argc, char **argv);

static inline block problem_block(const problem *self, int y, int z)
{
    return (block){y, z, self->size[1], self->size[2]};
}

/* Gives h x d rows their first values. */
void problem_fill(const problem *self, int h, int d, block at, int rows, int ld, double values[][rows][ld]);

static inline double problem_voxels(const problem *self)
{
    return (double)self->size[0] * self->size[1] * self->size[2];
}

/* Prints the mean concentrations. */
void problem_report(const problem *self, const char *when, const double totals[FIELDS]);

#endif
