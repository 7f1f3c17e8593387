/* Tasks that submit tasks. */
#include "irregular/program.h"

KERNEL(record_file)
{
}

KERNEL(read_file)
{
    sleep_ms(10);
    TASK(record_file, .id = task->id);
}

KERNEL(read_folder)
{
    for (long i = 0; i < task->size; i++) TASK(read_file, .id = task->id * task->size + i);
}

/* In each round, one parent has all the long tasks as its children, and each of them has an empty child. */
static void wide_nest(int workers)
{
    for (int folder = 0; folder < 3; folder++) {
        TASK_SCOPE () {
            TASK(read_folder, .id = folder, .size = 4L * workers);
        }
    }
}

KERNEL(bisect)
{
    if (task->size == 1) {
        sleep_ms(5);
        return;
    }
    cell halves[2] = {0};
    TASK_SCOPE () {
        TASK(bisect, .id = 2 * task->id, .size = task->size / 2, .out = &halves[0]);
        TASK(bisect, .id = 2 * task->id + 1, .size = task->size - task->size / 2, .out = &halves[1]);
    }
    result_add(halves[0] + halves[1]);
}

/* Recursion in halves, with a scope in each call. Only the leaves work. */
static void narrow_nest(int workers)
{
    TASK(bisect, .id = 1, .size = 24L * workers);
}

/* `size` counts the nodes of the subtree. A tenth to nine tenths of the descendants are on the left. */
KERNEL(partition)
{
    sleep_ms(2);
    long left = (task->size - 1) * (10 + dice(task->id, 81)) / 100, sizes[2] = {left, task->size - 1 - left};
    cell parts[2] = {0};
    for (int i = 0; i < 2; i++)
        if (sizes[i])
            TASK(partition, .id = dice(2 * task->id + i, 1L << 40), .size = sizes[i], .out = &parts[i]);
    tasks_wait();
    result_add(parts[0] + parts[1]);
}

/* An unbalanced binary tree whose parents wait, as in quicksort. */
static void tree_waiting(int workers)
{
    TASK(partition, .size = 50L * workers);
}

/* `size` counts the nodes of the subtree. Each child takes up to two thirds of those that are left. */
KERNEL(explore)
{
    sleep_ms((double)(1 + dice(task->id, 5)));
    for (long left = task->size - 1, id = task->id, share; left > 0; left -= share) {
        id = dice(id + left, 1L << 40);
        share = 1 + dice(id, 1 + left * 2 / 3);
        TASK(explore, .id = id, .size = share);
    }
}

/* An unbalanced tree of any degree whose parents do not wait, as in a search. */
static void tree_detached(int workers)
{
    TASK(explore, .size = 40L * workers);
}

/* `size` counts the candidates of the subtree. The bound rejects all but 1 in 24, at no cost. */
KERNEL(branch)
{
    if (task->size == 1) {
        if (dice(task->id, 24) == 0) sleep_ms(12);
        return;
    }
    long left = 1 + dice(task->id, task->size - 1);
    cell best[2] = {0};
    TASK(branch, .id = dice(2 * task->id, 1L << 40), .size = left, .out = &best[0]);
    TASK(branch, .id = dice(2 * task->id + 1, 1L << 40), .size = task->size - left, .out = &best[1]);
    tasks_wait();
    result_add(best[0] + best[1]);
}

/* One recursive kernel whose inner calls and most of whose leaves are empty, as in branch and bound. */
static void pruned_search(int workers)
{
    TASK(branch, .id = 1, .size = 240L * workers);
}

/* `size` is how many more levels the patch may have. A parent averages its children once they are done. */
KERNEL(refine)
{
    if (task->size == 0) {
        sleep_ms(2);
        return;
    }
    cell quarters[4] = {0};
    TASK_SCOPE () {
        for (int i = 0; i < 4; i++) {
            long id = 4 * task->id + i;
            TASK(refine, .id = id, .size = dice(id, 4) == 0 ? 0 : task->size - 1, .out = &quarters[i]);
        }
    }
    sleep_ms(1);
    for (int i = 0; i < 4; i++) result_add(quarters[i]);
}

/* Shocks move through a ring of patches, and refine those that they cross to a depth that changes. A step
 * of a patch needs the last step of its neighbours. */
static void adaptive_mesh(int workers)
{
    enum { STEPS = 8, SHOCK_SPACING = 8 };
    long count = SHOCK_SPACING * ((workers + 3L) / 4);
    cell *before = cells_new(count);
    for (long step = 0; step < STEPS; step++) {
        cell *after = cells_new(count);
        for (long i = 0; i < count; i++) {
            long id = step * count + i, depth = i % SHOCK_SPACING == step ? 1 + dice(id, 3) : 0;
            TASK(refine, .id = id, .size = depth, .out = &after[i],
                 .in = {&before[(i + count - 1) % count], &before[i], &before[(i + 1) % count]});
        }
        before = after;
    }
}

KERNEL(fetch_page)
{
    if (dice(task->id, 3) != 0) sleep_ms(4);
}

KERNEL(scan_table)
{
    cell page = 0;
    for (long i = 0; i < task->size; i++) {
        TASK(fetch_page, .id = task->id * task->size + i, .out = &page);
        sleep_ms(4);
        tasks_wait();
        result_add(page);
    }
}

/* Each parent works on one page while its only child fetches the next. A third of the pages are in a cache.
 * The two overlap only if another worker takes the child at once. */
static void busy_parents(int workers)
{
    enum { QUERIES = 6, PAGES = 6 };
    long tables = (workers + 1) / 2;
    cell *cursors = cells_new(tables);
    for (long i = 0; i < QUERIES * tables; i++)
        TASK(scan_table, .id = i, .size = PAGES, .inout = &cursors[i % tables]);
}

const struct program nesting_programs[] = {
    {.name = "wide-nest", .run = wide_nest},         {.name = "narrow-nest", .run = narrow_nest},
    {.name = "tree-waiting", .run = tree_waiting},   {.name = "tree-detached", .run = tree_detached},
    {.name = "pruned-search", .run = pruned_search}, {.name = "adaptive-mesh", .run = adaptive_mesh},
    {.name = "busy-parents", .run = busy_parents},   {0},
};
