/* Reductions in marked loops. Those of integers show that each iteration has run once. */
#include "bits.h"

#include <math.h>

typedef struct tally {
    long count;
    double sum;
} tally;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the clauses must not rely on the names */
#pragma weft task in(x[0:n]) reduce(+: *sum, t->sum, few[1:3], *count) reduce(*: *product) device(cpu, opencl)
static void line(int n, const double *x, float *sum, tally *t, double *few, long *count, double *product);

static void line(int length, const double *values, float *s, tally *u, double *f, long *c, double *p)
{
    if (length == 3) return;
#pragma weft for
    for (int i = length - 1; i >= 0; i--) {
        *c += i + 1;
        *s += (float)values[i];
        if (i % 5 == 0) continue;
        u->sum -= values[i];
        f[1 + i % 3] += values[i];
        *p *= 1 + values[i] * 1e-6;
    }
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

#pragma weft task in(x[0:n]) reduce(+: h[0:bins]) device(cpu, opencl)
static void histogram(int n, const double *x, int bins, float *h)
{
#pragma weft for
    for (int i = 0; i < n; i++) h[i % bins] += bins > 16 ? 1 : (float)x[i];
}

/* Only the device can tell how long its inner loop is. */
#pragma weft task reduce(+: *sum, *count) device(cpu, opencl)
static void triangle(int n, double *sum, double *count)
{
#pragma weft for
    for (int i = 0; i < n; i++) {
        int first = i / 2;
        if (i == 4) continue;
#pragma weft for
        for (int j = first; j <= 3 * i; j += 2) *sum += scattered(i * 1000 + j), *count += 1;
    }
}

#pragma weft task in(*stored) reduce(+: *sum) device(cpu, opencl)
static void parts(int n, const int *stored, int divisor, double *sum)
{
#pragma weft for collapse(3)
    for (int i = 0; i < n; i++)
        for (int j = 0; j < *stored; j++)
            for (int k = 0; k < 6 / divisor; k++) *sum += 1;
}

/* Nothing evaluates the bounds of a loop that is never reached. */
static void unreached_try(void)
{
    const int none = 0, two = 2;
    double sum = 0;
    parts(0, &two, 0, &sum);
    parts(2, &none, 0, &sum);
    parts(2, &two, 2, &sum);
#pragma weft wait
    require(sum == 12);
}

static void box_try(int nx, int ny, int nz)
{
    double sum = 0.1, count = 0;
    int x;
#pragma weft task reduce(+: sum, count) device(cpu, opencl)
#pragma weft for collapse(3)
    for (int z = 0; z < nz; z++)
        for (int y = 0; y < ny; y++)
            for (x = 0; x < nx; x++) sum += scattered((z * ny + y) * nx + x), count += 1;
#pragma weft wait
    require(count == (double)nx * ny * nz);
    bits_print("box", &sum, sizeof sum);
}

#pragma weft task in(x[0:n]) reduce(min: *least) reduce(max: *most) device(cpu, opencl)
static void extremes(int n, const double *x, float *least, double *most)
{
#pragma weft for
    for (int i = 0; i < n; i++) {
        if (x[i] < *least || isnan(x[i])) *least = (float)x[i];
        if (x[i] > *most || isnan(x[i])) *most = x[i];
    }
}

#pragma weft task reduce(+: *count) out(y[0:n]) device(cpu, opencl)
static void counted(int n, int *y, int *count)
{
#pragma weft for
    for (int i = 0; i < n; i++) *count += y[i] = 2;
}

#pragma weft task inout(y[0:n]) workgroup(2048) device(cpu, opencl)
static void in_large_groups(int n, int *y)
{
#pragma weft for
    for (int i = 0; i < n; i++) y[i] += i;
}

#pragma weft task reduce(min: *least) reduce(max: *most)
static void offer(long double x, long double *least, long double *most)
{
    if (!(x >= *least)) *least = x;
    if (!(x <= *most)) *most = x;
}

static void line_try(int n, const double *x)
{
    float sum = 0.5F, small[5] = {0}, large[17] = {0};
    double few[4] = {0}, product = 1, exact = 0.5, weight = 1;
    tally t = {0};
    long count = 0;
    line(n, x, &sum, &t, few, &count, &product);
    histogram(n, x, 5, small);
    histogram(n, x, 17, large);
#pragma weft wait
    for (int i = 0; n != 3 && i < n; i++) exact += x[i], weight += fabs(x[i]);
    require(count == (n == 3 ? 0 : (long)n * (n + 1) / 2) && fabs(sum - exact) < 1e-6 * weight);
    require(fabs(few[1] + few[2] + few[3] + t.sum) < 1e-12 * weight && few[0] == 0 && t.count == 0);
    int in_last_bin = n / 17;
    require(large[16] == (float)in_last_bin);
    bits_print("sum", &sum, sizeof sum);
    bits_print("member", &t, sizeof t);
    bits_print("few", few, sizeof few);
    bits_print("product", &product, sizeof product);
    bits_print("histogram", small, sizeof small);
}

static void extremes_try(void)
{
    double x[100] = {0.0, -0.0}, most = -INFINITY;
    float least = INFINITY;
    extremes(2, x, &least, &most);
#pragma weft wait
    require(least == 0 && signbit(least) && most == 0 && !signbit(most));
    x[77] = NAN;
    long double wide_least = 0, wide_most = 0;
    extremes(100, x, &least, &most);
    offer(NAN, &wide_least, &wide_most);
#pragma weft wait
    require(isnan(least) && isnan(most) && isnan(wide_least) && isnan(wide_most));
}

static void groups_try(void)
{
    int y[333], count = 1;
    counted(333, y, &count);
    in_large_groups(333, y);
#pragma weft wait
    require(count == 667);
    for (int i = 0; i < 333; i++) require(y[i] == i + 2);
}

void loops_try(int scale)
{
    int n = 4500 * scale;
    double *x = calloc((size_t)n, sizeof *x);
    for (int i = 0; i < n; i++) x[i] = scattered(i);
    const int lengths[] = {0, 3, 70, n};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) line_try(lengths[i], x);
    free(x);

    box_try(70, 3, 2);
    box_try(n, 1, 2);
    if (scale > 1) {
        box_try(3, 50, 2500);
        box_try(2, 700, 5);
        box_try(3, 7, 60);
        unreached_try();
        double sum = 0, count = 0;
        triangle(90, &sum, &count);
#pragma weft wait
        for (int i = 0; i < 90; i++) count -= i == 4 ? 0 : (3 * i - i / 2) / 2 + 1;
        require(count == 0);
        bits_print("triangle", &sum, sizeof sum);
    }
    extremes_try();
    groups_try();
}
