/* A process whose launcher has started others, which its MPI does not see. */
#include <require.h>
#include <stdlib.h>
#include <weft/arrays.h>
#include <weft/mpi.h>

#define COMPLAINT "the launcher started 3 processes or more, but MPI_COMM_WORLD has only this one"

int main(void)
{
    int level;
    long x = 1;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    setenv("PMI_RANK", "1", 1);
    setenv("PMI_SIZE", "3", 1);
    require_failure(weft_allreduce(weft_inout(&x, 1), &weft_sum_i64), COMPLAINT);
    require_failure(weft_wait(), COMPLAINT);
    require(!weft_array_create(&(weft_layout){.element = 1, .size = {1}}));
    require_failure(weft_mpi_allreduce(weft_inout(&x, 1), &weft_sum_i64, MPI_COMM_WORLD), COMPLAINT);
    require_failure(weft_wait(), COMPLAINT);
    require_ok(weft_mpi_allreduce(weft_inout(&x, 1), &weft_sum_i64, MPI_COMM_SELF));
    require(weft_wait() == WEFT_OK && x == 1);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
