/* Runs with chosen times, whose losses can be worked out by hand. */
#include "fixture.h"

#include "tools/weft/report/findings.h"

#define MS UINT64_C(1000000)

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
    }
    if (!kind) assert_contains(findings.overview, fragment);
    findings_clear(&findings);
    report_analysis_free(analysis);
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
    return suite;
}
