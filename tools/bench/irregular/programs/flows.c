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

const struct program flow_programs[] = {
    {.name = "pipeline", .run = pipeline},
    {.name = "priorities", .run = priorities},
    {0},
};
