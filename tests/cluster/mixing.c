/* The program's own calls of MPI among Weft's, on two ranks. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

#define PEER (1 - rank)

/* Then a send's call returns only once it has started, so nothing later in the program can hold it back. */
static bool mpi_is_first(void)
{
    return strncmp(getenv("LIBRARY_ORDER") ?: "", "mpi-", 4) == 0;
}

/* Rank 1 lets MPI make progress first, so a duplicate that is still being made would be further on there. */
static void own_collectives_follow_the_first_of_wefts(void)
{
    for (int duplicates = 0; duplicates < 2; duplicates++) {
        MPI_Comm comm, copy;
        MPI_Request request;
        long sum = 1;
        int mine = 1000 + rank, got = -1, found;
        MPI_Comm_dup(WORLD, &comm);
        require_ok(weft_mpi_allreduce(weft_inout(&sum, 1), &weft_sum_i64, comm));
        for (int i = 0; rank == 1 && i < 2000; i++) MPI_Iprobe(0, 0, WORLD, &found, MPI_STATUS_IGNORE);
        if (duplicates) MPI_Comm_dup(comm, &copy);
        MPI_Iallreduce(&mine, &got, 1, MPI_INT, MPI_MAX, duplicates ? copy : comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        require(got == 1001 && weft_wait() == WEFT_OK && sum == 2);
        if (duplicates) MPI_Comm_free(&copy);
        MPI_Comm_free(&comm);
    }
}

/* Rank 1 comes to its first collective only once it has what a task of rank 0's makes. */
static void tasks_run_while_a_first_collective_waits_for_its_peers(void)
{
    MPI_Comm comm;
    long x = 0, sum = 1;
    MPI_Comm_dup(WORLD, &comm);
    if (rank == 0) {
        weft_mpi_recv(weft_out(&x, 1), 1, 0, WORLD);
        submit_fill(&x, 1, 7);
        weft_mpi_send(weft_in(&x, 1), 1, 0, WORLD);
    } else {
        MPI_Sendrecv_replace(&x, 1, MPI_LONG, 0, 0, 0, 0, WORLD, MPI_STATUS_IGNORE);
    }
    weft_mpi_allreduce(weft_inout(&sum, 1), &weft_sum_i64, comm);
    require(weft_wait() == WEFT_OK && x == 7 && sum == 2);
    MPI_Comm_free(&comm);
}

/* The receive holds the task back until the submission is over. */
static void tasks_run_while_the_program_blocks_in_mpi(void)
{
    long x = 0;
    if (mpi_is_first()) return;
    if (rank == 0) {
        weft_mpi_recv(weft_out(&x, 1), 1, 0, WORLD);
        submit_fill(&x, 1, 7);
        weft_mpi_send(weft_in(&x, 1), 1, 0, WORLD);
    }
    ranks_meet();
    if (rank == 1) MPI_Sendrecv_replace(&x, 1, MPI_LONG, 0, 0, 0, 0, WORLD, MPI_STATUS_IGNORE);
    ranks_meet();
    require(weft_wait() == WEFT_OK && x == 7);
}

enum way { BLOCKING, IMMEDIATE, WILDCARD, PERSISTENT, BY_PROFILE, MATCHED, WAYS };

/* In each way that can, it is posted before the peer is told to send. */
static long receive_plainly(enum way way)
{
    long x = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Message message;
    if (way == IMMEDIATE) MPI_Irecv(&x, 1, MPI_LONG, 0, 5, WORLD, &request);
    if (way == WILDCARD) MPI_Irecv(&x, 1, MPI_LONG, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
    if (way == BY_PROFILE) PMPI_Irecv(&x, 1, MPI_LONG, 0, 5, WORLD, &request);
    if (way == PERSISTENT) MPI_Recv_init(&x, 1, MPI_LONG, 0, 5, WORLD, &request);
    if (way == PERSISTENT) MPI_Start(&request);
    MPI_Send(NULL, 0, MPI_LONG, 0, 0, WORLD);
    if (way == BLOCKING) MPI_Recv(&x, 1, MPI_LONG, 0, 5, WORLD, MPI_STATUS_IGNORE);
    if (way == MATCHED) MPI_Mprobe(0, 5, WORLD, &message, MPI_STATUS_IGNORE);
    if (way == MATCHED) MPI_Mrecv(&x, 1, MPI_LONG, &message, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): it may be null
    if (way == PERSISTENT) MPI_Request_free(&request);
    return x;
}

static void a_plain_receive_matches_after_earlier_tasks(void)
{
    for (enum way way = 0; way < WAYS; way++) {
        long got[2] = {0};
        if (rank == 0) {
            MPI_Recv(NULL, 0, MPI_LONG, 1, 0, WORLD, MPI_STATUS_IGNORE);
            for (long i = 1; i <= 3; i++) MPI_Send(&i, 1, MPI_LONG, 1, 5, WORLD);
            continue;
        }
        for (int i = 0; i < 2; i++) weft_mpi_recv(weft_out(&got[i], 1), 0, 5, WORLD);
        require(receive_plainly(way) == 3);
        require(weft_wait() == WEFT_OK && got[0] == 1 && got[1] == 2);
    }
}

static void a_posted_receive_still_hears_of_failures(void)
{
    long x[2] = {0}, y = 0;
    if (rank == 0) {
        MPI_Recv(NULL, 0, MPI_LONG, 1, 0, WORLD, MPI_STATUS_IGNORE);
        weft_task(&unlucky, weft_out(x, 1));
        weft_mpi_send(weft_in(x, 1), 1, 5, WORLD);
        require_failure(weft_wait(), "no luck");
        MPI_Send(x, 2, MPI_LONG, 1, 5, WORLD);
        MPI_Send(&(long){3}, 1, MPI_LONG, 1, 5, WORLD);
        return;
    }
    weft_mpi_recv(weft_out(x, 1), 0, 5, WORLD);
    weft_mpi_recv(weft_out(&y, 1), 0, 5, WORLD);
    require(receive_plainly(IMMEDIATE) == 3);
    require_failure(weft_wait_on(weft_in(x, 1)), "no luck");
    require_failure(weft_wait_on(weft_in(&y, 1)), "16 bytes, not 8");
    weft_wait();
}

static void count_cpu(void *const *arg)
{
    for (volatile int i = 0; i < 100000; i++) continue;
    ++*(long *)arg[0];
}

/* With one worker, the tasks are still queued when the plain send is made. */
static void a_plain_send_goes_after_earlier_tasks(void)
{
    static weft_kernel count = {.name = "count", .cpu = count_cpu};
    for (int persistent = 0; persistent < 2; persistent++) {
        long zero = 0, first = 0, second = 200, got[2];
        MPI_Request request;
        weft_mpi_recv(weft_out(&first, 1), rank, 0, WORLD);
        for (int i = 0; i < 100; i++) weft_task(&count, weft_inout(&first, 1));
        if (mpi_is_first()) weft_mpi_send(weft_in(&zero, 1), rank, 0, WORLD);
        weft_mpi_send(weft_in(&first, 1), PEER, 5, WORLD);
        if (!mpi_is_first()) weft_mpi_send(weft_in(&zero, 1), rank, 0, WORLD);
        (persistent ? MPI_Send_init : MPI_Isend)(&second, 1, MPI_LONG, PEER, 5, WORLD, &request);
        if (persistent) MPI_Start(&request);
        for (int i = 0; i < 2; i++) MPI_Recv(&got[i], 1, MPI_LONG, PEER, 5, WORLD, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): made above
        if (persistent) MPI_Request_free(&request);
        require(weft_wait() == WEFT_OK && got[0] == 100 && got[1] == 200);
    }
}

static void a_plain_send_goes_after_a_refused_one(void)
{
    long x = 0, y = 0;
    weft_mpi_recv(weft_out(&x, 1), PEER, 5, WORLD);
    weft_mpi_recv(weft_out(&y, 1), PEER, 5, WORLD);
    require_failure(weft_mpi_send(weft_out(&rank, 1), PEER, 5, WORLD), "it takes a weft_in");
    MPI_Send(&(long){3}, 1, MPI_LONG, PEER, 5, WORLD);
    require(weft_wait_on(weft_in(&y, 1)) == WEFT_OK && y == 3);
    require_failure(weft_wait_on(weft_in(&x, 1)), "had nothing to send");
    require_failure(weft_wait(), "it takes a weft_in");
}

static void send_cpu(void *const *arg)
{
    MPI_Send(&(long){1}, 1, MPI_LONG, 1, 5, WORLD);
    *(long *)arg[0] = 2;
}

/* It comes first in the program, so it must not wait for the send that waits for it. */
static void a_task_may_send_plainly_before_a_later_send(void)
{
    static weft_kernel send = {.name = "send", .cpu = send_cpu};
    long x = 0, got[2];
    if (rank == 0) {
        weft_mpi_recv(weft_out(&x, 1), 1, 0, WORLD);
        weft_task(&send, weft_inout(&x, 1));
        weft_mpi_send(weft_in(&x, 1), 1, 5, WORLD);
    }
    if (!mpi_is_first()) ranks_meet();
    if (rank == 1) {
        MPI_Send(&x, 1, MPI_LONG, 0, 0, WORLD);
        for (int i = 0; i < 2; i++) MPI_Recv(&got[i], 1, MPI_LONG, 0, 5, WORLD, MPI_STATUS_IGNORE);
        require(got[0] == 1 && got[1] == 2);
    }
    require_ok(weft_wait());
}

/* The send is still held back when its communicator is freed, if it can be. */
static void a_communicator_may_go_before_its_messages(void)
{
    MPI_Comm comm;
    long x = 0, got = 0;
    MPI_Comm_dup(WORLD, &comm);
    weft_mpi_recv(weft_out(&x, 1), rank, 0, WORLD);
    submit_fill(&x, 1, 10 + rank);
    if (mpi_is_first()) MPI_Send(&(long){0}, 1, MPI_LONG, rank, 0, WORLD);
    weft_mpi_send(weft_in(&x, 1), PEER, 0, comm);
    weft_mpi_recv(weft_out(&got, 1), PEER, 0, comm);
    if (!mpi_is_first()) MPI_Send(&(long){0}, 1, MPI_LONG, rank, 0, WORLD);
    MPI_Comm_free(&comm);
    require(weft_wait() == WEFT_OK && got == 10 + PEER);
}

extern _Atomic int profiled_receives, profiled_frees, profiled_sends;

static void a_profiler_sees_every_call(void)
{
    MPI_Comm comm;
    long x = 0;
    MPI_Comm_dup(WORLD, &comm);
    profiled_receives = profiled_frees = profiled_sends = 0;
    weft_mpi_send(weft_in(&rank, 1), PEER, 0, comm);
    MPI_Request request;
    MPI_Irecv(&x, 1, MPI_INT, PEER, 0, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    require_ok(weft_wait());
    MPI_Comm_free(&comm);
    require(profiled_receives == 1 && profiled_frees == 1 && profiled_sends == 1);
}

const test tests[] = {
    TEST(own_collectives_follow_the_first_of_wefts),
    TEST(tasks_run_while_a_first_collective_waits_for_its_peers),
    TEST(tasks_run_while_the_program_blocks_in_mpi),
    TEST(a_plain_receive_matches_after_earlier_tasks),
    TEST(a_posted_receive_still_hears_of_failures),
    TEST(a_plain_send_goes_after_earlier_tasks),
    TEST(a_plain_send_goes_after_a_refused_one),
    TEST(a_task_may_send_plainly_before_a_later_send),
    TEST(a_communicator_may_go_before_its_messages),
    TEST(a_profiler_sees_every_call),
    {0},
};
