/* weft replay as a user runs it. Most traces are recorded in virtual time, so that the right answer is known.
 */
#include "tool.h"

#include "runtime/builtins.h"
#include "runtime/workers/thread.h"
#include "tools/weft/trace/trace.h"
#include <glib/gstdio.h>
#include <math.h>
#include <stdlib.h>

#define FREE_LINK "bandwidth = 1000 TB/s\nlatency = 0\nlaunch = 0\n"
enum { MB = 1000000 };

static const weft_config traced = {.trace = "t", .sched = "ws"};

static void parent_run(void *const *arg)
{
    kernel_spend(arg);
    for (int i = 0; i < 3; i++) weft_task(&on_core, weft_value(700), weft_inout((char *)arg[1] + i % 2, 1));
    if (weft_arg(arg, 2, int)) assert_ok(weft_wait());
    kernel_spend(arg);
}

static void *thread_submit(void *data)
{
    timeline_spend(3000000);
    for (int i = 0; i < 4; i++) weft_task(&on_core, weft_value(2000), weft_inout((char *)data, 1));
    return NULL;
}

/* Each stage would take another time if its kind of call were replayed wrongly. */
static void every_call_make(void)
{
    static weft_kernel parent = {.name = "parent", .cpu = parent_run};
    static double sum;
    for (int i = 0; i < 2; i++) weft_task(&parent, weft_value(300), weft_inout(NOWHERE, 2), weft_value(i));
    assert_ok(weft_wait());
    for (size_t i = 0; i < 4; i++)
        weft_task(&on_core, weft_value(1000), weft_out2d(NOWHERE + 10 * i, 10, 5, 40));
    for (size_t i = 0; i < 2; i++)
        weft_task(&on_core, weft_value(900), weft_inout3d(NOWHERE + 2 * i, 2, 2, 2, 4, 8));
    assert_ok(weft_drain());
    for (int i = 0; i < 4; i++) weft_task(&on_core, weft_value(1100), weft_reduce(&sum, 1, &weft_sum_f64));
    for (int i = 0; i < 2; i++) weft_task(&on_core, weft_value(800), weft_commute(&sum, 1), weft_scratch(64));
    assert_ok(weft_wait_on(weft_in(&sum, 1)));
    weft_task(&on_core, weft_value(5000), weft_out(NOWHERE, 1));
    timeline_spend(400000);
    assert_ok(weft_scope_begin());
    weft_task(&on_core, weft_value(600), weft_priority(3));
    assert_ok(weft_scope_end());
    weft_task(&on_device, weft_value(70000), weft_inout(NOWHERE + MB, MB), weft_on_device(1), weft_grid(8));
    weft_task(&on_either, weft_value(500), weft_in(NOWHERE + MB, MB), weft_on(WEFT_CPU));
    weft_task(&on_either, weft_value(500), weft_out(NOWHERE + MB, MB), weft_on(WEFT_OPENCL));
    assert_ok(weft_release(NOWHERE + MB, MB, NULL));
}

#define TWO_DEVICES "cores = 4\n[device]\ncount = 2\nbandwidth = 1 GB/s\n"

START_TEST(the_same_machine_takes_the_same_time)
{
    stage_begin(TWO_DEVICES, &traced);
    every_call_make();
    double ms = stage_end() / 1000;
    tool_run("replay t", 0);
    ck_assert_double_eq_tol(figure("ws", MAKESPAN), ms, 0.1);
    ck_assert_double_eq(figure("ws", DEVICE_TASKS), 2);
    ck_assert_double_eq(figure("ws", MOVED), 2);
}
END_TEST

START_TEST(the_output_is_a_trace_of_the_measured_run)
{
    stage_begin(TWO_DEVICES, &traced);
    every_call_make();
    stage_end();
    tool_run(_i ? "replay t --cores 3 -o o --cold" : "replay t --cores 3 -o o", 0);
    g_autofree char *with_output = g_strdup(out);
    struct trace *before = trace_load("t"), *after = trace_load("o");
    ck_assert(after && after->simulated && after->ending == TRACE_WHOLE);
    ck_assert_uint_eq(after->task_count, before->task_count);
    ck_assert_uint_eq(array_count(after->accesses), array_count(before->accesses));
    ck_assert_uint_eq(array_count(after->workers), 3);
    ck_assert_str_eq(array_at(after->devices, 1).name, "device");
    assert_ms("ws", (double)(after->end - after->start) / 1e6);
    trace_free(before);
    trace_free(after);
    tool_run(_i ? "replay t --cores 3 --cold" : "replay t --cores 3", 0);
    ck_assert_str_eq(out, with_output);
}
END_TEST

START_TEST(a_second_thread_keeps_its_own_pace)
{
    stage_begin("cores = 4\nwake = 0", &traced);
    pthread_t thread;
    assert_ok(thread_start(&thread, "test", 0, thread_submit, NOWHERE + 1));
    weft_task(&on_core, weft_value(6000));
    assert_ok(weft_wait());
    thread_join(thread);
    stage_end();
    replay_on("cores = 4\nwake = 0");
    assert_ms("ws", 3 + 4 * 2);
}
END_TEST

/* Only a kernel that is known to be cheap runs inside its submission. */
START_TEST(costs_are_learned_unless_the_run_is_cold)
{
    stage_begin("cores = 2", &traced);
    for (int i = 0; i < 20; i++) weft_task(&on_core, weft_value(0));
    stage_end();
    tool_run(_i ? "replay t -o o --cold" : "replay t -o o", 0);
    struct trace *replayed = trace_load("o");
    ck_assert_int_eq(array_at(replayed->steps, 0).reason == WEFT_REASON_SUBMITTER, !_i);
    trace_free(replayed);
}
END_TEST

static int64_t build_at_first(G_GNUC_UNUSED const weft_launch *launch, G_GNUC_UNUSED int device)
{
    static int launches;
    timeline_spend(launches++ ? 2000000 : 30000000);
    return 1000000;
}

START_TEST(a_driver_takes_its_recorded_time)
{
    stage_begin("cores = 1\nwake = 0\n[device]\n" FREE_LINK, &traced);
    simulated_fleet.idle_ns = build_at_first;
    for (int i = 0; i < 3; i++) weft_task(&on_device, weft_value(5000));
    stage_end();
    replay_on("cores = 1\nwake = 0\n[device]\n" FREE_LINK);
    assert_ms("ws", 30 + 2 + 2 + 1 + 0.5);
}
END_TEST

/* Four chains of 3 ms. */
static void chains_record(weft_kernel *kernel, const char *description)
{
    stage_begin(description, &traced);
    for (int i = 0; i < 12; i++) weft_task(kernel, weft_value(1000), weft_inout(NOWHERE + i % 4, 1));
    stage_end();
}

START_TEST(cores_and_their_speeds_set_the_time_and_the_bounds)
{
    chains_record(&on_core, "cores = 1");
    replay_on("cores = 8");
    assert_ms("ws", 3);
    assert_ms("critical path", 3);
    assert_ms("area bound", 1.5);
    replay_on("cores = 2\nspeed = 3");
    assert_ms("ws", 2);
    assert_ms("critical path", 1);
    assert_ms("area bound", 2);
    replay_on("cores = 1\nspeed = 3\nspeed on_* = 0.5");
    assert_ms("ws", 24);
}
END_TEST

START_TEST(a_kernel_uses_a_device_if_it_has_a_version_or_is_given_one)
{
    chains_record(_i ? &on_either : &on_core, "cores = 1");
    replay_on("cores = 1\n[device]\nspeed = 5\n" FREE_LINK);
    assert_ms("area bound", _i ? 2 : 12);
    ck_assert_int_eq(figure("ws", DEVICE_TASKS) > 0, _i);
    replay_on("cores = 1\noffload = on_core\n[device]\nspeed = 5\n[device]\ncount = 2\nspeed on_* = 3\n");
    assert_ms("area bound", 1);
    assert_ms("critical path", 0.6);
    ck_assert_double_gt(figure("ws", DEVICE_TASKS), 0);
    ck_assert_str_eq(errors, "");
    replay_on("cores = 1\noffload = *\n[device]");
    assert_contains(errors, "on a device than on a core; taking 10 times");
}
END_TEST

START_TEST(a_recorded_device_keeps_its_times_and_others_are_scaled)
{
    chains_record(&on_device, "cores = 1\nwake = 0\n[device Old]\n" FREE_LINK);
    replay_on("cores = 1\n[device New]\nspeed = 40\n[device old]\nspeed = 20\n");
    assert_ms("area bound", 0.4);
    assert_ms("critical path", 0.15);
    ck_assert(g_file_set_contents("m", "cores = 1", -1, NULL));
    tool_run("replay t -m m", 1);
    assert_contains(errors, "a task of \"on_device\" needs a device, but the machine has none");
}
END_TEST

START_TEST(a_measured_speedup_beats_the_description)
{
    stage_begin("cores = 1\nwake = 0\n[device Old]\n" FREE_LINK, &traced);
    weft_task(&on_either, weft_value(1000), weft_on(WEFT_CPU));
    weft_task(&on_either, weft_value(1000), weft_on(WEFT_OPENCL));
    assert_ok(weft_wait());
    weft_task(&on_either, weft_value(50000), weft_inout(NOWHERE, 100));
    stage_end();
    replay_on("cores = 1\n[device Old]\nspeed = 2");
    ck_assert_double_eq_tol(figure("critical path", MAKESPAN), 1 + 5, 0.1);
}
END_TEST

static const char *const shipped[] = {"laptop", "node", "Unequal"};

START_TEST(no_policy_beats_the_bounds_and_all_repeat)
{
    unsigned short seed[3] = {(unsigned short)_i, 7, 7};
    stage_begin("cores = 2", &traced);
    for (int i = 0; i < 150; i++) {
        char *read = NOWHERE + nrand48(seed) % 24 * MB, *written = NOWHERE + nrand48(seed) % 24 * MB;
        weft_task(i % 3 ? &on_either : &on_core, weft_value((int)(50 + nrand48(seed) % 5000)),
                  weft_in(read, MB), weft_inout(written, MB));
    }
    stage_end();
    g_autofree char *arguments = g_strconcat("replay t --sched all --machine ", shipped[_i], NULL);
    tool_run(arguments, 0);
    for (const weft_policy *const *policy = builtin_policies; *policy; policy++)
        ck_assert_double_ge(figure((*policy)->name, OVER_BOUND), 1);
    ck_assert_double_gt(figure("ws", MOVED), 0);
    ck_assert_int_eq(figure("ws", REMOTE) > 0, _i > 0);
    g_autofree char *first = g_strdup(out);
    tool_run(arguments, 0);
    ck_assert_str_eq(out, first);
}
END_TEST

/* `auto` keeps times in a table by the addresses of kernels' profiles, which differ from run to run. */
START_TEST(tasks_of_many_sizes_repeat_too)
{
    unsigned short seed[3] = {7, 7, 7};
    stage_begin("cores = 2", &traced);
    for (int i = 0; i < 600; i++) {
        int size = (int)(1 + nrand48(seed) % 200);
        weft_task(i % 3 ? &on_either : &on_core, weft_value(10 * size),
                  weft_inout(NOWHERE + nrand48(seed) % 24 * MB, (size_t)size * 1000));
    }
    stage_end();
    replay_on("cores = 4\noffload = *\nquestion = 1 us\n[device]\nspeed = 10");
    tool_run("replay t --machine m --sched auto", 0);
    g_autofree char *first = g_strdup(out);
    for (int run = 0; run < 3; run++) {
        tool_run("replay t --machine m --sched auto", 0);
        ck_assert_str_eq(out, first);
    }
}
END_TEST

static void do_nothing(G_GNUC_UNUSED void *const *arg)
{
}

static void fail_now(G_GNUC_UNUSED void *const *arg)
{
    weft_fail("as planned");
}

START_TEST(a_real_trace_replays_on_the_machine_that_info_describes)
{
    static weft_kernel nothing = {.name = "nothing", .cpu = do_nothing},
                       failing = {.name = "failing", .cpu = fail_now};
    setenv("WEFT_WORKERS", "3", 1);
    setenv("WEFT_DEVICES", "none", 1);
    assert_ok(weft_init(&traced));
    for (int i = 0; i < 500; i++) weft_task(&nothing, weft_inout(NOWHERE + i % 7, 1));
    weft_task(&failing, weft_out(NOWHERE, 1));
    weft_task(&nothing, weft_in(NOWHERE, 1));
    assert_fails(weft_shutdown(), WEFT_ETASK, "as planned");
    tool_run("info --machine", 0);
    setenv("WEFT_CACHE", "cache", 1);
    replay_on(out);
    assert_contains(out, "501 tasks");
    assert_contains(out, "m: 3 cores");
    assert_contains(errors, "1 of the trace's tasks never ran");
    ck_assert(!g_file_test("cache", G_FILE_TEST_EXISTS));
}
END_TEST

static const struct {
    const char *arguments, *message;
    int status;
} misuses[] = {
    {"replay", "replay takes one trace", 2},
    {"replay absent", "absent", 1},
    {"replay t --machine cray",
     "there is no file \"cray\", and the machines that come with Weft are laptop, node", 1},
    {"replay t --machine t", "t: a machine's description is text", 1},
    {"replay t --machine ./", "Is a directory", 1},
    {"replay t --cores many", "--cores takes a whole number from 1 to 1024", 2},
    {"replay t --cores 12 --machine node", "12 cores do not divide evenly among the machine's 8 NUMA nodes",
     2},
    {"replay t --sched best", "\"best\", but must be one of", 1},
    {"replay t -o ./t", "would overwrite \"./t\", which is an input", 2},
    {"replay t -o no/such/folder", "cannot write the trace to \"no/such/folder\"", 1},
};

START_TEST(misuse_is_explained)
{
    chains_record(&on_core, "cores = 1");
    tool_run(misuses[_i].arguments, misuses[_i].status);
    assert_contains(errors, misuses[_i].message);
    ck_assert_str_eq(out, "");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("replay");
    TCase *command = suite_add_case(suite, "command");
    tcase_add_checked_fixture(command, folder_enter, folder_remove);
    tcase_add_test(command, the_same_machine_takes_the_same_time);
    tcase_add_loop_test(command, the_output_is_a_trace_of_the_measured_run, 0, 2);
    tcase_add_test(command, a_second_thread_keeps_its_own_pace);
    tcase_add_loop_test(command, costs_are_learned_unless_the_run_is_cold, 0, 2);
    tcase_add_test(command, a_driver_takes_its_recorded_time);
    tcase_add_test(command, cores_and_their_speeds_set_the_time_and_the_bounds);
    tcase_add_loop_test(command, a_kernel_uses_a_device_if_it_has_a_version_or_is_given_one, 0, 2);
    tcase_add_test(command, a_recorded_device_keeps_its_times_and_others_are_scaled);
    tcase_add_test(command, a_measured_speedup_beats_the_description);
    tcase_add_loop_test(command, no_policy_beats_the_bounds_and_all_repeat, 0, COUNT_OF(shipped));
    tcase_add_test(command, tasks_of_many_sizes_repeat_too);
    tcase_add_test(command, a_real_trace_replays_on_the_machine_that_info_describes);
    tcase_add_loop_test(command, misuse_is_explained, 0, COUNT_OF(misuses));
    return suite;
}
