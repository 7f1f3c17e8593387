/* Tiled Cholesky factorisation, in place, of a matrix whose rows are `ld` apart. The steps are ordinary
 * functions on tiles. Their pragmas say which tiles they touch, and the order of the tasks follows from that.
 * usage: cholesky [SIZE [TILE]] */
#include "arguments.h"

#include <math.h>

typedef struct span {
    int at, n;
} span;

static double dot(int n, const double *x, const double *y)
{
    double sum = 0;
    for (int i = 0; i < n; i++) sum += x[i] * y[i];
    return sum;
}

#pragma weft task inout(a[k.at:k.n][k.at:k.n]) priority(2)
static void factor(int ld, double a[][ld], span k)
{
    for (int j = k.at; j < k.at + k.n; j++) {
        a[j][j] = sqrt(a[j][j] - dot(j - k.at, &a[j][k.at], &a[j][k.at]));
        for (int i = j + 1; i < k.at + k.n; i++)
            a[i][j] = (a[i][j] - dot(j - k.at, &a[i][k.at], &a[j][k.at])) / a[j][j];
    }
}

/* A device keeps tiles apart, so each gets a pointer of its own, though all point to one matrix. */
#pragma weft task in(l[k.at:k.n][k.at:k.n]) inout(a[r.at:r.n][k.at:k.n]) priority(1) device(cpu, opencl)
static void solve(int ld, double l[][ld], double a[][ld], span r, span k)
{
#pragma weft for
    for (int i = r.at; i < r.at + r.n; i++)
        for (int j = k.at; j < k.at + k.n; j++)
            a[i][j] = (a[i][j] - dot(j - k.at, &a[i][k.at], &l[j][k.at])) / l[j][j];
}

#pragma weft task device(cpu, opencl) in(a[r.at:r.n][k.at:k.n], b[s.at:s.n][k.at:k.n]) \
                                                                      inout(c[r.at:r.n][s.at:s.n])
static void update(int ld, double a[][ld], double b[][ld], double c[][ld], span r, span s, span k)
{
#pragma weft for collapse(2)
    for (int i = r.at; i < r.at + r.n; i++)
        for (int j = s.at; j < s.at + s.n; j++)
            if (j <= i) c[i][j] -= dot(k.n, &a[i][k.at], &b[j][k.at]);
}

static span span_from(int at, int tile, int n)
{
    return (span){at, at + tile < n ? tile : n - at};
}

static void cholesky(int n, int ld, double a[][ld], int tile)
{
    for (int step = 0; step < n; step += tile) {
        span k = span_from(step, tile, n);
        factor(ld, a, k);
        for (int i = step + tile; i < n; i += tile) solve(ld, a, a, span_from(i, tile, n), k);
        for (int i = step + tile; i < n; i += tile)
            for (int j = step + tile; j <= i; j += tile)
                update(ld, a, a, a, span_from(i, tile, n), span_from(j, tile, n), k);
    }
#pragma weft wait
}

static double entry(int i, int j)
{
    return (i == j) + 1.0 / (1 + i + j);
}

int main(int argc, char **argv)
{
    int n = argument(argc, argv, 1, 1500), tile = argument(argc, argv, 2, 128), ld = n + 5;
    double(*a)[ld] = allocate(n, sizeof *a);
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++) a[i][j] = entry(i, j);

    cholesky(n, ld, a, tile);

    double log_determinant = 0, error = 0;
    for (int j = 0; j < n; j++) {
        log_determinant += 2 * log(a[j][j]);
        error = fmax(error, fabs(dot(j + 1, a[n - 1], a[j]) - entry(n - 1, j)));
    }
    printf("log determinant %.12g\nthe last row of L L' is %s\n", log_determinant,
           error < 1e-12 ? "right" : "WRONG");
    free(a);
    return !(error < 1e-12);
}
