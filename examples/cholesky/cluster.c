/* Cholesky on a cluster: mpiexec -n 4 cholesky-cluster n=8192 tile=256. The loops are those of factor.c, and
 * no message is written out. Without mpiexec, it runs as one process. */
#include "census.h"
#include "covariance.h"
#include "kernels.h"

#include <cblas.h>
#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft/arrays.h>

static void factor(weft_array *a, size_t n, size_t tile)
{
#define SIDE(i) ((int)example_min(tile, n - tile * (i)))
#define SHAPE(i, j, k) weft_value((struct shape){SIDE(i), SIDE(j), SIDE(k)})
    size_t tiles = weft_array_pieces_along(a, 0);
    for (size_t k = 0; k < tiles; k++) {
        weft_array_task(&potrf, SHAPE(k, k, k), weft_piece_inout(a, k, k), weft_priority(2));
        for (size_t i = k + 1; i < tiles; i++)
            weft_array_task(&trsm, SHAPE(i, k, k), weft_piece_in(a, k, k), weft_piece_inout(a, i, k),
                            weft_priority(1));

        for (size_t j = k + 1; j < tiles; j++) {
            weft_array_task(&syrk, SHAPE(j, j, k), weft_piece_in(a, j, k), weft_piece_inout(a, j, j));
            for (size_t i = j + 1; i < tiles; i++)
                weft_array_task(&gemm, SHAPE(i, j, k), weft_piece_in(a, i, k), weft_piece_in(a, j, k),
                                weft_piece_inout(a, i, j));
        }
        /* The panel is done with, so other ranks need not keep their copies. */
        for (size_t i = k; i < tiles; i++) weft_array_forget(a, i, k);
    }
}

/* Calls `visit` on each element of the lower triangle that this rank owns. */
static void triangle_visit(weft_array *a, void (*visit)(double *element, size_t i, size_t j, double *vectors),
                           double *vectors)
{
    for (size_t number = 0; number < weft_array_pieces(a); number++) {
        weft_piece tile = weft_array_piece(a, number);
        for (size_t y = 0; tile.data && y < tile.size[1]; y++) {
            for (size_t x = 0; x < tile.size[0]; x++) {
                size_t i = tile.origin[0] + x, j = tile.origin[1] + y;
                if (i >= j) visit((double *)tile.data + x + y * tile.ld, i, j, vectors);
            }
        }
    }
}

/* For a random x, these hold A x, L' x and L L' x, interleaved. */
enum { AX, LTX, LLTX, VECTORS };

static void element_create(double *a, size_t i, size_t j, double *v)
{
    *a = covariance(i, j);
    v[VECTORS * i + AX] += *a * example_noise(j);
    if (i != j) v[VECTORS * j + AX] += *a * example_noise(i);
}

static void multiply_transposed(double *l, size_t i, size_t j, double *v)
{
    v[VECTORS * j + LTX] += *l * example_noise(i);
}

static void multiply(double *l, size_t i, size_t j, double *v)
{
    v[VECTORS * i + LLTX] += *l * v[VECTORS * j + LTX];
}

static void vector_sum(double *vector, size_t n)
{
    weft_allreduce(weft_inout2d(vector, 1, n, VECTORS), &weft_sum_f64);
    example_require(weft_wait());
}

int main(int argc, char **argv)
{
    size_t n = 4096, tile = 256;
    example_parse(argc, argv, (example_option[]){{"n", &n}, {"tile", &tile}, {0}}, NULL);
    openblas_set_num_threads(1);
    example_require(weft_init(&(weft_config){.workers = openblas_get_parallel() == OPENBLAS_SEQUENTIAL}));
    census_open();

    weft_array *a = weft_array_create(&(weft_layout){
        .element = sizeof(double), .size = {n, n}, .piece = {tile, tile}, .spread = WEFT_CYCLIC});
    example_require(weft_wait());
    double *v = example_allocate(VECTORS * n, sizeof *v);
    triangle_visit(a, element_create, v);
    vector_sum(v + AX, n);

    double start = example_seconds();
    factor(a, n, tile);
    example_require(weft_wait());
    triangle_visit(a, multiply_transposed, v);
    vector_sum(v + LTX, n);
    double seconds = example_seconds() - start;

    triangle_visit(a, multiply, v);
    vector_sum(v + LLTX, n);
    double norm = cblas_dnrm2((int)n, v + AX, VECTORS);
    cblas_daxpy((int)n, -1, v + AX, VECTORS, v + LLTX, VECTORS);
    double residual = cblas_dnrm2((int)n, v + LLTX, VECTORS) / norm;
    bool right = residual <= 4 * (double)n * DBL_EPSILON;
    const int *grid = weft_array_layout(a)->grid;
    if (weft_rank() == 0)
        printf("%d x %d ranks: %.3f s, %.1f GFLOP/s\nresidual |A x - L L' x| / |A x| = %.1e: %s\n", grid[0],
               grid[1], seconds, 1e-9 * pow((double)n, 3) / 3 / seconds, residual, right ? "right" : "WRONG");
    free(v);
    weft_array_destroy(a);
    census_close();
    example_require(weft_shutdown());
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
