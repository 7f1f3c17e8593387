/* The cores that the program's code, and so the threads that it starts, may use. */
#include "places.h"
#include "threads.h"

#include <dlfcn.h>
#include <stdlib.h>

static cpu_set_t given, seen;

static void cpus_read(void)
{
    seen = own_cpus();
}

/* One worker for each core, unless there is only one. Returns whether there are several. */
static bool start(const char *binding)
{
    given = own_cpus();
    setenv("WEFT_BIND", binding, 1);
    if (weft_worker_count() > 1) return true;
    assert_ok(weft_shutdown());
    assert_ok(weft_init(&(weft_config){.workers = 2}));
    return false;
}

static bool is_confined(const struct thread *thread)
{
    return !CPU_EQUAL(&thread->cpus, &given);
}

START_TEST(code_may_use_every_core)
{
    if (start("")) threads_await("weft worker", is_confined);
    call_in(_i, cpus_read);
    ck_assert(CPU_EQUAL(&seen, &given));
}
END_TEST

START_TEST(workers_sleep_on_distinct_cores)
{
    if (!start("auto")) return;
    call_in(ON_WORKER, cpus_read);
    threads_await("weft worker", is_confined);
    cpu_set_t all;
    int sum = 0;
    CPU_ZERO(&all);
    for (const struct thread *thread = threads_list(); thread->id; thread++) {
        if (!is_confined(thread)) continue;
        CPU_OR(&all, &all, &thread->cpus);
        sum += CPU_COUNT(&thread->cpus);
    }
    ck_assert_int_eq(CPU_COUNT(&all), sum);
}
END_TEST

START_TEST(the_setting_decides_whether_tasks_are_bound)
{
    bool several = start(_i ? "1" : "0");
    call_in(ON_WORKER, cpus_read);
    ck_assert_int_eq(!CPU_EQUAL(&seen, &given), _i && several);
}
END_TEST

static void cpus_narrow(void)
{
    given = own_cpus_narrow();
}

START_TEST(a_mask_that_is_set_later_stays)
{
    start("auto");
    if (weft_worker_count() != 2) return;
    call_in(ON_WORKER, cpus_narrow);
    threads_await("weft worker", thread_is_asleep);
    call_in(ON_WORKER, cpus_read);
    ck_assert(CPU_EQUAL(&seen, &given));
}
END_TEST

/* With _i, the OpenMP runtime has started, and has narrowed this thread. */
START_TEST(kmp_affinity_confines_neither_workers_nor_the_caller)
{
    start("0");
    int workers = weft_worker_count();
    assert_ok(weft_shutdown());
    if (CPU_COUNT(&given) < workers) return;
    setenv("KMP_AFFINITY", "granularity=fine,compact", 1);
    void *openmp = dlopen("libomp.so.5", RTLD_LAZY | RTLD_LOCAL);
    if (!openmp) return;
    if (_i) ((int (*)(void))dlsym(openmp, "omp_get_num_places"))();
    cpu_set_t before = own_cpus();
    ck_assert_int_eq(CPU_COUNT(&before), _i ? 1 : CPU_COUNT(&given));

    start("0");
    cpu_set_t after = own_cpus();
    ck_assert(CPU_EQUAL(&before, &after));
    call_in(ON_WORKER, cpus_read);
    ck_assert_int_ge(CPU_COUNT(&seen), workers);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("affinity");
    TCase *tcase = suite_add_case(suite, "affinity");
    tcase_add_loop_test(tcase, code_may_use_every_core, 0, PLACES);
    tcase_add_test(tcase, workers_sleep_on_distinct_cores);
    tcase_add_loop_test(tcase, the_setting_decides_whether_tasks_are_bound, 0, 2);
    tcase_add_test(tcase, a_mask_that_is_set_later_stays);
    tcase_add_loop_test(tcase, kmp_affinity_confines_neither_workers_nor_the_caller, 0, 2);
    return suite;
}
