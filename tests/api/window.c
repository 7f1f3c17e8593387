/* A submitter that gets ahead of its tasks. */
#include "fixture.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <weft/deferred.h>

/* A sanitizer's own memory would swamp the runtime's, and it makes a million tasks slow. */
enum { MANY = SANITIZED ? 100000 : 2000000, MOST_IN_FLIGHT = 50000, MOST_GROWTH_KIB = 32 << 10 };

static long peak_kib(void)
{
    struct rusage usage;
    ck_assert_int_eq(getrusage(RUSAGE_SELF, &usage), 0);
    return usage.ru_maxrss;
}

static long peak_before;

static void memory_note(void)
{
    peak_before = peak_kib();
}

static void memory_check(void)
{
    if (!SANITIZED) ck_assert_int_lt(peak_kib() - peak_before, MOST_GROWTH_KIB);
}

/* Addresses to declare, which cost no memory because no kernel touches them. */
static char *addresses(size_t bytes)
{
    char *p = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ck_assert_ptr_ne(p, MAP_FAILED);
    return p;
}

static latch submitted;

static void *submit_chain(void *x)
{
    for (int i = 0; i < MANY; i++) {
        submit_add(x, 1);
        latch_raise(&submitted);
    }
    return NULL;
}

START_TEST(submission_stalls_behind_a_blocked_task)
{
    runtime_start(2);
    long x = 0;
    gate g = {0};
    gate_hold(&g, weft_inout(&x, 1));
    pthread_t submitter = thread_start(submit_chain, &x);
    latch_await(&submitted, 1);
    for (int before = 0; before != latch_count(&submitted); linger()) before = latch_count(&submitted);
    ck_assert_int_lt(latch_count(&submitted), MOST_IN_FLIGHT);
    gate_open(&g);
    thread_join(submitter);
    assert_ok(weft_wait());
    ck_assert_int_eq(x, MANY);
}
END_TEST

START_TEST(a_lone_submitter_runs_its_own_tasks)
{
    runtime_start(1);
    latch ran = {0};
    long x = 0;
    for (int i = 0; i < MANY; i++) {
        assert_ok(weft_task(&nothing, weft_inout(&x, 1), weft_priority(1)));
        submit_raise(&ran, weft_in(&x, 1));
    }
    ck_assert_int_gt(latch_count(&ran), MANY - MOST_IN_FLIGHT);
    assert_ok(weft_wait());
    ck_assert_int_eq(latch_count(&ran), MANY);
}
END_TEST

enum { BRIEF_THREADS = 200, BRIEF_TASKS = 500 };
static latch ran_briefly;

static void *submit_briefly(void *x)
{
    assert_ok(weft_task(&nothing, weft_inout((long *)x, 1), weft_priority(1)));
    for (int i = 0; i < BRIEF_TASKS; i++) submit_raise(&ran_briefly, weft_inout((long *)x, 1));
    return NULL;
}

START_TEST(threads_that_have_ended_share_a_window)
{
    runtime_start(1);
    long x = 0, ours = 0;
    latch ran = {0};
    assert_ok(weft_task(&nothing, weft_out(&ours, 1), weft_priority(1)));
    submit_raise(&ran, weft_in(&ours, 1));
    for (int i = 1; i <= BRIEF_THREADS; i++) {
        thread_join(thread_start(submit_briefly, &x));
        ck_assert_int_gt(latch_count(&ran_briefly), (i - 4L) * BRIEF_TASKS);
    }
    ck_assert_int_eq(latch_count(&ran), 0);
    assert_ok(weft_wait());
    ck_assert_int_eq(latch_count(&ran_briefly), (long)BRIEF_THREADS * BRIEF_TASKS);
}
END_TEST

static void event_start(weft_deferred *task, const char *failure)
{
    (void)task, (void)failure;
    latch_raise(&submitted);
}

START_TEST(a_deferred_task_widens_the_window_of_threads_that_have_ended)
{
    static weft_kernel event = {.name = "event"};
    weft_deferred task = {.start = event_start};
    runtime_start(2);
    long x = 0;
    assert_ok(weft_submit_deferred(&event, &task, (weft_item[]){weft_out(&x, 1)}, 1));
    for (int i = 0; i < 10; i++) thread_join(thread_start(submit_briefly, &x));
    latch_await(&submitted, 1);
    weft_complete(&task, NULL);
    assert_ok(weft_wait());
    ck_assert_int_eq(latch_count(&ran_briefly), 10L * BRIEF_TASKS);
}
END_TEST

enum { SUMS = 1500 };

static void count_cpu(void *const *arg)
{
    for (int i = 0; i < SUMS; i++) weft_arg(arg, i, long)++;
}

START_TEST(a_task_may_open_more_reductions_than_the_window_holds)
{
    static weft_kernel count = {.name = "count", .cpu = count_cpu};
    static weft_item items[SUMS];
    static long sums[SUMS];
    runtime_start(2);
    for (int i = 0; i < SUMS; i++) items[i] = weft_reduce(&sums[i], 1, &weft_sum_i64);
    for (int twice = 0; twice < 2; twice++) assert_ok(weft_submit(&count, items, SUMS));
    assert_ok(weft_wait());
    for (int i = 0; i < SUMS; i++) ck_assert_int_eq(sums[i], 2);
}
END_TEST

START_TEST(a_blocked_task_does_not_stop_later_independent_ones)
{
    runtime_start(2 + _i);
    long blocked = 0, counts[8] = {0};
    gate g = {0};
    gate_hold(&g, weft_inout(&blocked, 1));
    for (int i = 0; i < 100; i++) submit_add(&blocked, 1);
    for (int i = 0; i < MANY; i++) {
        if (i % 5 == 0) assert_ok(weft_task(&nothing, weft_inout(&counts[i % 8], 1), weft_priority(1)));
        submit_add(&counts[i % 8], 1);
    }
    assert_ok(weft_wait_on(weft_in(counts, 8)));
    for (int i = 0; i < 8; i++) ck_assert_int_eq(counts[i], MANY / 8);
    gate_open(&g);
    assert_ok(weft_wait());
    ck_assert_int_eq(blocked, 100);
}
END_TEST

START_TEST(ever_new_regions_are_forgotten)
{
    runtime_start(2);
    char *p = addresses(8 * (size_t)MANY + 64);
    long blocked = 0;
    gate g = {0};
    latch ran = {0};
    gate_hold(&g, weft_inout(&blocked, 1));
    /* Each growing prefix overlaps all the live ones, which makes it the slowest shape by far. */
    for (size_t i = 0; i < (_i == 2 ? MANY / 40 : MANY); i++) {
        char *at = p + 8 * i;
        const weft_item shapes[] = {weft_inout(at, 8), weft_inout2d(at, 4, 3, 16), weft_in(p, 8 * i),
                                    weft_commute(at, 12)};
        assert_ok(weft_task(&nothing, shapes[_i], weft_priority(1)));
    }
    submit_raise(&ran, weft_out(p, 8 * (size_t)MANY));
    gate_open(&g);
    assert_ok(weft_wait());
    ck_assert_int_eq(latch_count(&ran), 1);
}
END_TEST

START_TEST(finished_readers_are_forgotten)
{
    runtime_start(2);
    long shared = 7, copies[64];
    for (int i = 0; i < MANY; i++) {
        assert_ok(weft_task(&nothing, weft_in(&shared, 1), weft_priority(1)));
        submit_copy(&copies[i % 64], &shared);
    }
    submit_set(&shared, 8);
    assert_ok(weft_wait());
    for (int i = 0; i < 64; i++) ck_assert_int_eq(copies[i], 7);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("window");
    TCase *tcase = suite_add_case(suite, "window");
    tcase_add_checked_fixture(tcase, memory_note, memory_check);
    tcase_add_test(tcase, submission_stalls_behind_a_blocked_task);
    tcase_add_test(tcase, a_lone_submitter_runs_its_own_tasks);
    tcase_add_loop_test(tcase, a_blocked_task_does_not_stop_later_independent_ones, 0, 2);
    tcase_add_loop_test(tcase, ever_new_regions_are_forgotten, 0, 4);
    tcase_add_test(tcase, finished_readers_are_forgotten);
    tcase = suite_add_case(suite, "sharing");
    tcase_add_test(tcase, threads_that_have_ended_share_a_window);
    tcase_add_test(tcase, a_deferred_task_widens_the_window_of_threads_that_have_ended);
    tcase_add_test(tcase, a_task_may_open_more_reductions_than_the_window_holds);
    return suite;
}
