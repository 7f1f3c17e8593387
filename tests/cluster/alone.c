/* A program that is linked with libweft-mpi, and started with no launcher. */
#include <require.h>
#include <stdlib.h>
#include <weft/arrays.h>
#include <weft/mpi.h>

int main(void)
{
    int begun;
    long x = 3;
    require(weft_ranks() == 1 && weft_allreduce(weft_inout(&x, 1), &weft_sum_i64) == WEFT_OK);
    require(weft_wait() == WEFT_OK && x == 3);
    MPI_Initialized(&begun);
    require(!begun);
    require_failure(weft_mpi_join(MPI_COMM_WORLD), "MPI must be started by MPI_Init_thread");
    require_failure(weft_shutdown(), "arrays cannot use MPI");
    return EXIT_SUCCESS;
}
