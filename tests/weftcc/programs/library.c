#include "library.h"

void library_axpy(size_t n, double a, const double *x, double *y)
{
#pragma weft for
    for (size_t i = 0; i < n; i++) y[i] += a * x[i];
}

void library_negate(const vector *v)
{
    for (size_t i = 0; i < v->n; i++) v->data[i] = -v->data[i];
}

#pragma weft task inout(x[0:n])
void library_square(size_t n, double *x)
{
    for (size_t i = 0; i < n; i++) x[i] *= x[i];
}
