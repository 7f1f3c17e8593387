/* Four loops as annotated functions, and their data. Before including this, define TASK and FOR as the
 * pragmas or as nothing, and NAMED to tell the copies apart. It is included once for each. */
#ifndef WORK_H
#define WORK_H

#include <math.h>

#define PRAGMA(...) _Pragma(#__VA_ARGS__)

enum { LENGTH = 1 << 21, SIDE = 1000, BODIES = 1500 };

typedef struct body {
    float x, y, z, mass;
} body;

static float xs[LENGTH], ys[LENGTH], plate[SIDE + 2][SIDE + 2], next[SIDE + 2][SIDE + 2];
static body bodies[BODIES], pulls[BODIES];
static double total;

/* The compiler must not know the sizes. */
static volatile int length = LENGTH, side = SIDE, body_count = BODIES;

static void work_prepare(void)
{
    for (int i = 0; i < LENGTH; i++) xs[i] = (float)(i % 7), ys[i] = (float)(i % 5);
    for (int i = 0; i < (SIDE + 2) * (SIDE + 2); i++) plate[i / (SIDE + 2)][i % (SIDE + 2)] = (float)(i % 11);
    for (int i = 0; i < BODIES; i++)
        bodies[i] = (body){sinf((float)i), cosf(3.0F * (float)i), sinf(7.0F * (float)i), 1};
}

#endif

TASK(in(x[0:n]) inout(y[0:n]))
static void NAMED(saxpy)(int n, float a, const float *x, float *y)
{
    FOR()
    for (int i = 0; i < n; i++) y[i] += a * x[i];
}

TASK(in(from[0:n + 2][0:n + 2]) out(to[1:n][1:n]))
static void NAMED(heat)(int n, int ld, float from[][ld], float to[][ld])
{
    FOR(collapse(2))
    for (int i = 1; i < 1 + n; i++)
        for (int j = 1; j < 1 + n; j++)
            to[i][j] =
                0.2F * (from[i - 1][j] + from[i][j - 1] + from[i][j] + from[i][j + 1] + from[i + 1][j]);
}

TASK(in(b[0:n]) out(pull[0:n]))
static void NAMED(nbody)(int n, const body *b, body *pull)
{
    FOR()
    for (int i = 0; i < n; i++) {
        body sum = {0, 0, 0, 0};
        for (int j = 0; j < n; j++) {
            float x = b[j].x - b[i].x, y = b[j].y - b[i].y, z = b[j].z - b[i].z;
            float distance = sqrtf(x * x + y * y + z * z + 0.01F),
                  f = b[j].mass / (distance * distance * distance);
            sum.x += f * x, sum.y += f * y, sum.z += f * z;
        }
        pull[i] = sum;
    }
}

TASK(in(x[0:n], y[0:n]) reduce(+: *sum))
static void NAMED(dot)(int n, const float *x, const float *y, double *sum)
{
    FOR()
    for (int i = 0; i < n; i++) *sum += x[i] * y[i];
}

#undef TASK
#undef FOR
#undef NAMED
