/* What the runtime takes of the machine: cores and drivers. */
#include "fixture.h"

#include <stdlib.h>

enum { MAX_PARTIES = 32 };

static cpu_set_t mask_by_worker[MAX_PARTIES];

static void report_cpu(void *const *arg)
{
    sched_getaffinity(0, sizeof(cpu_set_t), &mask_by_worker[weft_worker_id()]);
    latch_meet(weft_arg(arg, 0, latch *), weft_worker_count());
}

/* Has every worker run a task at once, and checks that none may leave the mask or has changed it. */
static void assert_workers_within(const cpu_set_t *mask)
{
    static weft_kernel report = {.name = "report", .cpu = report_cpu};
    latch met = {0};
    ck_assert_int_le(weft_worker_count(), MAX_PARTIES);
    for (int i = 0; i < weft_worker_count(); i++)
        assert_ok(weft_task(&report, weft_value(&met), weft_priority(1)));
    assert_ok(weft_wait());
    cpu_set_t cpus;
    for (int i = 0; i < weft_worker_count(); i++) {
        CPU_OR(&cpus, mask, &mask_by_worker[i]);
        ck_assert(CPU_COUNT(&mask_by_worker[i]) > 0 && CPU_EQUAL(&cpus, mask));
    }
    ck_assert_int_eq(sched_getaffinity(0, sizeof cpus, &cpus), 0);
    ck_assert(CPU_EQUAL(&cpus, mask));
}

/* Narrows this thread to the last `count` of its CPUs, or all if it has fewer. */
static cpu_set_t mask_narrow(int count)
{
    cpu_set_t mask;
    ck_assert_int_eq(sched_getaffinity(0, sizeof mask, &mask), 0);
    for (int cpu = 0; CPU_COUNT(&mask) > count; cpu++) CPU_CLR(cpu, &mask);
    ck_assert_int_eq(sched_setaffinity(0, sizeof mask, &mask), 0);
    return mask;
}

START_TEST(workers_stay_inside_the_affinity_mask)
{
    cpu_set_t mask = mask_narrow(_i);
    ck_assert_int_ge(weft_worker_count(), 1);
    ck_assert_int_le(weft_worker_count(), CPU_COUNT(&mask));
    assert_workers_within(&mask);
    assert_ok(weft_shutdown());
    runtime_start(5);
    ck_assert_int_eq(weft_worker_count(), 5);
    assert_workers_within(&mask);
}
END_TEST

START_TEST(a_described_machine_gets_a_worker_per_core)
{
    cpu_set_t mask = mask_narrow(CPU_SETSIZE);
    setenv("HWLOC_SYNTHETIC", "pack:2 numa:2 core:8 pu:2", 1);
    ck_assert_int_eq(weft_worker_count(), 32);
    assert_workers_within(&mask);
}
END_TEST

START_TEST(cpu_tasks_start_no_opencl_driver)
{
    setenv("OCL_ICD_VENDORS", TELLTALE_VENDORS, 1);
    setenv("WEFT_DEVICES", _i ? "all" : "", 1);
    long x = 0;
    assert_ok(weft_init(NULL));
    ck_assert_int_gt(weft_worker_count(), 0);
    assert_ok(weft_task(&nothing, weft_inout(&x, 1), weft_grid(1)));
    submit_add(&x, 1);
    assert_ok(weft_wait_on(weft_in(&x, 1)));
    assert_ok(weft_release(&x, 1, NULL));
    assert_ok(weft_shutdown());
    ck_assert_ptr_null(getenv("TELLTALE_WAS_LOADED"));

    weft_device_count();
    ck_assert_ptr_nonnull(getenv("TELLTALE_WAS_LOADED"));
}
END_TEST

static void both_cpu(void *const *arg)
{
    weft_arg(arg, 0, long) = 1;
}

START_TEST(with_no_platform_the_cpu_version_runs)
{
    static weft_kernel both = {
        .name = "both", .cpu = both_cpu, .opencl = "kernel void both(global long *x) { *x = 2; }"};
    setenv("OCL_ICD_VENDORS", TELLTALE_VENDORS, 1);
    setenv("WEFT_DEVICES", "all", 1);
    long x = 0;
    assert_ok(weft_task(&both, weft_out(&x, 1), weft_grid(1)));
    assert_ok(weft_wait());
    ck_assert_int_eq(x, 1);
    ck_assert_int_eq(weft_device_count(), 0);
    assert_fails(weft_task(&both, weft_out(&x, 1), weft_grid(1), weft_on(WEFT_OPENCL)), WEFT_EDEVICE,
                 "none was found");
    assert_fails(weft_shutdown(), WEFT_EDEVICE, "none was found");

    setenv("WEFT_DEVICES", "3", 1);
    weft_task(&both, weft_out(&x, 1), weft_grid(1));
    assert_fails(weft_wait(), WEFT_ECONFIG, "WEFT_DEVICES names device 3");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("machine");
    TCase *tcase = suite_add_case(suite, "machine");
    tcase_add_loop_test(tcase, workers_stay_inside_the_affinity_mask, 1, 3);
    tcase_add_test(tcase, a_described_machine_gets_a_worker_per_core);
    tcase_add_loop_test(tcase, cpu_tasks_start_no_opencl_driver, 0, 2);
    tcase_add_test(tcase, with_no_platform_the_cpu_version_runs);
    return suite;
}
