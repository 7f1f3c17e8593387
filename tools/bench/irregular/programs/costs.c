/* Kernels whose past says little about their next task. */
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

const struct program cost_programs[] = {
    {.name = "rare-long", .run = rare_long},
    {.name = "phases", .run = phases},
    {0},
};
