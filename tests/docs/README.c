#include "expect.h"

#include <stdio.h>

static void saxpy_cpu(void *const *arg)
{
    const float *x = arg[2];
    float *y = arg[3];
    for (size_t i = 0; i < weft_arg(arg, 0, size_t); i++) y[i] += weft_arg(arg, 1, float) * x[i];
}

static const char saxpy_source[] =
    "kernel void saxpy(ulong n, float a, global const float *x, global float *y)"
    "{ y[get_global_id(0)] += a * x[get_global_id(0)]; }";

int main(void)
{
    float x[] = {1, 2, 3, 4}, y[] = {1, 1, 1, 1};
    size_t total = 4, n = 2;
#include "README/saxpy.inc"
    expect(y[0] == 3 && y[3] == 9);
}
