/* Graphs in which the order of ready tasks matters. */
#include "irregular/program.h"

KERNEL(decode)
{
    sleep_ms(1);
}

KERNEL(filter)
{
    sleep_ms((double)(2 + dice(task->id, 11)));
}

KERNEL(encode)
{
    sleep_ms(1);
}

/* Streams are decoded and encoded in order, and filtered in any order, through a ring of buffers each. */
static void pipeline(int workers)
{
    enum { RING = 16 };
    long streams = (workers + 7) / 8;
    cell *sources = cells_new(streams), *sinks = cells_new(streams), *buffers = cells_new(streams * RING);
    for (long frame = 0; frame < 14L * workers; frame++) {
        cell *buffer = &buffers[frame % (streams * RING)];
        TASK(decode, .id = frame, .inout = &sources[frame % streams], .out = buffer);
        TASK(filter, .id = frame, .inout = buffer);
        TASK(encode, .id = frame, .in = {buffer}, .inout = &sinks[frame % streams]);
    }
}

KERNEL(background)
{
    sleep_ms(4);
}

KERNEL(urgent_step)
{
    sleep_ms(4);
}

/* Chains with a priority come after a backlog. Unless they overtake it, the run takes nearly twice as long.
 */
static void priorities(int workers)
{
    enum { STEPS = 28 };
    long chains = (workers + 7) / 8;
    cell *states = cells_new(chains);
    for (long i = 0; i < (STEPS + 4) * (workers - chains); i++) TASK(background, .id = i);
    for (long i = 0; i < STEPS * chains; i++)
        TASK(urgent_step, .id = i, .inout = &states[i % chains], .priority = 1);
}

/* Half the blocks are too small to measure. Of the others, each doubling of the time is half as likely. */
static void block_sleep(long id)
{
    long rank = 1 + dice(id, 64);
    if (rank <= 32) sleep_ms(32.0 / (double)rank);
}

KERNEL(factor_supernode)
{
    block_sleep(task->id);
}

KERNEL(update_ancestor)
{
    block_sleep(task->id);
}

enum { SUPERNODES = 32 };

/* The children of `node` are 2 * node and 2 * node + 1. It updates its parent and its grandparent. */
static void subtree_eliminate(cell *supernodes, long matrix, long node)
{
    if (node >= SUPERNODES) return;
    long id = 3 * (matrix * SUPERNODES + node);
    subtree_eliminate(supernodes, matrix, 2 * node);
    subtree_eliminate(supernodes, matrix, 2 * node + 1);
    TASK(factor_supernode, .id = id, .inout = &supernodes[node]);
    for (int up = 1; up <= 2 && node >> up; up++)
        TASK(update_ancestor, .id = id + up, .in = {&supernodes[node]}, .inout = &supernodes[node >> up]);
}

/* Sparse factorisations with heavy-tailed costs, each submitted in the postorder of its elimination tree. */
static void sparse_factor(int workers)
{
    for (long matrix = 0; matrix < workers; matrix++) subtree_eliminate(cells_new(SUPERNODES), matrix, 1);
}

KERNEL(factor_panel)
{
    sleep_ms(3);
}

KERNEL(update_trailing)
{
    sleep_ms((double)(2 + dice(task->id, 7)));
}

/* A chain of panels is the critical path. Each panel releases updates, of which the next panel needs one.
 * The chain has the top priority, and the updates have many lower ones. */
static void priority_levels(int workers)
{
    enum { PANELS = 30 };
    cell *column = cells_new(1);
    for (long step = 0; step < PANELS; step++) {
        cell *panel = cells_new(1);
        TASK(factor_panel, .id = step, .in = {column}, .out = panel, .priority = TOP_PRIORITY);
        for (long i = 0; i < 2L * workers * (PANELS - step) / PANELS; i++) {
            long id = step * 2 * workers + i;
            TASK(update_trailing, .id = id, .in = {panel}, .out = cells_new(1),
                 .priority = (int)dice(id, TOP_PRIORITY - 1));
        }
        TASK(factor_panel, .id = PANELS + step, .in = {panel}, .inout = column, .priority = TOP_PRIORITY - 1);
    }
}

KERNEL(load_index)
{
    sleep_ms(10);
}

KERNEL(resolve_name)
{
}

KERNEL(render_page)
{
    sleep_ms(6);
}

/* Many empty tasks wait for one slow load. Behind them is independent work, enough for the other workers.
 * The load is a chain, because a single long task would add its whole time to the allowance. */
static void slow_oldest(int workers)
{
    enum { PARTS = 12, NAMES = 20000 };
    cell *index = cells_new(1), *names = cells_new(NAMES);
    for (long i = 0; i < PARTS; i++) TASK(load_index, .id = i, .inout = index);
    for (long i = 0; i < NAMES; i++) TASK(resolve_name, .id = i, .in = {index}, .out = &names[i]);
    for (long i = 0; i < 20L * (workers - 1); i++) TASK(render_page, .id = i, .out = cells_new(1));
}

const struct program flow_programs[] = {
    {.name = "pipeline", .run = pipeline},           {.name = "priorities", .run = priorities},
    {.name = "sparse-factor", .run = sparse_factor}, {.name = "priority-levels", .run = priority_levels},
    {.name = "slow-oldest", .run = slow_oldest},     {0},
};
