/* The matrices of the hand-written products: 4 x 4 blocks, each stored by itself. Memory is shared, so none
 * moves. */
#ifndef BENCH_BLOCKS_H
#define BENCH_BLOCKS_H

#include <stddef.h>

enum { BLOCKS = 4, WIDTH = 64 };

static inline size_t block_side(size_t n)
{
    return ((n - 1) / BLOCKS / WIDTH + 1) * WIDTH;
}

static inline size_t place(size_t side, size_t x, size_t y)
{
    return ((y / side * BLOCKS + x / side) * side + y % side) * side + x % side;
}

static inline float entry(size_t x, size_t y)
{
    return (float)((x + 2 * y) % 7) - 2;
}

static inline void matrices_fill(size_t side, float *a, float *b)
{
    for (size_t y = 0; y < BLOCKS * side; y++)
        for (size_t x = 0; x < BLOCKS * side; x++) a[place(side, x, y)] = b[place(side, y, x)] = entry(x, y);
}

static inline double matrix_check(size_t side, const float *c)
{
    double check = 0;
    for (size_t y = 0; y < BLOCKS * side; y++)
        for (size_t x = 0; x < BLOCKS * side / WIDTH; x++)
            check += c[place(side, x * WIDTH + y % WIDTH, y)] * entry(x, y);
    return check;
}

#endif
