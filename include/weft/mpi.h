/* Messages as tasks; the pkg-config name is weft-mpi. MPI must be running at MPI_THREAD_MULTIPLE.
 *
 * Each call submits one task and returns as weft_submit does. Accesses may have any shape, and only their
 * number of bytes has to agree between ranks. docs/clusters.md has the full contract. */
#ifndef WEFT_MPI_H
#define WEFT_MPI_H

/* MPI's own C++ classes are gone from the standard, and would need another library. */
#ifndef OMPI_SKIP_MPICXX
#define OMPI_SKIP_MPICXX 1
#endif
#ifndef MPICH_SKIP_MPICXX
#define MPICH_SKIP_MPICXX 1
#endif

#include <mpi.h>
#include <weft.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Messages of one pair and tag match in the order of their submission. */
#define weft_mpi_send(in, rank, tag, comm) weft_mpi_send_at(in, rank, tag, comm, weft_here())
#define weft_mpi_recv(out, rank, tag, comm) weft_mpi_recv_at(out, rank, tag, comm, weft_here())

/* Every rank of `comm` submits the same collectives in the same order. `op` is a weft_reducer.
 * An access that only the root needs is ignored on the others. The first collective on a communicator returns
 * once all ranks have submitted theirs. */
#define weft_mpi_allreduce(inout, op, comm) weft_mpi_allreduce_at(inout, op, comm, weft_here())
#define weft_mpi_reduce(inout, op, root, comm) weft_mpi_reduce_at(inout, op, root, comm, weft_here())
#define weft_mpi_bcast(inout, root, comm) weft_mpi_bcast_at(inout, root, comm, weft_here())
#define weft_mpi_allgather(in, out, comm) weft_mpi_allgather_at(in, out, comm, weft_here())
#define weft_mpi_gather(in, out, root, comm) weft_mpi_gather_at(in, out, root, comm, weft_here())
#define weft_mpi_scatter(in, out, root, comm) weft_mpi_scatter_at(in, out, root, comm, weft_here())
#define weft_mpi_alltoall(in, out, comm) weft_mpi_alltoall_at(in, out, comm, weft_here())

/* Spreads distributed arrays over `comm`, in place of MPI_COMM_WORLD. All its ranks call this, before the
 * first use of arrays. */
WEFT_API int weft_mpi_join(MPI_Comm comm);

WEFT_API int weft_mpi_send_at(weft_item in, int rank, int tag, MPI_Comm comm, weft_item site);
WEFT_API int weft_mpi_recv_at(weft_item out, int rank, int tag, MPI_Comm comm, weft_item site);
WEFT_API int weft_mpi_allreduce_at(weft_item inout, const weft_reducer *op, MPI_Comm comm, weft_item site);
WEFT_API int weft_mpi_reduce_at(weft_item inout, const weft_reducer *op, int root, MPI_Comm comm,
                                weft_item site);
WEFT_API int weft_mpi_bcast_at(weft_item inout, int root, MPI_Comm comm, weft_item site);
WEFT_API int weft_mpi_allgather_at(weft_item in, weft_item out, MPI_Comm comm, weft_item site);
WEFT_API int weft_mpi_gather_at(weft_item in, weft_item out, int root, MPI_Comm comm, weft_item site);
WEFT_API int weft_mpi_scatter_at(weft_item in, weft_item out, int root, MPI_Comm comm, weft_item site);
WEFT_API int weft_mpi_alltoall_at(weft_item in, weft_item out, MPI_Comm comm, weft_item site);

#ifdef __cplusplus
}
#endif

#endif
