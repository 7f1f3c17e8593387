/* What each runtime does in the cluster benchmarks. main.c times it, and checks the results. */
#ifndef BENCH_CLUSTER_RUNNER_H
#define BENCH_CLUSTER_RUNNER_H

#include <stddef.h>

#include "workloads/kinds.h"
#include "workloads/matrix.h"

extern int rank, ranks;

/* This rank's rows of a grid that wraps round from the last rank to the first. */
struct grid {
    double *cells; /* with a halo all round */
    size_t width, rows, strip;
};

/* A workload that a runtime lacks is NULL. Each calls timer_start and timer_stop, once. */
struct runner {
    void (*start)(void), (*stop)(void);
    /* Rank 0 adds 1 to ball[0] and sends it all to rank 1, which adds 1 and sends it back. */
    void (*ping_pong)(long *ball, size_t count, int rounds);
    /* Each rank has the whole matrix, and factors the tiles that it owns. */
    void (*cholesky)(const struct matrix *matrix);
    void (*relax)(const struct grid *grid, int steps);
};

extern const struct runner runner;

void timer_start(void);
void timer_stop(void);

static inline int tile_owner(int column)
{
    return column % ranks;
}

double *tile_at(const struct matrix *matrix, int row, int column);

/* `from` points to the corner of the halo, and `to` to the first cell. */
void strip_relax(const double *from, size_t from_ld, double *to, size_t to_ld, size_t width, size_t rows);

#endif
