/* Traces in place of a table. */
#include <sys/stat.h>
#include <unistd.h>

#include "harness.h"
#include "tools/weft/overhead/account.h"

enum { SECOND = 1000000000 };

/* A letter for each second: Task, Program, Runtime, Looking for work, Sleeping. */
static void lane_draw(struct trace *trace, enum trace_lane_kind kind, const char *seconds)
{
    static const char letters[] = {
        [TRACE_IN_TASK] = 'T',   [TRACE_IN_PROGRAM] = 'P', [TRACE_IN_RUNTIME] = 'R',
        [TRACE_IN_SEARCH] = 'L', [TRACE_IN_SLEEP] = 'S',   0};
    struct trace_lane lane = {.kind = kind};
    array_init(lane.slices);
    for (int64_t i = 0; seconds[i]; i++)
        array_push(lane.slices,
                   {i * SECOND, (i + 1) * SECOND, 0, (uint8_t)(strchr(letters, seconds[i]) - letters)});
    array_push(trace->lanes, lane);
}

static void task_draw(struct trace *trace, struct graph *graph, uint32_t lane, int64_t ready, int64_t start)
{
    array_push(trace->steps, {.call = TRACE_CALL_SUBMIT, .lane = lane, .start = start * SECOND});
    array_push(graph->nodes, {.ready = ready * SECOND});
}

START_TEST(idleness_is_lost_only_while_a_task_is_ready)
{
    struct trace trace = {.start = SECOND, .end = 10LL * SECOND};
    struct graph graph = {0};
    array_init(trace.lanes), array_init(trace.steps), array_init(trace.workers), array_init(graph.nodes);
    array_resize(trace.workers, 3);
    lane_draw(&trace, TRACE_LANE_WORKER, "PPTTTTRTTTPP");
    lane_draw(&trace, TRACE_LANE_WORKER, "SSSLTTSSSSSS");
    lane_draw(&trace, TRACE_LANE_WORKER, "SSSSSSSSSSSS");
    lane_draw(&trace, TRACE_LANE_DEVICE, "SSSSSSSSTTSS");
    task_draw(&trace, &graph, 0, 2, 2);
    task_draw(&trace, &graph, 1, 2, 4); /* two workers idle for two seconds, but only one could run it */
    task_draw(&trace, &graph, 0, 7, 7);
    task_draw(&trace, &graph, 3, 2, 8);

    struct account account = account_make(&trace, &graph);
    ck_assert_double_eq(account.workers, 3);
    assert_near(account.time, 9, 1e-9);
    assert_near(account.work, 1 + 4 + 3 + 2, 1e-9);
    assert_near(account.lost, 1 + 2, 1e-9);
    array_each (lane, trace.lanes) array_free(lane->slices);
    array_free(trace.lanes), array_free(trace.steps), array_free(trace.workers), array_free(graph.nodes);
}
END_TEST

START_TEST(work_that_grows_is_overhead)
{
    const struct account accounts[] = {{4, 4, 13, 1}, {1, 10, 9, 0.5}, {1, 12, 11, 0.5}, {2, 4, 8, 0}};
    const double overheads[] = {(1 + 13 - 10) / 4.0, 0.5, 0.5, 0};
    struct runs runs = accounts_compare(accounts, COUNT_OF(accounts));
    for (int i = 0; i < COUNT_OF(accounts); i++)
        ck_assert_double_eq(g_array_index(runs.list, struct run, i).overhead, overheads[i]);
    runs_free(&runs);
}
END_TEST

static void count_up(void *const *arg)
{
    for (int i = 0; i < 10000; i++) ++*(volatile int *)arg[0];
}

static void trace_record(const char *path, int workers, int tasks)
{
    static weft_kernel kernel = {.name = "count_up", .cpu = count_up};
    int cells[8] = {0};
    assert_ok(weft_init(&(weft_config){.workers = workers, .devices = "none", .trace = path}));
    for (int i = 0; i < tasks; i++) assert_ok(weft_task(&kernel, weft_inout(&cells[i % COUNT_OF(cells)], 1)));
    assert_ok(weft_shutdown());
}

START_TEST(traces_give_times_and_measured_overhead)
{
    trace_record("1.trace", 1, 200);
    trace_record("3.trace", 3, 200);
    const struct outcome *outcome = overhead_run("3.trace 1.trace 3.trace --json");
    ck_assert_str_eq(outcome->err, "");
    ck_assert(number_at("runs.0.n") == 1 && number_at("runs.1.n") == 3 && number_at("runs.1.repeats") == 2);
    struct trace *trace = trace_load("3.trace");
    assert_near(number_at("runs.1.time"), (double)(trace->end - trace->start) / SECOND, 1e-6);
    trace_free(trace);
    ck_assert(number_at("runs.1.measured_share") >= 0 && number_at("runs.1.measured_share") <= 1);
    assert_contains(overhead_run("1.trace 3.trace")->out, "overhead  measured\n");
}
END_TEST

START_TEST(only_whole_traces_count)
{
    struct stat status;
    trace_record("1.trace", 1, 200);
    trace_record("cut.trace", 2, 200);
    trace_record("idle.trace", 2, 0);
    ck_assert(stat("cut.trace", &status) == 0 && truncate("cut.trace", status.st_size - 1) == 0);
    file_put("t.csv", "cores,seconds\n1,10\n2,6\n", -1);
    static const char *const cases[][2] = {{"1.trace cut.trace", "cut.trace does not hold a whole run"},
                                           {"1.trace idle.trace", "idle.trace has no tasks"},
                                           {"1.trace t.csv", "either traces or one table"},
                                           {"1.trace", "two or more core counts"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const struct outcome *outcome = overhead_run(cases[i][0]);
        assert_contains(outcome->err, cases[i][1]);
        ck_assert_int_eq(outcome->status, 1);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("overhead traces");
    TCase *tcase = harness_add_case(suite, "traces");
    tcase_add_test(tcase, idleness_is_lost_only_while_a_task_is_ready);
    tcase_add_test(tcase, work_that_grows_is_overhead);
    tcase_add_test(tcase, traces_give_times_and_measured_overhead);
    tcase_add_test(tcase, only_whole_traces_count);
    return suite;
}
