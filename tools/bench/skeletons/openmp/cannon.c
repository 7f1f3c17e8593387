#include "../blocks.h"

#include "support.h"
#include <steps.h>

static void block_multiply(size_t side, const float *restrict a, const float *restrict b, float *restrict c)
{
    for (size_t y = 0; y < side; y++) {
        for (size_t x = 0; x < side; x += WIDTH) {
            float sum[WIDTH] = {0};
            for (size_t k = 0; k < side; k++)
                for (int i = 0; i < WIDTH; i++) sum[i] += a[y * side + k] * b[k * side + x + i];
            for (int i = 0; i < WIDTH; i++) c[y * side + x + i] += sum[i];
        }
    }
}

int main(int argc, char **argv)
{
    steps run = steps_parse(argc, argv, 1024, 10, NULL);
    size_t side = block_side(run.n), area = side * side, count = area * BLOCKS * BLOCKS;
    float *a = memory_get(count, sizeof *a), *b = memory_get(count, sizeof *b),
          *c = memory_get(count, sizeof *c);
    matrices_fill(side, a, b);
    while (steps_next(&run)) {
#pragma omp parallel for collapse(2)
        for (size_t j = 0; j < BLOCKS; j++)
            for (size_t i = 0; i < BLOCKS; i++)
                for (size_t round = 0; round < BLOCKS; round++) {
                    size_t k = (i + j + round) % BLOCKS;
                    block_multiply(side, a + (j * BLOCKS + k) * area, b + (k * BLOCKS + i) * area,
                                   c + (j * BLOCKS + i) * area);
                }
    }
    return steps_report(&run, matrix_check(side, c));
}
