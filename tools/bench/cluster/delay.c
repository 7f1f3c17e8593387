#include "cluster/delay.h"

#include <err.h>
#include <mpi.h>

#include "support.h"

enum { MOST_HELD = 4096 };

static double delay;
static MPI_Comm stamps = MPI_COMM_NULL; /* each message's time of arrival goes ahead of it */

/* Messages that have been probed, and then their requests, until they are due. */
static struct held {
    MPI_Message message;
    MPI_Request request;
    int hidden_at;
    double due;
} held[MOST_HELD];
static int held_count;

void delay_set(double seconds)
{
    if (stamps == MPI_COMM_NULL) PMPI_Comm_dup(MPI_COMM_WORLD, &stamps);
    PMPI_Barrier(stamps);
    delay = seconds;
    held_count = 0;
    PMPI_Barrier(stamps);
}

static double stamp_receive(const MPI_Status *status)
{
    double due;
    PMPI_Recv(&due, 1, MPI_DOUBLE, status->MPI_SOURCE, status->MPI_TAG, stamps, MPI_STATUS_IGNORE);
    return due;
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    if (delay > 0) PMPI_Send(&(double){clock_seconds() + delay}, 1, MPI_DOUBLE, dest, tag, stamps);
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Recv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
             MPI_Status *status)
{
    MPI_Status own;
    int code = PMPI_Recv(buf, count, datatype, source, tag, comm, &own), found;
    if (status != MPI_STATUS_IGNORE) *status = own;
    for (double due = delay > 0 && source != MPI_PROC_NULL ? stamp_receive(&own) : 0;
         due > 0 && clock_seconds() < due;)
        PMPI_Iprobe(source, tag, stamps, &found, MPI_STATUS_IGNORE);
    return code;
}

int MPI_Improbe(int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message, MPI_Status *status)
{
    int code = PMPI_Improbe(source, tag, comm, flag, message, status);
    if (delay == 0 || !*flag) return code;
    if (held_count == MOST_HELD) errx(1, "more than %d messages are being delayed", MOST_HELD);
    held[held_count++] = (struct held){*message, MPI_REQUEST_NULL, -1, stamp_receive(status)};
    return code;
}

int MPI_Imrecv(void *buf, int count, MPI_Datatype type, MPI_Message *message, MPI_Request *request)
{
    int i = 0;
    while (i < held_count && held[i].message != *message) i++;
    int code = PMPI_Imrecv(buf, count, type, message, request);
    if (i < held_count) held[i] = (struct held){MPI_MESSAGE_NULL, *request, -1, held[i].due};
    return code;
}

int MPI_Testsome(int incount, MPI_Request array_of_requests[], int *outcount, int array_of_indices[],
                 MPI_Status array_of_statuses[])
{
    double now = held_count ? clock_seconds() : 0;
    for (int i = held_count; i-- > 0;) {
        if (held[i].request == MPI_REQUEST_NULL) continue;
        for (int j = 0; j < incount && now < held[i].due; j++) {
            if (array_of_requests[j] != held[i].request) continue;
            array_of_requests[j] = MPI_REQUEST_NULL;
            held[i].hidden_at = j;
        }
        if (now >= held[i].due) held[i] = held[--held_count];
    }
    int code = PMPI_Testsome(incount, array_of_requests, outcount, array_of_indices, array_of_statuses);
    for (int i = 0; i < held_count; i++) {
        if (held[i].hidden_at < 0) continue;
        array_of_requests[held[i].hidden_at] = held[i].request;
        held[i].hidden_at = -1;
        if (*outcount == MPI_UNDEFINED) *outcount = 0;
    }
    return code;
}
