/* Stands for a library that knows nothing of Weft. */
#include <stddef.h>

void foreign_sum(size_t n, const double *x, double *sum)
{
    *sum = 0;
    for (size_t i = 0; i < n; i++) *sum += x[i];
}
