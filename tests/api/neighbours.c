/* Living with what else is on the machine: a quota, another program, and a long-lived process. */
#include "fixture.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CELLS = 8 };

static void assert_computes(long rounds)
{
    long cells[CELLS] = {0};
    for (long i = 0; i < rounds * CELLS; i++) {
        if (i % 3 == 0) weft_task(&nothing, weft_inout(&cells[i % CELLS], 1), weft_priority(1));
        submit_add(&cells[i % CELLS], 1);
    }
    assert_ok(weft_wait());
    for (int i = 0; i < CELLS; i++) ck_assert_int_eq(cells[i], rounds);
}

START_TEST(a_thousand_restarts_use_nothing_up)
{
    /* Some memory is taken once. After that, the smallest block in each cycle is too much. */
    enum { CYCLES = SANITIZED ? 100 : 1000, WARM = CYCLES / 2, MOST_GROWTH = 12 << 10 };
    setenv("HWLOC_SYNTHETIC", "core:2 pu:1", 1); /* reading the real machine is most of a start */
    size_t bytes = 0;
    int lowest_free_file = dup(STDERR_FILENO);
    close(lowest_free_file);
    for (int cycle = 0; cycle < CYCLES; cycle++) {
        if (cycle == WARM) bytes = mallinfo2().uordblks;
        runtime_start(1 + cycle % 3);
        assert_computes(1);
        assert_ok(weft_shutdown());
    }
    if (!SANITIZED) ck_assert_uint_lt(mallinfo2().uordblks, bytes + MOST_GROWTH);
    ck_assert_int_eq(dup(STDERR_FILENO), lowest_free_file);
}
END_TEST

static const char *posed_quota;

/* Making a control group takes privileges, so this stands in for the C library's, and describes one. */
FILE *posing_fopen(const char *path, const char *mode) __asm__("fopen64");
FILE *posing_fopen(const char *path, const char *mode)
{
    const char *text = !posed_quota                                ? NULL
                       : strcmp(path, "/proc/self/cgroup") == 0    ? "0::/job\n"
                       : strcmp(path, "/proc/self/mountinfo") == 0 ? "1 0 0:1 / /posed rw - cgroup2 none rw\n"
                       : strcmp(path, "/posed/job/cpu.max") == 0   ? posed_quota
                                                                   : NULL;
    if (text) return fmemopen((char *)text, strlen(text), "r");
    return ((FILE * (*)(const char *, const char *)) dlsym(RTLD_NEXT, "fopen64"))(path, mode);
}

static int workers_under(const char *quota)
{
    posed_quota = quota;
    int workers = weft_worker_count();
    assert_computes(100);
    assert_ok(weft_shutdown());
    return workers;
}

START_TEST(a_quota_caps_the_workers)
{
    int cores = workers_under("max 100000\n");
    ck_assert_int_eq(workers_under("50000 100000\n"), 1);
    ck_assert_int_eq(workers_under("150000 100000\n"), cores < 2 ? cores : 2);
    ck_assert_int_eq(workers_under("100000000 100000\n"), cores);
}
END_TEST

static latch *meeting;

/* Each keeps its runtime up until the other has finished too. */
static void compute_beside_another(void)
{
    enum { WORKERS = 2 };
    runtime_start(WORKERS);
    latch_meet(meeting, 2);
    assert_computes(2000);
    latch_meet(meeting, 4);
    assert_ok(weft_shutdown());
}

START_TEST(two_programs_share_the_same_cores)
{
    cpu_set_t mask;
    ck_assert_int_eq(sched_getaffinity(0, sizeof mask, &mask), 0);
    for (int cpu = 0; CPU_COUNT(&mask) > _i; cpu++) CPU_CLR(cpu, &mask);
    ck_assert_int_eq(sched_setaffinity(0, sizeof mask, &mask), 0);
    meeting = mmap(NULL, sizeof *meeting, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ck_assert_ptr_ne(meeting, MAP_FAILED);

    pid_t other = check_fork();
    compute_beside_another();
    check_waitpid_and_exit(other);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("neighbours");
    TCase *tcase = suite_add_case(suite, "neighbours");
    tcase_add_test(tcase, a_thousand_restarts_use_nothing_up);
    tcase_add_test(tcase, a_quota_caps_the_workers);
    tcase_add_loop_test(tcase, two_programs_share_the_same_cores, 1, 3);
    return suite;
}
