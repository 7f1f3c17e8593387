#include <err.h>
#include <string.h>
#include <weft/arrays.h>
#include <weft/mpi.h>

#include "cluster/runner.h"

static void finish(void)
{
    if (weft_wait() != 0) errx(1, "%s", weft_error());
}

static void hit_cpu(void *const *arg)
{
    weft_arg(arg, 0, long)++;
}

static void ping_pong(long *ball, size_t count, int rounds)
{
    static weft_kernel hit = {.name = "hit", .cpu = hit_cpu};
    timer_start();
    for (int i = 0; i < 2 * rounds; i++) {
        if (i % 2 == rank) {
            weft_task(&hit, weft_inout(ball, count));
            weft_mpi_send(weft_in(ball, count), 1 - rank, 0, MPI_COMM_WORLD);
        } else {
            weft_mpi_recv(weft_out(ball, count), 1 - rank, 0, MPI_COMM_WORLD);
        }
    }
    finish();
    timer_stop();
}

/* A tile's pitch is its order. */
#define TILE_KERNEL(kind, inputs)                                                 \
    static void kind##_cpu(void *const *arg)                                      \
    {                                                                             \
        kind##_body(weft_arg(arg, 1, long), arg[0], (inputs) > 0 ? arg[2] : NULL, \
                    (inputs) > 1 ? arg[4] : NULL, NULL);                          \
    }                                                                             \
    static weft_kernel kind = {.name = #kind, .cpu = kind##_cpu};
TILE_KERNEL(potrf, 0)
TILE_KERNEL(trsm, 1)
TILE_KERNEL(syrk, 1)
TILE_KERNEL(gemm, 2)

static void tiles_copy(weft_array *a, const struct matrix *matrix, int inwards)
{
    for (int i = 0; i < matrix->tiles; i++) {
        for (int j = 0; j <= i; j++) {
            double *piece = weft_array_piece(a, i, j).data, *tile = tile_at(matrix, i, j);
            if (piece)
                memcpy(inwards ? piece : tile, inwards ? tile : piece,
                       sizeof *tile * matrix->order * matrix->order);
        }
    }
}

static void cholesky(const struct matrix *matrix)
{
    size_t tiles = matrix->tiles, order = matrix->order;
    weft_array *a = weft_array_create(&(weft_layout){.element = sizeof(double),
                                                     .size = {tiles * order, tiles * order},
                                                     .piece = {order, order},
                                                     .spread = WEFT_CYCLIC,
                                                     .grid = {1, ranks}});
    finish();
    tiles_copy(a, matrix, 1);
    timer_start();
    for (size_t k = 0; k < tiles; k++) {
        weft_array_task(&potrf, weft_piece_inout(a, k, k), weft_priority(2));
        for (size_t i = k + 1; i < tiles; i++)
            weft_array_task(&trsm, weft_piece_inout(a, i, k), weft_piece_in(a, k, k), weft_priority(2));
        for (size_t j = k + 1; j < tiles; j++) {
            weft_item rush = weft_priority(j == k + 1);
            weft_array_task(&syrk, weft_piece_inout(a, j, j), weft_piece_in(a, j, k), rush);
            for (size_t i = j + 1; i < tiles; i++)
                weft_array_task(&gemm, weft_piece_inout(a, i, j), weft_piece_in(a, i, k),
                                weft_piece_in(a, j, k), rush);
        }
        for (size_t i = k; i < tiles; i++) weft_array_forget(a, i, k);
    }
    finish();
    timer_stop();
    tiles_copy(a, matrix, 0);
    weft_array_destroy(a);
}

static void relax_cpu(void *const *arg)
{
    const struct grid *grid = arg[0];
    strip_relax(arg[1], weft_arg(arg, 2, size_t), arg[3], weft_arg(arg, 4, size_t), grid->width, grid->strip);
}

/* The program says nothing of borders, priorities or messages. */
static void relax(const struct grid *grid, int steps)
{
    static weft_kernel kernel = {.name = "relax", .cpu = relax_cpu};
    weft_layout layout = {.element = sizeof(double),
                          .size = {grid->width, grid->rows * ranks},
                          .piece = {grid->width, grid->strip},
                          .grid = {1, ranks},
                          .halo = {1, 1},
                          .edge = {WEFT_FIXED, WEFT_PERIODIC}};
    weft_array *arrays[] = {weft_array_create(&layout), weft_array_create(&layout)};
    finish();
    size_t first = rank * grid->rows / grid->strip, ld = grid->width + 2,
           bytes = (grid->rows * ld - 2) * sizeof(double);
    for (int i = 0; i < 2; i++) memcpy(weft_array_piece(arrays[i], first).data, grid->cells + ld + 1, bytes);
    timer_start();
    for (int step = 0; step < steps; step++)
        for (size_t i = 0; i < weft_array_pieces(arrays[0]); i++)
            weft_array_task(&kernel, weft_value(*grid), weft_piece_halo(arrays[step % 2], i),
                            weft_piece_out(arrays[1 - step % 2], i));
    finish();
    timer_stop();
    memcpy(grid->cells + ld + 1, weft_array_piece(arrays[steps % 2], first).data, bytes);
    for (int i = 0; i < 2; i++) weft_array_destroy(arrays[i]);
}

const struct runner runner = {.stop = finish, .ping_pong = ping_pong, .cholesky = cholesky, .relax = relax};
