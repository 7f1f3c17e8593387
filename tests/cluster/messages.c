/* Sends and receives between two ranks. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

#define PEER (1 - rank)

/* Too large for MPI to buffer. */
enum { LARGE = 50000 };
static long a[LARGE], b[LARGE];

static void shapes_need_not_agree(void)
{
    submit_fill(a, 1000, 0);
    memset(b, 0, sizeof b);
    require_ok(weft_mpi_send(weft_in3d(a + 1, 2, 3, 4, 10, 100), PEER, 0, WORLD));
    require_ok(weft_mpi_recv(weft_out2d(b, 6, 4, 7), PEER, 0, WORLD));
    require_ok(weft_mpi_send(weft_in(a, 0), PEER, 0, WORLD));
    require_ok(weft_mpi_recv(weft_out((long *)NULL, 0), PEER, 0, WORLD));
    require_ok(weft_wait());
    for (int i = 0; i < 24; i++) require(b[i / 6 * 7 + i % 6] == 1 + i % 2 + i / 2 % 3 * 10 + i / 6 * 100);
    require(b[6] == 0 && b[27] == 0);
}

/* The first send and the first receive are ready only after a message that is submitted last. */
static void order_is_that_of_submission(void)
{
    long key = 40 + rank, first = 0, second = 2, got[2] = {0};
    weft_mpi_recv(weft_out(&first, 1), PEER, 1, WORLD);
    weft_mpi_send(weft_in(&first, 1), PEER, 0, WORLD);
    weft_mpi_send(weft_in(&second, 1), PEER, 0, WORLD);
    weft_mpi_recv(weft_out(&got[0], 1), PEER, 2, WORLD);
    weft_mpi_recv(weft_out(&got[0], 1), PEER, 0, WORLD);
    weft_mpi_recv(weft_out(&got[1], 1), PEER, 0, WORLD);
    weft_mpi_send(weft_in(&key, 1), PEER, 1, WORLD);
    require_ok(weft_wait_on(weft_in(&got[1], 1)));
    weft_mpi_send(weft_in(&key, 1), PEER, 2, WORLD);
    require_ok(weft_wait());
    require(got[0] == key && got[1] == 2);
}

static void ranks_swap_a_buffer_in_place(void)
{
    submit_fill(a, LARGE, rank);
    weft_mpi_send(weft_in(a, LARGE), PEER, 0, WORLD);
    weft_mpi_recv(weft_out(a, LARGE), PEER, 0, WORLD);
    require_ok(weft_wait());
    for (int i = 0; i < LARGE; i++) require(a[i] == PEER + i);
}

static void all_receives_come_first(void)
{
    enum { COUNT = 3000 };
    submit_fill(a, COUNT, rank);
    for (int i = 0; i < COUNT; i++) {
        weft_mpi_recv(weft_out(&b[i], 1), PEER, i % 700, WORLD);
        weft_mpi_send(weft_in(&b[i], 1), rank, 0, WORLD);
        weft_mpi_recv(weft_out(&b[COUNT + i], 1), rank, 0, WORLD);
    }
    for (int i = 0; i < COUNT; i++) weft_mpi_send(weft_in(&a[i], 1), PEER, i % 700, WORLD);
    require_ok(weft_wait());
    for (int i = 0; i < COUNT; i++) require(b[COUNT + i] == PEER + i);
}

/* The program's own message stands first in MPI's queue, and must be left there. */
static void plain_calls_are_the_other_end(void)
{
    enum { TAGS = 40 };
    long own = 0;
    if (rank == 0) {
        for (long tag = TAGS; tag >= 0; tag--) MPI_Send(&tag, 1, MPI_LONG, 1, (int)tag, WORLD);
        MPI_Recv(b, TAGS, MPI_LONG, 1, 0, WORLD, MPI_STATUS_IGNORE);
        for (int i = 0; i < TAGS; i++) require(b[i] == i);
        return;
    }
    for (int tag = 0; tag < TAGS; tag++) weft_mpi_recv(weft_out(&a[tag], 1), 0, tag, WORLD);
    weft_mpi_send(weft_in(a, TAGS), 0, 0, WORLD);
    require_ok(weft_wait());
    MPI_Recv(&own, 1, MPI_LONG, 0, TAGS, WORLD, MPI_STATUS_IGNORE);
    require(own == TAGS);
}

/* Rank 1 makes no call of Weft while its messages move. */
static void progress_needs_no_caller(void)
{
    submit_fill(a, LARGE, 5);
    require_ok(weft_wait());
    if (rank == 0) {
        weft_mpi_send(weft_in(a, LARGE), 1, 0, WORLD);
        weft_mpi_recv(weft_out(b, LARGE), 1, 0, WORLD);
        require_ok(weft_wait());
        require(b[LARGE - 1] == LARGE + 4);
    } else {
        weft_mpi_recv(weft_out(b, LARGE), 0, 0, WORLD);
        weft_mpi_send(weft_in(b, LARGE), 0, 0, WORLD);
    }
    ranks_meet();
}

static void data_comes_from_and_goes_to_a_device(void)
{
    static weft_kernel twice = {.name = "twice",
                                .opencl = "kernel void twice(global long *x) { x[get_global_id(0)] *= 2; }"};
    submit_fill(a, 100, rank);
    weft_task(&twice, weft_inout(a, 100), weft_grid(100));
    weft_mpi_send(weft_in2d(a + 9, 1, 10, 10), PEER, 0, WORLD);
    weft_mpi_recv(weft_out2d(a, 1, 10, 10), PEER, 0, WORLD);
    weft_task(&twice, weft_inout(a, 100), weft_grid(100));
    require_ok(weft_wait());
    for (long i = 0; i < 100; i++) require(a[i] == 4 * (i % 10 ? rank + i : PEER + i + 9));
}

static void a_skipped_send_fails_its_receiver(void)
{
    for (size_t count = 1; count <= LARGE; count *= LARGE) {
        long sound = rank, got = -1;
        if (rank == 0) {
            weft_task(&unlucky, weft_out(a, 1));
            weft_mpi_send(weft_in(a, count), 1, 0, WORLD);
            weft_mpi_recv(weft_out(b, count), 1, 0, WORLD);
        } else {
            weft_mpi_recv(weft_out(b, count), 0, 0, WORLD);
            weft_mpi_send(weft_in(b, count), 0, 0, WORLD);
        }
        weft_mpi_send(weft_in(&sound, 1), PEER, 0, WORLD);
        weft_mpi_recv(weft_out(&got, 1), PEER, 0, WORLD);
        require_ok(weft_wait_on(weft_in(&got, 1)));
        require(got == PEER);
        require_failure(weft_wait_on(weft_in(b, 1)), "rank 0 had nothing to send: kernel \"unlucky\"");
        require_failure(weft_wait(), "no luck");
    }
}

static void a_wrong_length_is_an_error(void)
{
    static const size_t counts[][2] = {{3, 4}, {4, 3}, {LARGE, 1}, {0, 1}, {1, 0}};
    for (int i = 0; i < 5; i++) {
        weft_mpi_send(weft_in(a, counts[i][0]), PEER, 3, WORLD);
        weft_mpi_recv(weft_out(b, counts[i][1]), PEER, 3, WORLD);
        require_failure(weft_wait(), "with tag 3 has the wrong length");
    }
}

static void mistakes_are_refused_and_nobody_hangs(void)
{
    long x = 1;
    require_ok(weft_mpi_recv(weft_out(&x, 1), MPI_PROC_NULL, 0, WORLD));
    require_ok(weft_mpi_send(weft_in(&x, 1), MPI_PROC_NULL, 0, WORLD));
    require(weft_wait() == WEFT_OK && x == 1);

    require_failure(weft_mpi_recv(weft_out(&x, 1), MPI_ANY_SOURCE, 0, WORLD), "MPI_ANY_SOURCE has no");
    require_failure(weft_wait_on(weft_in(&x, 1)), "weft_mpi_recv at ");
    require_failure(weft_mpi_send(weft_in(&x, 1), 2, 0, WORLD), "names rank 2, but ranks go from 0 to 1");
    require_failure(weft_mpi_send(weft_in(&x, 1), -7, 0, WORLD), "names rank -7");
    require_failure(weft_mpi_send(weft_in(&x, 1), 0, -7, WORLD), "it has tag -7");
    require_failure(weft_mpi_send(weft_in(&x, 1), 0, 0, MPI_COMM_NULL), "MPI_COMM_NULL");
    require_failure(weft_wait(), "was refused");

    if (rank == 0) {
        require_failure(weft_mpi_send(weft_in((long *)NULL, 1), 1, 0, WORLD), "null pointer");
        require_failure(weft_mpi_recv(weft_in(a, LARGE), 1, 0, WORLD), "it takes a weft_out");
    } else {
        weft_mpi_recv(weft_out(&x, 1), 0, 0, WORLD);
        weft_mpi_send(weft_in(a, LARGE), 0, 0, WORLD);
    }
    require_failure(weft_wait(), "null pointer");
}

static void tags_go_as_high_as_mpi_allows(void)
{
    int *limit, found;
    long x = rank, y = -1;
    MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &limit, &found);
    weft_mpi_send(weft_in(&x, 1), PEER, *limit, WORLD);
    weft_mpi_recv(weft_out(&y, 1), PEER, *limit, WORLD);
    require(weft_wait() == WEFT_OK && y == PEER);
    require_failure(weft_mpi_recv(weft_out(&y, 1), PEER, MPI_ANY_TAG, WORLD), "MPI_ANY_TAG has no");
    require_failure(weft_mpi_send(weft_out(&x, 1), PEER, 0, WORLD), "it takes a weft_in");
    weft_mpi_recv(weft_out(&x, 1), PEER, 0, WORLD);
    require_failure(weft_wait(), "was refused");
}

/* It goes back and forth, and grows by a few words each time. */
static void a_long_failure_keeps_its_first_cause(void)
{
    long x = 0;
    if (rank == 0) weft_task(&unlucky, weft_out(&x, 1));
    for (int hop = 0; hop < 40; hop++) {
        if (hop % 2 == rank) weft_mpi_send(weft_in(&x, 1), PEER, 0, WORLD);
        if (hop % 2 != rank) weft_mpi_recv(weft_out(&x, 1), PEER, 0, WORLD);
    }
    require_failure(weft_wait_on(weft_in(&x, 1)), "had nothing to send: ...");
    require(strstr(weft_error(), "no luck"));
    weft_wait();
}

static void bump_cpu(void *const *arg)
{
    long *x = arg[0];
    for (size_t i = 0; i < weft_arg(arg, 1, size_t); i++) x[i] = 2 * x[i] + rank;
    if (x[0] == weft_arg(arg, 2, long)) weft_fail("no luck");
}

static void submit_bump(long *x, size_t count, long unlucky_value)
{
    static weft_kernel bump = {.name = "bump", .cpu = bump_cpu};
    require_ok(weft_task(&bump, weft_inout(x, count), weft_value(count), weft_value(unlucky_value)));
}

static void swap_step(size_t count, long unlucky_value)
{
    submit_bump(a, count, unlucky_value);
    require_ok(weft_mpi_send(weft_in(a, count), PEER, 0, WORLD));
    require_ok(weft_mpi_recv(weft_out(a, count), PEER, 0, WORLD));
}

/* The ranks divide the same 12 steps differently among calls, runs, and runs inside a recording. */
static void recorded_messages_match_in_the_order_of_their_runs(void)
{
    for (size_t count = 1; count <= LARGE; count *= LARGE) {
        submit_fill(a, count, 0);
        require_ok(weft_graph_begin());
        swap_step(count, -1);
        weft_graph *one = weft_graph_end();
        require_ok(weft_graph_begin());
        require_ok(weft_graph_run(one, 2));
        swap_step(count, -1);
        weft_graph *three = weft_graph_end();
        require_ok(weft_graph_run(one, rank ? 2 : 8));
        weft_graph_free(one);
        swap_step(count, -1);
        require_ok(weft_graph_run(three, rank ? 3 : 1));
        weft_graph_free(three);
        require_ok(weft_wait());
        for (size_t i = 0; i < count; i++) require(a[i] == ((long)i << 12) + (rank ? 0xAAA : 0x555));
    }
}

/* Rank 0 fails in the fourth repetition, when the value that began on rank 1 comes to 10. */
static void a_failure_in_one_repetition_reaches_the_peer(void)
{
    submit_fill(a, 1, 0);
    require_ok(weft_graph_begin());
    swap_step(1, rank ? -1 : 10);
    weft_graph *graph = weft_graph_end();
    require_ok(weft_graph_run(graph, 3));
    require_ok(weft_wait());
    require_ok(weft_graph_run(graph, 5));
    require_failure(weft_wait(), "no luck");
    submit_fill(a, 1, 100);
    require_ok(weft_graph_run(graph, 1));
    weft_graph_free(graph);
    require(weft_wait() == WEFT_OK && a[0] == 200 + PEER);
}

/* The graph has only tasks. Its second needs a message that the peer can send only after its own first. */
static void part_of_a_run_goes_ahead_of_a_receive(void)
{
    long mine = 1, theirs = 0;
    require_ok(weft_graph_begin());
    submit_bump(&mine, 1, -1);
    submit_bump(&theirs, 1, -1);
    weft_graph *graph = weft_graph_end();
    require_ok(weft_mpi_recv(weft_out(&theirs, 1), PEER, 0, WORLD));
    require_ok(weft_graph_run(graph, 2));
    require_ok(weft_mpi_send(weft_in(&mine, 1), PEER, 0, WORLD));
    weft_graph_free(graph);
    require(weft_wait() == WEFT_OK && theirs == 4 * (4 + 3 * PEER) + 3 * rank);
}

static void mistakes_are_refused_when_they_are_recorded(void)
{
    long x = rank;
    require_unrecordable(weft_mpi_recv(weft_out(&x, 1), MPI_ANY_SOURCE, 0, WORLD), "MPI_ANY_SOURCE has no");
    require_unrecordable(weft_mpi_recv(weft_out(&x, 1), PEER, MPI_ANY_TAG, WORLD), "MPI_ANY_TAG has no");
    require_unrecordable(weft_mpi_send(weft_in(&x, 1), 2, 0, WORLD), "names rank 2");
    require_unrecordable(weft_mpi_send(weft_in(&x, 1), PEER, 0, MPI_COMM_NULL), "MPI_COMM_NULL");
    require_unrecordable(weft_mpi_send(weft_in((long *)NULL, 1), PEER, 0, WORLD), "null pointer");
    require_unrecordable(weft_mpi_send(weft_out(&x, 1), PEER, 0, WORLD), "it takes a weft_in");
    require_unrecordable(weft_mpi_recv(weft_in(&x, 1), PEER, 0, WORLD), "it takes a weft_out");
    weft_mpi_send(weft_in(&x, 1), PEER, 0, WORLD);
    weft_mpi_recv(weft_out(&x, 1), PEER, 0, WORLD);
    require(weft_wait() == WEFT_OK && x == PEER);
}

static void a_message_over_2_gib(void)
{
    size_t count = ((size_t)1 << 28) + 12345;
    long *x = malloc(count * sizeof *x);
    require(x != NULL);
    if (rank == 0) submit_fill(x, count, 3);
    require_ok(rank == 0 ? weft_mpi_send(weft_in(x, count), 1, 0, WORLD)
                         : weft_mpi_recv(weft_out(x, count), 0, 0, WORLD));
    require_ok(weft_wait());
    for (size_t i = 0; i < count; i++) require(x[i] == (long)i + 3);
    free(x);
}

const test tests[] = {
    TEST(shapes_need_not_agree),
    TEST(order_is_that_of_submission),
    TEST(ranks_swap_a_buffer_in_place),
    TEST(all_receives_come_first),
    TEST(plain_calls_are_the_other_end),
    TEST(progress_needs_no_caller),
    TEST(data_comes_from_and_goes_to_a_device),
    TEST(a_skipped_send_fails_its_receiver),
    TEST(a_wrong_length_is_an_error),
    TEST(mistakes_are_refused_and_nobody_hangs),
    TEST(tags_go_as_high_as_mpi_allows),
    TEST(a_long_failure_keeps_its_first_cause),
    TEST(recorded_messages_match_in_the_order_of_their_runs),
    TEST(a_failure_in_one_repetition_reaches_the_peer),
    TEST(part_of_a_run_goes_ahead_of_a_receive),
    TEST(mistakes_are_refused_when_they_are_recorded),
    {"a_message_over_2_gib", a_message_over_2_gib, true},
    {0},
};
