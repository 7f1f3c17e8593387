/* Carries the messages of distributed arrays, on the duplicate of a communicator. */
#include "audit.h"

#include <stdlib.h>
#include <unistd.h>

static struct line *line;
static uint32_t tag_count;
static struct counts {
    uint32_t sent, received;
} * counts;

/* A message meets its receive only if both ranks have made the same calls. Successive ones get different
 * tags, so that none waits for another. Those that happen to share a tag still match in order. */
static int tag_of(uint32_t number)
{
    return AUDIT_TAG + 1 + (int)(((uint32_t)(audit_ledger.digest >> 32) + number) % tag_count);
}

static int transport_send(weft_item in, int rank, weft_item site)
{
    return message_submit(line, &line->own, true, in, rank, tag_of(counts[rank].sent++), site);
}

static int transport_recv(weft_item out, int rank, weft_item site)
{
    return message_submit(line, &line->own, false, out, rank, tag_of(counts[rank].received++), site);
}

static int transport_allreduce(weft_item inout, const weft_reducer *op, weft_item site)
{
    return collective_submit_stamped(inout, op, line->shared.comm, site);
}

static void transport_abandon(const char *cause)
{
    traffic_abandon("%s", cause);
}

static int line_join(MPI_Comm comm, bool all_join)
{
    struct line *found;
    const char *fault = line_find(comm, &found);
    if (fault) return weft_refuse(NULL, 0, WEFT_EINVAL, "arrays cannot use MPI: %s", fault);
    struct counts *counters = calloc((size_t)found->ranks, sizeof *counters);
    uint64_t *agreed = calloc((size_t)found->ranks, sizeof *agreed);
    int status = counters && agreed
                     ? weft_join(&(weft_transport){WEFT_TRANSPORT_ABI, found->rank, found->ranks,
                                                   transport_send, transport_recv, transport_allreduce,
                                                   transport_abandon, &audit_ledger})
                     : weft_refuse(NULL, 0, WEFT_ENOMEM, OUT_OF_MEMORY);
    if (status) {
        free(counters);
        free(agreed);
        return status;
    }
    line = found;
    counts = counters;
    tag_count = (uint32_t)tag_limit() - AUDIT_TAG;
    audit_open(line, agreed, all_join);
    return 0;
}

/* Arrays keep a duplicate, so the program may free its communicator. */
int weft_mpi_join(MPI_Comm comm)
{
    struct line *given;
    const char *fault = line_find(comm, &given);
    if (!fault && given->is_inter) fault = "the communicator is an intercommunicator";
    if (fault) return weft_refuse(NULL, 0, WEFT_EINVAL, "arrays cannot use MPI: %s", fault);
    MPI_Comm_dup(comm, &comm);
    int status = line_join(comm, true);
    if (status) MPI_Comm_free(&comm);
    return status;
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
    return line_join(MPI_COMM_WORLD, !begun);
}
