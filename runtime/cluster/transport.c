/* Carries the messages of distributed arrays, on the duplicate of a communicator. */
#include "line.h"

#include <stdlib.h>
#include <unistd.h>
#include <weft/transport.h>

/* Successive messages of a pair get successive tags, so that none waits for another. Those that come to share
 * a tag still match in order. */
enum { TAGS = 32768 };

static struct line *line;
static struct tags {
    uint16_t sent, received;
} * tags;

static int transport_send(weft_item in, int rank, weft_item site)
{
    return message_submit(line, &line->own, true, in, rank, tags[rank].sent++ % TAGS, site);
}

static int transport_recv(weft_item out, int rank, weft_item site)
{
    return message_submit(line, &line->own, false, out, rank, tags[rank].received++ % TAGS, site);
}

static int transport_allreduce(weft_item inout, const weft_reducer *op, weft_item site)
{
    return weft_mpi_allreduce_at(inout, op, line->shared.comm, site);
}

int weft_mpi_join(MPI_Comm comm)
{
    struct line *found;
    const char *fault = line_find(comm, &found);
    if (fault) return weft_refuse(NULL, 0, WEFT_EINVAL, "arrays cannot use MPI: %s", fault);
    struct tags *counters = calloc((size_t)found->ranks, sizeof *counters);
    if (!counters) return weft_refuse(NULL, 0, WEFT_ENOMEM, OUT_OF_MEMORY);
    int status = weft_join(&(weft_transport){WEFT_TRANSPORT_ABI, found->rank, found->ranks, transport_send,
                                             transport_recv, transport_allreduce});
    if (status) {
        free(counters);
        return status;
    }
    line = found;
    tags = counters;
    return 0;
}

/* MPI_Finalize waits for the other ranks. One that gives up must not, and the launcher then ends them. */
static void finalize(int status, void *starter)
{
    int ended;
    MPI_Finalized(&ended);
    if (status == 0 && !ended && getpid() == (pid_t)(intptr_t)starter) MPI_Finalize();
}

/* runtime/arrays/group.c looks this up by name. */
WEFT_API int weft_mpi_join_world(void);

int weft_mpi_join_world(void)
{
    int begun, level;
    MPI_Initialized(&begun);
    if (!begun && !weft_is_launched()) return 0;
    if (!begun) {
        MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
        on_exit(finalize, (void *)(intptr_t)getpid());
    }
    return weft_mpi_join(MPI_COMM_WORLD);
}
