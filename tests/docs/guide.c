#include "expect.h"

#include <stdio.h>

#include "guide/first.inc"

static void smooth_cpu(void *const *arg)
{
    const double *from = arg[0];
    weft_arg(arg, 1, double) = (from[0] + from[1] + from[2]) / 3;
}

static void overlaps_try(void)
{
    static weft_kernel smooth = {.name = "smooth", .cpu = smooth_cpu};
    double from[] = {3, 0, 6, 9}, to[4] = {0};
    for (size_t i = 1, n = 1; i < 3; i++) {
#include "guide/overlap.inc"
    }
    expect(weft_wait() == 0 && to[1] == 3 && to[2] == 5);
}

static void factor_cpu(void *const *arg)
{
#include "guide/tile_kernel.inc"
    tile[ld + 1] = 7;
}

static void tiles_try(void)
{
    static weft_kernel factor = {.name = "factor", .cpu = factor_cpu};
    double a[16] = {0};
    size_t i = 2, j = 1, rows = 2, columns = 2, lda = 4;
#include "guide/tile.inc"
    expect(weft_wait() == 0 && a[11] == 7);
}

static void dot_cpu(void *const *arg)
{
    weft_arg(arg, 2, double) += weft_arg(arg, 0, double) * weft_arg(arg, 1, double);
}

static void reduction_try(void)
{
    static weft_kernel dot_block = {.name = "dot_block", .cpu = dot_cpu};
    double x[] = {1, 2, 3}, y[] = {4, 5, 6};
    size_t total = 3, n = 1;
#include "guide/reduce.inc"
    expect(dot == 32 && weft_wait() == 0);
}

static double residual;

static void shrink_cpu(void *const *arg)
{
    weft_arg(arg, 1, double) = weft_arg(arg, 2, double) = weft_arg(arg, 0, double) * 0.9;
}

static void step(const double *from, double *to)
{
    static weft_kernel shrink = {.name = "shrink", .cpu = shrink_cpu};
    weft_task(&shrink, weft_in(from, 1), weft_out(to, 1), weft_out(&residual, 1));
}

static void recording_try(void)
{
    double u[] = {1}, v[1];
#include "guide/recorded.inc"
    expect(weft_wait() == 0 && u[0] == residual && residual > 7.05e-10 && residual < 7.06e-10);
}

static void device_try(void)
{
    double x[] = {2, 4, 6, 8};
    size_t b = 1, n = 2;
#include "guide/device.inc"
    weft_task(&scale, weft_value(n), weft_value(0.5), weft_inout(x + 1, n), weft_grid(n),
              weft_on(WEFT_OPENCL));
    expect(weft_wait() == 0 && x[0] == 2 && x[1] == 2 && x[2] == 1.5 && x[3] == 4);
}

int main(void)
{
    double x[] = {2, 4, 6, 8};
    expect(scale_all(x, 2, 2) == 0 && x[0] == 1 && x[3] == 4);
    overlaps_try();
    tiles_try();
    reduction_try();
    recording_try();
    device_try();
    weft_fail("on purpose");
#include "guide/failure.inc"
    expect(weft_wait() == 0);
}
