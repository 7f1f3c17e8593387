/* C = A B on plain row-major arrays. The tiles interleave in memory but share no byte, so different tiles
 * of C are computed in parallel, and a tile that a device already has is not sent again. */
#include "example.h"

#include <stdio.h>
#include <stdlib.h>
#include <weft.h>

/* A struct is passed by value to both versions, so its fields have sizes that OpenCL C agrees on. */
struct shape {
    uint32_t rows, columns, depth;
};

static void product_cpu(void *const *arg)
{
    struct shape shape = weft_arg(arg, 0, struct shape);
    const float *a = arg[1], *b = arg[3];
    float *c = arg[5];
    size_t lda = weft_arg(arg, 2, size_t), ldb = weft_arg(arg, 4, size_t), ldc = weft_arg(arg, 6, size_t);
    for (size_t i = 0; i < shape.rows; i++) {
        for (size_t k = 0; k < shape.depth; k++) {
            float factor = a[i * lda + k];
            for (size_t j = 0; j < shape.columns; j++) c[i * ldc + j] += factor * b[k * ldb + j];
        }
    }
}

static weft_kernel product = {
    .name = "product",
    .cpu = product_cpu,
    .opencl = "struct shape { uint rows, columns, depth; };\n"
              "kernel void product(struct shape shape, global const float *a, ulong lda,\n"
              "                    global const float *b, ulong ldb, global float *c, ulong ldc)\n"
              "{\n"
              "    size_t j = get_global_id(0), i = get_global_id(1);\n"
              "    if (i >= shape.rows || j >= shape.columns) return;\n"
              "    float sum = 0;\n"
              "    for (uint k = 0; k < shape.depth; k++) sum += a[i * lda + k] * b[k * ldb + j];\n"
              "    c[i * ldc + j] += sum;\n"
              "}\n",
};

/* The grid is rounded up to whole work-groups, which is why the kernel tests its bounds. */
static void product_submit(size_t n, size_t tile, const float *a, const float *b, float *c, int on)
{
    for (size_t i = 0; i < n; i += tile) {
        for (size_t j = 0; j < n; j += tile) {
            for (size_t k = 0; k < n; k += tile) {
                struct shape shape = {example_min(tile, n - i), example_min(tile, n - j),
                                      example_min(tile, n - k)};
                weft_task(&product, weft_value(shape), weft_in2d(a + i * n + k, shape.depth, shape.rows, n),
                          weft_in2d(b + k * n + j, shape.columns, shape.depth, n),
                          weft_inout2d(c + i * n + j, shape.columns, shape.rows, n),
                          weft_grid(shape.columns, shape.rows), weft_workgroup(16, 8), weft_on(on));
            }
        }
    }
}

static double row_multiply(size_t n, const float *row, const double *vector)
{
    double sum = 0;
    for (size_t j = 0; j < n; j++) sum += row[j] * vector[j];
    return sum;
}

/* Counts the rows in which C v differs from A (B v). All entries are small integers, so nothing is rounded.
 */
static size_t product_check(size_t n, const float *a, const float *b, const float *c)
{
    double *v = example_allocate(2 * n, sizeof *v), *bv = v + n;
    for (size_t i = 0; i < n; i++) v[i] = 1 + (int)(1000 * example_noise(i));
    for (size_t i = 0; i < n; i++) bv[i] = row_multiply(n, b + i * n, v);
    size_t wrong = 0;
    for (size_t i = 0; i < n; i++) wrong += row_multiply(n, c + i * n, v) != row_multiply(n, a + i * n, bv);
    free(v);
    return wrong;
}

int main(int argc, char **argv)
{
    size_t n = 1500, tile = 256;
    int on;
    example_parse(argc, argv, (example_option[]){{"n", &n}, {"tile", &tile}, {0}}, &on);

    float *a = example_allocate(3 * n * n, sizeof *a), *b = a + n * n, *c = b + n * n;
    for (size_t i = 0; i < 2 * n * n; i++) a[i] = (float)((int)(9 * example_noise(i)) - 4);

    double start = example_seconds();
    product_submit(n, tile, a, b, c, on);
    example_require(weft_wait());
    double seconds = example_seconds() - start;
    printf("%.3f s, %.1f GFLOP/s\n", seconds, 2e-9 * (double)n * (double)(n * n) / seconds);

    size_t wrong = product_check(n, a, b, c);
    free(a);
    return example_report(wrong, n);
}
