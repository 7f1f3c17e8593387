/* The programs on OpenMP. A device's kernel is a task like any other. */
#include <err.h>
#include <omp.h>

#include "adapters/server.h"
#include "irregular/harness.h"

void runtime_submit(struct kernel *kernel, const struct task *task)
{
    struct task copy = *task;
    const cell *in[MOST_INPUTS], *out[2];
    int ins = 0, outs = 0;
    for (int i = 0; i < MOST_INPUTS; i++)
        if (copy.in[i]) in[ins++] = copy.in[i];
    if (copy.out) out[outs++] = copy.out;
    if (copy.inout) out[outs++] = copy.inout;

    /* Even an empty list of dependences has a cost. OpenMP treats `out` as it does `inout`. */
    // clang-format off
    if (ins + outs == 0) {
#pragma omp task priority(copy.priority)
        task_perform(kernel, &copy);
        return;
    }
#pragma omp task priority(copy.priority) depend(iterator(i = 0 : ins), in : *in[i]) \
    depend(iterator(i = 0 : outs), inout : *out[i])
    task_perform(kernel, &copy);
    // clang-format on
}

void runtime_wait(void)
{
#pragma omp taskwait
}

/* Threads outside a team cannot give it tasks. So each becomes a task, and all share the workers. */
void runtime_threads(int count, void (*body)(int thread, int workers), int workers)
{
    TASK_SCOPE () {
        for (int thread = 0; thread < count; thread++) {
#pragma omp task firstprivate(body) /* Clang 14 crashes without the clause */
            body(thread, workers);
        }
    }
}

void runtime_run(const struct program *program, int workers)
{
    (void)program;
#pragma omp parallel num_threads(workers)
    {
        if (omp_get_num_threads() != workers) errx(1, "the team has %d threads", omp_get_num_threads());
#pragma omp barrier
#pragma omp master
        program_time();
    }
    server_check();
}
