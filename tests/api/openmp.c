/* Linked with libgomp and run under OMP_PROC_BIND, which narrows the main thread to one place before main. */
#include "fixture.h"

#include <stdlib.h>
#include <unistd.h>

int omp_get_num_places(void);

static void report_cpu(void *const *arg)
{
    sched_getaffinity(0, sizeof(cpu_set_t), arg[0]);
    latch_meet(weft_arg(arg, 1, latch *), weft_worker_count());
}

START_TEST(workers_use_the_cores_that_the_process_was_given)
{
    static weft_kernel report = {.name = "report", .cpu = report_cpu};
    cpu_set_t given, narrowed;
    ck_assert_int_eq(sched_getaffinity(getppid(), sizeof given, &given), 0);
    ck_assert_int_eq(sched_getaffinity(0, sizeof narrowed, &narrowed), 0);
    ck_assert_int_eq(omp_get_num_places(), CPU_COUNT(&given));
    ck_assert_int_eq(CPU_COUNT(&narrowed), 1);

    int workers = weft_worker_count();
    cpu_set_t masks[workers];
    latch met = {0};
    for (int i = 0; i < workers; i++)
        assert_ok(weft_task(&report, weft_out(&masks[i], 1), weft_value(&met), weft_priority(1)));
    assert_ok(weft_shutdown());
    int unconfined = 0;
    for (int i = 0; i < workers; i++) unconfined += CPU_EQUAL(&masks[i], &given);
    ck_assert_int_ge(unconfined, workers - 1);

    unsetenv("OMP_PROC_BIND");
    ck_assert_int_eq(sched_setaffinity(0, sizeof given, &given), 0);
    ck_assert_int_eq(weft_worker_count(), workers);
    assert_ok(weft_shutdown());
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("openmp");
    tcase_add_test(suite_add_case(suite, "openmp"), workers_use_the_cores_that_the_process_was_given);
    return suite;
}
