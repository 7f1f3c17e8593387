/* Runs with chosen times, whose losses can be worked out by hand. */
#include "fixture.h"

#include "tools/weft/report/findings.h"

#define MS UINT64_C(1000000)
/* The reader puts a task's start 1 ns after a submission of the same time on another thread. */
#define assert_about(ns, expected) ck_assert_double_eq_tol((double)(ns), (double)(expected), 10)

static char cells[64];
static struct trace_stream *main_thread, *worker;

static void two_workers(void)
{
    main_thread = script_begin(2);
    worker = trace_stream_open();
}

static void expect_only(const char *kind, double share, const char *fragment)
{
    struct trace *trace = script_finish();
    struct analysis *analysis = analysis_create(trace, fixture_graph());
    struct findings findings = findings_draw(analysis);
    ck_assert_uint_eq(array_count(findings.list), kind != NULL);
    array_each (finding, findings.list) {
        ck_assert_str_eq(finding->kind, kind);
        ck_assert_double_eq_tol(finding->share, share, 0.001);
        assert_contains(finding->evidence, fragment);
        if (trace->is_openmp) ck_assert(!strcasestr(finding->advice, "weft"));
    }
    if (!kind) assert_contains(findings.overview, fragment);
    findings_clear(&findings);
    analysis_free(analysis);
}

/* Two tasks of 10 ms and as long as `second`, one on each worker from `start`. */
static void pair_run(uint64_t start, uint64_t second)
{
    script_run(worker, SUBMIT(main_thread, start, &other, weft_out(cells, 1)), 1, start, start + 10 * MS);
    trace_state(worker, start + 10 * MS, TRACE_STATE_SEARCHING, 1);
    trace_task_id task = SUBMIT(main_thread, start, &other, weft_out(cells + 1, 1));
    trace_wait(main_thread, start, TRACE_CALL_WAIT);
    script_run(main_thread, task, 0, start, start + second);
    trace_resume(main_thread, start + second);
}

START_TEST(a_busy_run_has_no_finding)
{
    pair_run(0, 10 * MS);
    expect_only(NULL, 0, "2 tasks in 10.0 ms on 2 workers. Tasks fill 100% of worker time.");
}
END_TEST

START_TEST(imbalance_costs_the_tail)
{
    pair_run(0, 40 * MS);
    expect_only("Imbalance", 30.0 / 80, "the longest takes 40.0 ms, and the mean is 25.0 ms");
}
END_TEST

START_TEST(serial_code_costs_the_other_workers)
{
    pair_run(0, 10 * MS);
    pair_run(40 * MS, 10 * MS);
    expect_only("Serial code", 30.0 / 100, "30.0 ms, comes before other");
}
END_TEST

START_TEST(a_chain_costs_the_other_workers)
{
    for (uint64_t i = 0; i < 4; i++)
        script_run(worker, SUBMIT(main_thread, 0, &other, weft_inout(cells, 1)), 1, i * 10 * MS,
                   (i + 1) * 10 * MS);
    trace_wait(main_thread, 0, TRACE_CALL_WAIT);
    trace_state(main_thread, 0, TRACE_STATE_SLEEPING, 0);
    trace_resume(main_thread, 40 * MS);
    expect_only("Serial chain", 0.5, "has 4 tasks that must run one after another. It takes 40.0 ms");
}
END_TEST

START_TEST(a_device_that_cannot_help_is_named)
{
    static weft_kernel offloaded = {.name = "offloaded", .opencl = ""};
    offloaded.internal.record = &offloaded;
    for (uint64_t i = 0; i < 4; i++) {
        trace_task_id task = trace_submit(main_thread, 0, &offloaded, WEFT_LIST_(weft_out(cells + i, 1)),
                                          WEFT_PLACE_DEVICE(0), 0);
        trace_launch(worker, i * MS, task, 0, WEFT_REASON_ONLY_PLACE, i, 0);
        trace_done(worker, (i + 1) * MS, 0, i, TRACE_KERNELS, 0, 0);
    }
    expect_only("Placement", 2.0 / 3, "no CPU version");
}
END_TEST

START_TEST(a_devices_own_times_win_over_when_it_was_noticed)
{
    trace_launch(worker, 100, SUBMIT(main_thread, 0, &other, weft_out(cells, 1)), 0, 0, 1, 2);
    trace_done(worker, 1000, 0, 1, TRACE_KERNELS, 50, 300);
    const struct trace_step *task = task_named(script_finish(), "other", 0);
    ck_assert(task->start == 650 && task->end == 700 && task->version == 2);
}
END_TEST

/* ---- OpenMP, as runtime/openmp/tracing.h records it ---- */

static weft_kernel region = {.name = "parallel /absent/solver+0x10"},
                   task = {.name = "task /absent/solver+0x20"};
static struct trace_stream *program;

static void two_threads(void)
{
    two_workers();
    program = trace_stream_open();
}

/* Returns the part of thread 0. */
static trace_task_id round_begin(uint64_t time, int threads)
{
    trace_task_id first = trace_next_task(program);
    for (int i = 0; i < threads; i++) script_submit(program, time, &region, NULL, 0);
    trace_wait(program, time, TRACE_CALL_WAIT);
    return first;
}

static void thread_run(trace_task_id id, int thread, uint64_t start, uint64_t end)
{
    script_run(thread ? worker : main_thread, id, thread, start, end);
    trace_state(thread ? worker : main_thread, end, TRACE_STATE_SLEEPING, thread);
}

static void round_run(uint64_t start, uint64_t first_ns, uint64_t second_ns)
{
    trace_task_id part = round_begin(start, 2);
    thread_run(part, 0, start, start + first_ns);
    thread_run(part + 1, 1, start, start + second_ns);
    trace_resume(program, start + MAX(first_ns, second_ns));
}

START_TEST(a_parallel_loop_is_not_serial)
{
    round_run(0, 10 * MS, 10 * MS);
    round_run(10 * MS, 10 * MS, 10 * MS);
    expect_only(NULL, 0,
                "0 tasks and 2 barriers in 20.0 ms on 2 workers. Parallel regions and their tasks fill 100% "
                "of worker time. The critical path takes 20.0 ms.");
}
END_TEST

START_TEST(uneven_parts_do_not_cancel_across_a_barrier)
{
    round_run(0, 10 * MS, 30 * MS);
    round_run(30 * MS, 30 * MS, 10 * MS);
    expect_only("Imbalance", 40.0 / 120, "has worked for 30.0 ms, and the mean is 20.0 ms");
}
END_TEST

START_TEST(code_between_regions_is_serial)
{
    round_run(0, 10 * MS, 10 * MS);
    round_run(40 * MS, 10 * MS, 10 * MS);
    expect_only("Serial code", 30.0 / 100, "30.0 ms, comes before the parallel region at solver+0x10");
}
END_TEST

START_TEST(a_single_thread_at_work_is_named)
{
    round_run(0, 0, 10 * MS);
    expect_only("One thread", 0.5, "takes 10.0 ms");
}
END_TEST

START_TEST(a_small_team_is_named)
{
    thread_run(round_begin(0, 1), 0, 0, 10 * MS);
    trace_resume(program, 10 * MS);
    expect_only("Small team", 0.5, "1 of the 2 threads");
}
END_TEST

START_TEST(a_late_thread_is_no_imbalance)
{
    trace_task_id part = round_begin(0, 2);
    thread_run(part, 0, 0, 10 * MS);
    thread_run(part + 1, 1, 5 * MS, 15 * MS);
    trace_resume(program, 15 * MS);
    expect_only("Late threads", 10.0 / 30, "had no core");
}
END_TEST

START_TEST(short_parts_cost_their_barriers)
{
    for (uint64_t time = 0; time < MS; time += 1000) {
        trace_task_id part = round_begin(time, 2);
        thread_run(part, 0, time + 700, time + 1000);
        thread_run(part + 1, 1, time + 700, time + 800);
        trace_resume(program, time + 1000);
    }
    expect_only("Short regions", 0.8, "1,000 times, and work for only 200 ns");
}
END_TEST

START_TEST(a_chain_in_a_region_is_its_tasks)
{
    trace_task_id part = round_begin(0, 2), links[4];
    trace_begin(main_thread, 0, part, 0, 0);
    for (int i = 0; i < 4; i++) links[i] = SUBMIT(main_thread, 0, &task, weft_inout(cells, 1));
    trace_end(main_thread, 0);
    trace_state(main_thread, 0, TRACE_STATE_SLEEPING, 0);
    thread_run(part + 1, 1, 0, 0);
    for (uint64_t i = 0; i < 4; i++) thread_run(links[i], 1, i * 10 * MS, (i + 1) * 10 * MS);
    trace_resume(program, 40 * MS);
    expect_only("Serial chain", 0.5, "40.0 ms of that is in solver+0x20");
}
END_TEST

START_TEST(undeferred_tasks_are_serial_and_their_clause_is_named)
{
    trace_task_id part = round_begin(0, 2);
    thread_run(part + 1, 1, 0, 0);
    trace_begin(main_thread, 0, part, 0, 0);
    for (uint64_t time = 0; time < 10 * MS; time += MS) {
        trace_undeferred(main_thread, 0, !_i, _i);
        script_run(main_thread, script_submit(main_thread, time, &task, NULL, 0), 0, time, time + MS);
    }
    trace_end(main_thread, 10 * MS);
    trace_resume(program, 10 * MS);
    expect_only("Undeferred tasks", 0.5, _i ? "a final clause" : "the if clause");
    assert_about(fixture_graph()->critical_ns, 10 * MS);
    ck_assert_uint_eq(fixture_graph()->critical_tasks, 11);
}
END_TEST

/* The creator goes on beside the child, and ends after it or before. */
START_TEST(the_child_of_an_undeferred_task_does_not_hold_up_its_creator)
{
    uint64_t end = _i ? 12 * MS : 6 * MS;
    trace_task_id part = round_begin(0, 2);
    thread_run(part + 1, 1, 0, 0);
    trace_begin(main_thread, 0, part, 0, 0);
    trace_undeferred(main_thread, 0, true, false);
    trace_begin(main_thread, 0, script_submit(main_thread, 0, &task, NULL, 0), 0, 0);
    thread_run(script_submit(main_thread, MS, &task, NULL, 0), 1, MS, 10 * MS);
    trace_end(main_thread, 2 * MS);
    trace_end(main_thread, end);
    trace_resume(program, MAX(end, 10 * MS));
    struct trace *trace = script_finish();
    assert_about(fixture_graph()->critical_ns, MAX(end, 10 * MS));
    assert_about(array_at(fixture_graph()->critical_by_kernel, step_kernel(trace, &array_last(trace->steps))),
                 _i ? 2 * MS : 10 * MS);
}
END_TEST

START_TEST(tasks_that_exclude_each_other_are_not_late)
{
    trace_task_id part = round_begin(0, 2), turns[4];
    trace_begin(main_thread, 0, part, 0, 0);
    for (int i = 0; i < 4; i++) turns[i] = SUBMIT(main_thread, 0, &task, weft_commute(cells, 1));
    trace_end(main_thread, 0);
    trace_state(main_thread, 0, TRACE_STATE_SLEEPING, 0);
    thread_run(part + 1, 1, 0, 0);
    for (uint64_t i = 0; i < 4; i++) thread_run(turns[i], 1, i * MS, i < 3 ? (i + 1) * MS : i * MS);
    trace_resume(program, 3 * MS);
    expect_only("Mutual exclusion", 0.5, "mutexinoutset");
}
END_TEST

START_TEST(one_task_is_singular)
{
    trace_task_id part = round_begin(0, 2);
    thread_run(part + 1, 1, 0, 0);
    trace_begin(main_thread, 0, part, 0, 0);
    script_run(main_thread, script_submit(main_thread, 4000, &task, NULL, 0), 0, 4000, 4100);
    trace_end(main_thread, 4100);
    trace_resume(program, 4100);
    expect_only("Overhead", 8000.0 / 8200, "1 task of solver+0x20 takes 100 ns,");
}
END_TEST

START_TEST(creating_tiny_tasks_is_not_the_regions_work)
{
    trace_task_id part = round_begin(0, 2);
    thread_run(part + 1, 1, 0, 0);
    trace_begin(main_thread, 0, part, 0, 0);
    for (uint64_t time = 400; time < MS; time += 500)
        script_run(main_thread, script_submit(main_thread, time, &task, NULL, 0), 0, time, time + 100);
    trace_end(main_thread, MS);
    trace_resume(program, MS);
    expect_only("Tiny tasks", 0.9, "take 100 ns each, and 400 ns more");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("findings");
    TCase *tests = suite_add_traced_case(suite, "scripted");
    tcase_add_checked_fixture(tests, two_workers, NULL);
    tcase_add_test(tests, a_busy_run_has_no_finding);
    tcase_add_test(tests, imbalance_costs_the_tail);
    tcase_add_test(tests, serial_code_costs_the_other_workers);
    tcase_add_test(tests, a_chain_costs_the_other_workers);
    tcase_add_test(tests, a_device_that_cannot_help_is_named);
    tcase_add_test(tests, a_devices_own_times_win_over_when_it_was_noticed);

    tests = suite_add_traced_case(suite, "openmp");
    tcase_add_checked_fixture(tests, two_threads, NULL);
    tcase_add_test(tests, a_parallel_loop_is_not_serial);
    tcase_add_test(tests, uneven_parts_do_not_cancel_across_a_barrier);
    tcase_add_test(tests, code_between_regions_is_serial);
    tcase_add_test(tests, a_single_thread_at_work_is_named);
    tcase_add_test(tests, a_small_team_is_named);
    tcase_add_test(tests, a_late_thread_is_no_imbalance);
    tcase_add_test(tests, short_parts_cost_their_barriers);
    tcase_add_test(tests, a_chain_in_a_region_is_its_tasks);
    tcase_add_loop_test(tests, undeferred_tasks_are_serial_and_their_clause_is_named, 0, 2);
    tcase_add_loop_test(tests, the_child_of_an_undeferred_task_does_not_hold_up_its_creator, 0, 2);
    tcase_add_test(tests, tasks_that_exclude_each_other_are_not_late);
    tcase_add_test(tests, one_task_is_singular);
    tcase_add_test(tests, creating_tiny_tasks_is_not_the_regions_work);
    return suite;
}
