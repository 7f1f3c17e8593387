/* Supernodal Cholesky of a cubic grid under nested dissection. The cuts are off centre, and a separator is
 * split into panels of seeded widths. A block, where two panels meet, is dense or absent. */
#include <math.h>
#include <stdlib.h>

#include "mixed/cases.h"
#include "support.h"

enum { AXES = 3, LEAST_WIDTH = 4, ABSENT = -1 };

struct box {
    int low[AXES], size[AXES];
};

struct dissection {
    int side, panel_count;
    int *panels; /* of each point */
    int *widths; /* of each panel, in points */
    int *blocks; /* by row and column of panels, below the diagonal and on it */
    uint64_t seed;
};

static double fraction_draw(struct dissection *grid)
{
    return (double)(word_scramble(grid->seed++) >> 11) * 0x1p-53;
}

static int box_volume(const struct box *box)
{
    return box->size[0] * box->size[1] * box->size[2];
}

/* The widths' logarithms are uniform, so narrow panels are the commoner. */
static void box_number(struct dissection *grid, const struct box *box)
{
    for (int i = 0, room = 0; i < box_volume(box); i++, room--) {
        if (!room) {
            room = (int)lround(LEAST_WIDTH * pow((double)TILE_SIDE / LEAST_WIDTH, fraction_draw(grid)));
            grid->panel_count++;
        }
        int point = 0;
        for (int axis = 0, rest = i; axis < AXES; rest /= box->size[axis++])
            point = point * grid->side + box->low[axis] + rest % box->size[axis];
        grid->panels[point] = grid->panel_count - 1;
        grid->widths[grid->panel_count - 1]++;
    }
}

static void box_dissect(struct dissection *grid, struct box box)
{
    if (box_volume(&box) > TILE_SIDE) {
        int axis = 0;
        for (int i = 1; i < AXES; i++)
            if (box.size[i] > box.size[axis]) axis = i;
        struct box before = box, after = box;
        before.size[axis] = (int)(box.size[axis] * (0.35 + 0.3 * fraction_draw(grid)));
        box.low[axis] += before.size[axis];
        box.size[axis] = 1;
        after.low[axis] = box.low[axis] + 1;
        after.size[axis] -= before.size[axis] + 1;
        box_dissect(grid, before);
        box_dissect(grid, after);
    }
    box_number(grid, &box);
}

static int *block_slot(const struct dissection *grid, int row, int column)
{
    return &grid->blocks[row * grid->panel_count + column];
}

/* Makes the block if it is absent. */
static int block_get(const struct dissection *grid, struct plan *plan, int row, int column)
{
    int *slot = block_slot(grid, row, column);
    if (*slot == ABSENT) *slot = plan_add_blocks(plan, 1, (size_t)grid->widths[row] * grid->widths[column]);
    return *slot;
}

static void neighbours_join(const struct dissection *grid, struct plan *plan, int points)
{
    for (int point = 0; point < points; point++) {
        for (int stride = 1; stride < points; stride *= grid->side) {
            if (point / stride % grid->side == 0) continue;
            int a = grid->panels[point], b = grid->panels[point - stride];
            block_get(grid, plan, a > b ? a : b, a > b ? b : a);
        }
    }
}

static void panel_eliminate(const struct dissection *grid, struct plan *plan, int k)
{
    int pivot = block_get(grid, plan, k, k);
    PLAN_ADD(plan, sparse_potrf, {pivot, UPDATES});
    for (int i = k + 1; i < grid->panel_count; i++) {
        int left = *block_slot(grid, i, k);
        if (left != ABSENT) PLAN_ADD(plan, sparse_trsm, {pivot, READS}, {left, UPDATES});
    }
    for (int i = k + 1; i < grid->panel_count; i++) {
        int left = *block_slot(grid, i, k);
        if (left == ABSENT) continue;
        PLAN_ADD(plan, sparse_syrk, {left, READS}, {block_get(grid, plan, i, i), UPDATES});
        for (int j = k + 1; j < i; j++) {
            int right = *block_slot(grid, j, k);
            if (right == ABSENT) continue;
            PLAN_ADD(plan, sparse_gemm, {left, READS}, {right, READS},
                     {block_get(grid, plan, i, j), UPDATES});
        }
    }
}

void sparse_build(struct plan *plan, int side)
{
    int points = side * side * side;
    struct dissection grid = {.side = side,
                              .panels = memory_get(points, sizeof(int)),
                              .widths = memory_get(points, sizeof(int)),
                              .seed = 1};
    box_dissect(&grid, (struct box){.size = {side, side, side}});
    size_t slots = (size_t)grid.panel_count * grid.panel_count;
    grid.blocks = memory_get(slots, sizeof(int));
    for (size_t i = 0; i < slots; i++) grid.blocks[i] = ABSENT;

    plan->irregular = true;
    neighbours_join(&grid, plan, points);
    for (int k = 0; k < grid.panel_count; k++) panel_eliminate(&grid, plan, k);
    free(grid.panels);
    free(grid.widths);
    free(grid.blocks);
}
