#ifndef CHOLESKY_COVARIANCE_H
#define CHOLESKY_COVARIANCE_H

#include "../example.h"
#include <math.h>

/* Of noisy readings at random places in the unit square. The matrix is positive definite, dense, and far
 * from diagonally dominant. */
static inline double covariance(size_t i, size_t j)
{
    double dx = example_noise(2 * i) - example_noise(2 * j),
           dy = example_noise(2 * i + 1) - example_noise(2 * j + 1);
    return exp(-5 * sqrt(dx * dx + dy * dy)) + (i == j ? 0.01 : 0);
}

#endif
