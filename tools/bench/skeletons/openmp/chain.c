/* Four loops. The later maps work in place, which moves the fewest bytes. */
#include "../chain.h"

#include "support.h"
#include <steps.h>

int main(int argc, char **argv)
{
    steps run = steps_parse(argc, argv, 1 << 25, 10, NULL);
    size_t n = run.n;
    float *a = memory_get(n, sizeof *a), *b = memory_get(n, sizeof *b);
    double sum = 0;
#pragma omp parallel for
    for (size_t i = 0; i < n; i++) a[i] = entry((int)i);
    while (steps_next(&run)) {
        sum = 0;
#pragma omp parallel for simd
        for (size_t i = 0; i < n; i++) b[i] = scaled(a[i]);
#pragma omp parallel for simd
        for (size_t i = 0; i < n; i++) b[i] = squared(b[i]);
#pragma omp parallel for simd
        for (size_t i = 0; i < n; i++) b[i] = clipped(b[i]);
#pragma omp parallel for simd reduction(+ : sum) simdlen(16)
        for (size_t i = 0; i < n; i++) sum += widened(b[i]);
    }
    return steps_report(&run, sum);
}
