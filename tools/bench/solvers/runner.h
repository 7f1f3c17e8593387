/* The solvers on one runtime. Each program links one of these with main.c. */
#ifndef BENCH_SOLVER_RUNNER_H
#define BENCH_SOLVER_RUNNER_H

#include "grid.h"

struct method {
    int (*solve)(const struct grid *grid); /* returns the steps that it took */
    /* If not NULL, these move the fields to the solver's own arrays and back, and are not timed. */
    void (*attach)(const struct grid *grid), (*detach)(const struct grid *grid);
};

/* Exits if the runtime has no such way. */
struct method method_start(enum solver solver, const char *way, int threads);

#endif
