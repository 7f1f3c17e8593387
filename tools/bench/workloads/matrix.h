/* A symmetric positive definite matrix, held as its lower tiles. Each is contiguous and column-major. */
#ifndef BENCH_MATRIX_H
#define BENCH_MATRIX_H

struct matrix {
    double *elements;
    int tiles, order; /* tiles along a side, and rows of a tile */
};

/* Keeps OpenBLAS on the calling thread, and returns the name of the kernels that it chose. */
const char *blas_start(void);

void matrix_fill(const struct matrix *matrix);

/* |A x - L L' x| / |A x| for a fixed random x, where `factor` holds L and A is what matrix_fill makes. */
double matrix_residual(const struct matrix *factor);

#endif
