/* Two ranks, on which Weft's own allocations fail, or its calls of MPI. */
#include "harness.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft/arrays.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);
void *__libc_realloc(void *ptr, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)

enum { LARGE = 12345, LARGE_BYTES = LARGE * sizeof(long) };
static long a[2 * LARGE];

/* Allocations of these sizes fail, if the library whose name contains this makes them. */
static _Atomic(const char *) starved;
static atomic_size_t least, most;
static atomic_int refusals;

static void starve(const char *library, size_t from, size_t to)
{
    least = from;
    most = to;
    starved = library;
}

static bool is_refused(size_t size, const void *caller)
{
    Dl_info info;
    const char *library = starved;
    bool refused = library && size >= least && size <= most && dladdr(caller, &info) &&
                   strstr(strrchr(info.dli_fname, '/') ?: "", library);
    refusals += refused;
    return refused;
}

void *malloc(size_t size)
{
    return is_refused(size, __builtin_return_address(0)) ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return is_refused(nmemb * size, __builtin_return_address(0)) ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return is_refused(size, __builtin_return_address(0)) ? NULL : __libc_realloc(ptr, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return is_refused(size, __builtin_return_address(0)) ? NULL : __libc_memalign(alignment, size);
}

int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    void *memory = is_refused(size, __builtin_return_address(0)) ? NULL : __libc_memalign(alignment, size);
    if (memory) *memptr = memory;
    return memory ? 0 : ENOMEM;
}

static void a_send_that_cannot_be_packed_fails_its_receiver(void)
{
    if (rank == 0) {
        starve("libweft-mpi", LARGE_BYTES, SIZE_MAX);
        weft_mpi_send(weft_in2d(a, 1, LARGE, 2), 1, 0, WORLD);
    } else {
        weft_mpi_recv(weft_out(a, LARGE), 0, 0, WORLD);
    }
    require_failure(weft_wait(), rank ? "rank 0 had nothing to send: out of memory" : "out of memory");
    starved = NULL;
}

static void a_collective_that_cannot_be_packed_fails_on_all(void)
{
    if (rank == 1) starve("libweft-mpi", LARGE_BYTES, SIZE_MAX);
    weft_mpi_allreduce(weft_inout(a, LARGE), &weft_sum_i64, WORLD);
    require_failure(weft_wait(), rank ? "out of memory" : "rank 1 had nothing to give: out of memory");
    starved = NULL;
}

/* The refused sends come with and without an earlier one that is held back. */
static void a_send_that_cannot_be_queued_fails_its_receiver(void)
{
    for (int is_held = 0; is_held < 2; is_held++) {
        long first = 1, last = 4, got[4] = {0};
        if (is_held) weft_mpi_recv(weft_out(&first, 1), rank, 1, WORLD);
        weft_mpi_send(weft_in(&first, 1), 1 - rank, 0, WORLD);
        starve("libweft-mpi", 0, SIZE_MAX);
        for (int i = 0; i < 2; i++)
            require_failure(weft_mpi_send(weft_in(a, 1), 1 - rank, 0, WORLD), "was refused: out of memory");
        starved = NULL;
        weft_mpi_send(weft_in(&last, 1), 1 - rank, 0, WORLD);
        if (is_held) MPI_Send(&(long){1}, 1, MPI_LONG, rank, 1, WORLD);
        for (int i = 0; i < 4; i++) weft_mpi_recv(weft_out(&got[i], 1), 1 - rank, 0, WORLD);
        for (int i = 1; i <= 2; i++)
            require_failure(weft_wait_on(weft_in(&got[i], 1)), "had nothing to send: out of memory");
        require_failure(weft_wait(), "out of memory");
        require(got[0] == 1 && got[3] == 4);
    }
}

static void a_join_with_no_memory_is_refused(void)
{
    starve("libweft-mpi", 0, 16);
    require_failure(weft_mpi_join(WORLD), "out of memory");
    starved = NULL;
    weft_wait();
}

/* Each send that is accepted has room for its request, however many there are. */
static void sends_are_refused_once_the_table_of_requests_is_full(void)
{
    long accepted = 0, key = 0, *got = a + LARGE;
    weft_mpi_recv(weft_out(&key, 1), rank, 1, WORLD);
    starve("libweft-mpi", 1024, SIZE_MAX);
    while (weft_mpi_send(weft_in(&key, 1), rank, 0, WORLD) == WEFT_OK) require(++accepted < LARGE);
    starved = NULL;
    MPI_Send(&(long){7}, 1, MPI_LONG, rank, 1, WORLD);
    for (long i = 0; i <= accepted; i++) weft_mpi_recv(weft_out(&got[i], 1), rank, 0, WORLD);
    require_failure(weft_wait_on(weft_in(&got[accepted], 1)), "had nothing to send: out of memory");
    require_failure(weft_wait(), "was refused: out of memory");
    for (long i = 0; i < accepted; i++) require(got[i] == 7);
}

static void a_message_waits_for_its_buffer_if_it_cannot_be_taken_in_early(void)
{
    long *out = a + LARGE, key = 0;
    submit_fill(a, LARGE, rank);
    starve("libweft-mpi", LARGE_BYTES, SIZE_MAX);
    refusals = 0;
    weft_mpi_recv(weft_out(out, 1), rank, 1, WORLD);
    weft_mpi_recv(weft_out(out, LARGE), 1 - rank, 0, WORLD);
    weft_mpi_send(weft_in(a, LARGE), 1 - rank, 0, WORLD);
    require_ok(weft_wait_on(weft_in(a, LARGE)));
    while (!refusals) usleep(100);
    weft_mpi_send(weft_in(&key, 1), rank, 1, WORLD);
    require(weft_wait() == WEFT_OK && out[LARGE - 1] == LARGE - rank);
    starved = NULL;
}

static atomic_bool send_fails, test_fails;
/* Stands for a pipelined transport: nothing completes before this many more polls. */
static atomic_long fragments_left;

/* The next call of the function with this name fails. */
static _Atomic(const char *) doomed;

static bool is_doomed(const char *name)
{
    const char *victim = doomed;
    return victim && strcmp(victim, name) == 0 && atomic_exchange(&doomed, NULL);
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    return send_fails || is_doomed(__func__) ? MPI_ERR_OTHER
                                             : PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Testsome(int incount, MPI_Request array_of_requests[], int *outcount, int array_of_indices[],
                 MPI_Status array_of_statuses[])
{
    if (fragments_left > 0 && fragments_left--) {
        *outcount = 0;
        return MPI_SUCCESS;
    }
    int code = PMPI_Testsome(incount, array_of_requests, outcount, array_of_indices, array_of_statuses);
    if (!test_fails || *outcount <= 0) return code;
    for (int i = 0; i < *outcount; i++) array_of_statuses[i].MPI_ERROR = MPI_ERR_OTHER;
    return MPI_ERR_IN_STATUS;
}

/* The program is outside Weft all along. At the pace of polls for small messages, this would take minutes. */
static void a_large_message_keeps_moving(void)
{
    fragments_left = 200000;
    weft_mpi_send(weft_in(a, sizeof a / sizeof *a), rank, 0, WORLD);
    while (fragments_left > 0) usleep(1000);
    weft_mpi_recv(weft_out(a, sizeof a / sizeof *a), rank, 0, WORLD);
}

static void an_error_of_mpi_fails_the_task(void)
{
    send_fails = true;
    weft_mpi_send(weft_in(a, 1), rank, 0, WORLD);
    require_failure(weft_wait(), "MPI says: ");
    send_fails = false;
    test_fails = true;
    weft_mpi_send(weft_in(a, 1), rank, 0, WORLD);
    weft_mpi_recv(weft_out(a + 1, 1), rank, 0, WORLD);
    require_failure(weft_wait_on(weft_in(a + 1, 1)), "MPI says: ");
    weft_wait();
    test_fails = false;
}

int MPI_Improbe(int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message, MPI_Status *status)
{
    return is_doomed(__func__) ? MPI_ERR_OTHER : PMPI_Improbe(source, tag, comm, flag, message, status);
}

int MPI_Iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status)
{
    return comm == WORLD && is_doomed(__func__) ? MPI_ERR_OTHER
                                                : PMPI_Iprobe(source, tag, comm, flag, status);
}

int MPI_Comm_test_inter(MPI_Comm comm, int *flag)
{
    return is_doomed(__func__) ? MPI_ERR_OTHER : PMPI_Comm_test_inter(comm, flag);
}

int MPI_Iallreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                   MPI_Comm comm, MPI_Request *request)
{
    return is_doomed(__func__) ? MPI_ERR_OTHER
                               : PMPI_Iallreduce(sendbuf, recvbuf, count, datatype, op, comm, request);
}

static void a_send_that_mpi_turns_down_fails_its_receiver(void)
{
    doomed = "MPI_Isend";
    weft_mpi_send(weft_in(a, 1), 1 - rank, 0, WORLD);
    weft_mpi_recv(weft_out(a + 1, 1), 1 - rank, 0, WORLD);
    require_failure(weft_wait_on(weft_in(a + 1, 1)), "had nothing to send: MPI says: ");
    weft_wait();
}

/* Several channels are probed for with one call. */
static void a_probe_that_fails_fails_a_receive(void)
{
    for (int tags = 1; tags <= 3; tags += 2) {
        doomed = tags == 1 ? "MPI_Improbe" : "MPI_Iprobe";
        for (int tag = 0; tag < tags; tag++) weft_mpi_recv(weft_out(&a[tag], 1), rank, 20 + tag, WORLD);
        while (doomed) usleep(100);
        for (int tag = 0; tag < tags; tag++) MPI_Send(a + LARGE, 1, MPI_LONG, rank, 20 + tag, WORLD);
        require_failure(weft_wait(), "MPI says: ");
        MPI_Recv(a, 1, MPI_LONG, rank, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    }
}

static void a_communicator_that_mpi_cannot_describe_is_refused(void)
{
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    doomed = "MPI_Comm_test_inter";
    require_failure(weft_mpi_send(weft_in(a, 1), rank, 0, comm), "was refused: MPI says: ");
    weft_wait();
    MPI_Comm_free(&comm);
}

static void add_cpu(void *const *arg)
{
    weft_arg(arg, 0, long) += weft_arg(arg, 1, long);
}

static weft_kernel add = {.name = "add", .cpu = add_cpu};

static weft_array *array_create(size_t pieces, size_t piece)
{
    return weft_array_create(&(weft_layout){.element = sizeof(long),
                                            .size = {pieces * piece},
                                            .piece = {piece},
                                            .spread = WEFT_CYCLIC,
                                            .fill = &(long){1}});
}

/* A piece with one note takes this many bytes. */
static void starve_of_notes(void)
{
    starve("libweft.", 80, 80);
    refusals = 0;
}

static void notes_outlast_a_shortage(void)
{
    weft_array *array = array_create(2, 1);
    if (rank == 0) starve_of_notes();
    for (int i = 0; i < 3; i++) weft_array_task(&add, weft_piece_inout(array, 1), weft_piece_in(array, 0));
    starved = NULL;
    weft_array_gather(array, weft_out(a, 2), WEFT_EVERY_RANK);
    weft_array_destroy(array);
    require(weft_wait() == WEFT_OK && a[1] == 4 && (rank || refusals));
}

/* The second task must not take fresh memory for the copy that the first never got. */
static void a_copy_that_was_lost_stays_lost_until_it_is_forgotten(void)
{
    weft_array *array = array_create(4, LARGE);
    if (rank == 1) starve("libweft.", LARGE_BYTES, LARGE_BYTES + 64);
    for (int target = 1; target <= 3; target += 2) {
        weft_array_task(&add, weft_piece_inout(array, target), weft_piece_in(array, 0));
        starved = NULL;
        require(rank ? fails_with(weft_wait(), "out of memory for a copy of a piece")
                     : weft_wait() == WEFT_OK);
    }
    weft_array_forget(array, 0);
    long *sum = weft_array_piece(array, 3).data;
    weft_array_task(&add, weft_piece_inout(array, 3), weft_piece_in(array, 0));
    require(weft_wait() == WEFT_OK && (!sum || *sum == 2));
    weft_array_destroy(array);
}

/* ---- These end the job ---- */

static void log_open(void)
{
    require(rank == 0 || (freopen("log", "w", stderr) && setvbuf(stderr, NULL, _IONBF, 0) == 0));
}

static void no_room_for_a_message(void)
{
    log_open();
    starve("libweft-mpi", LARGE_BYTES, SIZE_MAX);
    if (rank == 0) weft_mpi_send(weft_in(a, LARGE), 1, 0, WORLD);
    if (rank == 1) weft_mpi_recv(weft_out2d(a, 1, LARGE, 2), 0, 0, WORLD);
}

static void no_record_for_a_receive(void)
{
    log_open();
    require_ok(weft_mpi_send(weft_in(a, 1), rank ? MPI_PROC_NULL : 1, 0, WORLD));
    if (rank == 0) return;
    starve("libweft-mpi", 0, SIZE_MAX);
    weft_mpi_recv(weft_out(a, 1), 0, 0, WORLD);
}

static void no_record_for_a_communicator(void)
{
    log_open();
    if (rank == 1) starve("libweft-mpi", 0, SIZE_MAX);
    weft_mpi_allreduce(weft_inout(a, 1), &weft_sum_i64, WORLD);
}

static void no_room_for_notes(void)
{
    enum { PIECES = 4000 };
    weft_array *array = array_create(PIECES, 1);
    log_open();
    if (rank == 1) starve_of_notes();
    for (int i = 0; i < PIECES; i += 2)
        weft_array_task(&add, weft_piece_inout(array, i), weft_piece_in(array, i + 1));
}

static void no_vote(void)
{
    log_open();
    if (rank == 1) doomed = "MPI_Iallreduce";
    weft_mpi_allreduce(weft_inout(a, 1), &weft_sum_i64, WORLD);
}

const test tests[] = {
    TEST(a_send_that_cannot_be_packed_fails_its_receiver),
    TEST(a_collective_that_cannot_be_packed_fails_on_all),
    TEST(a_send_that_cannot_be_queued_fails_its_receiver),
    TEST(a_join_with_no_memory_is_refused),
    TEST(sends_are_refused_once_the_table_of_requests_is_full),
    TEST(a_message_waits_for_its_buffer_if_it_cannot_be_taken_in_early),
    TEST(a_large_message_keeps_moving),
    TEST(an_error_of_mpi_fails_the_task),
    TEST(a_send_that_mpi_turns_down_fails_its_receiver),
    TEST(a_probe_that_fails_fails_a_receive),
    TEST(a_communicator_that_mpi_cannot_describe_is_refused),
    TEST(notes_outlast_a_shortage),
    TEST(a_copy_that_was_lost_stays_lost_until_it_is_forgotten),
    {"no_room_for_a_message", no_room_for_a_message, true},
    {"no_record_for_a_receive", no_record_for_a_receive, true},
    {"no_record_for_a_communicator", no_record_for_a_communicator, true},
    {"no_room_for_notes", no_room_for_notes, true},
    {"no_vote", no_vote, true},
    {0},
};
