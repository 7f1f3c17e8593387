/* Linked into a program, this delays its messages by BENCH_DELAY seconds. */
#include <mpi.h>
#include <stdlib.h>

#include "cluster/delay.h"

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    const char *seconds = getenv("BENCH_DELAY");
    int code = PMPI_Init_thread(argc, argv, required, provided);
    if (seconds) delay_set(strtod(seconds, NULL));
    return code;
}
