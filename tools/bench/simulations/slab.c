#include "slab.h"

#include <err.h>
#include <limits.h>
#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

slab slab_start(int layers, int halo, size_t layer_bytes, bool is_periodic)
{
    int level, rank, ranks;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (layers / ranks < halo) errx(2, "the baseline needs %d layers for each rank", halo);
    if (layer_bytes > (size_t)(INT_MAX / halo)) errx(2, "a halo does not fit in one message");
    int first = (int)((long)layers * rank / ranks), past = (int)((long)layers * (rank + 1) / ranks);
    return (slab){.rank = rank,
                  .below = rank > 0 || is_periodic ? (rank + ranks - 1) % ranks : MPI_PROC_NULL,
                  .above = rank < ranks - 1 || is_periodic ? (rank + 1) % ranks : MPI_PROC_NULL,
                  .first = first,
                  .count = past - first,
                  .halo = halo,
                  .layer_bytes = layer_bytes};
}

void *slab_allocate(const slab *self)
{
    enum { HUGE_PAGE = 2 << 20 };
    size_t count = self->count + 2 * (size_t)self->halo;
    char *layers = calloc(count, self->layer_bytes);
    if (!layers) errx(1, "out of memory for the grid");
    /* Weft's arrays have huge pages too. */
    size_t bytes = count * self->layer_bytes, skipped = -(uintptr_t)layers % HUGE_PAGE;
    if (bytes > skipped) madvise(layers + skipped, bytes - skipped, MADV_HUGEPAGE);
    return layers;
}

void slab_exchange(const slab *self, void *layers)
{
    int bytes = self->halo * (int)self->layer_bytes;
    char *bottom = layers, *top = bottom + self->count * self->layer_bytes;
    MPI_Request sends[2];
    MPI_Isend(bottom + bytes, bytes, MPI_BYTE, self->below, 0, MPI_COMM_WORLD, &sends[0]);
    MPI_Isend(top, bytes, MPI_BYTE, self->above, 1, MPI_COMM_WORLD, &sends[1]);
    MPI_Recv(top + bytes, bytes, MPI_BYTE, self->above, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(bottom, bytes, MPI_BYTE, self->below, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);
}

double slab_clock(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}
