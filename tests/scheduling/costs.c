/* Cost curves, and the file that keeps them. */
#include "runtime/model/cost_file.h"
#include "support.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static struct cost_curve *curves, *curve;
static char folder[] = "/tmp/weft-costs-XXXXXX";
static const char path[] = "new/costs/program";

static void set_up(void)
{
    curve = curves_find(&curves, "a \"kernel\"\n\twith controls", "CPU", 0);
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static void tear_down(void)
{
    curves_free(curves);
    unlink(path);
    ck_assert(rmdir("new/costs") != 0 || rmdir("new") == 0);
    ck_assert_int_eq(rmdir(folder), 0);
}

static void measure(struct cost_curve *into, uint64_t bytes, int64_t ns)
{
    ck_assert_ptr_nonnull(curve_measure(into, bytes, ns));
}

START_TEST(outliers_are_ignored_and_drift_is_followed)
{
    static const int64_t samples[][2] = {{900000, 900000}, {1000, 1000}, {1000, 1000}, {700000, 1000},
                                         {1000, 1000},     {1000, 1000}, {1000, 1000}, {1000, 1000},
                                         {1000, 1000},     {3000, 1000}, {3000, 1000}, {3000, 3000}};
    for (int i = 0; i < COUNT_OF(samples); i++) {
        measure(curve, 4096, samples[i][0]);
        ck_assert_int_eq(curve_estimate(curve, 4096), samples[i][1]);
    }
}
END_TEST

START_TEST(unseen_sizes_follow_the_power_law)
{
    static const double exponents[] = {0, 1, 1.5};
    for (uint64_t bytes = 1 << 12; bytes <= 1 << 18; bytes <<= 3)
        measure(curve, bytes, (int64_t)(1000 * pow((double)bytes, exponents[_i])));
    for (uint64_t bytes = 100; bytes < 1 << 26; bytes *= 7)
        ck_assert_double_eq_tol(
            (double)curve_estimate(curve, bytes) / (1000 * pow((double)bytes, exponents[_i])), 1, 0.01);
}
END_TEST

START_TEST(absurd_sizes_and_times_stay_in_range)
{
    measure(curve, 0, -5);
    measure(curve, UINT64_MAX, INT64_MAX);
    ck_assert_int_eq(curve_estimate(curve, 0), 1);
    ck_assert_int_le(curve_estimate(curve, UINT64_MAX / 3), 1e15);
}
END_TEST

START_TEST(a_link_has_a_latency_and_a_bandwidth)
{
    const struct link_cost unknown = {1, 7};
    measure(curve, 64, 9000 + 16);
    ck_assert_float_eq(curve_fit_link(curve, unknown).ns_per_byte, unknown.ns_per_byte);
    measure(curve, 1 << 20, 9000 + (1 << 18));
    ck_assert_float_eq_tol(curve_fit_link(curve, unknown).ns_per_byte, 0.25, 0.001);
    ck_assert_float_eq_tol(curve_fit_link(curve, unknown).latency_ns, 9000, 10);
}
END_TEST

static int count_saved(enum cost_file expected)
{
    struct cost_curve *saved;
    ck_assert_int_eq(cost_file_read(path, &saved), expected);
    int samples = 0;
    for (const struct cost_curve *each = saved; each; each = each->next)
        for (size_t i = 0; i < each->points.count; i++) samples += each->points.at[i].count;
    curves_free(saved);
    return samples;
}

START_TEST(only_fresh_samples_are_added_to_the_file)
{
    measure(curve, 64, 500);
    cost_file_merge(path, curves);
    curves_free(curves);
    ck_assert_int_eq(cost_file_read(path, &curves), COST_FILE_SOUND);
    ck_assert_str_eq(curves->kernel, "a \"kernel\"??with controls");
    ck_assert_int_eq(curve_estimate(curves, 64), 500);
    measure(curves, 64, 600);
    cost_file_merge(path, curves);
    ck_assert_int_eq(count_saved(COST_FILE_SOUND), 2);
}
END_TEST

/* A run that measures `ns`, unless that is 0, and then runs the kernel elsewhere. */
static struct cost_point run_and_save(int64_t ns)
{
    for (int i = 0; ns && i < RECENT_SAMPLES; i++) measure(curves, 64, ns);
    curves->points.at[0].age_ns += 100;
    cost_file_merge(path, curves);
    curves_free(curves);
    ck_assert_int_eq(cost_file_read(path, &curves), COST_FILE_SOUND);
    return curves->points.at[0];
}

START_TEST(the_file_keeps_the_age_of_a_time_and_the_runs_that_agree)
{
    static const struct {
        int64_t ns, runs, age;
    } runs[] = {{50, 1, 100}, {0, 1, 200},   {0, 1, 300}, {60, 2, 100},
                {45, 3, 100}, {500, 1, 100}, {50, 1, 100}};
    for (int i = 0; i < COUNT_OF(runs); i++) {
        struct cost_point point = run_and_save(runs[i].ns);
        ck_assert_int_eq(point.runs, runs[i].runs);
        ck_assert_int_eq(point.age_ns, runs[i].age);
    }
}
END_TEST

static latch *runs_saved;
static int queue_ahead = -1; /* holds the lock for 1,000 pauses, and changes the folder in each */

/* Replaces the pause between tries at the lock. One pause lasts until one more run has saved, however long
 * the machine takes over that. */
int usleep(useconds_t useconds)
{
    static int pauses;
    for (pauses++; runs_saved && latch_count(runs_saved) < pauses;)
        nanosleep(&(struct timespec){.tv_nsec = 1000L * useconds}, NULL);
    if (queue_ahead >= 0) futimens(queue_ahead, (struct timespec[]){{.tv_sec = pauses}, {.tv_sec = pauses}});
    if (queue_ahead >= 0 && pauses == 1000) close(queue_ahead);
    return 0;
}

START_TEST(concurrent_runs_lose_nothing)
{
    enum { RUNS = 8 };
    runs_saved = mmap(NULL, sizeof *runs_saved, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ck_assert_ptr_ne(runs_saved, MAP_FAILED);
    for (int run = 0; run < RUNS; run++) {
        if (fork() != 0) continue;
        measure(curve, (uint64_t)64 << run, 100);
        cost_file_merge(path, curves);
        latch_raise(runs_saved);
        _exit(0);
    }
    while (wait(NULL) > 0) continue;
    ck_assert_int_eq(count_saved(COST_FILE_SOUND), RUNS);
}
END_TEST

START_TEST(a_file_damaged_anywhere_is_dropped_and_replaced)
{
    measure(curve, 64, 500);
    cost_file_merge(path, curves);
    char text[256];
    int file = open(path, O_RDWR);
    ssize_t length = read(file, text, sizeof text);
    for (ssize_t at = 0; at < length - 1; at++) {
        ck_assert(pwrite(file, "7", 1, at) == 1);
        count_saved(text[at] == '7' ? COST_FILE_SOUND : COST_FILE_DAMAGED);
        ck_assert(ftruncate(file, at) == 0);
        count_saved(COST_FILE_DAMAGED);
        ck_assert(pwrite(file, text, (size_t)length, 0) == length);
    }
    ck_assert(ftruncate(file, 20) == 0 && close(file) == 0);
    cost_file_merge(path, curves);
    ck_assert_int_eq(count_saved(COST_FILE_SOUND), 1);
}
END_TEST

static void overwrite(const char *text)
{
    measure(curve, 64, 500);
    cost_file_merge(path, curves);
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

START_TEST(a_file_of_version_1_opens)
{
    overwrite("weft costs 1\n1\tSome GPU\tgemm\n\t4096 10 30 20\nsum f8a0107febe38f47\n");
    struct cost_curve *saved;
    ck_assert_int_eq(cost_file_read(path, &saved), COST_FILE_SOUND);
    ck_assert_int_eq(curve_estimate(curves_find(&saved, "gemm", "Some GPU", 1), 4096), 20);
    curves_free(saved);
}
END_TEST

START_TEST(a_newer_file_is_left_alone)
{
    overwrite("weft costs 3\nanything\nsum 93abd99927112126\n");
    cost_file_merge(path, curves);
    count_saved(COST_FILE_NEWER);
}
END_TEST

START_TEST(a_held_lock_does_not_stop_the_program)
{
    overwrite("");
    int holder = open("new/costs", O_RDONLY);
    ck_assert_int_eq(flock(holder, LOCK_EX), 0);
    ck_assert(!cost_file_merge(path, curves));
    count_saved(COST_FILE_DAMAGED);
    close(holder);
}
END_TEST

START_TEST(a_long_queue_for_the_lock_is_waited_for)
{
    overwrite("");
    queue_ahead = open("new/costs", O_RDONLY);
    ck_assert_int_eq(flock(queue_ahead, LOCK_EX), 0);
    ck_assert(cost_file_merge(path, curves));
    ck_assert_int_eq(count_saved(COST_FILE_SOUND), 1);
}
END_TEST

START_TEST(a_file_that_cannot_be_read_is_left_alone)
{
    measure(curve, 64, 500);
    cost_file_merge(path, curves);
    cost_file_merge(path, curves);
    if (fork() == 0) _exit(system_call_deny(SYS_read) && cost_file_merge(path, curves));
    wait(NULL);
    ck_assert_int_eq(count_saved(COST_FILE_SOUND), 2);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("costs");
    TCase *tcase = suite_add_case(suite, "costs");
    tcase_add_checked_fixture(tcase, set_up, tear_down);
    tcase_add_test(tcase, outliers_are_ignored_and_drift_is_followed);
    tcase_add_loop_test(tcase, unseen_sizes_follow_the_power_law, 0, 3);
    tcase_add_test(tcase, absurd_sizes_and_times_stay_in_range);
    tcase_add_test(tcase, a_link_has_a_latency_and_a_bandwidth);
    tcase_add_test(tcase, only_fresh_samples_are_added_to_the_file);
    tcase_add_test(tcase, the_file_keeps_the_age_of_a_time_and_the_runs_that_agree);
    tcase_add_test(tcase, concurrent_runs_lose_nothing);
    tcase_add_test(tcase, a_file_damaged_anywhere_is_dropped_and_replaced);
    tcase_add_test(tcase, a_file_of_version_1_opens);
    tcase_add_test(tcase, a_newer_file_is_left_alone);
    tcase_add_test(tcase, a_held_lock_does_not_stop_the_program);
    tcase_add_test(tcase, a_long_queue_for_the_lock_is_waited_for);
    tcase_add_test(tcase, a_file_that_cannot_be_read_is_left_alone);
    return suite;
}
