/* Arrays at MPI_THREAD_SERIALIZED. Weft's polls are watched through MPI's profiling interface. */
#include <require.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <weft/arrays.h>
#include <weft/mpi.h>

enum { PIECE = 20000, PIECES = 4, COUNT = PIECE * PIECES, STEPS = 20 };

static atomic_bool program_has_mpi;

int MPI_Testsome(int incount, MPI_Request array_of_requests[], int *outcount, int array_of_indices[],
                 MPI_Status array_of_statuses[])
{
    require(!program_has_mpi);
    return PMPI_Testsome(incount, array_of_requests, outcount, array_of_indices, array_of_statuses);
}

int MPI_Improbe(int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message, MPI_Status *status)
{
    require(!program_has_mpi);
    return PMPI_Improbe(source, tag, comm, flag, message, status);
}

static void next_cpu(void *const *arg)
{
    for (int i = 0; i < PIECE; i++) ((long *)arg[0])[i] = ((const long *)arg[1])[i] + 1;
}

/* Nothing is waited for before the program's own call, and the peer may need this rank's tasks to get there.
 */
static void barrier_hold(void)
{
    program_has_mpi = true;
    MPI_Barrier(MPI_COMM_WORLD);
    program_has_mpi = false;
}

int main(int argc, char **argv)
{
    static weft_kernel next = {.name = "next", .cpu = next_cpu};
    static long all[COUNT];
    int level;
    long sum = 1;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
    if (level != MPI_THREAD_SERIALIZED) return MPI_Finalize(), 77;
    weft_array *a = weft_array_create(
        &(weft_layout){.element = sizeof(long), .size = {COUNT}, .piece = {PIECE}, .spread = WEFT_CYCLIC});
    require(a != NULL);
    for (int step = 1; step <= STEPS; step++) {
        require_ok(
            weft_array_task(&next, weft_piece_out(a, step % PIECES), weft_piece_in(a, (step - 1) % PIECES)));
        barrier_hold();
    }
    weft_array_gather(a, weft_out(all, COUNT), WEFT_EVERY_RANK);
    weft_allreduce(weft_inout(&sum, 1), &weft_sum_i64);
    barrier_hold();
    weft_array_destroy(a);
    require(weft_wait() == WEFT_OK && sum == weft_ranks() && all[0] == STEPS && all[COUNT - 1] == STEPS - 1);

    require_failure(weft_mpi_send(weft_in(&sum, 1), 0, 0, MPI_COMM_WORLD), "with MPI_THREAD_MULTIPLE");
    weft_wait();
    MPI_Finalize();
    return EXIT_SUCCESS;
}
