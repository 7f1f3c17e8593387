#include "contention/workloads.h"

#include <err.h>
#include <glib.h>
#include <time.h>
#include <weft/opencl.h>

#include "contention/recorder.h"
#include "support.h"

enum { TASKS_PER_WORKER = 256, LONG_US = 3000, DEVICE_US = 200 };

/* Changed by operators, which the hooks do not see. */
static _Atomic long tasks_run, slept_us;

static int short_us;
static int64_t *cells; /* one for each task */

void status_require(int status)
{
    if (status != 0) errx(1, "%s", weft_error());
}

static void wait_counted(int (*wait)(void))
{
    recorder_wait_begin();
    status_require(wait());
    recorder_wait_end();
}

static void task_sleep(long us)
{
    if (us) clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){.tv_nsec = us * 1000}, NULL);
    tasks_run++;
    slept_us += us;
}

/* From half to one and a half times short_us, so that the workers do not wake in step. */
static void short_cpu(void *const *arg)
{
    task_sleep(short_us / 2 + (long)(word_scramble((uint64_t)weft_arg(arg, 0, long)) % short_us));
}

static void long_cpu(G_GNUC_UNUSED void *const *arg)
{
    task_sleep(LONG_US);
}

static weft_kernel short_kernel = {.name = "short", .cpu = short_cpu};
static weft_kernel long_kernel = {.name = "long", .cpu = long_cpu};

static void independent(long tasks)
{
    for (long i = 0; i < tasks; i++) weft_task(&short_kernel, weft_value(i), weft_out(&cells[i], 1));
}

static void independent_long(long tasks)
{
    for (long i = 0; i < tasks / 2; i++) weft_task(&long_kernel, weft_out(&cells[i], 1));
}

static void stencil(long tasks)
{
    enum { STEPS = 32 };
    long width = tasks / STEPS;
    for (long step = 0; step < STEPS; step++) {
        int64_t *from = cells + step % 2 * (width + 2), *to = cells + (step + 1) % 2 * (width + 2);
        for (long i = 0; i < width; i++)
            weft_task(&short_kernel, weft_value(step * width + i), weft_in(&from[i], 3),
                      weft_out(&to[i + 1], 1));
    }
}

static weft_kernel halve_kernel;

static void halve_cpu(void *const *arg)
{
    long first = weft_arg(arg, 0, long), count = weft_arg(arg, 1, long);
    if (count == 1) {
        short_cpu(arg);
        return;
    }
    weft_task(&halve_kernel, weft_value(first), weft_value(count / 2));
    weft_task(&halve_kernel, weft_value(first + count / 2), weft_value(count - count / 2));
    status_require(weft_wait());
    task_sleep(0);
}

static weft_kernel halve_kernel = {.name = "halve", .cpu = halve_cpu};

static void recursion(long tasks)
{
    weft_task(&halve_kernel, weft_value(0L), weft_value(tasks));
}

static void priorities(long tasks)
{
    enum { LEVELS = 7 };
    for (long i = 0; i < tasks; i++)
        weft_task(&short_kernel, weft_value(i), weft_out(&cells[i], 1), weft_priority(i % LEVELS));
}

static void reductions(long tasks)
{
    enum { SUMS = 4 };
    for (long i = 0; i < tasks; i++)
        weft_task(&short_kernel, weft_value(i), weft_reduce(&cells[i % SUMS], 1, &weft_sum_i64));
}

/* Floating-point sums are combined in program order, which integer ones need not be. */
static void float_reduction(long tasks)
{
    static double sum;
    for (long i = 0; i < tasks; i++)
        weft_task(&short_kernel, weft_value(i), weft_reduce(&sum, 1, &weft_sum_f64));
}

static void CL_CALLBACK device_sleep(G_GNUC_UNUSED void *argument)
{
    g_usleep(DEVICE_US);
    tasks_run++;
}

static int device_enqueue(void *queue, G_GNUC_UNUSED void *const *arg)
{
    char unused = 0;
    return clEnqueueNativeKernel(queue, device_sleep, &unused, sizeof unused, 0, NULL, NULL, 0, NULL, NULL);
}

/* Each cell is updated twice, so CPU tasks also read what the device wrote. */
static void few_of(weft_kernel *rare, long tasks)
{
    enum { RARE_ONE_IN = 251 };
    for (long i = 0; i < tasks; i++)
        weft_task(i % RARE_ONE_IN ? &short_kernel : rare, weft_value(i),
                  weft_inout(&cells[i % (tasks / 2)], 1));
}

static void few_on_device(long tasks)
{
    static weft_kernel kernel = {.name = "device_only", .enqueue = device_enqueue};
    few_of(&kernel, tasks);
}

static void few_with_choice(long tasks)
{
    static weft_kernel kernel = {.name = "either", .cpu = long_cpu, .enqueue = device_enqueue};
    few_of(&kernel, tasks);
}

enum { WAITING_THREADS = 32, ROUNDS = 16 };

struct client {
    long first, count;
};

static void *client_main(void *argument)
{
    const struct client *client = argument;
    for (int round = 0; round < ROUNDS; round++) {
        status_require(weft_scope_begin());
        for (long i = client->first; i < client->first + client->count; i++)
            weft_task(&short_kernel, weft_value(i * ROUNDS + round), weft_out(&cells[i], 1));
        wait_counted(weft_scope_end);
    }
    return NULL;
}

static void waiting_threads(long tasks)
{
    struct client clients[WAITING_THREADS];
    GThread *threads[WAITING_THREADS];
    long count = MAX(1, tasks / WAITING_THREADS / ROUNDS);
    for (int i = 0; i < WAITING_THREADS; i++) {
        clients[i] = (struct client){i * count, count};
        threads[i] = g_thread_new("client", client_main, &clients[i]);
    }
    for (int i = 0; i < WAITING_THREADS; i++) g_thread_join(threads[i]);
}

const struct workload workloads[] = {
    {.name = "independent", .submit = independent},
    {.name = "independent-3ms", .submit = independent_long},
    {.name = "stencil", .submit = stencil},
    {.name = "recursion", .submit = recursion},
    {.name = "priorities", .submit = priorities},
    {.name = "reductions", .submit = reductions},
    {.name = "float-reduction", .submit = float_reduction},
    {.name = "few-on-device", .submit = few_on_device, .uses_device = true},
    {.name = "few-with-choice", .submit = few_with_choice, .uses_device = true},
    {.name = "waiting-threads", .submit = waiting_threads},
    {0},
};

struct totals workload_run(const struct workload *workload, int workers, int mean_us)
{
    short_us = mean_us;
    long tasks = (long)TASKS_PER_WORKER * workers;
    cells = g_new0(int64_t, tasks);
    tasks_run = 0;
    slept_us = 0;
    workload->submit(tasks);
    wait_counted(weft_wait);
    g_free(cells);
    return (struct totals){tasks_run, 1e-6 * (double)slept_us};
}
