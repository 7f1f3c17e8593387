#include "expect.h"

#include <weft/mpi.h>

static void relax_cpu(void *const *arg)
{
    const double *from = arg[0];
    weft_arg(arg, 2, double) = from[weft_arg(arg, 1, size_t) + 1] + 1;
}

int main(void)
{
    static weft_kernel relax = {.name = "relax", .cpu = relax_cpu};
    int provided, rank;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    size_t n = 1, ld = 3;
    int up = 1 - rank;
    double u[9] = {[4] = 10 * rank}, v[9] = {0}, ghost[1], residual = rank + 1;
#include "clusters/messages.inc"
    expect(weft_wait() == 0 && ghost[0] == 10 * up + 1 && residual == 3);
    MPI_Finalize();
}
