/* C whose meaning a literal translation to OpenCL C would change. */
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>

#pragma GCC diagnostic ignored "-Wsign-compare"

enum { N = 200, BINS = 5 };

typedef struct {
    double mass;
    float halves;
    int count, tickets, last;
    unsigned bits;
    uint64_t product;
    long flipped;
} bin;

static void deposit(double *into, double amount)
{
#pragma weft atomic
    *into += amount;
}

/* Every sum is exact, so its order does not show. */
#pragma weft task inout(bins[0:BINS], taken[0:2 * n], *next) reduce(+: *sum) device(cpu, opencl)
static void scatter(int n, bin *bins, int *taken, int *next, double *sum)
{
#pragma weft for
    for (int i = 0; i < n; i++) {
        bin *b = &bins[i * 7 % BINS];
        int ticket, other;
        double own = 0;
        deposit(&b->mass, i * 0.25);
        deposit(&own, 2);
        *sum += own;
#pragma omp atomic
        b->halves = 0.5F + b->halves;
#pragma omp atomic update
        b->count--;
        if (i % 3)
#pragma weft atomic
            b->bits ^= 1U << i % 31;
#pragma weft atomic
        b->product *= 2 * i + 1;
#pragma omp atomic
        b->flipped = 9 - b->flipped;
#pragma omp atomic write
        b->last = 4;
#pragma omp atomic capture
        ticket = next[0]++;
#pragma omp atomic capture
        {
            bins[0].tickets += 1;
            other = bins[0].tickets;
        }
#pragma weft atomic
        taken[ticket] += 1;
#pragma weft atomic
        taken[n + other - 1] += 2;
    }
}

static void atomics(void)
{
    static bin bins[BINS];
    static int taken[2 * N];
    int next = 0, wrong = 0;
    double sum = 0;
    for (int i = 0; i < BINS; i++) bins[i].product = 1, bins[i].flipped = i;
    scatter(N, bins, taken, &next, &sum);
#pragma weft wait
    for (int i = 0; i < 2 * N; i++) wrong += taken[i] != 1 + i / N;
    printf("%d %d %g\n", next, wrong, sum);
    for (const bin *b = bins; b < bins + BINS; b++)
        printf("%g %g %d %d %u p%lu %ld\n", b->mass, b->halves, b->count, b->last, b->bits,
               (unsigned long)b->product, b->flipped);
}

/* Tasks on different workers share the counter, and no clause orders them. */
static void counting(void)
{
    static long hits;
    for (int t = 0; t < 6; t++) {
#pragma weft task
        for (int i = 0; i < 200000; i++) {
#pragma weft atomic
            hits += t;
        }
    }
#pragma weft wait
    printf("%ld\n", hits);
}

/* NOLINTBEGIN(*-too-small-loop-variable,*-narrowing-conversions) */
#pragma weft task inout(*visits) device(cpu, opencl)
static void wrap(unsigned first, uint8_t start, int step, unsigned *visits)
{
#pragma weft for collapse(3)
    for (unsigned i = first; i != first + 6; i++)
        for (uint8_t j = start; j < 254; j += step)
            for (int8_t k = -126; k != 125; k--) {
#pragma weft atomic
                *visits += (i + 9) * (j + 1) * (unsigned)k;
            }
}

#pragma weft task reduce(+: *sum) device(cpu, opencl)
static void strides(int n, int total, int16_t start, double *sum)
{
#pragma weft for collapse(3)
    for (int i = 0; i < n; i++)
        for (int j = 0; j < total / n; j++)
            for (int16_t k = start; k >= -32700; k -= 9001) *sum += i * j + k;
}
/* NOLINTEND(*-too-small-loop-variable,*-narrowing-conversions) */

struct pair {
    int a, b;
};

static int difference(const struct pair *p)
{
    return p->a - p->b;
}

/* clang-format off */
static int cramped(const int *p)
{
    switch (*p + 'a' - 1) {
    case'a':return*p + 1;
    default:return-1;
    }
}
/* clang-format on */

#pragma weft task out(r[0:8]) device(cpu, opencl)
static void results(unsigned one, float x, double *r)
{
    int hints = 0, limit = 20, unit = (int)one;
    float sum = 0;
    r[0] = __builtin_expect(one, 0) - 100 < 0;
    r[1] = (double)__builtin_expect(one, hints++);
    r[2] = hints + cramped(&unit);
    r[3] = x++;
    r[4] = --x;
    r[5] = ilogbf(NAN * x) / 2.0 + ilogb(x - 2.5) + ilogbf(x);
    r[6] = difference(&(struct pair){.b = unit}) + (struct pair){3, 4}.b + (uint8_t){255};
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < limit; i++) sum += (float)limit--;
        /* It ends as the counter turns negative. */
#pragma omp simd reduction(+ : sum)
    for (int8_t i = 100; i < 300 * one; i++) sum += (float)i; /* NOLINT(*-too-small-loop-variable) */
    r[7] = sum;
}

int main(void)
{
    unsigned visits = 0;
    double sum = 0, r[8];
    atomics();
    counting();
    wrap(UINT_MAX - 2, 250, 7, &visits);
    strides(0, 6, 0, &sum);
    strides(3, 6, 100, &sum);
    results(1, 2.5F, r);
#pragma weft wait
    printf("%u %.12g\n", visits, sum);
    for (int i = 0; i < 8; i++) printf("%.12g\n", r[i]);
}
