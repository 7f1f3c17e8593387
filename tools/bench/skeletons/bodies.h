#ifndef BENCH_BODIES_H
#define BENCH_BODIES_H

#include "support.h"
#include <weft/skeletons.h>

/* Seven rows of n: x, y, z, the mass, and the velocity. */
static inline float *bodies_create(size_t n)
{
    float *rows = memory_get(7 * n, sizeof *rows);
    for (size_t i = 0; i < n; i++) {
        weft_rng rng = weft_rng_at(1, i);
        for (size_t d = 0; d < 3; d++) rows[d * n + i] = weft_uniformf(&rng);
        rows[3 * n + i] = (1 + weft_uniformf(&rng)) / (float)n;
    }
    return rows;
}

static inline double bodies_energy(size_t n, const float *rows)
{
    double energy = 0;
    for (size_t i = 0; i < 3 * n; i++) energy += rows[3 * n + i % n] * rows[4 * n + i] * rows[4 * n + i];
    return energy;
}

#endif
