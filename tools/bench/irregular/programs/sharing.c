/* Workers that share the run with application threads, or with a device. */
#include "irregular/program.h"

KERNEL(look_up)
{
    sleep_ms((double)(1 + dice(task->id, 5)));
}

static int clients_count(int workers)
{
    return 3 + workers / 2;
}

static void client(int thread, int workers)
{
    enum { LOOKUPS = 4 };
    cell *answers = cells_new(LOOKUPS);
    for (long request = thread; request < 10L * workers; request += clients_count(workers)) {
        TASK_SCOPE () {
            for (int i = 0; i < LOOKUPS; i++) TASK(look_up, .id = request * LOOKUPS + i, .out = &answers[i]);
        }
        for (int i = 0; i < LOOKUPS; i++) result_add(answers[i]);
    }
}

/* Each of many threads submits a few tasks, waits for them, and does so again. */
static void waiting_threads(int workers)
{
    threads_run(clients_count(workers), client);
}

KERNEL(advance)
{
    sleep_ms((double)(2 + dice(task->id, 5)));
}

DEVICE_KERNEL(solve_field)
{
    sleep_ms(5);
}

/* In each step a device solves for a field, which a few of the next step's many CPU tasks read. */
static void few_on_device(int workers)
{
    enum { STEPS = 8 };
    long count = 4L * workers;
    cell *patches = cells_new(count), *field = cells_new(1);
    for (long step = 0; step < STEPS; step++) {
        for (long i = 0; i < count; i++)
            TASK(advance, .id = step * count + i, .in = {i % 8 == 0 ? field : NULL}, .inout = &patches[i]);
        TASK(solve_field, .id = step, .in = {&patches[0], &patches[count / 2]}, .inout = field);
    }
}

KERNEL(answer)
{
    sleep_ms(4);
}

static void tenant(int thread, int workers)
{
    enum { REQUESTS = 30 };
    long rounds = thread == 0 ? 1 : REQUESTS, count = thread == 0 ? REQUESTS * (workers * 7L / 8) : 1;
    cell *answers = cells_new(count);
    for (long round = 0; round < rounds; round++) {
        TASK_SCOPE () {
            for (long i = 0; i < count; i++) TASK(answer, .id = thread, .inout = &answers[i]);
        }
        result_add(answers[count - 1]);
    }
}

/* One thread submits a large batch, while a few others each wait for one task after another. If the batch
 * holds them up, the run takes nearly twice as long. */
static void unequal_threads(int workers)
{
    threads_run(1 + (workers + 7) / 8, tenant);
}

const struct program sharing_programs[] = {
    {.name = "waiting-threads", .run = waiting_threads},
    {.name = "few-on-device", .run = few_on_device, .uses_device = true},
    {.name = "unequal-threads", .run = unequal_threads},
    {0},
};
