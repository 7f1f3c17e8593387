/* What a failing task skips, and who is told. */
#include "fixture.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>

/* Whether a task with this access runs, rather than being skipped. */
static bool runs(weft_item access)
{
    latch ran = {0};
    submit_raise(&ran, access);
    weft_drain(); /* which may well report the failure, but clears none */
    return latch_count(&ran);
}

START_TEST(the_error_names_the_kernel_the_place_and_the_cause)
{
    runtime_start(worker_counts[_i]);
    char expected[4096];
    snprintf(expected, sizeof expected, "kernel \"unlucky\" submitted at %s:%d failed: no luck", __FILE__,
             __LINE__ + 1);
    weft_task(&unlucky);
    assert_fails(weft_wait(), WEFT_ETASK, expected);
    ck_assert_str_eq(weft_error(), expected);

    assert_ok(weft_submit(&unlucky, NULL, 0));
    assert_fails(weft_wait(), WEFT_ETASK, "kernel \"unlucky\" failed: no luck");
}
END_TEST

static void fail_twice_cpu(void *const *arg)
{
    weft_fail("%s", weft_arg(arg, 0, const char *));
    weft_fail("an afterthought");
}

START_TEST(the_first_cause_stands_whole_and_as_text)
{
    static weft_kernel fail_twice = {.name = "100%s", .cpu = fail_twice_cpu};
    static char cause[20000] = "%n%s";
    memset(cause + 4, 'x', sizeof cause - 5);
    capture_begin();
    assert_ok(weft_task(&fail_twice, weft_value(&cause[0])));
    assert_fails(weft_wait(), WEFT_ETASK, cause);
    assert_contains(capture_end(), "kernel \"100%s\"");
}
END_TEST

START_TEST(only_readers_of_the_lost_bytes_are_skipped)
{
    runtime_start(worker_counts[_i]);
    long m[16] = {0}, input = 0;
    const char *bytes = (char *)m;
    assert_ok(weft_task(&unlucky, weft_in(&input, 1), weft_out2d(m + 1, 2, 3, 4)));
    ck_assert(runs(weft_inout(&input, 1)));
    ck_assert(runs(weft_in2d(m + 3, 2, 3, 4)));
    ck_assert(runs(weft_in(bytes, sizeof *m)));
    ck_assert(runs(weft_in(m + 1, 0)));
    ck_assert(!runs(weft_in(bytes, sizeof *m + 1)));
    ck_assert(!runs(weft_after(weft_in(m + 2, 1))));
    ck_assert(!runs(weft_inout(m + 5, 1)));
    ck_assert(!runs(weft_commute(m + 6, 1)));
    ck_assert(!runs(weft_reduce(m + 9, 1, &weft_sum_i64)));
    assert_fails(weft_wait(), WEFT_ETASK, "no luck");
}
END_TEST

START_TEST(skipping_spreads_however_late_a_task_comes)
{
    runtime_start(worker_counts[_i]);
    long lost = 0, derived = 0, other = 0;
    static long fresh[30000];
    assert_ok(weft_task(&unlucky, weft_out(&lost, 1)));
    for (int i = 0; i < COUNT_OF(fresh); i++) {
        submit_add(&other, 1);
        submit_set(&fresh[i], i);
    }
    submit_copy(&derived, &lost);
    ck_assert(!runs(weft_in(&derived, 1)));
    assert_fails(weft_wait(), WEFT_ETASK, "kernel \"unlucky\"");
    ck_assert_int_eq(other, COUNT_OF(fresh));
}
END_TEST

START_TEST(overwriting_mends_just_the_bytes_written)
{
    runtime_start(worker_counts[_i]);
    long m[3] = {0};
    assert_ok(weft_task(&unlucky, weft_out(m, 3)));
    submit_set(&m[1], 4);
    submit_add(&m[1], 1);
    assert_ok(weft_task(&nothing, weft_after(weft_out(m, 1))));
    ck_assert(!runs(weft_in(m, 1)));
    ck_assert(!runs(weft_in(m + 2, 1)));
    assert_fails(weft_wait(), WEFT_ETASK, "no luck");
    ck_assert_int_eq(m[1], 5);
}
END_TEST

START_TEST(only_a_wait_cleans_the_slate)
{
    runtime_start(worker_counts[_i]);
    long lost = 0, sound = 0;
    assert_ok(weft_task(&unlucky, weft_inout(&lost, 1)));
    submit_set(&sound, 1);
    for (int twice = 0; twice < 2; twice++) {
        assert_ok(weft_wait_on(weft_in(&sound, 1)));
        assert_fails(weft_wait_on(weft_in(&sound, 1), weft_in(&lost, 1)), WEFT_ETASK, "no luck");
        assert_fails(weft_drain(), WEFT_ETASK, "no luck");
        ck_assert(!runs(weft_in(&lost, 1)));
    }
    assert_fails(weft_wait(), WEFT_ETASK, "no luck");
    ck_assert(runs(weft_in(&lost, 1)));
    assert_ok(weft_wait());
}
END_TEST

START_TEST(the_first_error_alone_is_logged_and_reported)
{
    static weft_kernel later = {.name = "later", .cpu = fail_twice_cpu};
    runtime_start(worker_counts[_i]);
    long token = 0;
    capture_begin();
    assert_ok(weft_task(&unlucky, weft_inout(&token, 1)));
    for (int i = 0; i < 1000; i++) assert_ok(weft_task(&later, weft_value(&"again"[0]), weft_out(&token, 1)));
    int status = weft_wait();
    const char *log = capture_end();
    assert_fails(status, WEFT_ETASK, "no luck");
    assert_contains(log, weft_error());
    ck_assert_ptr_null(strstr(log, "again"));
}
END_TEST

START_TEST(weft_fail_outside_a_task_fails_the_next_wait)
{
    weft_fail("from %s", "main");
    assert_fails(weft_wait(), WEFT_ETASK, "from main");
    assert_ok(weft_wait());
}
END_TEST

START_TEST(a_scope_reports_only_failures_that_reach_it)
{
    runtime_start(worker_counts[_i]);
    long lost = 0, x = 0;
    assert_ok(weft_scope_begin());
    assert_ok(weft_task(&unlucky, weft_out(&lost, 1)));
    assert_fails(weft_scope_end(), WEFT_ETASK, "no luck");
    ck_assert(runs(weft_in(&lost, 1)));
    assert_ok(weft_wait());

    assert_ok(weft_task(&unlucky, weft_out(&lost, 1)));
    assert_ok(weft_scope_begin());
    submit_set(&x, 1);
    assert_ok(weft_scope_end());
    assert_ok(weft_scope_begin());
    submit_copy(&x, &lost);
    assert_fails(weft_scope_end(), WEFT_ETASK, "kernel \"unlucky\"");
    ck_assert(!runs(weft_in(&lost, 1)));
    assert_fails(weft_wait(), WEFT_ETASK, "no luck");
}
END_TEST

static void *add_and_wait(void *lost)
{
    submit_add(lost, 1);
    assert_fails(weft_wait(), WEFT_ETASK, "no luck");
    return NULL;
}

START_TEST(skipping_a_scopes_or_threads_task_mends_nothing)
{
    runtime_start(2);
    long lost = 0;
    assert_ok(weft_task(&unlucky, weft_out(&lost, 1)));
    if (_i) {
        thread_join(thread_start(add_and_wait, &lost));
    } else {
        assert_ok(weft_scope_begin());
        submit_add(&lost, 1);
        assert_fails(weft_scope_end(), WEFT_ETASK, "no luck");
    }
    assert_fails(weft_wait_on(weft_in(&lost, 1)), WEFT_ETASK, "no luck");
    ck_assert(!runs(weft_in(&lost, 1)));
    assert_fails(weft_wait(), WEFT_ETASK, "no luck");
    ck_assert(runs(weft_in(&lost, 1)));
}
END_TEST

START_TEST(reported_failures_do_not_pile_up_behind_a_long_task)
{
    runtime_start(2);
    long blocked = 0, lost = 0;
    gate g = {0};
    gate_hold(&g, weft_out(&blocked, 1));
    size_t before = 0;
    capture_begin();
    for (int i = 0; i < 4000; i++) {
        if (i == 1000) before = mallinfo2().uordblks;
        assert_ok(weft_scope_begin());
        assert_ok(weft_task(&unlucky, weft_out(&lost, 1)));
        assert_fails(weft_scope_end(), WEFT_ETASK, "no luck");
    }
    size_t after = mallinfo2().uordblks;
    capture_end();
    gate_open(&g);
    assert_ok(weft_wait());
    ck_assert_uint_lt(after, before + 100000);
}
END_TEST

static void guardian_cpu(void *const *arg)
{
    long *pair = arg[0];
    assert_ok(weft_task(&unlucky, weft_out(pair, 1)));
    submit_set(pair + 1, 2);
    if (weft_arg(arg, 1, bool)) assert_fails(weft_wait(), WEFT_ETASK, "no luck");
}

static weft_kernel guardian = {.name = "guardian", .cpu = guardian_cpu};

START_TEST(a_childs_failure_passes_up_unless_its_parent_waits)
{
    runtime_start(worker_counts[_i]);
    long pair[2] = {0};
    assert_ok(weft_task(&guardian, weft_inout(pair, 2), weft_value((bool)true)));
    ck_assert(runs(weft_in(pair, 2)));
    assert_ok(weft_wait());

    assert_ok(weft_task(&guardian, weft_inout(pair, 2), weft_value((bool)false)));
    ck_assert(!runs(weft_in(pair, 1)));
    ck_assert(runs(weft_in(pair + 1, 1)));
    assert_fails(weft_wait(), WEFT_ETASK, "kernel \"unlucky\"");
}
END_TEST

START_TEST(a_failure_that_a_parent_took_does_not_silence_the_log)
{
    long pair[2] = {0};
    assert_ok(weft_task(&guardian, weft_inout(pair, 2), weft_value((bool)true)));
    assert_ok(weft_wait());
    capture_begin();
    weft_fail("after the wait");
    assert_contains(capture_end(), "after the wait");
    assert_fails(weft_wait(), WEFT_ETASK, "after the wait");
}
END_TEST

static void *wait_twice(void *expects_news)
{
    if (*(bool *)expects_news) assert_fails(weft_wait(), WEFT_ETASK, "no luck");
    assert_ok(weft_wait());
    return NULL;
}

START_TEST(another_threads_wait_does_not_take_a_failure_away)
{
    runtime_start(2);
    bool scoped = _i;
    long lost = 0;
    if (scoped) assert_ok(weft_scope_begin());
    assert_ok(weft_task(&unlucky, weft_out(&lost, 1)));
    thread_join(thread_start(wait_twice, &(bool){!scoped}));
    ck_assert(!runs(weft_in(&lost, 1)));
    assert_fails(scoped ? weft_scope_end() : weft_wait(), WEFT_ETASK, "no luck");
    assert_ok(weft_wait());
}
END_TEST

static void *read_once_told(void *lost)
{
    ck_assert(!runs(weft_in((long *)lost, 1)));
    assert_fails(weft_wait(), WEFT_ETASK, "no luck");
    ck_assert(runs(weft_in((long *)lost, 1)));
    assert_ok(weft_wait_on(weft_in((long *)lost, 1)));
    return NULL;
}

START_TEST(a_thread_that_has_been_told_may_read_the_bytes)
{
    runtime_start(2);
    long lost = 0;
    assert_ok(weft_wait());
    assert_ok(weft_task(&unlucky, weft_out(&lost, 1)));
    thread_join(thread_start(read_once_told, &lost));
    assert_fails(weft_wait_on(weft_in(&lost, 0), weft_in(&lost, 1)), WEFT_ETASK, "no luck");
    assert_fails(weft_wait(), WEFT_ETASK, "no luck");
}
END_TEST

/* The scope's own task is past its look for poison before the earlier one fails. */
START_TEST(a_scope_fails_if_an_earlier_task_spoils_its_sum)
{
    enum { LARGE = 100 };
    runtime_start(3);
    long sums[LARGE] = {0}, held = 0;
    weft_item sum = weft_reduce(sums, _i & 1 ? LARGE : 1, &weft_sum_i64);
    gate g = {0};
    latch ran = {0};
    gate_hold(&g, weft_out(&held, 1));
    assert_ok(weft_task(&unlucky, sum, weft_in(&held, 1)));
    for (int i = 0; i < (_i & 2 ? 29 : 0); i++) assert_ok(weft_task(&nothing, sum));
    assert_ok(weft_scope_begin());
    submit_raise(&ran, sum);
    latch_await(&ran, 1);
    gate_open(&g);
    assert_fails(weft_scope_end(), WEFT_ETASK, "no luck");
    assert_fails(weft_wait(), WEFT_ETASK, "no luck");
}
END_TEST

static void spoil_sum_cpu(void *const *arg)
{
    assert_ok(weft_task(&unlucky, weft_inout((long *)arg[0], 1)));
}

START_TEST(a_childs_failure_poisons_all_that_its_parent_reduces)
{
    static weft_kernel spoil_sum = {.name = "spoil_sum", .cpu = spoil_sum_cpu};
    long sums[2] = {0};
    assert_ok(weft_task(&spoil_sum, weft_reduce(sums, 2, &weft_sum_i64)));
    ck_assert(!runs(weft_in(sums + 1, 1)));
    assert_fails(weft_wait(), WEFT_ETASK, "no luck");
}
END_TEST

static void *fail_and_leave(void *lost)
{
    ck_assert_ptr_null(strstr(weft_error(), "from main"));
    assert_ok(weft_task(&unlucky, weft_out((long *)lost, 1)));
    return NULL;
}

START_TEST(a_failure_outlives_its_thread)
{
    runtime_start(worker_counts[_i]);
    long lost = 0;
    weft_fail("from main");
    assert_fails(weft_wait(), WEFT_ETASK, "from main");
    thread_join(thread_start(fail_and_leave, &lost));
    assert_fails(weft_wait(), WEFT_ETASK, "no luck");
    ck_assert(runs(weft_in(&lost, 1)));
    assert_ok(weft_wait());
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("failure");
    TCase *tcase = suite_add_case(suite, "failure");
    add_test_by_workers(tcase, the_error_names_the_kernel_the_place_and_the_cause);
    tcase_add_test(tcase, the_first_cause_stands_whole_and_as_text);
    add_test_by_workers(tcase, only_readers_of_the_lost_bytes_are_skipped);
    add_test_by_workers(tcase, skipping_spreads_however_late_a_task_comes);
    add_test_by_workers(tcase, overwriting_mends_just_the_bytes_written);
    add_test_by_workers(tcase, only_a_wait_cleans_the_slate);
    add_test_by_workers(tcase, the_first_error_alone_is_logged_and_reported);
    tcase_add_test(tcase, weft_fail_outside_a_task_fails_the_next_wait);
    add_test_by_workers(tcase, a_scope_reports_only_failures_that_reach_it);
    tcase_add_loop_test(tcase, skipping_a_scopes_or_threads_task_mends_nothing, 0, 2);
    tcase_add_test(tcase, reported_failures_do_not_pile_up_behind_a_long_task);
    add_test_by_workers(tcase, a_childs_failure_passes_up_unless_its_parent_waits);
    tcase_add_test(tcase, a_failure_that_a_parent_took_does_not_silence_the_log);
    tcase_add_loop_test(tcase, another_threads_wait_does_not_take_a_failure_away, 0, 2);
    tcase_add_test(tcase, a_thread_that_has_been_told_may_read_the_bytes);
    tcase_add_test(tcase, a_childs_failure_poisons_all_that_its_parent_reduces);
    tcase_add_loop_test(tcase, a_scope_fails_if_an_earlier_task_spoils_its_sum, 0, 4);
    add_test_by_workers(tcase, a_failure_outlives_its_thread);
    return suite;
}
