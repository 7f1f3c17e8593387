/* How the baselines share a grid among ranks: each has a run of its layers, and a halo on either side. */
#ifndef BENCH_SIMULATIONS_SLAB_H
#define BENCH_SIMULATIONS_SLAB_H

#include <stdbool.h>
#include <stddef.h>

typedef struct slab {
    int rank, below, above; /* MPI_PROC_NULL beyond a wall */
    int first, count, halo; /* in layers */
    size_t layer_bytes;
} slab;

/* Starts MPI. */
slab slab_start(int layers, int halo, size_t layer_bytes, bool is_periodic);

/* Zeros that no thread has touched, for `free`. */
void *slab_allocate(const slab *self);

/* Both halos travel at once, so a slow network costs its delay only once. */
void slab_exchange(const slab *self, void *layers);

/* The time once all ranks are here. */
double slab_clock(void);

#endif
