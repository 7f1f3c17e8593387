/* weft replay on the traces of several ranks. They are recorded in virtual time, with messages that take
 * none, so that the right answer is known. */
#include "tool.h"

#include "tools/weft/trace/trace.h"
#include <stdio.h>
#include <unistd.h>
#include <weft/deferred.h>

/* A megabyte takes 1 ms, and then the latency another 2. */
#define SLOW_NETWORK "cores = 1\nwake = 0\n[network]\nlatency = 2 ms\nbandwidth = 1 GB/s\n"
enum { MB = 1000000, MOST_ERRANDS = 64 };

static int rank;
static size_t errand_count;

static void end_at_once(weft_deferred *task, const char *failure)
{
    weft_complete(task, failure);
}

static void errand_submit(weft_kernel *kernel, enum weft_role role, int peer, int channel, weft_item access)
{
    static weft_deferred errands[MOST_ERRANDS];
    ck_assert_uint_lt(errand_count, MOST_ERRANDS);
    weft_deferred *task = &errands[errand_count++];
    *task = (weft_deferred){.start = end_at_once, .traced = {role, peer, (uint64_t)channel}};
    assert_ok(weft_submit_deferred(kernel, task, &access, 1));
}

static void send_to(int peer, int channel, size_t place, size_t bytes)
{
    static weft_kernel kernel = {.name = "(send)"};
    errand_submit(&kernel, WEFT_ROLE_SEND, peer, channel, weft_in(NOWHERE + place * MB, bytes));
}

static void receive_from(int peer, int channel, size_t place, size_t bytes)
{
    static weft_kernel kernel = {.name = "(receive)"};
    errand_submit(&kernel, WEFT_ROLE_RECEIVE, peer, channel, weft_out(NOWHERE + place * MB, bytes));
}

static void allreduce(size_t place, size_t bytes)
{
    static weft_kernel kernel = {.name = "(allreduce)"};
    errand_submit(&kernel, WEFT_ROLE_COLLECTIVE, 0, 0, weft_inout(NOWHERE + place * MB, bytes));
}

static void work(int ms, size_t place)
{
    weft_task(&on_core, weft_value(1000 * ms), weft_inout(NOWHERE + place * MB, 1));
}

static void job_record(int ranks, void (*program)(void))
{
    g_autofree char *size = g_strdup_printf("%d", ranks);
    for (rank = 0; rank < ranks; rank++) {
        g_autofree char *own = g_strdup_printf("%d", rank);
        stage_begin("cores = 1", NULL);
        assert_ok(weft_shutdown());
        g_setenv("PMI_RANK", own, true);
        g_setenv("PMI_SIZE", size, true);
        assert_ok(weft_init(&(weft_config){.trace = "t", .sched = "ws"}));
        errand_count = 0;
        program();
        stage_end();
    }
}

static void relay(void)
{
    for (int lap = 0; lap < 2; lap++) {
        if (rank || lap) receive_from((rank + 2) % 3, 0, 0, MB);
        work(5, 0);
        if (rank < 2 || lap == 0) send_to((rank + 1) % 3, 0, 0, MB);
    }
}

START_TEST(each_rank_waits_for_the_real_sender)
{
    job_record(3, relay);
    replay_on(SLOW_NETWORK);
    assert_contains(out, "6 tasks, 5 messages and 0 collectives of 3 ranks");
    assert_contains(out, "network        3 nodes, 2000 us, 1 GB/s");
    assert_ms("ws", 6 * 5 + 5 * 3);
    ck_assert_str_eq(errors, "");

    tool_run("replay t --machine m --sched all --cold", 0);
    g_autofree char *first = g_strdup(out);
    tool_run("replay t --machine m --sched all --cold", 0);
    ck_assert_str_eq(out, first);

    tool_run("replay t.rank1", 0);
    assert_ms("ws", 10);
    assert_contains(errors, "4 of the trace's tasks never ran or are messages");
}
END_TEST

static void overlap(void)
{
    send_to(1 - rank, 0, 0, MB);
    receive_from(1 - rank, 0, 1, MB);
    work(1, 1);
    work(4, 2);
}

START_TEST(work_hides_a_message)
{
    job_record(2, overlap);
    replay_on(SLOW_NETWORK);
    assert_ms("ws", 5);
    replay_on("cores = 1\nwake = 0\n[network]\nlatency = 7 ms\nbandwidth = 1 GB/s\n");
    assert_ms("ws", 9);

    tool_run("replay t --machine m -o replayed", 0);
    struct trace *trace = trace_load("replayed.rank1");
    ck_assert(trace && trace->rank == 1 && trace->ranks == 2 && array_count(trace->deferrals) == 2);
    trace_free(trace);
    tool_run("replay replayed --machine m", 0);
    assert_ms("ws", 9);
    tool_run("replay t -o t", 2);
    assert_contains(errors, "would overwrite");
}
END_TEST

START_TEST(a_report_tells_how_much_work_hid)
{
    job_record(2, overlap);
    replay_on(SLOW_NETWORK);
    tool_run("replay t --machine m -o busy", 0);
    tool_run("report busy", 0);
    assert_contains(out, ". 100% of the communication was hidden");

    job_record(3, relay);
    tool_run("replay t --machine m -o idle", 0);
    tool_run("report idle", 0);
    assert_contains(out, ". 0% of the communication was hidden");
    tool_run("report idle.rank0", 0);
    assert_contains(out, "\n1. Messages");
}
END_TEST

static void fan_in(void)
{
    for (int peer = 1; peer < 4 && rank == 0; peer++) receive_from(peer, 0, (size_t)peer, MB);
    if (rank) send_to(0, 0, 0, MB);
    work(0, 9);
}

static void fan_out(void)
{
    for (int peer = 1; peer < 4 && rank == 0; peer++) send_to(peer, 0, 0, MB);
    if (rank) receive_from(0, 0, 0, MB);
    work(0, 9);
}

START_TEST(a_link_carries_one_message_at_a_time)
{
    job_record(4, _i ? fan_in : fan_out);
    replay_on(SLOW_NETWORK);
    assert_ms("ws", 2 + 3);
}
END_TEST

static void reduce_twice(void)
{
    work(1 + 2 * rank, 0);
    allreduce(0, 8);
    allreduce(1, MB);
}

START_TEST(collectives_wait_for_all_and_grow_with_the_nodes)
{
    job_record(2, reduce_twice);
    replay_on(SLOW_NETWORK);
    assert_ms("ws", 3 + 2 * (2 * 2) + 1);
    replay_on(SLOW_NETWORK "nodes = 1024");
    assert_ms("ws", 3 + 2 * (2 * 10 * 2) + 2);
    replay_on(SLOW_NETWORK "foreign task = 10 us");
    tool_run("replay t --machine m --nodes 102", 0);
    assert_ms("ws", 1 + 3 + 2 * (2 * 7 * 2) + 1.98);
    tool_run("replay t --machine cluster", 0);
    assert_contains(out, "network        1024 nodes");
}
END_TEST

static void lonely(void)
{
    if (rank) receive_from(0, 5, 0, MB);
    work(1, 0);
}

static void uneven(void)
{
    if (rank) allreduce(0, 8);
    work(1, 0);
}

static void knotted(void)
{
    receive_from(1 - rank, 0, 0, 8);
    work(1, 0);
    send_to(1 - rank, 0, 0, 8);
}

START_TEST(what_cannot_be_replayed_is_explained)
{
    job_record(2, lonely);
    replay_on(SLOW_NETWORK);
    assert_contains(errors, "the other end of 1 of the messages is in no trace");
    assert_ms("ws", 1);
    tool_run("replay t --nodes 1", 2);
    assert_contains(errors, "the job has 2 ranks, so it needs that many nodes");
    tool_run("replay t --nodes many", 2);
    assert_contains(errors, "--nodes takes a whole number from 1 to 1000000");
    tool_run("replay t.rank0 --nodes 4", 2);
    assert_contains(errors, "--nodes needs the traces of two or more ranks");
    tool_run("replay t.rank0 --machine cluster", 0);
    assert_contains(errors, "only one of the machine's nodes is used");
    ck_assert(g_file_set_contents("m", SLOW_NETWORK "speed = 2", -1, NULL));
    tool_run("replay t --machine m", 1);
    assert_contains(errors, "line 6: [network] has no key \"speed\"");
    tool_run("replay t --sched nonesuch", 1);
    assert_contains(errors, "nonesuch");

    job_record(2, uneven);
    tool_run("replay t", 1);
    assert_contains(errors, "rank 0 has 0 collectives and rank 1 has 1");
    job_record(2, knotted);
    tool_run("replay t", 1);
    assert_contains(errors, "the replayed ranks wait for each other for ever");
    ck_assert_int_eq(rename("t.rank0", "t.rank1"), 0);
    ck_assert_int_eq(link("t.rank1", "t.rank0"), 0);
    tool_run("replay t", 1);
    assert_contains(errors, "\"t.rank1\" is of another job");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("network");
    TCase *network = suite_add_case(suite, "network");
    tcase_add_checked_fixture(network, folder_enter, folder_remove);
    tcase_add_test(network, each_rank_waits_for_the_real_sender);
    tcase_add_test(network, work_hides_a_message);
    if (HAVE_REPORT) tcase_add_test(network, a_report_tells_how_much_work_hid);
    tcase_add_loop_test(network, a_link_carries_one_message_at_a_time, 0, 2);
    tcase_add_test(network, collectives_wait_for_all_and_grow_with_the_nodes);
    tcase_add_test(network, what_cannot_be_replayed_is_explained);
    return suite;
}
