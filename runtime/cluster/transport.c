/* Carries the messages of distributed arrays, on the duplicate of a communicator. */
#include "audit.h"

#include "condition.h"
#include <stdio.h>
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

/* At MPI_THREAD_SERIALIZED the program may call MPI whenever it has control. So there each call on arrays
 * waits for its own messages, and between such calls no thread of Weft's touches MPI. */
static bool is_serialized, call_has_messages;

static void call_add_message(void)
{
    if (!is_serialized || call_has_messages) return;
    call_has_messages = true;
    traffic_pause(false);
}

static bool messages_are_over(const void *unused)
{
    (void)unused;
    return audit_is_idle();
}

static void transport_end_call(void)
{
    static weft_kernel kernel = {.name = "(messages)"};
    if (!call_has_messages) return;
    condition_await(&kernel, messages_are_over, NULL);
    call_has_messages = false;
    traffic_pause(true);
}

static int transport_send(weft_item in, int rank, weft_item site)
{
    call_add_message();
    return message_submit(line, &line->own, true, in, rank, tag_of(counts[rank].sent++), site);
}

static int transport_recv(weft_item out, int rank, weft_item site)
{
    call_add_message();
    return message_submit(line, &line->own, false, out, rank, tag_of(counts[rank].received++), site);
}

static int transport_allreduce(weft_item inout, const weft_reducer *op, weft_item site)
{
    call_add_message();
    return collective_submit_stamped(inout, op, line->shared.comm, site);
}

static void transport_abandon(const char *cause)
{
    traffic_abandon("%s", cause);
}

static int join_refuse(const char *fault)
{
    return weft_refuse(NULL, 0, WEFT_EINVAL, "arrays cannot use MPI: %s", fault);
}

static int line_join(MPI_Comm comm, bool all_join)
{
    struct line *found;
    const char *fault = line_find(comm, MPI_THREAD_SERIALIZED, &found);
    if (fault) return join_refuse(fault);
    is_serialized = line_thread_level() == MPI_THREAD_SERIALIZED;
    struct counts *counters = calloc((size_t)found->ranks, sizeof *counters);
    uint64_t *agreed = calloc((size_t)found->ranks, sizeof *agreed);
    int status =
        counters && agreed
            ? weft_join(&(weft_transport){WEFT_TRANSPORT_ABI, found->rank, found->ranks, transport_send,
                                          transport_recv, transport_allreduce, transport_abandon,
                                          &audit_ledger, is_serialized ? transport_end_call : NULL})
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
    const char *fault = line_find(comm, MPI_THREAD_SERIALIZED, &given);
    if (!fault && given->is_inter) fault = "the communicator is an intercommunicator";
    if (!fault && comm == MPI_COMM_SELF) return weft_join(NULL);
    if (!fault) fault = mpi_fault(MPI_Comm_dup(comm, &comm));
    if (fault) return join_refuse(fault);
    int status = line_join(comm, true);
    if (status) traffic_require(MPI_Comm_free(&comm), "freeing a communicator");
    return status;
}

/* MPI_Finalize waits for the other ranks. One that gives up must not, and the launcher then ends them. */
static void finalize(int status, void *starter)
{
    int ended;
    if (status != 0 || getpid() != (pid_t)(intptr_t)starter) return;
    const char *fault = mpi_fault(MPI_Finalized(&ended) ?: ended ? MPI_SUCCESS : MPI_Finalize());
    if (fault) fprintf(stderr, "weft: MPI did not end well: %s\n", fault);
}

/* runtime/arrays/group.c looks this up by name. */
WEFT_API int weft_mpi_join_world(void);

int weft_mpi_join_world(void)
{
    int begun, level, code = MPI_Initialized(&begun);
    if (code != MPI_SUCCESS) return join_refuse(mpi_fault(code));
    if (!begun && !weft_is_launched()) return 0;
    if (!begun) {
        code = MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
        if (code != MPI_SUCCESS)
            return weft_refuse(NULL, 0, WEFT_ESYSTEM, "MPI could not start: it gave error %d", code);
        on_exit(finalize, (void *)(intptr_t)getpid());
    }
    return line_join(MPI_COMM_WORLD, !begun);
}
