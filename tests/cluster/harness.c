#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int rank, ranks;

static void fill_cpu(void *const *arg)
{
    long *x = arg[0];
    for (size_t i = 0; i < weft_arg(arg, 1, size_t); i++) x[i] = weft_arg(arg, 2, long) + (long)i;
}

void submit_fill(long *x, size_t count, long first)
{
    static weft_kernel fill = {.name = "fill", .cpu = fill_cpu};
    weft_task(&fill, weft_out(x, count), weft_value(count), weft_value(first));
}

void ranks_meet(void)
{
    MPI_Request request;
    MPI_Ibarrier(WORLD, &request);
    for (int met = 0; MPI_Test(&request, &met, MPI_STATUS_IGNORE), !met;) usleep(100);
}

int main(int argc, char **argv)
{
    int level, ran = 0;
    long x = 0;
    require_failure(weft_mpi_send(weft_in(&x, 1), 0, 0, WORLD), "MPI must be started by MPI_Init_thread");
    require_failure(weft_shutdown(), "MPI_THREAD_MULTIPLE");
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    MPI_Comm unknown; /* to Weft, which has yet to make a call of MPI */
    MPI_Comm_dup(WORLD, &unknown);
    require(MPI_Comm_free(&unknown) == MPI_SUCCESS && unknown == MPI_COMM_NULL);
    for (int workers = 1; workers <= 2; workers++) {
        require_ok(weft_init(&(weft_config){.workers = workers}));
        for (const test *t = tests; t->name; t++) {
            if (argc > 1 ? strcmp(argv[1], t->name) != 0 : t->only_by_name) continue;
            if (rank == 0) fprintf(stderr, "%s, with %d workers\n", t->name, workers);
            t->run();
            require_ok(weft_wait());
            ranks_meet();
            ran++;
        }
        require_ok(weft_shutdown());
    }
    require(ran > 0);

    /* MPI_Finalize finishes what is left. */
    static long last;
    last = rank;
    require_ok(weft_mpi_allreduce(weft_inout(&last, 1), &weft_max_i64, WORLD));
    MPI_Finalize();
    require(last == ranks - 1);
    require_failure(weft_mpi_send(weft_in(&x, 1), 0, 0, WORLD), "MPI_Finalize has been called");
    return EXIT_SUCCESS;
}
