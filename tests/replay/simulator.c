/* The runtime in virtual time, where times are exact and so can be asserted. */
#include "stage.h"

#include "runtime/base/clock.h"
#include "runtime/exec/engine.h"
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

#define PROMPT "wake = 0\n"
/* A megabyte takes 1000 µs. */
#define DEVICE "[device]\nbandwidth = 1 GB/s\nlatency = 0\nlaunch = 0\n"
enum { MB = 1000000 };

#define assert_us(us, expected) ck_assert_double_eq_tol(us, expected, 3)

START_TEST(cores_share_independent_tasks)
{
    stage_begin(PROMPT "cores = 16", NULL);
    ck_assert_int_eq(weft_worker_count(), 16);
    for (int i = 0; i < 48; i++) weft_task(&on_core, weft_value(1000), weft_out(NOWHERE + i, 1));
    assert_us(stage_end(), 3000);
}
END_TEST

START_TEST(a_chain_longer_than_the_window_takes_its_sum)
{
    stage_begin(PROMPT "cores = 2", NULL);
    for (int i = 0; i < 1500; i++) weft_task(&on_core, weft_value(100), weft_inout(NOWHERE, 1));
    assert_us(stage_end(), 150000);
}
END_TEST

START_TEST(only_a_long_sleep_costs_a_wake)
{
    stage_begin("cores = 2\nwake = 30 us", NULL);
    int idle_us = _i ? 500 : 50;
    timeline_spend((int64_t)idle_us * 1000);
    for (int i = 0; i < 2; i++) weft_task(&on_core, weft_value(1000));
    assert_us(stage_end(), idle_us + 1000 + (_i ? 30 : 0));
}
END_TEST

static void descend(void *const *arg);
static weft_kernel descender = {.name = "descend", .cpu = descend};

static void descend(void *const *arg)
{
    int depth = weft_arg(arg, 0, int);
    timeline_spend(100000);
    for (int i = 0; depth && i < 2; i++) weft_task(&descender, weft_value(depth - 1));
    assert_ok(weft_wait());
}

START_TEST(parents_wait_for_their_children)
{
    stage_begin(PROMPT "cores = 32", NULL);
    weft_task(&descender, weft_value(3));
    assert_us(stage_end(), 400);
}
END_TEST

START_TEST(transfers_overlap_kernels)
{
    stage_begin(PROMPT "cores = 1\n" DEVICE, NULL);
    for (size_t i = 0; i < 4; i++)
        weft_task(&on_device, weft_value(20000), weft_inout(NOWHERE + 2 * i * MB, MB));
    assert_ok(weft_drain());
    ck_assert_uint_eq(simulated_fleet.bytes_moved, UINT64_C(4) * MB);
    /* The first upload, four kernels, and then four downloads. */
    assert_us(stage_end(), 1000 + 4 * 2000 + 4 * 1000);
}
END_TEST

START_TEST(a_small_device_evicts)
{
    stage_begin(_i ? "cores = 1\n" DEVICE "memory = 3 MiB" : "cores = 1\n" DEVICE, NULL);
    for (size_t i = 0; i < 12; i++)
        weft_task(&on_device, weft_value(100), weft_in(NOWHERE + i % 6 * 2 * MB, MB),
                  weft_inout(NOWHERE - 100, 1));
    assert_ok(weft_drain());
    ck_assert_msg((simulated_fleet.bytes_moved > UINT64_C(7) * MB) == _i, "moved %" PRIu64,
                  simulated_fleet.bytes_moved);
    stage_end();
}
END_TEST

static void note_end(G_GNUC_UNUSED void *self, void *tag)
{
    *(int64_t *)tag = timeline_now();
}

static void wake_test(void *self)
{
    timeline_wake(self);
}

START_TEST(commands_take_effect_in_order)
{
    stage_begin(PROMPT "cores = 1\n" DEVICE, NULL);
    const weft_backend *backend = &simulated_backend;
    int64_t ends[5] = {0}, start = timeline_now();
    void *device, *buffer, *other;
    int us = 50000;
    const weft_device_host host = {.self = ends, .completed = note_end, .wake = wake_test};
    assert_ok(backend->open(0, &host, &device));
    assert_ok(backend->allocate(device, MB, &buffer));
    assert_ok(backend->allocate(device, MB, &other));
    weft_copy up = {.to.buffer = buffer, .run = MB, .rows = 1, .planes = 1}, down = up, aside = up;
    down.from = up.to;
    down.to = up.from;
    aside.to.buffer = other;
    weft_launch launch = {
        .arg = (void *[]){&us}, .arguments = &(weft_argument){.buffer = buffer, .writes = true}, .count = 1};
    assert_ok(backend->copy(device, &up, &ends[0]));
    assert_ok(backend->launch(device, &launch, &ends[1]));
    assert_ok(backend->copy(device, &aside, &ends[2]));
    assert_ok(backend->copy(device, &down, &ends[3]));
    assert_ok(backend->copy(device, &up, &ends[4]));
    while (backend->poll(device, true) == 0 && !ends[4]) timeline_sleep(ends, 0);

    const double expected[] = {1000, 6000, 2000, 7000, 8000};
    for (int i = 0; i < COUNT_OF(ends); i++) assert_us((double)(ends[i] - start) / 1000, expected[i]);
    backend->release(device, buffer, MB);
    backend->release(device, other, MB);
    backend->close(device);
    stage_end();
}
END_TEST

static void touch(void *const *arg)
{
    simulator_touch(shape_interval((uintptr_t)arg[0], (uintptr_t)arg[0] + MB));
    timeline_spend(100000);
}

/* The two cores each touch a megabyte, of which half is the other's too. */
START_TEST(bytes_belong_to_the_node_that_touches_them_first)
{
    static weft_kernel toucher = {.name = "touch", .cpu = touch};
    stage_begin(PROMPT "cores = 2\nnuma nodes = 2\nremote bandwidth = 1 GB/s", NULL);
    ck_assert_int_eq(topology_node_of(NOWHERE), TOPOLOGY_NO_NODE);
    weft_task(&toucher, weft_in(NOWHERE, MB));
    weft_task(&toucher, weft_in(NOWHERE + MB / 2, MB));
    assert_ok(weft_wait());
    ck_assert_int_eq(topology_node_of(NOWHERE) + topology_node_of(NOWHERE + MB), 1);
    ck_assert_int_eq(engine.topology.nodes[1], 1);
    ck_assert_uint_eq(simulator_remote_bytes(), MB / 2);
    assert_us(stage_end(), 100 + 500);
}
END_TEST

START_TEST(the_real_topology_knows_no_node_for_an_untouched_page)
{
    char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_int_eq(topology_node_of(page), TOPOLOGY_NO_NODE);
    munmap(page, 1);
}
END_TEST

START_TEST(the_environment_has_no_say)
{
    const char *const caches[] = {"WEFT_CACHE", "XDG_CACHE_HOME", "HOME"};
    setenv(caches[_i], "/nonexistent", 1);
    setenv("WEFT_WORKERS", "1", 1);
    stage_begin("cores = 3", NULL);
    ck_assert_str_eq(engine.settings.cache, "");
    ck_assert_int_eq(weft_worker_count(), 3);
    stage_end();
}
END_TEST

START_TEST(real_time_comes_back)
{
    stage_begin("cores = 2", NULL);
    stage_end();
    uint64_t before = clock_ticks();
    g_usleep(100);
    ck_assert_int_gt(clock_ns_since(before), 0);
    static weft_kernel nothing = {.name = "nothing", .cpu = kernel_spend};
    for (int i = 0; i < 100; i++) weft_task(&nothing, weft_value(0));
    assert_ok(weft_shutdown());
}
END_TEST

START_TEST(a_deadlock_aborts)
{
    timeline_begin(0, 0);
    timeline_sleep(&on_core, 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("simulator");
    TCase *time = suite_add_case(suite, "time");
    tcase_add_test(time, cores_share_independent_tasks);
    tcase_add_test(time, a_chain_longer_than_the_window_takes_its_sum);
    tcase_add_loop_test(time, only_a_long_sleep_costs_a_wake, 0, 2);
    tcase_add_test(time, parents_wait_for_their_children);
    tcase_add_test(time, real_time_comes_back);
    tcase_add_test_raise_signal(time, a_deadlock_aborts, SIGABRT);
    TCase *machine = suite_add_case(suite, "machine");
    tcase_add_test(machine, transfers_overlap_kernels);
    tcase_add_loop_test(machine, a_small_device_evicts, 0, 2);
    tcase_add_test(machine, commands_take_effect_in_order);
    tcase_add_test(machine, bytes_belong_to_the_node_that_touches_them_first);
    tcase_add_test(machine, the_real_topology_knows_no_node_for_an_untouched_page);
    tcase_add_loop_test(machine, the_environment_has_no_say, 0, 3);
    return suite;
}
