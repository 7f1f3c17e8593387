#include "inject.h"
#include "stages.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <weft/deferred.h>

enum { SIDE = 8, CELLS = SIDE * SIDE, READERS = 24 };

/* Static, since a stage that fails leaves its tasks running. */
static int64_t grid[CELLS], copies[READERS], total;

struct ballast {
    int64_t amounts[48];
};

static void add_cpu(void *const *arg)
{
    weft_arg(arg, 0, int64_t) += weft_arg(arg, 1, int64_t);
}

static void copy_cpu(void *const *arg)
{
    weft_arg(arg, 0, int64_t) = weft_arg(arg, 1, int64_t);
}

static void tile_cpu(void *const *arg)
{
    int64_t *tile = arg[0];
    const int64_t *amounts = memcpy(arg[3], arg[2], sizeof(struct ballast));
    for (size_t i = 0; i < CELLS / 4; i++)
        tile[i / (SIDE / 2) * weft_arg(arg, 1, size_t) + i % (SIDE / 2)] += amounts[i];
}

static weft_kernel add = {.name = "add", .cpu = add_cpu}, copy = {.name = "copy", .cpu = copy_cpu},
                   tile = {.name = "tile", .cpu = tile_cpu};

/* The priority has it queued, so that the tasks behind it need records and edges. */
static void submit_set(int64_t *cell, int64_t value)
{
    weft_task(&copy, weft_out(cell, 1), weft_value(value), weft_priority(1));
}

static int fan_out_and_in(void)
{
    submit_set(&total, 0);
    submit_set(grid, 3);
    for (int i = 0; i < READERS; i++) weft_task(&copy, weft_out(&copies[i], 1), weft_in(grid, 1 + i % 3));
    for (int i = 0; i < 3; i++) weft_task(&add, weft_commute(&total, 1), weft_in(copies, READERS));
    for (int i = 0; i < 3; i++)
        weft_task(&add, weft_reduce(&total, 1, &weft_sum_i64), weft_in(&copies[i], 1));
    weft_task(&add, weft_inout(grid, CELLS), weft_in(&total, 1));
    int status = weft_wait();
    require(status || grid[0] == 21, "the fan's sum is right");
    return status;
}

static int tiles_in_a_scope(void)
{
    struct ballast ones;
    for (size_t i = 0; i < sizeof ones / sizeof(int64_t); i++) ones.amounts[i] = 1;
    memset(grid, 0, sizeof grid);
    int status = weft_scope_begin();
    if (status) return status;
    for (int corner = 0; corner <= SIDE / 2; corner += 2)
        weft_task(&tile, weft_inout2d(&grid[corner * SIDE + corner], SIDE / 2, SIDE / 2, SIDE),
                  weft_value(ones), weft_scratch(sizeof ones), weft_priority(1));
    weft_task(&copy, weft_out(&total, 1), weft_in(&grid[3 * SIDE + 3], 1));
    weft_release(copies, READERS, NULL);
    require(weft_wait_on(weft_in(&total, 1)) || total == 2, "the awaited cell is right");
    status = weft_scope_end();
    require(status || (grid[0] == 1 && grid[4 * SIDE + 4] == 2), "the tiles are right");
    return status;
}

static weft_kernel tree;

/* Counts its leaves. Parents at odd heights wait, and the others leave that to their children. */
static void tree_cpu(void *const *arg)
{
    int64_t *leaves = arg[0], height = weft_arg(arg, 1, int64_t), halves[2] = {0};
    if (height == 0) ++*leaves;
    for (int i = 0; i < 2 && height; i++)
        weft_task(&tree, weft_inout(height % 2 ? &halves[i] : leaves, 1), weft_value(height - 1),
                  weft_priority(i));
    if (height % 2 == 0) return;
    if (weft_wait()) {
        weft_fail("%s", weft_error());
        return;
    }
    *leaves += halves[0] + halves[1];
}

static weft_kernel tree = {.name = "tree", .cpu = tree_cpu};

static int nest(void)
{
    total = 0;
    weft_task(&tree, weft_inout(&total, 1), weft_value((int64_t)3));
    int status = weft_wait();
    require(status || total == 8, "the tree is right");
    return status;
}

static void unlucky_cpu(void *const *arg)
{
    static weft_kernel unlucky = {.name = "unlucky", .cpu = unlucky_cpu};
    if (weft_arg(arg, 1, int)) {
        weft_task(&unlucky, weft_out((int64_t *)arg[0], 1), weft_value(0));
    } else {
        weft_fail("no luck");
    }
}

/* The program's own mistakes must be told, and what depends on them skipped, whatever else fails. */
static int fail_and_refuse(void)
{
    static weft_kernel parent = {.name = "parent", .cpu = unlucky_cpu};
    copies[0] = copies[1] = -1;
    weft_task(&parent, weft_out(&total, 1), weft_value(1));
    weft_task(&copy, weft_out(&copies[0], 1), weft_in(&total, 1));
    weft_task(&copy, weft_out(grid, 1), weft_in((int64_t *)NULL, 1));
    weft_task(&copy, weft_out(&copies[1], 1), weft_in(grid, 1));
    submit_set(&total, 1);
    int status = weft_wait();
    require(status && copies[0] == -1 && copies[1] == -1, "a failure is told, and its readers are skipped");
    return strstr(weft_error(), "no luck") || strstr(weft_error(), "null") ? 0 : status;
}

static atomic_int releases_asked, releases;
static int64_t released_value;

/* The mark shows whether anything writes the cell afterwards. */
static void cell_release(void *cell)
{
    released_value = *(int64_t *)cell;
    *(int64_t *)cell = -1;
    releases++;
}

static void *release_ask(void *cell)
{
    releases_asked++;
    weft_release((int64_t *)cell, 1, cell_release);
    return NULL;
}

static void release_after_tasks(int64_t *cell)
{
    submit_set(cell, 5);
    weft_task(&add, weft_reduce(cell, 1, &weft_sum_i64), weft_value((int64_t)2), weft_priority(1));
    release_ask(cell);
}

static void releaser_cpu(void *const *arg)
{
    release_after_tasks(arg[0]);
}

static int require_released(void)
{
    int status = weft_wait();
    require(status || (releases == 1 && released_value == 7), "a release follows its tasks");
    require_clear(status);
    if (status) {
        inject_disarm();
        weft_wait();
    }
    require(releases == releases_asked && (releases == 0 || total == -1), "a release is made once, and last");
    releases = releases_asked = 0;
    return status;
}

/* A release is made even if it is refused: at the top level, in a task, and as a thread's first call. */
static int release(void)
{
    static weft_kernel releaser = {.name = "releaser", .cpu = releaser_cpu};
    release_after_tasks(&total);
    int status = require_released();
    if (status) return status;

    pthread_t thread;
    submit_set(&total, 7);
    if (pthread_create(&thread, NULL, release_ask, &total) == 0) {
        pthread_join(thread, NULL);
    } else {
        release_ask(&total);
    }
    if ((status = require_released())) return status;

    weft_task(&releaser, weft_inout(&total, 1));
    return require_released();
}

static void double_total(weft_deferred *task, const char *failure)
{
    if (!failure) total *= 2;
    weft_complete(task, NULL);
}

static int defer(void)
{
    static weft_kernel event = {.name = "event"};
    static weft_deferred task = {.start = double_total, .urgent = 1};
    submit_set(&total, 4);
    weft_submit_deferred(&event, &task, (weft_item[]){weft_inout(&total, 1)}, 1);
    weft_task(&add, weft_inout(&total, 1), weft_value((int64_t)1));
    int status = weft_wait();
    require(status || total == 9, "the deferred task took its turn");
    return status;
}

/* ---- Recorded graphs ---- */

/* It doubles the total, and adds 3. */
static void submit_step(void)
{
    struct ballast ones;
    for (size_t i = 0; i < sizeof ones / sizeof(int64_t); i++) ones.amounts[i] = 1;
    weft_task(&copy, weft_out(copies, 1), weft_in(&total, 1));
    weft_task(&add, weft_reduce(&total, 1, &weft_sum_i64), weft_in(copies, 2));
    weft_task(&add, weft_reduce(&total, 1, &weft_sum_i64), weft_value((int64_t)1));
    weft_task(&add, weft_commute(&total, 1), weft_value((int64_t)1));
    weft_task(&tree, weft_inout(&total, 1), weft_value((int64_t)0));
    weft_task(&tile, weft_inout2d(grid, SIDE / 2, SIDE / 2, SIDE), weft_value(ones),
              weft_scratch(sizeof ones));
}

/* One graph runs among other tasks and inside a second, and both are freed before their runs are over. */
static int repeat_steps(void)
{
    memset(grid, 0, sizeof grid);
    int status = weft_graph_begin();
    if (status) return status;
    submit_step();
    weft_graph *step = weft_graph_end();
    if (!step) return WEFT_ENOMEM;
    submit_set(&total, 1);
    weft_graph_run(step, 5);
    weft_task(&add, weft_reduce(&total, 1, &weft_sum_i64), weft_value((int64_t)-124));
    weft_graph_run(step, 2);
    if ((status = weft_graph_begin()) == 0) {
        weft_graph_run(step, 1);
        weft_task(&tree, weft_inout(&grid[SIDE], 1), weft_value((int64_t)1));
        status = recording_run(3);
    }
    weft_graph_free(step);
    if (status) return status;
    require(weft_wait_on(weft_in(&total, 1)) || total == 125, "the awaited total is right");
    status = weft_wait();
    require(status || (total == 125 && grid[0] == 10 && grid[SIDE] == 16), "the repetitions are right");
    return status;
}

static void countdown_cpu(void *const *arg)
{
    if (--weft_arg(arg, 0, int64_t) == 0) weft_fail("no luck");
}

static void repeater_cpu(void *const *arg)
{
    static weft_kernel countdown = {.name = "countdown", .cpu = countdown_cpu};
    if (weft_graph_begin()) return;
    weft_task(&countdown, weft_inout((int64_t *)arg[0], 1));
    weft_task(&copy, weft_out((int64_t *)arg[1], 1), weft_in((int64_t *)arg[0], 1));
    if (recording_run(9)) weft_fail("%s", weft_error());
}

static int fail_in_a_repetition(void)
{
    static weft_kernel repeater = {.name = "repeater", .cpu = repeater_cpu};
    total = copies[0] = 5;
    weft_task(&repeater, weft_inout(&total, 1), weft_inout(copies, 1));
    int status = weft_wait();
    require(status && total >= 0 && copies[0] > 0, "a failure is told, and later repetitions are skipped");
    return strstr(weft_error(), "no luck") ? 0 : status;
}

static void temporary_free(void *cell)
{
    free(cell);
    releases++;
}

/* A temporary is freed once, after its tasks, whatever is refused. */
static int repeat_with_a_temporary(void)
{
    total = 1;
    releases = 0;
    int64_t *cell = malloc(sizeof *cell);
    if (!cell) return weft_refuse(NULL, 0, WEFT_ENOMEM, "out of memory for a temporary");
    int status = weft_graph_begin();
    if (status) {
        free(cell);
        return status;
    }
    weft_task(&copy, weft_out(cell, 1), weft_in(&total, 1), weft_priority(1));
    weft_task(&add, weft_inout(&total, 1), weft_in(cell, 1));
    weft_release_temporary(weft_in(cell, 1), temporary_free, weft_here());
    if ((status = recording_run(4)) == 0) status = weft_wait();
    require(status || total == 16, "the temporary held its values");
    require_clear(status);
    if (status) {
        inject_disarm();
        status = weft_wait() ?: status;
    }
    require(releases == 1, "a temporary is freed once");
    return status;
}

int stages_run_on_graphs(void)
{
    return repeat_steps() ?: fail_in_a_repetition() ?: repeat_with_a_temporary();
}

int stages_run_on_cpu(void)
{
    static int (*const stages[])(void) = {fan_out_and_in, tiles_in_a_scope, nest, fail_and_refuse,
                                          defer,          release};
    int status = 0;
    for (size_t i = 0; i < sizeof stages / sizeof *stages && status == 0; i++) status = stages[i]();
    return status;
}
