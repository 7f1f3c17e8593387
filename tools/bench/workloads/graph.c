#include "workloads/graph.h"

#include <err.h>
#include <string.h>

#include "support.h"
#include "workloads/kinds.h"

enum { NONE = -1 };

static struct graph graph_new(int length, int blocks, int width)
{
    return (struct graph){
        .tasks = memory_get(length, sizeof(struct graph_task)), .blocks = blocks, .width = width};
}

/* Each thread has a band of columns. A triangle's rows are dealt back and forth. */
size_t graph_owner(const struct graph *graph, size_t block, size_t threads)
{
    if (graph->width) return block % graph->width * threads / graph->width;
    size_t row = 0;
    while (block > row) block -= ++row;
    return row / threads % 2 ? threads - 1 - row % threads : row % threads;
}

/* Adds an update of `out` from those of a, b and c that are not NONE. */
static struct graph_task *graph_add(struct graph *graph, int out, int a, int b, int c)
{
    struct graph_task *task = &graph->tasks[graph->length++];
    const int in[] = {a, b, c};
    task->out = out;
    for (size_t i = 0; i < COUNT_OF(in); i++)
        if (in[i] != NONE) task->in[task->inputs++] = in[i];
    task->kind = KIND_update0 + task->inputs;
    return task;
}

static struct graph chains_of(int width)
{
    struct graph graph = graph_new(width, width, width);
    for (int i = 0; i < width; i++) graph_add(&graph, i, NONE, NONE, NONE);
    return graph;
}

static struct graph independent_make(void)
{
    return chains_of(4096);
}

static struct graph chains_make(void)
{
    return chains_of(4);
}

/* Two rows, each computed from the other in turn. */
static struct graph stencil_make(void)
{
    enum { WIDTH = 32 };
    struct graph graph = graph_new(2 * WIDTH, 2 * WIDTH, WIDTH);
    for (int from = 0; from <= WIDTH; from += WIDTH)
        for (int i = 0; i < WIDTH; i++)
            graph_add(&graph, WIDTH - from + i, i > 0 ? from + i - 1 : NONE, from + i,
                      i < WIDTH - 1 ? from + i + 1 : NONE);
    return graph;
}

static struct graph stencil_range_make(void)
{
    struct graph graph = stencil_make();
    graph.has_ranges = true;
    return graph;
}

static struct graph wavefront_make(void)
{
    enum { SIDE = 64 };
    struct graph graph = graph_new(SIDE * SIDE, SIDE * SIDE, SIDE);
    for (int i = 0; i < SIDE * SIDE; i++)
        graph_add(&graph, i, i >= SIDE ? i - SIDE : NONE, i % SIDE ? i - 1 : NONE, NONE);
    return graph;
}

struct graph graph_cholesky(int tiles, const int kinds[4])
{
    struct graph graph = graph_new(cholesky_task_count(tiles), tile_block(tiles, 0), 0);
    for (int k = 0; k < tiles; k++) {
        graph_add(&graph, tile_block(k, k), NONE, NONE, NONE)->kind = kinds[0];
        for (int i = k + 1; i < tiles; i++)
            graph_add(&graph, tile_block(i, k), tile_block(k, k), NONE, NONE)->kind = kinds[1];
        for (int i = k + 1; i < tiles; i++) {
            graph_add(&graph, tile_block(i, i), tile_block(i, k), NONE, NONE)->kind = kinds[2];
            for (int j = k + 1; j < i; j++)
                graph_add(&graph, tile_block(i, j), tile_block(i, k), tile_block(j, k), NONE)->kind =
                    kinds[3];
        }
    }
    return graph;
}

static struct graph cholesky_make(void)
{
    return graph_cholesky(32, (const int[]){KIND_update0, KIND_update1, KIND_update1, KIND_update2});
}

/* An even number of stages ends in the row where the next pass begins. */
static struct graph fft_make(void)
{
    enum { STAGES = 8, WIDTH = 1 << STAGES };
    struct graph graph = graph_new(STAGES * WIDTH, 2 * WIDTH, WIDTH);
    for (int stage = 0; stage < STAGES; stage++) {
        int from = stage % 2 * WIDTH;
        for (int i = 0; i < WIDTH; i++)
            graph_add(&graph, WIDTH - from + i, from + i, from + (i ^ 1 << stage), NONE);
    }
    return graph;
}

static struct graph random_make(void)
{
    enum { LENGTH = 16384, BLOCKS = 1024 };
    struct graph graph = graph_new(LENGTH, BLOCKS, BLOCKS);
    uint64_t seed = 1;
    for (int task = 0; task < LENGTH; task++) {
        int block[4] = {NONE, NONE, NONE, NONE};
        int count = 1 + (int)(word_scramble(seed++) % 4);
        for (int i = 0; i < count;) {
            int drawn = (int)(word_scramble(seed++) % BLOCKS);
            if (drawn != block[0] && drawn != block[1] && drawn != block[2]) block[i++] = drawn;
        }
        graph_add(&graph, block[0], block[1], block[2], block[3]);
    }
    return graph;
}

static const struct {
    const char *name;
    struct graph (*make)(void);
} graphs[GRAPH_COUNT] = {
    {"independent", independent_make},
    {"chains", chains_make},
    {"stencil", stencil_make},
    {"stencil-range", stencil_range_make},
    {"wavefront", wavefront_make},
    {"cholesky", cholesky_make},
    {"fft", fft_make},
    {"random", random_make},
};

const char *graph_name(int index)
{
    return graphs[index].name;
}

int graph_find(const char *name)
{
    for (int i = 0; i < GRAPH_COUNT; i++)
        if (strcmp(name, graphs[i].name) == 0) return i;
    errx(2, "there is no graph \"%s\"; --help lists them", name);
}

struct graph graph_make(int index)
{
    return graphs[index].make();
}
