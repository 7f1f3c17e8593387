/* How `auto` shares out a grid that is swept again and again, in virtual time. A block takes 30 times as
 * long on a core as on a device, and four times as long to upload as to compute there. */
#include "support.h"
#include "tools/weft/replay/simulator.h"

enum { CORES = 16, DEVICES = 3, SPEEDUP = 30, DEVICE_NS = 50000, CPU_NS = SPEEDUP * DEVICE_NS };
enum { ROW = 1 << 15, ROWS = 36, BLOCKS = 240, STEPS = 24 };

static struct machine *machine;
static char *const memory = (char *)(UINT64_C(1) << 40); /* never touched */
static int64_t cpu_ns, device_ns[DEVICES];
static int allowed, trespasses, on_cpu, on_device[DEVICES];
static bool swings;

static void spend(void *const *arg)
{
    on_cpu++;
    if (!(weft_arg(arg, 2, int) & WEFT_CPU)) trespasses++;
    simulator_touch(shape_interval((uintptr_t)arg[1], (uintptr_t)arg[1] + (size_t)ROWS * ROW));
    timeline_spend(cpu_ns);
}

static int64_t time_on_device(const weft_launch *launch, int device)
{
    (void)launch;
    on_device[device]++;
    return swings && on_device[0] % 50 < 5 ? device_ns[device] / 5 : device_ns[device];
}

static int never_called(void *queue, void *const *arg)
{
    (void)queue, (void)arg;
    return -1;
}

static weft_kernel relax = {.name = "relax", .cpu = spend, .enqueue = never_called};

static void begin(void)
{
    machine = machine_create();
    machine->cores = CORES;
    machine->numa_nodes = 2;
    struct device_group *group = machine_add_group(machine, "GPU");
    group->count = DEVICES;
    group->model.memory = (size_t)1 << 34;
    machine_complete(machine, NULL);
    allowed = WEFT_CPU | WEFT_OPENCL;
    cpu_ns = CPU_NS;
    swings = false;
    for (int i = 0; i < DEVICES; i++) device_ns[i] = DEVICE_NS;
    simulator_start(machine, time_on_device);
    assert_ok(weft_init(&(weft_config){.sched = "auto", .workers = CORES}));
}

static void end(void)
{
    assert_ok(weft_shutdown());
    simulator_stop();
    machine_free(machine);
}

static char *block(int grid, int number)
{
    return memory + ((size_t)grid << 32) + (size_t)number * ROWS * ROW;
}

static void block_relax(int step, int number)
{
    weft_task(&relax, weft_in(block(step % 2, number) - ROW, (size_t)(ROWS + 2) * ROW),
              weft_out(block(1 - step % 2, number), (size_t)ROWS * ROW), weft_value(allowed),
              weft_on(allowed));
}

/* Returns the speed, as a share of the sum of all processors'. The data stays where it is. */
static double sweep(int steps)
{
    on_cpu = on_device[0] = 0;
    int64_t start = timeline_now();
    for (int step = 0; step < steps; step++)
        for (int i = 0; i < BLOCKS; i++) block_relax(step, i);
    assert_ok(weft_drain());
    double speed = (double)CORES / (double)cpu_ns;
    for (int i = 0; i < DEVICES; i++) speed += 1 / (double)device_ns[i];
    return steps * BLOCKS / speed / (double)(timeline_now() - start);
}

START_TEST(blocks_stay_put_and_every_processor_is_busy)
{
    sweep(STEPS / 2);
    uint64_t moved = simulated_fleet.bytes_moved, remote = simulator_remote_bytes();
    ck_assert_double_gt(sweep(STEPS), 0.85);
    uint64_t written = (uint64_t)STEPS * BLOCKS * ROWS * ROW;
    ck_assert_uint_lt(simulated_fleet.bytes_moved - moved, written / 25);
    ck_assert_uint_lt(simulator_remote_bytes() - remote, (uint64_t)on_cpu * ROWS * ROW / 4);
}
END_TEST

/* Devices of one name share their learned times, so only trades can follow this. */
START_TEST(a_device_that_slows_down_gives_up_blocks)
{
    sweep(STEPS / 2);
    device_ns[0] = 14 * DEVICE_NS / 10;
    for (int round = 0; round < 3; round++) sweep(STEPS / 2);
    ck_assert_int_lt(on_device[0] / (STEPS / 2), 92 * BLOCKS * SPEEDUP / (CORES + DEVICES * SPEEDUP) / 100);
}
END_TEST

START_TEST(blocks_stay_put_while_a_learned_time_swings)
{
    sweep(STEPS / 2);
    swings = true;
    uint64_t moved = simulated_fleet.bytes_moved;
    sweep(STEPS);
    ck_assert_uint_lt(simulated_fleet.bytes_moved - moved, (uint64_t)STEPS * BLOCKS * ROWS * ROW / 80);
}
END_TEST

START_TEST(cpus_that_were_slow_at_first_get_their_share)
{
    cpu_ns = 3L * CPU_NS;
    sweep(4);
    cpu_ns = CPU_NS;
    for (int round = 0; round < 8; round++) sweep(STEPS / 2);
    sweep(4);
    ck_assert_int_gt(on_cpu, 4 * BLOCKS / 10);
}
END_TEST

START_TEST(a_chain_on_one_of_the_cpus_blocks_goes_to_a_device)
{
    enum { LENGTH = 200, OF_THE_CPUS = BLOCKS / 3 };
    sweep(STEPS / 2);
    on_cpu = 0;
    for (int step = 0; step < LENGTH; step++) block_relax(step, OF_THE_CPUS);
    assert_ok(weft_drain());
    ck_assert_int_lt(on_cpu, LENGTH / 20);
}
END_TEST

START_TEST(the_cpus_lose_their_blocks_to_sweeps_that_they_may_not_run)
{
    sweep(STEPS / 2);
    for (int step = 0; step < 4; step++)
        for (int i = 0; i < BLOCKS; i++) block_relax(step, i);
    allowed = WEFT_OPENCL;
    sweep(2 * STEPS);
    ck_assert_int_eq(trespasses, 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("sweeps");
    TCase *tcase = suite_add_case(suite, "steady");
    tcase_add_checked_fixture(tcase, begin, end);
    tcase_add_test(tcase, blocks_stay_put_and_every_processor_is_busy);
    tcase = suite_add_case(suite, "changes");
    tcase_add_checked_fixture(tcase, begin, end);
    tcase_add_test(tcase, a_device_that_slows_down_gives_up_blocks);
    tcase_add_test(tcase, blocks_stay_put_while_a_learned_time_swings);
    tcase_add_test(tcase, cpus_that_were_slow_at_first_get_their_share);
    tcase_add_test(tcase, a_chain_on_one_of_the_cpus_blocks_goes_to_a_device);
    tcase_add_test(tcase, the_cpus_lose_their_blocks_to_sweeps_that_they_may_not_run);
    return suite;
}
