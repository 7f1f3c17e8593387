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

const struct program nesting_programs[] = {
    {.name = "wide-nest", .run = wide_nest},
    {.name = "narrow-nest", .run = narrow_nest},
    {.name = "tree-waiting", .run = tree_waiting},
    {.name = "tree-detached", .run = tree_detached},
    {0},
};
