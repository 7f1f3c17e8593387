/* The four STREAM loops, which measure memory bandwidth. weft_drain ends each timed pass: unlike weft_wait
 * it leaves the arrays where they are, so with on=opencl this measures the device's memory, not the bus. */
#include "example.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft.h>

/* A round multiplies `a` by SCALAR (2 + SCALAR). This value keeps that near 1, but visibly not 1. */
#define SCALAR 0.415F

/* Defines both versions of the kernel to[i] = formula. A loop that does not use `y` is given an access
 * with a count of 0 for it, which touches nothing. */
#define STREAM_KERNEL(kernel, formula)                                                                   \
    static void kernel##_cpu(void *const *arg)                                                           \
    {                                                                                                    \
        size_t n = weft_arg(arg, 0, size_t);                                                             \
        __attribute__((unused)) float s = weft_arg(arg, 1, float);                                       \
        float *to = arg[2];                                                                              \
        __attribute__((unused)) const float *x = arg[3], *y = arg[4];                                    \
        for (size_t i = 0; i < n; i++) to[i] = (formula);                                                \
    }                                                                                                    \
    static weft_kernel kernel = {                                                                        \
        .name = #kernel,                                                                                 \
        .cpu = kernel##_cpu,                                                                             \
        .opencl = "kernel void " #kernel "(ulong n, float s, global float *to, global const float *x,\n" \
                  "                        global const float *y)\n"                                     \
                  "{\n"                                                                                  \
                  "    size_t i = get_global_id(0);\n"                                                   \
                  "    if (i < n) to[i] = " #formula ";\n"                                               \
                  "}\n",                                                                                 \
    }

STREAM_KERNEL(copy, x[i]);
STREAM_KERNEL(scale, x[i] * s);
STREAM_KERNEL(add, x[i] + y[i]);
STREAM_KERNEL(triad, x[i] + s * y[i]);

struct pass {
    weft_kernel *kernel;
    float *to;
    const float *x, *y; /* y is NULL if the loop reads one array */
    double best;        /* seconds */
};

static void pass_time(struct pass *pass, size_t n, size_t block, int on)
{
    double start = example_seconds();
    for (size_t i = 0; i < n; i += block) {
        size_t count = example_min(block, n - i);
        weft_item y = pass->y ? weft_in(pass->y + i, count) : weft_in(pass->x, 0);
        weft_task(pass->kernel, weft_value(count), weft_value(SCALAR), weft_out(pass->to + i, count),
                  weft_in(pass->x + i, count), y, weft_grid(count), weft_on(on));
    }
    example_require(weft_drain());
    pass->best = fmin(pass->best, example_seconds() - start);
}

int main(int argc, char **argv)
{
    size_t n = 1 << 25, block = 1 << 21, rounds = 10;
    int on;
    example_parse(argc, argv, (example_option[]){{"n", &n}, {"block", &block}, {"rounds", &rounds}, {0}},
                  &on);

    float *a = example_allocate(3 * n, sizeof *a), *b = a + n, *c = b + n;
    for (size_t i = 0; i < n; i++) a[i] = (float)(1 + example_noise(i));

    enum { PASSES = 4 };
    struct pass passes[PASSES] = {
        {&copy, c, a, NULL, INFINITY},
        {&scale, b, c, NULL, INFINITY},
        {&add, c, a, b, INFINITY},
        {&triad, a, b, c, INFINITY},
    };
    for (size_t round = 0; round < rounds; round++)
        for (int i = 0; i < PASSES; i++) pass_time(&passes[i], n, block, on);
    example_require(weft_wait());

    for (int i = 0; i < PASSES; i++) {
        size_t bytes = (passes[i].y ? 3 : 2) * n * sizeof *a;
        printf("%-6s %8.1f GB/s\n", passes[i].kernel->name, 1e-9 * (double)bytes / passes[i].best);
    }

    double growth = pow(SCALAR * (2.0 + SCALAR), (double)rounds);
    size_t wrong = 0;
    for (size_t i = 0; i < n; i++)
        wrong += !(fabs(a[i] / (growth * (1 + example_noise(i))) - 1) <= 1e-6 * (double)rounds);
    free(a);
    return example_report(wrong, n);
}
