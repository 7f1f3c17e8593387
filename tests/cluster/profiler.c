/* A tool on MPI's profiling interface, for mixing.c. */
#include <mpi.h>

_Atomic int profiled_receives, profiled_frees, profiled_sends;

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    profiled_receives++;
    return PMPI_Irecv(buf, count, datatype, source, tag, comm, request);
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    profiled_sends++;
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Comm_free(MPI_Comm *comm)
{
    profiled_frees++;
    return PMPI_Comm_free(comm);
}
