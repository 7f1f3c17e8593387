#include "suite.h"

#include <string.h>

static const long fill = 77;
enum { MODULUS = 1000003 }; /* or repeated steps would overflow */

static long line(const long u[5], long scale)
{
    return (u[0] + 2 * u[1] + 3 * u[2] + scale * u[3] + 5 * u[4]) % MODULUS;
}

static long square(const long u[3][5])
{
    long sum = 0;
    for (int y = 0; y < 3; y++)
        for (int x = 0; x < 5; x++) sum += (5 * y + x + 1) * u[y][x];
    return sum % MODULUS;
}

static long cube(const long u[3][3][5])
{
    long sum = 0;
    for (int z = 0; z < 3; z++) {
        for (int y = 0; y < 3; y++)
            for (int x = 0; x < 5; x++) sum += (15 * z + 5 * y + x + 1) * u[z][y][x];
    }
    return sum % MODULUS;
}

static long neighbour(const struct trial *trial, const long *u, enum weft_edge edge, const long at[3])
{
    long index = 0;
    for (int d = 2; d >= 0; d--) {
        long n = (long)trial->size[d], x = at[d];
        if ((x < 0 || x >= n) && edge == WEFT_FIXED) return fill;
        index = index * n + (edge == WEFT_PERIODIC ? (x + 2 * n) % n : x < 0 ? 0 : x >= n ? n - 1 : x);
    }
    return u[index];
}

/* Each of the three weighs its window's elements by their place in it. */
static void step_expect(const struct trial *trial, enum weft_edge edge, const long *u, long *v)
{
    long ry = trial->in.dimensions > 1, rz = trial->in.dimensions > 2;
    EACH_CELL (trial, x, y, z, i) {
        long weight = v[i] = 0;
        for (long k = -rz; k <= rz; k++)
            for (long j = -ry; j <= ry; j++)
                for (long h = -2; h <= 2; h++)
                    v[i] +=
                        ++weight * neighbour(trial, u, edge, (long[]){(long)x + h, (long)y + j, (long)z + k});
        v[i] %= MODULUS;
    }
}

static int step(int dimensions, longs u, longs v)
{
    if (dimensions == 1) return weft_set(v, weft_stencil(line, u, 4));
    return dimensions == 2 ? weft_set(v, weft_stencil(square, u))
                           : weft_set(v, weft_map(cube, weft_around(u)));
}

/* The halo is wider than the window along dimension 1. */
static weft_layout with_halo(weft_layout layout, enum weft_edge edge)
{
    for (int d = 0; d < layout.dimensions; d++) {
        layout.halo[d] = d < 2 ? 2 : 1;
        layout.edge[d] = edge;
    }
    layout.fill = &fill;
    return layout;
}

static void edge_try(const struct trial *trial, enum weft_edge edge)
{
    longs u = input_new(trial, with_halo(trial->in, edge)), v = array_new(with_halo(trial->out, edge));
    long *now = malloc((trial->count + 1) * sizeof(long)), *next = malloc((trial->count + 1) * sizeof(long));
    step_expect(trial, edge, trial->plain, next);
    for (int left = trial->times; left; left--) {
        step_expect(trial, edge, next, now);
        step_expect(trial, edge, now, next);
    }
    require_ok(step(trial->in.dimensions, u, v));
    repeats_begin(trial);
    require_ok(step(trial->in.dimensions, v, u));
    require_ok(step(trial->in.dimensions, u, v));
    repeats_end(trial);
    long *got = array_read(v);
    require(memcmp(got, next, trial->count * sizeof(long)) == 0);
    free(got);
    free(now);
    free(next);
    weft_free(u, v);
}

void stencils_try(const struct trial *trial)
{
    for (int edge = WEFT_FIXED; edge <= WEFT_CLAMPED; edge++) edge_try(trial, edge);
}
