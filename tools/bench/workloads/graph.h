/* Task graphs, as lists of tasks in submission order. Making one is never timed. */
#ifndef BENCH_GRAPH_H
#define BENCH_GRAPH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* `out` and `in` number blocks, and are all different. */
struct graph_task {
    uint8_t kind, inputs;
    uint16_t out, in[3];
};

struct graph {
    struct graph_task *tasks;
    size_t length, blocks;
    size_t width;    /* of the rows that the blocks form, or 0 for a triangle of tiles */
    bool has_ranges; /* a task's inputs are consecutive, and a runtime with regions names them as one */
};

enum { GRAPH_COUNT = 8, GRAPH_MOST_TILES = 256 };

/* The graphs of cell updates. graph_find exits if there is no such name. */
const char *graph_name(int index);
int graph_find(const char *name);
struct graph graph_make(int index);

/* The thread that a programmer would give the block to. */
size_t graph_owner(const struct graph *graph, size_t block, size_t threads);

/* Right-looking Cholesky. `kinds` are those of potrf, trsm, syrk and gemm. */
struct graph graph_cholesky(int tiles, const int kinds[4]);

/* The block of a tile on or below the diagonal. */
static inline int tile_block(int row, int column)
{
    return row * (row + 1) / 2 + column;
}

static inline int cholesky_task_count(int tiles)
{
    return tiles * (tiles + 1) * (tiles + 2) / 6;
}

static inline double cholesky_gflops(int tiles, int order, double ns_per_task)
{
    double n = (double)tiles * order;
    return n * n * n / 3 / (ns_per_task * cholesky_task_count(tiles));
}

#ifdef __cplusplus
}
#endif

#endif
