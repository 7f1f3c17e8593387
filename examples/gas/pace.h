/* The length of each step. It follows the fastest wave of LAG steps before, so that the steps between can run
 * while that speed is being reduced over all ranks. To allow for the lag, steps start short, grow slowly and
 * stay well below the limit of stability. */
#ifndef GAS_PACE_H
#define GAS_PACE_H

#include "problem.h"

enum { LAG = 3 };

typedef struct pace {
    long step, frame; /* how many are done */
    double time, dt;
} pace;

/* Also fills the ring of speeds, in which step n finds that of step n - LAG at n % LAG. */
pace pace_start(const problem *what, double speeds[LAG]);

/* Ends the program if the speed says that the gas has become unphysical. */
void pace_check(const pace *self, double speed);

/* Takes a step, which stops at the next frame, and returns its dt / dx. */
double pace_advance(pace *self, const problem *what, double speed);

/* A step's sweeps go along x and y, or y and x, in turn. That makes the splitting of second order. */
static inline int pace_direction(const pace *self, const problem *what, int sweep)
{
    return what->size[1] > 1 ? (int)((self->step + sweep) % 2) : 0;
}

#endif
