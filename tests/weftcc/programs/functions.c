/* Function tasks, and each of their clauses. */
#include "library.h"

#include <complex.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>

enum { N = 100 };

/* Long enough for a task that is wrongly free to overtake. */
static void dawdle(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 3000000}, NULL);
}

#pragma weft task out(x[0:n])
static void fill(size_t n, double *x, double first)
{
    dawdle();
    for (size_t i = 0; i < n; i++) x[i] = first + (double)i;
}

static void across_files(void)
{
    double x[N], y[N], sum;
    vector v = {N, y};
    void (*pointer)(size_t, double *, double) = fill;
    fill(N, x, 1);
    library_square(N, x);
    pointer(N, y, 5);
    library_axpy(N, 2, x, y);
    library_negate(&v);
    foreign_sum(N, y, &sum);
#pragma weft wait
    printf("across files %g\n", sum);
}

#pragma weft task out(*result) if (n > 8)
static void fibonacci(int n, long *result)
{
    long a = n, b = 0;
    if (n >= 2) {
        fibonacci(n - 1, &a);
        fibonacci(n - 2, &b);
    }
#pragma weft wait
    *result = a + b;
}

static void late(int depth, int *count);

static void early_caller(int *count)
{
    late(3, count);
}

#pragma weft task commute(*count) priority(depth)
static void late(int depth, int *count)
{
    if (!depth) ++*count;
    for (int i = 0; i < depth; i++) late(depth - 1, count);
}

static void recursion(void)
{
    long result;
    int count = 0;
    fibonacci(18, &result);
    early_caller(&count);
    late(2, &count);
#pragma weft wait in(result) inout(count)
    printf("recursion %ld %d\n", result, count);
#pragma weft wait
}

typedef struct tally {
    int unused;
    long total;
} tally;

#pragma weft task reduce(+: *sum, t->total, bins[2:3], *z) reduce(*: *product) reduce(min: *least) reduce(max: *most) \
                                                   reduce(^: *bits) reduce(&&: *all)
static void gather(int k, float *sum, tally *t, int *bins, double complex *z, double *product, short *least,
                   long double *most, unsigned *bits, bool *all)
{
    *sum += (float)k;
    t->total -= k;
    bins[2 + k % 3]++;
    *z += k * I;
    *product *= k;
    if (k < *least) *least = (short)k;
    *most = -k > *most ? -k : *most;
    *bits ^= 1U << k;
    *all = *all && k < 100;
}

static void reductions(void)
{
    float sum = 0.5F;
    tally t = {1, 2};
    int bins[5] = {9, 9, 0, 0, 0};
    double complex z = 1;
    double product = 2;
    short least = 77;
    long double most = -99;
    unsigned bits = 8;
    bool all = true;
    for (int k = 3; k < 10; k++) gather(k, &sum, &t, bins, &z, &product, &least, &most, &bits, &all);
#pragma weft wait
    printf("reductions %g %ld %d %d %d %g %g %d %Lg %u %d\n", sum, t.total, bins[1], bins[2], bins[4],
           cimag(z), product, least, most, bits, all);
}

static int corner = 1;

#pragma weft task commute(box[corner:2][y:2][1:n - 2])
static void box_raise(int m, int n, int box[][m][n], int y)
{
    for (int k = corner; k < corner + 2; k++)
        for (int j = y; j < y + 2; j++)
            for (int i = 1; i < n - 1; i++) box[k][j][i] += k * 100 + j * 10 + i;
}

#pragma weft task in(box[k][:][x]) out(*sum)
static void column_sum(int m, int n, int box[][m][n], int k, int x, int *sum)
{
    *sum = 0;
    for (int j = 0; j < m; j++) *sum += box[k][j][x];
}

static void boxes(int m, int n)
{
    int box[4][m][n], sum;
    for (int i = 0; i < 4 * m * n; i++) box[i / (m * n)][i / n % m][i % n] = 1;
    box_raise(m, n, box, 0);
    box_raise(m, n, box, 1);
    column_sum(m, n, box, 2, 3, &sum);
#pragma weft wait
    printf("boxes %d\n", sum);
}

static atomic_int calls;

#pragma weft task
static void count_call(void)
{
    atomic_fetch_add(&calls, 1);
}

#pragma weft task in(*value)
static void report(FILE *file, const int *value, int (*adjust)(int))
{
    dawdle();
    fprintf(file, "%s %d\n", __func__, adjust(*value));
}

static int twice(int x)
{
    return 2 * x;
}

int main(void)
{
    static int last = 21;
    across_files();
    recursion();
    reductions();
    boxes(4, 6);
    for (int i = 0; i < 5; i++) count_call();
#pragma weft wait
    printf("calls %d\n", atomic_load(&calls));
    report(stdout, &last, twice); /* main waits for it as it returns */
}
