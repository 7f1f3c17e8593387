/* Tasks that one file declares, another defines, and a third calls. */
#ifndef LIBRARY_H
#define LIBRARY_H

#include <stddef.h>

typedef struct vector {
    size_t n;
    double *data;
} vector;

#pragma weft task in(x[0:n]) inout(y[0:n]) device(cpu, opencl)
void library_axpy(size_t n, double a, const double *x, double *y);

#pragma weft task inout(v->data[0:v->n])
void library_negate(const vector *v);

/* The pragma is on the definition alone. */
void library_square(size_t n, double *x);

/* Defined in a file that weftcc does not translate. */
#pragma weft task in(x[0:n]) out(*sum)
void foreign_sum(size_t n, const double *x, double *sum);

#endif
