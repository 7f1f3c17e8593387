/* Times one program on one runtime, and checks the result against a sequential run that does not sleep. */
#include "irregular/harness.h"

#include <err.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "support.h"

static const struct program *const themes[] = {cost_programs, nesting_programs, flow_programs,
                                               sharing_programs, NULL};

enum { MOST_CELLS = 1 << 20, SETTLE_US = 20000 };

static struct {
    const struct program *program;
    int workers;
    double sleep_scale, seconds;
    unsigned limit_seconds;
    bool is_sequential;
    cell *cells;
    atomic_long cell_count;
    _Atomic cell result;
    cell timed_result;
    bool is_timed;
} run;

/* The sleeps that the sequential run asks for. A task's time leaves out its children's. */
static struct {
    double total_ms, task_ms, longest_ms;
} work;

void sleep_ms(double ms)
{
    if (run.is_sequential) {
        work.total_ms += ms;
        work.task_ms += ms;
        return;
    }
    long ns = (long)(ms * run.sleep_scale * 1e6);
    struct timespec left = {ns / 1000000000, ns % 1000000000};
    while (ns > 0 && clock_nanosleep(CLOCK_MONOTONIC, 0, &left, &left) == EINTR) continue;
}

long dice(long seed, long limit)
{
    return (long)(word_scramble((uint64_t)seed + 1) % (uint64_t)limit);
}

cell *cells_new(long count)
{
    long first = atomic_fetch_add(&run.cell_count, count);
    if (first + count > MOST_CELLS) errx(1, "a program may have %d cells", MOST_CELLS);
    return run.cells + first;
}

void result_add(cell value)
{
    atomic_fetch_add_explicit(&run.result, word_scramble(value), memory_order_relaxed);
}

static cell inputs_hash(const struct task *task, cell hash)
{
    for (int i = 0; i < MOST_INPUTS; i++)
        if (task->in[i]) hash = word_scramble(hash + *task->in[i]);
    return word_scramble(hash + (task->inout ? *task->inout : 0));
}

/* The inputs are read on both sides of the sleep, to catch a writer that is late and one that is early. */
void task_perform(const struct kernel *kernel, const struct task *task)
{
    cell hash = inputs_hash(task, word_scramble((cell)task->id) + (cell)task->size + 1);
    kernel->run(task);
    hash = inputs_hash(task, hash);
    if (task->out) *task->out = hash;
    if (task->inout) *task->inout = hash;
    result_add(hash);
}

void task_submit(struct kernel *kernel, const struct task *task)
{
    if (!run.is_sequential) {
        runtime_submit(kernel, task);
        return;
    }
    double parent_ms = work.task_ms;
    work.task_ms = 0;
    task_perform(kernel, task);
    if (work.task_ms > work.longest_ms) work.longest_ms = work.task_ms;
    work.task_ms = parent_ms;
}

void tasks_wait(void)
{
    if (!run.is_sequential) runtime_wait();
}

void threads_run(int count, void (*body)(int thread, int workers))
{
    if (run.is_sequential) {
        for (int thread = 0; thread < count; thread++) body(thread, run.workers);
    } else {
        runtime_threads(count, body, run.workers);
    }
}

/* Also clears the cells and the result for another run. */
static cell result_take(void)
{
    for (long i = atomic_exchange(&run.cell_count, 0); i-- > 0; run.cells[i] = 0) result_add(run.cells[i]);
    return atomic_exchange(&run.result, 0);
}

/* The clock starts once the new threads have had time to become idle. */
void program_time(void)
{
    usleep(SETTLE_US);
    run.result = 0; /* a runtime may have run a task to start up */
    alarm(run.limit_seconds);
    double start = clock_seconds();
    TASK_SCOPE () {
        run.program->run(run.workers);
    }
    run.seconds = clock_seconds() - start;
    alarm(0);
    cell result = result_take();
    if (run.is_timed && result != run.timed_result) errx(1, "two passes of %s differ", run.program->name);
    run.timed_result = result;
    run.is_timed = true;
}

int main(int argc, char **argv)
{
    for (const struct program *const *theme = themes; *theme; theme++) {
        for (const struct program *program = *theme; program->name; program++) {
            if (argc == 1) puts(program->name);
            if (argc > 1 && strcmp(program->name, argv[1]) == 0) run.program = program;
        }
    }
    if (argc == 1) return 0;
    if (!run.program || argc < 3 || argc > 5)
        errx(2, "takes PROGRAM WORKERS [LIMIT-SECONDS [SLEEP-SCALE]], or nothing to list the programs");
    run.workers = (int)integer_parse(argv[2], "the worker count", 1, 1024);
    run.limit_seconds = argc > 3 ? (unsigned)integer_parse(argv[3], "the limit", 0, 3600) : 0;
    run.sleep_scale = argc > 4 ? number_parse(argv[4], "the scale", 0, 1000) : 1;
    run.cells = memory_get(MOST_CELLS, sizeof(cell));

    prctl(PR_SET_TIMERSLACK, 1000); /* in ns; new threads inherit it */
    runtime_run(run.program, run.workers);

    run.is_sequential = true;
    run.program->run(run.workers);
    if (run.timed_result != result_take())
        errx(1, "%s did not give the sequential result", run.program->name);
    printf("%.3f ms; longest task %.3f ms; work %.3f ms\n", run.seconds * 1e3, work.longest_ms,
           work.total_ms);
    free(run.cells);
    return 0;
}
