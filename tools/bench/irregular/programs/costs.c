/* Kernels whose past says little about their next task. */
#include <stdlib.h>

#include "irregular/program.h"

KERNEL(inspect)
{
    if (dice(task->id, 50) == 0) sleep_ms(10);
}

/* Independent records, of which about 1 in 50 needs work. */
static void rare_long(int workers)
{
    long count = 600L * workers;
    cell *records = cells_new(count);
    for (long i = 0; i < count; i++) TASK(inspect, .id = i, .out = &records[i]);
}

KERNEL(update)
{
    sleep_ms((double)task->size);
}

/* One kernel is empty for a thousand tasks, and then long for one task a worker. */
static void phases(int workers)
{
    enum { ROUNDS = 6, EMPTY_TASKS = 1024 };
    cell *blocks = cells_new(EMPTY_TASKS + workers);
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < EMPTY_TASKS; i++) TASK(update, .id = i, .inout = &blocks[i]);
        tasks_wait();
        for (int i = 0; i < workers; i++) TASK(update, .id = i, .size = 20, .inout = &blocks[i]);
        tasks_wait();
        result_add(blocks[workers - 1]);
    }
}

KERNEL(compress)
{
    sleep_ms((double)task->size);
}

/* A sparse file has thousands of empty blocks between its short runs of data. Nothing waits in between. */
static void bursts(int workers)
{
    enum { BURSTS = 10 };
    for (long burst = 0, id = 0; burst < BURSTS; burst++) {
        long holes = 500 + dice(burst, 3000), blocks = 1 + workers * (25 + dice(BURSTS + burst, 100)) / 100;
        for (long i = 0; i < holes + blocks; i++)
            TASK(compress, .id = id++, .size = i < holes ? 0 : 18, .out = cells_new(1));
    }
}

KERNEL(apply_event)
{
    if (dice(task->id, 16) == 0) sleep_ms(6);
}

/* Each account's events form a chain, in which 1 in 16 is long. The accounts are submitted one by one. */
static void mixed_chains(int workers)
{
    enum { EVENTS = 100 };
    long count = 4L * workers;
    cell *accounts = cells_new(count);
    for (long i = 0; i < count * EVENTS; i++) TASK(apply_event, .id = i, .inout = &accounts[i / EVENTS]);
}

KERNEL(relax)
{
    sleep_ms((double)task->size);
}

/* Fork and join on each level of a multigrid cycle. Each coarser level has half the tasks, and those
 * of the coarsest levels are empty. */
static void short_phases(int workers)
{
    enum { CYCLES = 8, COARSEST = 5, COARSEST_LONG = 2 };
    cell *strips = cells_new(2L * workers);
    for (int cycle = 0; cycle < CYCLES; cycle++) {
        for (int phase = -COARSEST; phase <= COARSEST; phase++) {
            int level = COARSEST - abs(phase);
            long count = 1 + ((2L * workers - 1) >> level);
            for (long i = 0; i < count; i++)
                TASK(relax, .id = i, .size = level <= COARSEST_LONG ? 2 : 0, .inout = &strips[i]);
            tasks_wait();
            result_add(strips[count - 1]);
        }
    }
}

const struct program cost_programs[] = {
    {.name = "rare-long", .run = rare_long},
    {.name = "phases", .run = phases},
    {.name = "bursts", .run = bursts},
    {.name = "mixed-chains", .run = mixed_chains},
    {.name = "short-phases", .run = short_phases},
    {0},
};
