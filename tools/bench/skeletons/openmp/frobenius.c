#include "support.h"
#include <math.h>
#include <steps.h>

int main(int argc, char **argv)
{
    steps run = steps_parse(argc, argv, 4096, 20, NULL);
    size_t n = run.n;
    double *a = memory_get(n * n, sizeof *a), sum = 0;
#pragma omp parallel for
    for (size_t y = 0; y < n; y++)
        for (size_t x = 0; x < n; x++) a[y * n + x] = (double)((x + 2 * y) % 7) - 2.5;
    while (steps_next(&run)) {
        sum = 0;
#pragma omp parallel for simd reduction(+ : sum) simdlen(16)
        for (size_t i = 0; i < n * n; i++) sum += a[i] * a[i];
    }
    return steps_report(&run, sqrt(sum));
}
