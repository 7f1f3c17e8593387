#include "bits.h"

#include <math.h>

enum { N = 256, RESULTS = 7 };

static double residual(double a, double b, double c)
{
    return a * b - c;
}

/* NOLINTBEGIN(bugprone-narrowing-conversions,performance-type-promotion-in-math-fn): both are on trial */
#pragma weft task in(x[0:N + 2]) out(narrow[0:N], wide[0:N]) device(cpu, opencl)
static void calculate(const double *x, float (*narrow)[RESULTS], double (*wide)[RESULTS])
{
#pragma weft for
    for (int i = 0; i < N; i++) {
        double a = x[i], b = x[i + 1], c = x[i + 2];
        float d = (float)a, e = (float)b, f = (float)c;
        narrow[i][0] = d * e + f;
        narrow[i][1] = d / e + f / 3;
        narrow[i][2] = sqrtf(fabsf(d));
        narrow[i][3] = fmaf(d, e, f);
        narrow[i][4] = (float)(d * 0.1 + sqrt(e * e));
        narrow[i][5] = (d + 1e6F) - 1e6F;
        int whole = 16777217 * (i % 100);
        whole /= 0.99F + fabsf(d);
        int wholes[2] = {whole, 1}, next = 0;
        wholes[next++] /= 0.99F;
        narrow[i][6] = (float)(wholes[0] % 1000 + wholes[next] + next);
        narrow[i][6] /= e;
        wide[i][0] = residual(a, b, c);
        wide[i][1] = a / b + c / 3;
        wide[i][2] = sqrt(fabs(a));
        wide[i][3] = fma(a, b, c);
        wide[i][4] = a * 0.1F + sqrtf((float)(b * b));
        wide[i][5] = a + b + c - a;
        wide[i][6] = i / f;
    }
}
/* NOLINTEND(bugprone-narrowing-conversions,performance-type-promotion-in-math-fn) */

/* Vectorisers look for this pattern, and have fused instructions for it. */
#pragma weft task in(x[0:N + 2]) out(z[0:N]) device(cpu, opencl)
static void rotate(const double *restrict x, double *restrict z)
{
#pragma weft for
    for (long i = 0; i < N; i += 2) {
        double real = x[i], imaginary = x[i];
        real *= x[i + 2];
        imaginary *= x[i + 3];
        z[i] = real - x[i + 1] * x[i + 3];
        z[i + 1] = imaginary + x[i + 1] * x[i + 2];
    }
}

#pragma weft task in(x[0:N]) out(tiny[0:N]) device(cpu, opencl)
static void underflow(const double *x, float *tiny)
{
#pragma weft for
    for (int i = 0; i < N; i++) tiny[i] = (float)x[i] * 0x1p-120F * 0x1p-20F;
}

static void simd_try(const double *x)
{
    float sums[3];
#pragma weft task in(x[0:N]) out(sums) device(cpu, opencl)
    {
        float sum = 1, most = -INFINITY;
        int count = 0, i;
#pragma omp simd reduction(+ : sum, count) reduction(max : most)
        for (i = 3; i < N; i += 2) {
            if (i == 9) continue;
            sum += (float)x[i], most = x[i] > most ? (float)x[i] : most, count++;
        }
        if (count == 126)
#pragma omp simd reduction(+ : sum)
            for (int j = 0; j < 64; j++) sum += (float)(x[j] * x[j]);
        else
            sum = 0;
        sums[0] = sum, sums[1] = most, sums[2] = (float)count;
    }
#pragma weft wait
    double sum = 1, most = 0;
    for (int i = 3; i < N; i += 2) sum += i == 9 ? 0 : x[i], most = fmax(most, i == 9 ? 0 : x[i]);
    for (int j = 0; j < 64; j++) sum += x[j] * x[j];
    require(fabs(sums[0] / sum - 1) < 1e-5 && sums[1] == (float)most && sums[2] == 126);
    bits_print("simd", sums, sizeof sums);
}

void arithmetic_try(void)
{
    static double x[N + 2], wide[N][RESULTS], z[N];
    static float narrow[N][RESULTS], tiny[N];
    for (int i = 0; i < N + 2; i++) x[i] = scattered(i);
    calculate(x, narrow, wide);
    rotate(x, z);
    underflow(x, tiny);
#pragma weft wait
    bits_print("floats", narrow, sizeof narrow);
    bits_print("doubles", wide, sizeof wide);
    bits_print("rotation", z, sizeof z);
    bits_print("subnormals", tiny, sizeof tiny);
    simd_try(x);
}
