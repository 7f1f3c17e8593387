#include "mixed/cases.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "workloads/graph.h"

#define TILE(row, column) ((row)*tiles + (column))

static void cholesky_build(struct plan *plan, int tiles)
{
    struct graph graph =
        graph_cholesky(tiles, (const int[]){SLEEPER_potrf, SLEEPER_trsm, SLEEPER_syrk, SLEEPER_gemm});
    plan_add_blocks(plan, (int)graph.blocks, TILE_AREA);
    for (const struct graph_task *task = graph.tasks; task != graph.tasks + graph.length; task++) {
        struct use uses[MOST_USES] = {0};
        for (int i = 0; i < task->inputs; i++) uses[i] = (struct use){task->in[i], READS};
        uses[task->inputs] = (struct use){task->out, UPDATES};
        plan_add(plan, task->kind, uses);
    }
    free(graph.tasks);
}

/* Without pivoting. */
static void lu_build(struct plan *plan, int tiles)
{
    plan_add_blocks(plan, tiles * tiles, TILE_AREA);
    for (int k = 0; k < tiles; k++) {
        PLAN_ADD(plan, getrf, {TILE(k, k), UPDATES});
        for (int i = k + 1; i < tiles; i++) {
            PLAN_ADD(plan, trsm, {TILE(k, k), READS}, {TILE(i, k), UPDATES});
            PLAN_ADD(plan, trsm, {TILE(k, k), READS}, {TILE(k, i), UPDATES});
        }
        for (int i = k + 1; i < tiles; i++)
            for (int j = k + 1; j < tiles; j++)
                PLAN_ADD(plan, gemm, {TILE(i, k), READS}, {TILE(k, j), READS}, {TILE(i, j), UPDATES});
    }
}

/* With a flat tree. A diagonal tile's reflectors are copied out, so that applying them along the row does
 * not hold up the column. */
static void qr_build(struct plan *plan, int tiles)
{
    plan_add_blocks(plan, tiles * tiles, TILE_AREA);
    for (int k = 0; k < tiles; k++) {
        int reflectors = plan_add_blocks(plan, 1, TILE_AREA);
        PLAN_ADD(plan, geqrt, {TILE(k, k), UPDATES}, {reflectors, WRITES});
        for (int j = k + 1; j < tiles; j++) PLAN_ADD(plan, unmqr, {reflectors, READS}, {TILE(k, j), UPDATES});
        for (int i = k + 1; i < tiles; i++) {
            PLAN_ADD(plan, tsqrt, {TILE(k, k), UPDATES}, {TILE(i, k), UPDATES});
            for (int j = k + 1; j < tiles; j++)
                PLAN_ADD(plan, tsmqr, {TILE(i, k), READS}, {TILE(k, j), UPDATES}, {TILE(i, j), UPDATES});
        }
    }
}

/* On a torus. A task reads its neighbours' rims of the step before, and packs its own for the next. */
static void stencil_build(struct plan *plan, int tiles)
{
    enum { STEPS = 20, RIM_AREA = 4 };
    plan_add_blocks(plan, tiles * tiles, TILE_AREA);
    int rims[2];
    for (int i = 0; i < 2; i++) rims[i] = plan_add_blocks(plan, tiles * tiles, RIM_AREA);
    for (int step = 0; step < STEPS; step++) {
        int old = rims[step % 2], next = rims[1 - step % 2];
        for (int i = 0; i < tiles; i++)
            for (int j = 0; j < tiles; j++)
                PLAN_ADD(plan, relax, {old + TILE((i + tiles - 1) % tiles, j), READS},
                         {old + TILE((i + 1) % tiles, j), READS},
                         {old + TILE(i, (j + tiles - 1) % tiles), READS},
                         {old + TILE(i, (j + 1) % tiles), READS}, {TILE(i, j), UPDATES},
                         {next + TILE(i, j), WRITES});
    }
}

static void matmul_build(struct plan *plan, int tiles)
{
    int a = plan_add_blocks(plan, 3 * tiles * tiles, TILE_AREA), b = a + tiles * tiles, c = b + tiles * tiles;
    for (int i = 0; i < tiles; i++)
        for (int j = 0; j < tiles; j++)
            for (int k = 0; k < tiles; k++)
                PLAN_ADD(plan, gemm, {a + TILE(i, k), READS}, {b + TILE(k, j), READS},
                         {c + TILE(i, j), UPDATES});
}

const struct mixed_case mixed_cases[CASE_COUNT] = {
    {"cholesky", 16, 128, cholesky_build}, {"lu", 14, 128, lu_build},       {"qr", 14, 128, qr_build},
    {"stencil", 8, 128, stencil_build},    {"sparse", 9, 24, sparse_build}, {"matmul", 10, 128, matmul_build},
};

int case_find(const char *name)
{
    for (int i = 0; i < CASE_COUNT; i++)
        if (strcmp(name, mixed_cases[i].name) == 0) return i;
    errx(2, "there is no case \"%s\"; --help lists them", name);
}
