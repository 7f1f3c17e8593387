/* Programs whose costs change, on many workers, in virtual time. */
#include "runtime/workers/thread.h"
#include "support.h"
#include "tools/weft/replay/simulator.h"

enum { US = 1000, MS = 1000000, WORKERS = 64 };

static struct machine *machine;
static _Thread_local bool is_submitting;
static int ran_inline;

static void begin(int workers)
{
    machine = machine_create();
    machine->cores = workers;
    machine->numa_nodes = 1;
    machine_complete(machine, NULL);
    simulator_start(machine, NULL);
    assert_ok(weft_init(&(weft_config){.workers = workers}));
}

static void end(void)
{
    assert_ok(weft_shutdown());
    simulator_stop();
    machine_free(machine);
}

static void work_cpu(void *const *arg)
{
    ran_inline += is_submitting;
    timeline_spend(weft_arg(arg, 0, int64_t));
}

static weft_kernel work = {.name = "work", .cpu = work_cpu};

static void work_submit(int count, int64_t ns)
{
    is_submitting = true;
    while (count--)
        if (weft_task(&work, weft_value(ns))) ck_abort_msg("%s", weft_error());
    is_submitting = false;
}

/* Returns how long the tasks take, with a wait. */
static int64_t work_time(int count, int64_t ns)
{
    int64_t start = timeline_now();
    work_submit(count, ns);
    assert_ok(weft_wait());
    return timeline_now() - start;
}

static void work_teach_cheap(void)
{
    work_time(20, 10);
    ran_inline = 0;
    work_submit(100, 10);
    ck_assert_int_eq(ran_inline, 100);
}

/* Wherever the burst falls among the samples, and whether or not the heartbeat has stopped. */
START_TEST(a_burst_of_long_tasks_loses_one_bet)
{
    begin(WORKERS);
    work_teach_cheap();
    if (_i % 2) timeline_spend(100 * (int64_t)MS);
    work_submit(_i * 5, 10);
    ck_assert_int_lt(work_time(WORKERS, 10 * (int64_t)MS), 21 * (int64_t)MS);
    end();
}
END_TEST

START_TEST(a_lost_bet_is_paid_off_by_queuing)
{
    begin(2);
    work_teach_cheap();
    work_time(1, 3 * (int64_t)MS);
    ran_inline = 0;
    for (int i = 0; i < 10; i++) work_time(500, 10);
    ck_assert_int_eq(ran_inline, 0);
    for (int i = 0; i < 20; i++) work_time(500, 10);
    ck_assert_int_gt(ran_inline, 0);
    end();
}
END_TEST

START_TEST(a_submitters_own_time_is_no_lost_bet)
{
    begin(2);
    work_teach_cheap();
    ran_inline = 0;
    for (int i = 0; i < 50; i++) {
        timeline_spend(1700 * (int64_t)US);
        work_submit(7, 10);
    }
    ck_assert_int_eq(ran_inline, 350);
    end();
}
END_TEST

static void file_cpu(void *const *arg)
{
    timeline_spend(weft_arg(arg, 0, int64_t));
    weft_task(&work, weft_value((int64_t)10));
}

static void folder_cpu(void *const *arg)
{
    static weft_kernel file = {.name = "file", .cpu = file_cpu};
    for (int i = 0; i < 4 * WORKERS; i++) weft_task(&file, weft_value(weft_arg(arg, 0, int64_t)));
}

/* In the second case the children have been quick so far. */
START_TEST(long_children_that_are_parents_too_use_every_worker)
{
    static weft_kernel folder = {.name = "folder", .cpu = folder_cpu};
    begin(WORKERS);
    if (_i) assert_ok(weft_task(&folder, weft_value((int64_t)100)));
    assert_ok(weft_wait());
    for (int round = 0; round < 2; round++) {
        int64_t start = timeline_now();
        assert_ok(weft_task(&folder, weft_value(10 * (int64_t)MS)));
        assert_ok(weft_wait());
        ck_assert_int_lt(timeline_now() - start, 41 * (int64_t)MS);
    }
    end();
}
END_TEST

START_TEST(sleeping_workers_wake_in_a_few_steps)
{
    begin(WORKERS);
    timeline_spend(MS);
    ck_assert_int_lt(work_time(WORKERS, MS), MS + (int64_t)(machine->wake_ns * WORKERS / 4));
    end();
}
END_TEST

static int started, urgent_started_after;

static void ranked_cpu(void *const *arg)
{
    if (weft_arg(arg, 0, bool)) urgent_started_after = started;
    started++;
    timeline_spend(MS);
}

START_TEST(an_urgent_task_overtakes_the_queues_of_all_workers)
{
    static weft_kernel ranked = {.name = "ranked", .cpu = ranked_cpu};
    begin(WORKERS);
    for (int i = 0; i < 20 * WORKERS; i++)
        assert_ok(weft_task(&ranked, weft_value((bool)false), weft_priority(_i)));
    timeline_spend(3 * (int64_t)MS);
    int before = started;
    assert_ok(weft_task(&ranked, weft_value((bool)true), weft_priority(2)));
    timeline_spend(5 * (int64_t)MS);
    ck_assert_int_ge(urgent_started_after, before);
    ck_assert_int_le(urgent_started_after, before + 2 * WORKERS);
    end();
}
END_TEST

static _Thread_local bool is_waiter;
static int run_by_waiters;

static void errand_cpu(void *const *arg)
{
    (void)arg;
    run_by_waiters += is_waiter;
    timeline_spend(10 * (int64_t)MS);
}

static void *submit_and_wait(void *delay)
{
    static weft_kernel errand = {.name = "errand", .cpu = errand_cpu};
    is_waiter = true;
    timeline_spend((int64_t)(intptr_t)delay);
    assert_ok(weft_scope_begin());
    assert_ok(weft_task(&errand, weft_value(0)));
    assert_ok(weft_scope_end());
    return NULL;
}

START_TEST(threads_that_wait_work_side_by_side)
{
    enum { THREADS = 6 };
    begin(2 * THREADS);
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < THREADS; i++)
        assert_ok(thread_start(&threads[i], "program", (int)i, submit_and_wait, (void *)((i + 1) * MS)));
    for (int i = 0; i < THREADS; i++) thread_join(threads[i]);
    ck_assert_int_eq(run_by_waiters, THREADS);
    end();
}
END_TEST

START_TEST(a_window_full_of_blocked_tasks_widens_for_idle_workers)
{
    static char index;
    begin(4);
    int64_t start = timeline_now();
    assert_ok(weft_task(&work, weft_value(100 * (int64_t)MS), weft_out(&index, 1)));
    for (int i = 0; i < 5000; i++) weft_task(&work, weft_value((int64_t)10), weft_in(&index, 1));
    work_time(2, 100 * (int64_t)MS);
    ck_assert_int_lt(timeline_now() - start, 120 * (int64_t)MS);
    end();
}
END_TEST

static int64_t task_ns, round_trip_ns;

static void *make_a_round_trip(void *unused)
{
    timeline_spend(3 * task_ns);
    int64_t start = timeline_now();
    assert_ok(weft_scope_begin());
    work_submit(1, task_ns);
    assert_ok(weft_scope_end());
    round_trip_ns = timeline_now() - start;
    return unused;
}

START_TEST(one_threads_batch_does_not_hold_up_anothers_task)
{
    begin(4);
    task_ns = _i ? 5 * MS : MS;
    work_time(8, task_ns);
    pthread_t other;
    assert_ok(thread_start(&other, "program", 0, make_a_round_trip, NULL));
    work_submit(200, task_ns);
    thread_join(other);
    ck_assert_int_lt(round_trip_ns, 3 * task_ns);
    end();
}
END_TEST

static int open_leaves, most_open_leaves;

static void branch_cpu(void *const *arg)
{
    static weft_kernel branch = {.name = "branch", .cpu = branch_cpu};
    char *leaves = arg[0];
    int count = weft_arg(arg, 1, int), half = count / 2;
    if (count == 1) {
        open_leaves--;
        timeline_spend(3 * (int64_t)MS);
        return;
    }
    if (half == 1 && (open_leaves += 2) > most_open_leaves) most_open_leaves = open_leaves;
    weft_task(&branch, weft_inout(leaves, half), weft_value(half));
    weft_task(&branch, weft_inout(leaves + half, half), weft_value(half));
}

START_TEST(a_recursion_with_long_leaves_does_not_unfold_whole)
{
    enum { LEAVES = 1 << 16 };
    static char leaves[LEAVES];
    begin(4);
    branch_cpu((void *[]){leaves, &(int){LEAVES}});
    assert_ok(weft_wait());
    ck_assert_int_lt(most_open_leaves, LEAVES / 8);
    end();
}
END_TEST

static int started_before_last_long, started;

static void long_cpu(void *const *arg)
{
    (void)arg;
    started_before_last_long = started++;
    timeline_spend(4 * (int64_t)MS);
}

static void humble_cpu(void *const *arg)
{
    (void)arg;
    started++;
    timeline_spend(100 * (int64_t)US);
}

START_TEST(short_tasks_of_low_priority_follow_long_ones)
{
    enum { LONG_TASKS = 8 };
    static weft_kernel long_one = {.name = "long", .cpu = long_cpu},
                       humble = {.name = "humble", .cpu = humble_cpu};
    static int gate;
    begin(2);
    for (int round = 0; round < 2; round++) {
        started = 0;
        weft_task(&work, weft_value(10 * (int64_t)MS), weft_inout(&gate, 1));
        for (int i = 0; i < LONG_TASKS; i++) weft_task(&long_one, weft_in(&gate, 1));
        for (int i = 0; i < 30; i++) weft_task(&humble, weft_in(&gate, 1), weft_priority(-10));
        assert_ok(weft_wait());
    }
    ck_assert_int_le(started_before_last_long, LONG_TASKS);
    end();
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("irregular");
    TCase *tcase = suite_add_case(suite, "irregular");
    tcase_add_loop_test(tcase, a_burst_of_long_tasks_loses_one_bet, 0, 7);
    tcase_add_test(tcase, a_lost_bet_is_paid_off_by_queuing);
    tcase_add_test(tcase, a_submitters_own_time_is_no_lost_bet);
    tcase_add_loop_test(tcase, long_children_that_are_parents_too_use_every_worker, 0, 2);
    tcase_add_test(tcase, sleeping_workers_wake_in_a_few_steps);
    tcase_add_loop_test(tcase, an_urgent_task_overtakes_the_queues_of_all_workers, 0, 2);
    tcase_add_test(tcase, threads_that_wait_work_side_by_side);
    tcase_add_test(tcase, a_window_full_of_blocked_tasks_widens_for_idle_workers);
    tcase_add_loop_test(tcase, one_threads_batch_does_not_hold_up_anothers_task, 0, 2);
    tcase_add_test(tcase, a_recursion_with_long_leaves_does_not_unfold_whole);
    tcase_add_test(tcase, short_tasks_of_low_priority_follow_long_ones);
    return suite;
}
