/* WEFT_ variables and weft_config. */
#include "fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name, *choices, *values[10];
} bad[] = {
    {"WEFT_WORKERS",
     "a whole number from 1 to",
     {"0", "-2", "two", "2.5", "4 4", "3x", "4294967298", "99999999999999999999"}},
    {"WEFT_SCHED", "ws (or work-stealing)", {"fastest", "w s", "ws,auto", "%s%n"}},
    {"WEFT_DEVICES",
     "all, none, or distinct indices",
     {"gpu", "-1", "0,0", "0,x", "1.5", "all,0", "4294967296",
      "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"}},
    {"WEFT_DEVICE_MEMORY",
     "such as 512M or 1.5GiB",
     {"0", "-1G", "lots", "G", "12Q", "1GG", "nan", "0x10", "99999999999T"}},
    {"WEFT_SCHED", "a plug-in that loads", {"absent.so", "/absent"}},
    {"WEFT_BIND", "auto, 1 or 0", {"2", "close"}},
    {"WEFT_STATS", "1 or 0", {"2", "maybe"}},
};

START_TEST(a_bad_value_names_the_variable_and_the_choices)
{
    for (const char *const *value = bad[_i].values; *value; value++) {
        char complaint[200];
        snprintf(complaint, sizeof complaint, "%s is \"%s\", but must be", bad[_i].name, *value);
        setenv(bad[_i].name, *value, 1);
        assert_fails(weft_init(NULL), WEFT_ECONFIG, complaint);
        assert_contains(weft_error(), bad[_i].choices);
    }
    unsetenv(bad[_i].name);
    assert_ok(weft_init(NULL));
}
END_TEST

START_TEST(a_bad_value_fails_a_start_on_first_use)
{
    setenv("WEFT_WORKERS", "many", 1);
    capture_begin();
    int submitted = weft_task(&nothing), waited = weft_wait();
    assert_contains(capture_end(), "WEFT_WORKERS is \"many\"");
    ck_assert_int_eq(submitted, WEFT_ECONFIG);
    assert_fails(waited, WEFT_ECONFIG, "WEFT_WORKERS is \"many\"");
    ck_assert_int_eq(weft_worker_count(), 0);
    ck_assert_int_eq(weft_device_count(), 0);
}
END_TEST

START_TEST(a_task_lost_to_a_bad_value_is_not_forgotten)
{
    setenv("WEFT_WORKERS", "many", 1);
    assert_fails(weft_task(&nothing), WEFT_ECONFIG, "WEFT_WORKERS");
    unsetenv("WEFT_WORKERS");
    assert_fails(weft_wait(), WEFT_ECONFIG, "WEFT_WORKERS");
    assert_ok(weft_wait());
}
END_TEST

/* What a start and a stop print with this setting, which must be accepted. */
static const char *log_with(const char *name, const char *value)
{
    setenv(name, value, 1);
    capture_begin();
    int status = weft_init(NULL);
    if (status == WEFT_OK) status = weft_shutdown();
    const char *log = capture_end();
    assert_ok(status);
    unsetenv(name);
    return log;
}

static const struct {
    const char *name, *values[10];
} good[] = {
    {"WEFT_SCHED", {"auto", "AUTO", " ws\t", "Work-Stealing\n"}},
    {"WEFT_WORKERS", {"1", " 3 ", "07"}},
    {"WEFT_DEVICES", {"all", " None ", "ALL", "0", "1,0", " 0, 1 "}},
    {"WEFT_DEVICE_MEMORY", {"512M", "1.5GiB", " 512m ", "1.5gib", "2 GB", "64k", "1048576", ".5G"}},
    {"WEFT_BIND", {"Auto", "1", " false "}},
    {"WEFT_STATS", {"0", " OFF "}},
    {"WEFT_STALL", {"0", "1.5", "30 S", "500ms", "2MIN"}},
    {"WEFT_STALL_SIGNAL", {"usr1", "SIGQUIT"}},
    {"WEFT_CACHE", {"a folder"}},
};

START_TEST(case_and_blanks_do_not_matter)
{
    for (const char *const *value = good[_i].values; *value; value++)
        ck_assert_str_eq(log_with(good[_i].name, *value), "");
    ck_assert_str_eq(log_with(good[_i].name, ""), "");
    ck_assert_str_eq(log_with(good[_i].name, " \t"), "");
}
END_TEST

static int workers_with(const char *value, const weft_config *config)
{
    setenv("WEFT_WORKERS", value, 1);
    assert_ok(weft_init(config));
    int count = weft_worker_count();
    assert_ok(weft_shutdown());
    return count;
}

START_TEST(values_take_effect_and_an_empty_one_means_unset)
{
    int by_default = weft_worker_count();
    assert_ok(weft_shutdown());
    ck_assert_int_eq(workers_with(" 11\t", NULL), 11);
    ck_assert_int_eq(workers_with("010", &(weft_config){0}), 10);
    ck_assert_int_eq(workers_with("", NULL), by_default);
    setenv("WEFT_SCHED", " Work-Stealing ", 1);
    assert_contains(log_with("WEFT_STATS", " 1 "), "scheduler ws");
    setenv("WEFT_DEVICES", " NONE ", 1);
    ck_assert_int_eq(weft_device_count(), 0);
}
END_TEST

START_TEST(the_config_wins_and_is_checked_too)
{
    ck_assert_int_eq(workers_with("7", &(weft_config){.workers = 3}), 3);
    ck_assert_int_eq(workers_with("nonsense", &(weft_config){.workers = 2}), 2);
    unsetenv("WEFT_WORKERS");
    assert_fails(weft_init(&(weft_config){.workers = -1}), WEFT_ECONFIG, "weft_config.workers is \"-1\"");
    assert_fails(weft_init(&(weft_config){.sched = "best"}), WEFT_ECONFIG, "weft_config.sched is \"best\"");
    assert_fails(weft_init(&(weft_config){.devices = "gpu"}), WEFT_ECONFIG, "weft_config.devices is \"gpu\"");
}
END_TEST

static const struct {
    const char *typed, *nearest;
} unknown[] = {
    {"WEFT_WORKER", "WEFT_WORKERS"},           {"WEFT_NWORKERS", "WEFT_WORKERS"},
    {"WEFT_workers", "WEFT_WORKERS"},          {"WEFT_SCHEDULER", "WEFT_SCHED"},
    {"WEFT_DEVICE", "WEFT_DEVICES"},           {"WEFT_STAST", "WEFT_STATS"},
    {"WEFT_DEVICE_MEM", "WEFT_DEVICE_MEMORY"}, {"WEFT_CACHE_DIR", "WEFT_CACHE"},
};

START_TEST(an_unknown_variable_gets_a_warning_with_the_nearest_name)
{
    char warning[100];
    snprintf(warning, sizeof warning, "unknown variable %s; the nearest is %s\n", unknown[_i].typed,
             unknown[_i].nearest);
    assert_contains(log_with(unknown[_i].typed, "1"), warning);
}
END_TEST

/* Adds up the rows of a summary that read: kernel, "worker", its number, tasks, and times. */
static long tasks_in_summary(const char *summary, const char *kernel)
{
    long total = 0;
    for (const char *row = summary; (row = strstr(row, kernel)); row++) {
        char *rest = strstr(row, " worker ");
        if (!rest) ck_abort_msg("a row of the summary names no worker");
        ck_assert_int_lt(strtol(rest + strlen(" worker "), &rest, 10), 2);
        total += strtol(rest, NULL, 10);
    }
    return total;
}

static void work(void)
{
    long x = 0;
    runtime_start(2);
    for (int i = 0; i < 5000; i++) submit_add(&x, 1);
    for (int i = 0; i < 7; i++) assert_ok(weft_task(&nothing, weft_priority(1)));
    assert_ok(weft_wait());
}

static void work_and_stop(void)
{
    work();
    assert_ok(weft_shutdown());
}

START_TEST(the_summary_counts_every_task_at_shutdown_or_exit)
{
    setenv("WEFT_STATS", "1", 1);
    capture_begin();
    child_expect(_i ? work : work_and_stop, EXIT_SUCCESS);
    const char *summary = capture_end();
    assert_contains(summary, "CPU workers: 2");
    assert_contains(summary, "bytes moved: 0");
    ck_assert_int_eq(tasks_in_summary(summary, "  add "), 5000);
    ck_assert_int_eq(tasks_in_summary(summary, "  nothing "), 7);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("environment");
    TCase *tcase = suite_add_case(suite, "environment");
    tcase_add_loop_test(tcase, a_bad_value_names_the_variable_and_the_choices, 0, COUNT_OF(bad));
    tcase_add_test(tcase, a_bad_value_fails_a_start_on_first_use);
    tcase_add_test(tcase, a_task_lost_to_a_bad_value_is_not_forgotten);
    tcase_add_loop_test(tcase, case_and_blanks_do_not_matter, 0, COUNT_OF(good));
    tcase_add_test(tcase, values_take_effect_and_an_empty_one_means_unset);
    tcase_add_test(tcase, the_config_wins_and_is_checked_too);
    tcase_add_loop_test(tcase, an_unknown_variable_gets_a_warning_with_the_nearest_name, 0,
                        COUNT_OF(unknown));
    tcase_add_loop_test(tcase, the_summary_counts_every_task_at_shutdown_or_exit, 0, 2);
    return suite;
}
