/* The C that generated kernels support. There are few kernels, since each takes a driver time to build. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 37, RESULTS = 20 };
enum colour { RED = -2, GREEN = 40, BLUE };

#define CLAMP(x, low, high) ((x) < (low) ? (low) : (x) > (high) ? (high) : (x))

#define LARGER(a, b)                 \
    __extension__({                  \
        __typeof__(a) left = (a);    \
        __auto_type right = (b);     \
        left > right ? left : right; \
    })

typedef struct __attribute__((packed)) {
    char tag;
    double weight;
    short extra;
} tight;

/* NOLINTBEGIN(*-narrowing-conversions,*-integer-division,*.Padding): a device must convert and pad alike */
struct wide {
    char tag;
    _Alignas(16) float x;
    const char *name;
    bool flag;
    enum colour colour;
    tight inner[2];
    union {
        uint32_t bits;
        float real;
    } either;
};

static const double table[2][3] = {{1.5, 2.5, 3.5}, {[1] = -4, 5}};
static const struct wide usual = {.x = 2, .flag = true, .inner = {{'a', 0.25, 7}}};
static const float third = 1.0F / 3;

static double total(int n, const double *x)
{
    double sum = 0;
    for (const double *end = x + n; x != end; x++) sum += *x;
    return sum;
}

static double trace(int n, const double (*m)[3])
{
    return n ? m[0][0] + m[n - 1][n - 1] : 0;
}

static void split(double x, int *whole, double *rest)
{
    double integral, fraction = modf(x, &integral);
    *whole = (int)integral;
    if (rest) *rest = fraction;
}

/* Every name here is a keyword or a built-in of OpenCL C. */
static double dot(double half, int local, unsigned long long global)
{
    double kernel = half, step = local, length = (double)(global >> 40);
    return kernel * step + length;
}

static int control(int i)
{
    static const int primes[] = {2, 3, 5, 7};
    int r = 0;
    switch (i % 4) {
    case 0:
        r += 'a';
        __attribute__((fallthrough));
    case 1:
        r += primes[i / 2 % 4];
        break;
    default:
        do r += 3;
        while (r < i);
    }
    if (i > 30) goto private;
    r = -r;

  private:
    return r;
}

typedef struct {
    char tag;
    union {
        struct {
            float x, y;
        };
        float both[2];
    };
    struct {
        int id;
    };
} point;

static double nameless(int i)
{
    point p = {.y = 2, .id = i}, q = {'q', {{3, 4}}, {5}}, *either = i % 2 ? &p : &q;
    either->x += 7;
    return p.both[0] + 10 * p.y + 100 * q.x + either->id + either->both[1];
}

static double sized(int i)
{
    const int rows = 2, columns = rows + 1;
    double grid[rows][columns], line[columns];
    memset(grid, 0, 6 * sizeof(double));
    for (int k = 0; k < columns; k++) line[k] = grid[0][k] = k + i, grid[1][k] = k * i;
    return trace(rows, (const double(*)[3])grid) + total(columns, grid[1]) + total(columns, line);
}

static void bytes(double *into, const double *x, int i)
{
    double own[5];
    uint64_t bits;
    memset(&own, 0, sizeof own);
    memcpy(own, table[i % 2], sizeof *table);
    memmove(own + 1, own, 3 * sizeof *own);
    (void)memmove(own, &own[2], i % 3 * sizeof *own);
    if (i % 2) memcpy(&own[4], (const void *)x, sizeof *x);
    memcpy(&bits, x + i, sizeof bits);
    own[0] += 3 * own[1] + 5 * own[2] + 7 * own[3] + own[4] + (double)(bits >> 50);
    memcpy(into, own, sizeof *into);
}

static double nested(int i, const double *x)
{
    int calls = i;
    double most = LARGER(x[i], 0.25F) + LARGER(9, calls++);
    return most + calls + __extension__({
               const double *p = x + i;
               point own = {.id = 3};
               if (*p)
                   own.id++;
               else {
                   own.id--;
               }
               own.id;
           });
}

#pragma weft task in(items[0:n], x[0:n]) out(results[0:n]) device(cpu, opencl)
static void evaluate(int n, const struct wide *items, const double *x, double (*results)[RESULTS],
                     struct wide sample, bool negate)
{
    const int last = n - 1;
#pragma weft for
    for (int i = last; i >= 0; i--) {
        if (i == 5) continue;
        double *r = results[i], own[3][3] = {{x[i]}, {0, 2}}, rest;
        const struct wide *item = items + i;
        struct wide copy = *item;
        int whole, exponent;
        bool large = x[i];
        split(x[i] * 10, &whole, NULL);
        split(x[i], &whole, &rest);
        copy.either.real = 1.5F;
        r[0] = total(i, x) + total(3, own[0]) + total(3, table[i % 2]);
        r[1] = trace(2, table) + trace(2, (const double(*)[3])own);
        r[2] = whole + rest + frexp(x[i] + 3, &exponent);
        r[3] = exponent + control(i) + large + (negate ? -1 : 1);
        r[4] = item->x + item->inner[1].weight + item->inner[1].extra + item->flag + item->colour + copy.tag;
        r[5] = sample.x + sample.flag + sample.inner[0].weight + usual.inner[0].extra + copy.either.bits;
        r[6] = dot(x[i], BLUE, 1ULL << 45) + (double)sizeof(struct wide) + offsetof(struct wide, inner);
        r[7] = sqrt(i) + pow(x[i], 2) + atan2(i, 3) + erf(x[i]) + fmod(i, 2.5) + cbrt(i) + fmin(i, 4.5F);
        r[8] =
            floorf(third * (float)i) + (double)lround(x[i] * 7) + (abs(i - 20) - 30) + (double)labs(-5L * i);
        r[9] = !!isnan(sqrt(x[i] - 0.5)) + 2 * !!isinf(1 / (x[i] - x[0])) + 4 * !!isfinite(x[i]) +
               8 * !!signbit(x[i]);
        r[10] = fmin(INFINITY, DBL_MAX) / DBL_MAX + DBL_EPSILON * 1e16 + M_PI + (i > INT_MIN) + (NAN > i);
        r[11] = CLAMP(i, 3, 9) + (x[i] ? 1 : 2) + (uint8_t)(i * 50) + (int8_t)(i * 50) + (-i / 4) + (-i % 4);
        r[12] = __builtin_popcount(i) + (double)((UINT64_MAX - i) % 1000) + (i << 3 | 1) + RED;
        const double *nearer = i % 2 ? x : x + 1;
        r[13] = nearer[1] + (double)(nearer - x) + *&x[i];
        r[14] = nameless(i) + sized(i);
        r[15] = total(3, (double[]){i, 2, x[i]}) + (const int[2][2]){{1, 2}, {3, i}}[i % 2][1];
        bytes(&r[16], x, i);
        sincos(x[i], &r[17], &rest);
        r[18] = rest + LARGER(i, 20);
        r[19] = nested(i, x);
    }
}

/* NOLINTEND(*-narrowing-conversions,*-integer-division,*.Padding) */

#pragma weft task in(x[0:n]) reduce(+: *sum, few[0:3], many[0:bins]) reduce(min: *least) reduce(max: *most) \
                                                 reduce(|: *bits) reduce(*: *product) device(cpu, opencl)
static void summarise(size_t n, const double *x, double *sum, int *few, int bins, unsigned *many,
                      double *least, long *most, unsigned *bits, float *product)
{
#pragma weft for
    for (size_t i = 0; i < n; i += 2) {
        *sum += x[i];
        few[i % 3] -= 2;
        many[i % bins]++;
        *least = fmin(*least, x[i] + 5);
        if (-(long)i - 3 > *most) *most = -(long)i - 3;
        *bits |= 1U << i % 20;
        *product *= i % 2000 ? 1 : 2;
    }
}

static void language(void)
{
    static struct wide items[N];
    static double x[N], results[N][RESULTS];
    for (int i = 0; i < N; i++) {
        items[i] = (struct wide){
            (char)i, (float)i / 2, "", i % 2, i % 3 ? RED : GREEN, {{0}, {'b', i * 0.75, (short)-i}}, {0}};
        x[i] = sin(i);
        results[i][0] = 99; /* `out` keeps row 5 */
    }
    evaluate(N, items, x, results, usual, true);
#pragma weft wait
    for (int i = 0; i < N; i++)
        for (int k = 0; k < RESULTS; k++) printf("%.12g%c", results[i][k], k + 1 < RESULTS ? ' ' : '\n');
}

static void reductions(void)
{
    static double x[9001];
    double sum = 1, least = 100;
    int few[3] = {1, 2, 3};
    unsigned many[7] = {5}, bits = 2;
    long most = -1000;
    float product = 3;
    for (int i = 0; i < 9001; i++) x[i] = cos(i);
    for (size_t n = 0, i = 0; i < 3; n = n * 9000 + 1, i++)
        summarise(n, x, &sum, few, 7, many, &least, &most, &bits, &product);
#pragma weft wait
    printf("%.12g %d %d %d %u %u %.12g %ld %u %g\n", sum, few[0], few[1], few[2], many[0], many[6], least,
           most, bits, product);
}

int main(void)
{
    language();
    reductions();
}
