/* Starting, stopping, forking and exiting. */
#include "fixture.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

static int thread_count(void)
{
    DIR *folder = opendir("/proc/self/task");
    if (!folder) ck_abort_msg("/proc is not mounted");
    int count = 0;
    for (struct dirent *entry; (entry = readdir(folder));) count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

static void assert_works(void)
{
    long x = 1;
    assert_ok(weft_task(&nothing, weft_inout(&x, 1), weft_priority(1)));
    for (int i = 0; i < 1000; i++) submit_add(&x, 1);
    assert_ok(weft_wait());
    ck_assert_int_eq(x, 1001);
}

START_TEST(init_and_shutdown_nest_by_count)
{
    runtime_start(3);
    runtime_start(5);
    ck_assert_int_eq(weft_worker_count(), 3);
    assert_ok(weft_shutdown());
    assert_works();
    runtime_start(5);
    ck_assert_int_eq(weft_worker_count(), 3);
    assert_ok(weft_shutdown());
    assert_ok(weft_shutdown());
    runtime_start(5);
    ck_assert_int_eq(weft_worker_count(), 5);
}
END_TEST

START_TEST(a_start_on_first_use_counts_as_one)
{
    setenv("WEFT_WORKERS", "2", 1);
    assert_ok(weft_shutdown());
    assert_works();
    runtime_start(4);
    assert_ok(weft_shutdown());
    runtime_start(4);
    ck_assert_int_eq(weft_worker_count(), 2);
    assert_ok(weft_shutdown());
    assert_ok(weft_shutdown());
    assert_ok(weft_shutdown());
    runtime_start(4);
    ck_assert_int_eq(weft_worker_count(), 4);
}
END_TEST

START_TEST(the_runtime_restarts_and_leaves_no_thread)
{
    /* A sanitizer starts a thread of its own along with the first. */
    runtime_start(2);
    assert_ok(weft_shutdown());
    linger();
    int before = thread_count();
    for (int round = 0; round < 30; round++) {
        if (round % 3) runtime_start(1 + round % 7);
        assert_works();
        assert_ok(weft_shutdown());
    }
    /* A joined thread stays listed for a moment. */
    while (thread_count() > before) linger();
}
END_TEST

START_TEST(shutdown_waits_and_reports)
{
    for (int users = 0; users < 2; users++) runtime_start(worker_counts[_i]);
    long x = 0, lost = 0;
    for (int users = 2; users > 0; users--) {
        assert_ok(weft_task(&nothing, weft_inout(&x, 1), weft_priority(1)));
        submit_set(&x, users);
        assert_ok(weft_task(&unlucky, weft_out(&lost, 1)));
        assert_fails(weft_shutdown(), WEFT_ETASK, "no luck");
        ck_assert_int_eq(x, users);
    }
    submit_copy(&lost, &lost);
    assert_ok(weft_wait());
}
END_TEST

static latch opened, used;

static void *bracket_the_programs_first_use(void *unused)
{
    runtime_start(7);
    latch_raise(&opened);
    latch_await(&used, 1);
    assert_ok(weft_shutdown());
    return unused;
}

START_TEST(a_librarys_shutdown_leaves_the_runtime_to_a_thread_that_uses_it)
{
    pthread_t library = thread_start(bracket_the_programs_first_use, NULL);
    latch_await(&opened, 1);
    assert_works();
    runtime_start(1); /* another library, on this thread */
    assert_ok(weft_shutdown());
    latch_raise(&used);
    thread_join(library);
    ck_assert_int_eq(weft_worker_count(), 7);
    assert_ok(weft_shutdown());
    runtime_start(2);
    ck_assert_int_eq(weft_worker_count(), 2);
}
END_TEST

static void *come_and_go(void *brackets)
{
    for (int round = 0; round < 50; round++) {
        if (brackets) runtime_start(3);
        assert_works();
        assert_ok(weft_shutdown());
    }
    return NULL;
}

START_TEST(threads_may_start_use_and_stop_it_at_once)
{
    pthread_t threads[] = {thread_start(come_and_go, &opened), thread_start(come_and_go, &opened),
                           thread_start(come_and_go, NULL)};
    for (int i = 0; i < COUNT_OF(threads); i++) thread_join(threads[i]);
    runtime_start(5);
    ck_assert_int_eq(weft_worker_count(), 5);
}
END_TEST

START_TEST(a_librarys_shutdown_clears_no_earlier_failure_of_the_programs)
{
    assert_ok(weft_task(&unlucky));
    runtime_start(1);
    assert_fails(weft_shutdown(), WEFT_ETASK, "no luck");
    assert_fails(weft_wait(), WEFT_ETASK, "no luck");
    assert_ok(weft_wait());
}
END_TEST

static latch warmed, failed;

static void maybe_fail_cpu(void *const *arg)
{
    if (weft_arg(arg, 0, bool)) weft_fail("no luck");
}

static weft_kernel maybe_fail = {.name = "maybe fail", .cpu = maybe_fail_cpu};

static void *warm_up_and_stop(void *unused)
{
    runtime_start(1);
    assert_ok(weft_task(&maybe_fail, weft_value((bool)false)));
    latch_raise(&warmed);
    latch_await(&failed, 1);
    assert_fails(weft_shutdown(), WEFT_ETASK, "no luck");
    return unused;
}

START_TEST(a_task_that_runs_inside_its_submission_is_a_use_too)
{
    runtime_start(1);
    assert_works();
    assert_ok(weft_shutdown());
    pthread_t library = thread_start(warm_up_and_stop, NULL);
    latch_await(&warmed, 1);
    assert_ok(weft_task(&maybe_fail, weft_value((bool)true)));
    latch_raise(&failed);
    thread_join(library);
    assert_fails(weft_wait(), WEFT_ETASK, "no luck");
}
END_TEST

static pthread_key_t workspace_key;
static latch set_up, released;

static void note_release(void *bytes)
{
    (void)bytes;
    latch_raise(&released);
}

static void release_workspace(void *workspace)
{
    weft_release((char *)workspace, 1, note_release);
}

static void use_a_library_cpu(void *const *arg)
{
    (void)arg;
    runtime_start(1);
    pthread_setspecific(workspace_key, &workspace_key);
    assert_ok(weft_shutdown());
    latch_raise(&set_up);
}

START_TEST(a_worker_that_has_used_a_library_still_ends)
{
    static weft_kernel user = {.name = "user", .cpu = use_a_library_cpu};
    ck_assert_int_eq(pthread_key_create(&workspace_key, release_workspace), 0);
    for (int round = 1; round <= 2; round++) {
        runtime_start(2);
        assert_ok(weft_task(&user, weft_priority(1)));
        latch_await(&set_up, round);
        assert_ok(weft_shutdown());
        ck_assert_int_eq(latch_count(&released), round);
    }
}
END_TEST

static void stop_cpu(void *const *arg)
{
    (void)arg;
    assert_fails(weft_shutdown(), WEFT_EINVAL, "a task cannot shut down the runtime");
    runtime_start(1);
    assert_works();
    assert_ok(weft_shutdown());
}

START_TEST(a_task_may_use_a_library_but_not_stop_the_runtime)
{
    static weft_kernel stop = {.name = "stop", .cpu = stop_cpu};
    runtime_start(worker_counts[_i]);
    assert_ok(weft_task(&stop));
    assert_ok(weft_shutdown());
}
END_TEST

static void work_and_stop(void)
{
    assert_ok(weft_wait());
    assert_works();
    assert_ok(weft_shutdown());
    assert_works();
    child_exit(EXIT_SUCCESS);
}

START_TEST(a_forked_child_has_a_working_runtime)
{
    runtime_start(worker_counts[_i]);
    assert_works();
    child_expect(work_and_stop, EXIT_SUCCESS);
    assert_works();
}
END_TEST

static long contested;

static void learn_of_the_loss(void)
{
    assert_fails(weft_wait(), WEFT_ESYSTEM, "forked with work outstanding");
    ck_assert_int_eq(contested, 0);
    submit_add(&contested, 5);
    assert_ok(weft_wait());
    ck_assert_int_eq(contested, 5);
    child_exit(EXIT_SUCCESS);
}

START_TEST(outstanding_work_stays_in_the_parent)
{
    runtime_start(2);
    gate g = {0};
    gate_hold(&g, weft_inout(&contested, 1));
    submit_add(&contested, 1);
    child_expect(learn_of_the_loss, EXIT_SUCCESS);
    gate_open(&g);
    assert_ok(weft_wait());
    ck_assert_int_eq(contested, 1);
}
END_TEST

START_TEST(an_untold_failure_is_outstanding_too)
{
    assert_ok(weft_task(&unlucky));
    assert_fails(weft_drain(), WEFT_ETASK, "no luck");
    child_expect(learn_of_the_loss, EXIT_SUCCESS);
    assert_fails(weft_wait(), WEFT_ETASK, "no luck");
}
END_TEST

enum { CHOSEN_STATUS = 42 };

static void exit_behind_a_blocked_task(void)
{
    static gate never_opened;
    runtime_start(3);
    gate_hold(&never_opened, weft_inout(&contested, 1));
    for (int i = 0; i < 100; i++) submit_add(&contested, 1);
    exit(CHOSEN_STATUS);
}

static void exit_with_a_graph_unrun(void)
{
    runtime_start(1);
    assert_ok(weft_graph_begin());
    submit_add(&contested, 1);
    static weft_graph *graph;
    graph = weft_graph_end();
    assert_ok(weft_graph_run(graph, 1));
    exit(CHOSEN_STATUS);
}

static void exit_while_workers_are_busy(void)
{
    static long cells[8];
    runtime_start(3);
    for (int i = 0; i < 5000; i++)
        assert_ok(weft_task(&nothing, weft_inout(&cells[i % 8], 1), weft_priority(1)));
    exit(CHOSEN_STATUS);
}

static void exit_cpu(void *const *arg)
{
    (void)arg;
    exit(CHOSEN_STATUS);
}

static void exit_from_a_task(void)
{
    static weft_kernel leave = {.name = "leave", .cpu = exit_cpu};
    runtime_start(2);
    assert_ok(weft_task(&leave));
    weft_wait();
}

static void wait_at_exit(void)
{
    _exit(weft_wait() == WEFT_OK && contested == 100 ? CHOSEN_STATUS : EXIT_SUCCESS);
}

static void wait_in_an_exit_handler(void)
{
    ck_assert_int_eq(atexit(wait_at_exit), 0);
    runtime_start(2);
    assert_ok(weft_task(&nothing, weft_inout(&contested, 1), weft_priority(1)));
    for (int i = 0; i < 100; i++) submit_add(&contested, 1);
}

static void (*const exits[])(void) = {exit_behind_a_blocked_task, exit_while_workers_are_busy,
                                      exit_from_a_task, wait_in_an_exit_handler, exit_with_a_graph_unrun};

START_TEST(a_program_may_exit_with_tasks_in_flight)
{
    capture_begin();
    child_expect(exits[_i], CHOSEN_STATUS);
    const char *log = capture_end();
    if (exits[_i] == exit_behind_a_blocked_task)
        assert_contains(log, "exiting with 101 unfinished tasks, the first of kernel \"hold\"");
    if (exits[_i] == exit_with_a_graph_unrun) assert_contains(log, "exiting with 1 unfinished task");
    if (exits[_i] == wait_in_an_exit_handler) ck_assert_str_eq(log, "");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("lifecycle");
    TCase *tcase = suite_add_case(suite, "lifecycle");
    tcase_add_test(tcase, init_and_shutdown_nest_by_count);
    tcase_add_test(tcase, a_start_on_first_use_counts_as_one);
    tcase_add_test(tcase, the_runtime_restarts_and_leaves_no_thread);
    add_test_by_workers(tcase, shutdown_waits_and_reports);
    tcase_add_test(tcase, a_librarys_shutdown_leaves_the_runtime_to_a_thread_that_uses_it);
    tcase_add_test(tcase, threads_may_start_use_and_stop_it_at_once);
    tcase_add_test(tcase, a_librarys_shutdown_clears_no_earlier_failure_of_the_programs);
    tcase_add_test(tcase, a_task_that_runs_inside_its_submission_is_a_use_too);
    tcase_add_test(tcase, a_worker_that_has_used_a_library_still_ends);
    add_test_by_workers(tcase, a_task_may_use_a_library_but_not_stop_the_runtime);
    tcase_add_loop_test(tcase, a_program_may_exit_with_tasks_in_flight, 0, COUNT_OF(exits));
    TCase *forking = suite_add_case(suite, "fork");
    tcase_set_tags(forking, "beyond-tsan"); /* it cannot start threads in the child of a threaded process */
    add_test_by_workers(forking, a_forked_child_has_a_working_runtime);
    tcase_add_test(forking, outstanding_work_stays_in_the_parent);
    tcase_add_test(forking, an_untold_failure_is_outstanding_too);
    return suite;
}
