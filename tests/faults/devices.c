#include "inject.h"
#include "stages.h"

#include <string.h>
#include <weft.h>

/* The sweep gives a device less memory than the grid takes. */
enum { SIDE = 64, TILE = 16 };

static int32_t grid[SIDE * SIDE], expected[SIDE * SIDE], count;

static void bump_cpu(void *const *arg)
{
    int32_t *tile = arg[0];
    for (size_t i = 0; i < (size_t)TILE * TILE; i++) tile[i / TILE * weft_arg(arg, 1, size_t) + i % TILE]++;
    weft_arg(arg, 3, int32_t) += TILE * TILE;
}

static void submit_bump(int row, int column, weft_item place)
{
    static weft_kernel bump = {.name = "bump", .cpu = bump_cpu, .file = BUMP_PATH};
    size_t ld = SIDE, corner = (size_t)row * SIDE + (size_t)column;
    weft_task(&bump, weft_inout2d(&grid[corner], TILE, TILE, ld), weft_scratch(sizeof(int32_t) * TILE * TILE),
              weft_reduce(&count, 1, &weft_sum_i32), weft_grid(TILE, TILE), place);
    bump_cpu((void *[]){&expected[corner], &ld, NULL, &(int32_t){0}});
}

static void parent_cpu(void *const *arg)
{
    static weft_kernel twice = {.name = "twice",
                                .opencl = "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }"};
    for (int i = 0; i < 2; i++) weft_task(&twice, weft_inout((int32_t *)arg[0], SIDE), weft_grid(SIDE));
}

/* Even a wait that fails hands its bytes back, so nothing may write them later. */
static int assure_handed_back(int status)
{
    if (status == WEFT_OK) return status;
    require_clear(status);
    memset(grid, 1, sizeof grid);
    memset(expected, 1, sizeof expected);
    inject_disarm();
    weft_wait();
    require(memcmp(grid, expected, sizeof grid) == 0, "bytes that were handed back are left alone");
    return status;
}

static int releases;

static void row_release(void *row)
{
    memset(row, 2, SIDE * sizeof *grid);
    releases++;
}

/* The row lies inside what the device has, so that dropping it takes memory. */
static int release_a_row(void)
{
    int32_t *row = grid + SIDE, marked[SIDE];
    memset(marked, 2, sizeof marked);
    releases = 0;
    submit_bump(0, 0, weft_on_device(0));
    weft_release(row, SIDE, row_release);
    int status = weft_wait();
    require_clear(status);
    require(releases == 1 && memcmp(row, marked, sizeof marked) == 0, "released bytes are left alone");
    return status;
}

/* The model takes each bump when it is recorded, so that is once. */
static int repeat_bumps(void)
{
    memset(grid, 0, sizeof grid);
    memset(expected, 0, sizeof expected);
    int status = weft_graph_begin();
    if (status) return status;
    submit_bump(0, 0, weft_on_device(0));
    submit_bump(0, TILE / 2, weft_on(WEFT_CPU));
    if ((status = recording_run(2))) return status;
    for (int i = 0; i < SIDE * SIDE; i++) expected[i] *= 2;
    status = assure_handed_back(weft_wait());
    require(status || memcmp(grid, expected, sizeof grid) == 0, "the repeated grid is right");
    return status;
}

int stages_run_on_devices(void)
{
    static weft_kernel parent = {.name = "parent", .cpu = parent_cpu};
    memset(grid, 0, sizeof grid);
    memset(expected, 0, sizeof expected);
    count = 0;

    int status = weft_scope_begin();
    if (status) return status;
    submit_bump(0, 0, weft_on_device(0));
    submit_bump(0, TILE / 2, weft_on_device(0));
    submit_bump(TILE / 2, 0, weft_on_device(1));
    submit_bump(0, 0, weft_on(WEFT_CPU));
    require(weft_wait_on(weft_in(grid, SIDE)) || memcmp(grid, expected, SIDE * sizeof *grid) == 0,
            "the awaited row is right");
    weft_task(&parent, weft_inout(grid, SIDE));
    for (int i = 0; i < SIDE; i++) expected[i] *= 4;
    if ((status = assure_handed_back(weft_scope_end()))) return status;

    for (int i = 0; i < 4; i++) submit_bump(i * TILE, i * TILE, weft_on_device(0));
    for (int i = 0; i < 4; i++) submit_bump(i * TILE, TILE, weft_priority(0));
    status = assure_handed_back(weft_wait());
    require(status || (memcmp(grid, expected, sizeof grid) == 0 && count == 12 * TILE * TILE),
            "the grid is right");
    return status ?: release_a_row() ?: repeat_bumps();
}
