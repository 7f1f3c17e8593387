/* Cannon's product of n x n matrices, in 4 x 4 blocks. In each round, every block of C meets another block of
 * A from its row and of B from its column. An element of B or C is a strip of a row, which stays in
 * registers. */
#include "steps.h"

#include <math.h>
#include <weft/skeletons.h>

enum { BLOCKS = 4, WIDTH = 64 };

typedef struct strip {
    float at[WIDTH];
} strip;

static float entry(int x, int y)
{
    return (float)((x + 2 * y) % 7 - 2);
}

static void strip_fill(strip *s, int x, int y)
{
    for (int i = 0; i < WIDTH; i++) s->at[i] = entry(y, x * WIDTH + i);
}

/* weftcc fuses nothing unasked, so that CPUs and devices round alike. */
static float multiply_add(float a, float b, float c)
{
#if defined(__FMA__) || defined(__ARM_FEATURE_FMA)
    return fmaf(a, b, c);
#else
    return a * b + c;
#endif
}

static void accumulate(strip *c, const float *a, const strip *b, size_t x, size_t y, size_t side)
{
    strip sum = *c;
    for (size_t k = 0; k < side; k++)
        for (int i = 0; i < WIDTH; i++)
            sum.at[i] = multiply_add(a[y * side + k], b[k * (side / WIDTH) + x].at[i], sum.at[i]);
    *c = sum;
}

static double weighed(const strip *c, int x, int y)
{
    return c->at[y % WIDTH] * entry(x, y);
}

int main(int argc, char **argv)
{
    steps run = steps_parse(argc, argv, 1024, 10, weft_drain);
    size_t across = (run.n - 1) / BLOCKS / WIDTH + 1, side = across * WIDTH, n = side * BLOCKS;
    weft_array_of(float) a = weft_new(a, .size = {n, n}, .piece = {side, side}, .spread = WEFT_CYCLIC);
    weft_array_of(strip) b = weft_new(b, .size = {n / WIDTH, n}, .piece = {across, side},
                                      .spread = WEFT_CYCLIC),
                         c = {weft_array_create(weft_array_layout(b.array))};
    double check = 0;
    weft_set(a, weft_map(entry, weft_index(0), weft_index(1)));
    weft_each(strip_fill, b, weft_index(0), weft_index(1));
    while (steps_next(&run))
        for (int round = 0; round < BLOCKS; round++)
            weft_each(accumulate, c, weft_part(weft_shifted(a, 0, round, 1)),
                      weft_part(weft_shifted(b, 1, round, 1)), weft_local_index(0), weft_local_index(1),
                      side);
    weft_sum(&check, weft_map(weighed, c, weft_index(0), weft_index(1)));
    weft_free(a, b, c);
    return weft_wait() || steps_report(&run, check);
}
