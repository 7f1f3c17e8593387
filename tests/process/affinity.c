/* The cores that the program's code, and so the threads that it starts, may use. */
#include "places.h"
#include "threads.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static cpu_set_t given, seen;

static void cpus_read(void)
{
    seen = own_cpus();
}

/* The lowest CPU of this one's core. */
static long core_of(int cpu)
{
    char text[100];
    snprintf(text, sizeof text, "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu);
    FILE *file = fopen(text, "r");
    if (!file) return cpu;
    long core = fgets(text, sizeof text, file) ? strtol(text, NULL, 10) : cpu;
    fclose(file);
    return core;
}

/* Narrows the process to one CPU each of at most so many cores. Returns whether there are several. */
static bool take_cores(int most)
{
    cpu_set_t all = own_cpus(), cores = {0};
    for (int cpu = 0; cpu < CPU_SETSIZE && CPU_COUNT(&given) < most; cpu++) {
        if (!CPU_ISSET(cpu, &all) || CPU_ISSET(core_of(cpu), &cores)) continue;
        CPU_SET(core_of(cpu), &cores);
        CPU_SET(cpu, &given);
    }
    ck_assert_int_eq(sched_setaffinity(0, sizeof given, &given), 0);
    return CPU_COUNT(&given) > 1;
}

/* One worker for each core, but at least two. */
static void start(const char *binding)
{
    setenv("WEFT_BIND", binding, 1);
    assert_ok(weft_init(&(weft_config){.workers = CPU_COUNT(&given) > 1 ? CPU_COUNT(&given) : 2}));
}

static bool is_confined(const struct thread *thread)
{
    return !CPU_EQUAL(&thread->cpus, &given);
}

START_TEST(code_may_use_every_core)
{
    bool several = take_cores(4);
    start("");
    if (several) threads_await("weft worker", is_confined);
    call_in(_i, cpus_read);
    ck_assert(CPU_EQUAL(&seen, &given));
}
END_TEST

START_TEST(workers_sleep_on_distinct_cores)
{
    if (!take_cores(4)) return;
    start("auto");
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
    bool several = take_cores(4);
    start(_i ? "1" : "0");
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
    take_cores(2);
    start("auto");
    call_in(ON_WORKER, cpus_narrow);
    threads_await("weft worker", thread_is_asleep);
    call_in(ON_WORKER, cpus_read);
    ck_assert(CPU_EQUAL(&seen, &given));
}
END_TEST

/* With _i, the OpenMP runtime has started, and has narrowed this thread. */
START_TEST(kmp_affinity_confines_neither_workers_nor_the_caller)
{
    take_cores(4);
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
    ck_assert(CPU_EQUAL(&seen, &given));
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
