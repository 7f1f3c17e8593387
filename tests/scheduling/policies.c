/* What each policy promises, in virtual time, so that every figure is the same on any machine. */
#include "support.h"
#include "tools/weft/replay/simulator.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { MS = 1000000, TILES = 12, TILE = 1 << 20 };

/* Each task's first argument. */
struct times {
    int32_t cpu, device[2]; /* the latter by version */
    int32_t label;
};

static struct machine *machine;
static char *const memory = (char *)(UINT64_C(1) << 40); /* never touched */
static int launches[2][2], on_cpu, started[64];
static int stalls;   /* so many first launches of each version take 100 ms */
static int slowdown; /* if set, there is a second device, which takes this many times as long */
static const char *cache;

static void spend(void *const *arg)
{
    const struct times *times = arg[0];
    if (on_cpu < COUNT_OF(started)) started[on_cpu] = times->label;
    on_cpu++;
    simulator_touch((struct shape){(uintptr_t)arg[1], TILE, 1, 0, 1, 0});
    timeline_spend(times->cpu);
}

static int64_t time_on_device(const weft_launch *launch, int device)
{
    if (launches[device][launch->version]++ < stalls) return 100L * MS;
    int64_t ns = ((const struct times *)launch->arg[0])->device[launch->version];
    return slowdown && device == 1 ? slowdown * ns : ns;
}

static int never_called(void *queue, void *const *arg)
{
    (void)queue, (void)arg;
    return -1;
}

static const weft_version second = {.enqueue = never_called};
static weft_kernel plain = {.name = "plain", .cpu = spend},
                   either[] = {{.name = "potrf", .cpu = spend, .enqueue = never_called},
                               {.name = "trsm", .cpu = spend, .enqueue = never_called},
                               {.name = "gemm", .cpu = spend, .enqueue = never_called}},
                   device_only = {.name = "device", .enqueue = never_called},
                   twofold = {
                       .name = "twofold", .enqueue = never_called, .versions = &second, .version_count = 1};

static void begin(const char *policy, int cores, int nodes, int devices)
{
    machine = machine_create();
    machine->cores = cores;
    machine->numa_nodes = nodes;
    if (devices) {
        struct device_group *group = machine_add_group(machine, "GPU");
        group->count = devices;
        group->model.memory = (size_t)1 << 34;
    }
    if (slowdown) machine_add_group(machine, "slow GPU");
    machine_complete(machine, NULL);
    memset(launches, 0, sizeof launches);
    on_cpu = 0;
    simulator_start(machine, time_on_device);
    assert_ok(weft_init(&(weft_config){.sched = policy, .workers = cores, .cache = cache}));
}

/* Returns the milliseconds since the beginning. */
static double end(void)
{
    assert_ok(weft_shutdown());
    double ms = (double)timeline_now() / MS;
    simulator_stop();
    machine_free(machine);
    return ms;
}

static char *tile(int row, int column)
{
    return memory + (size_t)(row * 64 + column) * TILE;
}

#define TIMES(...) weft_value((struct times){__VA_ARGS__})
#define UPDATES(row, column) weft_inout(tile(row, column), TILE)
#define READS(row, column) weft_in(tile(row, column), TILE)

static double factor(const char *policy)
{
    begin(policy, 4, 1, 2);
    for (int k = 0; k < TILES; k++) {
        weft_task(&either[0], TIMES(8 * MS, {4 * MS}, 0), UPDATES(k, k));
        for (int i = k + 1; i < TILES; i++)
            weft_task(&either[1], TIMES(24 * MS, {2 * MS}, 0), UPDATES(i, k), READS(k, k));
        for (int i = k + 1; i < TILES; i++)
            for (int j = k + 1; j <= i; j++)
                weft_task(&either[2], TIMES(48 * MS, {2 * MS}, 0), UPDATES(i, j), READS(i, k), READS(j, k));
    }
    return end();
}

START_TEST(auto_beats_the_others_and_the_devices_alone_on_a_first_run)
{
    double devices_alone = (12 * 4 + 66 * 2 + 286 * 2) / 2.0, chosen = factor("auto");
    ck_assert_double_lt(chosen, 1.05 * devices_alone);
    static const char *const others[] = {"ws", "affinity", "priority", "versioning"};
    for (int i = 0; i < COUNT_OF(others); i++) ck_assert_double_lt(chosen, factor(others[i]));
}
END_TEST

/* QR with a flat tree. Its panels belong on the CPUs, where they make a path nearly as long as the run. */
START_TEST(devices_feed_a_long_path_of_cpu_work_first)
{
    enum { SIDE = 14 };
    begin("auto", 4, 1, 2);
    for (int k = 0; k < SIDE; k++)
        for (int i = k; i < SIDE; i++) {
            weft_task(&either[0], TIMES(30 * MS, {12 * MS}, 0), UPDATES(SIDE + k, k), UPDATES(i, k));
            for (int j = k + 1; j < SIDE; j++)
                weft_task(&either[2], TIMES(50 * MS, {2 * MS}, 0), READS(i, k), UPDATES(SIDE + k, j),
                          UPDATES(i, j));
        }
    double updates_alone = 910 * 2 / 2.0;
    ck_assert_double_lt(end(), 1.25 * updates_alone);
}
END_TEST

/* The slow device is idle at each push, and has no time to look at the whole queue again. */
START_TEST(a_slow_device_shares_a_queue_that_grows_task_by_task)
{
    enum { TASKS = 1000, TASK_NS = 100000 };
    slowdown = 32;
    begin("auto", 2, 1, 1);
    for (int i = 0; i < TASKS; i++) {
        weft_task(&device_only, TIMES(0, {TASK_NS}, 0));
        timeline_spend(TASK_NS / 2);
    }
    end();
    slowdown = 0;
    ck_assert_int_gt(launches[1][0], TASKS / 50);
}
END_TEST

/* The device never runs out of the first kernel, which it accelerates less. */
START_TEST(a_busy_device_tries_a_new_kernel)
{
    begin("auto", 2, 1, 1);
    for (int i = 0; i < 1000; i++) weft_task(&either[0], TIMES(3 * MS, {MS}, 0));
    timeline_spend(50L * MS);
    for (int i = 0; i < 100; i++) weft_task(&either[2], TIMES(30 * MS, {MS}, 0));
    double bound = 1100 / (1 + 2 / 3.0);
    ck_assert_double_lt(end(), 1.15 * bound);
}
END_TEST

static const char *const learners[] = {"auto", "versioning"};

/* `width` chains of tasks that either processor can run. Returns the milliseconds. */
static double run_either(const char *policy, int cores, int width, int steps, struct times times)
{
    begin(policy, cores, 1, 1);
    for (int step = 0; step < steps; step++)
        for (int i = 0; i < width; i++)
            weft_task(&either[2], weft_value(times), weft_inout(tile(0, i), 4096));
    return end();
}

START_TEST(slow_first_launches_do_not_leave_a_device_idle)
{
    stalls = _i ? _i : 1;
    run_either(_i ? "auto" : "versioning", 2, 1, 200, (struct times){10 * MS, {MS}, 0});
    ck_assert_int_gt(launches[0][0], (stalls == 1 ? 190 : 100));
}
END_TEST

START_TEST(nor_do_they_when_the_program_waits_for_each_task)
{
    stalls = 4;
    begin("auto", 2, 1, 1);
    for (int step = 0; step < 500; step++) {
        weft_task(&either[2], TIMES(10 * MS, {MS}, 0), weft_inout(tile(0, 0), 4096));
        assert_ok(weft_drain());
    }
    end();
    ck_assert_int_gt(launches[0][0], 250);
}
END_TEST

/* Each trial that agrees doubles the wait for the next. */
START_TEST(a_kernel_that_is_faster_on_the_cpu_stays_there)
{
    run_either(learners[_i], 2, 1, 2000, (struct times){MS, {20 * MS}, 0});
    ck_assert_int_le(launches[0][0], 8);
}
END_TEST

static void cache_create(void)
{
    cache = g_dir_make_tmp("weft-costs-XXXXXX", NULL);
    ck_assert_ptr_nonnull(cache);
}

static void cache_remove(void)
{
    ck_assert(chdir(cache) == 0 && chdir("costs") == 0 && unlink(program_invocation_short_name) == 0);
    ck_assert(rmdir("../costs") == 0 && rmdir(cache) == 0);
    g_free((char *)cache);
}

/* No short run lasts as long as one launch was thought to take. */
START_TEST(a_device_that_was_slow_in_one_run_is_back_within_three_short_ones)
{
    run_either(learners[_i], 2, 1, 1000, (struct times){10 * MS, {500 * MS}, 0});
    for (int run = 0; run < 3; run++) run_either(learners[_i], 2, 1, 40, (struct times){10 * MS, {MS}, 0});
    ck_assert_int_gt(launches[0][0], 30);
}
END_TEST

START_TEST(workers_that_were_slow_in_one_run_are_back_within_three_short_ones)
{
    enum { CORES = 8, WIDTH = 64, STEPS = 3 };
    run_either(learners[_i], CORES, WIDTH, 20, (struct times){200 * MS, {MS}, 0});
    for (int run = 0; run < 3; run++)
        run_either(learners[_i], CORES, WIDTH, STEPS, (struct times){2 * MS, {MS}, 0});
    ck_assert_int_gt(on_cpu, WIDTH * STEPS / 2);
}
END_TEST

START_TEST(runs_that_agree_soon_stop_paying_for_trials)
{
    enum { RUNS = 20, STEPS = 100 };
    double ms = 0;
    for (int run = -3; run < RUNS; run++) {
        double taken = run_either(learners[_i], 2, 1, STEPS, (struct times){MS, {20 * MS}, 0});
        if (run >= 0) ms += taken;
    }
    ck_assert_double_lt(ms, 1.05 * RUNS * STEPS);
}
END_TEST

START_TEST(each_version_is_tried_and_the_fastest_kept)
{
    begin(learners[_i], 1, 1, 1);
    for (int step = 0; step < 200; step++) weft_task(&twofold, TIMES(0, {5 * MS, MS}, 0), UPDATES(0, 0));
    end();
    ck_assert_int_ge(launches[0][0], 1);
    ck_assert_int_gt(launches[0][1], 190);
}
END_TEST

START_TEST(a_priority_is_inherited_and_then_the_longest_path_wins)
{
    enum { GATE = 1, FILLER, LONG, FEEDS_URGENT, URGENT };
    begin("priority", 1, 1, 0);
    weft_task(&plain, TIMES(MS, {0}, GATE), UPDATES(9, 9), weft_priority(1));
    weft_task(&plain, TIMES(MS, {0}, FILLER), UPDATES(0, 0), READS(9, 9));
    for (int i = 0; i < 3; i++) weft_task(&plain, TIMES(MS, {0}, LONG), UPDATES(1, 0), READS(9, 9));
    weft_task(&plain, TIMES(MS, {0}, FEEDS_URGENT), UPDATES(2, 0), READS(9, 9));
    weft_task(&plain, TIMES(MS, {0}, URGENT), UPDATES(2, 0), weft_priority(5));
    end();
    static const int expected[] = {GATE, FEEDS_URGENT, URGENT, LONG, LONG, FILLER, LONG};
    ck_assert_mem_eq(started, expected, sizeof expected);
}
END_TEST

static double run_chains(const char *policy)
{
    begin(policy, 4, 1, 0);
    for (int chain = 0; chain < 5; chain++)
        for (int step = 0; step < 20; step++) weft_task(&plain, TIMES(5 * MS, {0}, 0), UPDATES(0, chain));
    return end();
}

START_TEST(auto_runs_long_cpu_tasks_by_the_critical_path)
{
    ck_assert_double_gt(run_chains("ws"), 195);
    ck_assert_double_lt(run_chains("auto"), 135);
}
END_TEST

/* Blocks of unequal cost, so that the order of completions keeps changing. */
static void sweep(weft_kernel *kernel, int blocks)
{
    for (int step = 0; step < 20; step++)
        for (int i = 0; i < blocks; i++) {
            int32_t ns = MS + (i * 7 + step * 3) % 5 * MS / 10;
            weft_task(kernel, TIMES(ns, {ns}, 0), UPDATES(0, i), weft_out(tile(1 + step % 2, i), 64),
                      weft_in(tile(2 - step % 2, (i + 1) % blocks), 64));
        }
    assert_ok(weft_wait());
}

static uint64_t bytes_moved(const char *policy)
{
    begin(policy, 1, 1, 2);
    sweep(&device_only, 32);
    uint64_t bytes = simulated_fleet.bytes_moved;
    end();
    return bytes;
}

START_TEST(affinity_and_auto_keep_blocks_on_their_devices)
{
    uint64_t stolen = bytes_moved("ws");
    ck_assert_uint_lt(bytes_moved("affinity"), stolen / 4);
    ck_assert_uint_lt(bytes_moved("auto"), stolen / 4);
}
END_TEST

static uint64_t remote_bytes(const char *policy)
{
    begin(policy, 16, 4, 0);
    sweep(&plain, 48);
    uint64_t bytes = simulator_remote_bytes();
    end();
    return bytes;
}

START_TEST(locality_keeps_blocks_on_their_nodes)
{
    ck_assert_uint_lt(remote_bytes("locality"), remote_bytes("ws") / 2);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("policies");
    TCase *tcase = suite_add_case(suite, "policies");
    tcase_add_test(tcase, auto_beats_the_others_and_the_devices_alone_on_a_first_run);
    tcase_add_test(tcase, a_slow_device_shares_a_queue_that_grows_task_by_task);
    tcase_add_test(tcase, a_busy_device_tries_a_new_kernel);
    tcase_add_test(tcase, devices_feed_a_long_path_of_cpu_work_first);
    tcase_add_loop_test(tcase, slow_first_launches_do_not_leave_a_device_idle, 0, 5);
    tcase_add_test(tcase, nor_do_they_when_the_program_waits_for_each_task);
    tcase_add_loop_test(tcase, a_kernel_that_is_faster_on_the_cpu_stays_there, 0, COUNT_OF(learners));
    tcase_add_loop_test(tcase, each_version_is_tried_and_the_fastest_kept, 0, COUNT_OF(learners));
    tcase_add_test(tcase, a_priority_is_inherited_and_then_the_longest_path_wins);
    tcase_add_test(tcase, auto_runs_long_cpu_tasks_by_the_critical_path);
    tcase_add_test(tcase, affinity_and_auto_keep_blocks_on_their_devices);
    tcase_add_test(tcase, locality_keeps_blocks_on_their_nodes);
    tcase = suite_add_case(suite, "later runs");
    tcase_add_checked_fixture(tcase, cache_create, cache_remove);
    tcase_add_loop_test(tcase, a_device_that_was_slow_in_one_run_is_back_within_three_short_ones, 0,
                        COUNT_OF(learners));
    tcase_add_loop_test(tcase, workers_that_were_slow_in_one_run_are_back_within_three_short_ones, 0,
                        COUNT_OF(learners));
    tcase_add_loop_test(tcase, runs_that_agree_soon_stop_paying_for_trials, 0, COUNT_OF(learners));
    return suite;
}
