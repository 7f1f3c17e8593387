/* Running out of memory at moments that the sweep does not reach, because they take two threads or a later
 * event. Check's own macros allocate, so none stands where memory is out. */
#include "inject.h"

#include <pthread.h>
#include <support.h>
#include <weft/deferred.h>

static long cell;

static void increment_cpu(void *const *arg)
{
    weft_arg(arg, 0, long)++;
}

static weft_kernel increment = {.name = "increment", .cpu = increment_cpu};

static latch attached, may_wait;
static atomic_bool has_waited;
static int others_status;

static void *wait_when_told(void *unused)
{
    weft_wait_on(weft_in(&others_status, 1)); /* which takes the memory that a thread needs */
    latch_raise(&attached);
    latch_await(&may_wait, 1);
    others_status = weft_wait();
    has_waited = true;
    return unused;
}

static pthread_t other_start(void)
{
    pthread_t other;
    ck_assert_int_eq(pthread_create(&other, NULL, wait_when_told, NULL), 0);
    latch_await(&attached, 1);
    return other;
}

static void other_finish(pthread_t other)
{
    latch_raise(&may_wait);
    pthread_join(other, NULL);
}

START_TEST(another_threads_wait_does_not_forgive_a_lost_task)
{
    assert_ok(weft_init(&(weft_config){.workers = 1}));
    weft_task(&increment, weft_inout(&cell, 1));
    pthread_t other = other_start();
    inject_arm(0, true);
    int status = weft_task(&increment, weft_inout(&cell, 1), weft_priority(1));
    inject_disarm();
    ck_assert_int_eq(status, WEFT_ENOMEM);
    other_finish(other);
    ck_assert_int_eq(others_status, WEFT_ENOMEM);
    assert_fails(weft_wait_on(weft_in(&cell, 1)), WEFT_ENOMEM, "out of memory");
    assert_fails(weft_wait(), WEFT_ENOMEM, "out of memory");
    assert_ok(weft_wait());
}
END_TEST

START_TEST(another_threads_wait_does_not_forgive_results_that_it_could_not_fetch)
{
    static weft_kernel set = {.name = "set", .opencl = "kernel void set(global long *x) { *x = 42; }"};
    weft_task(&set, weft_out(&cell, 1), weft_grid(1));
    assert_ok(weft_drain());
    pthread_t other = other_start();
    inject_arm(0, true);
    other_finish(other);
    inject_disarm();
    assert_fails(weft_wait(), WEFT_ENOMEM, "out of memory");
    assert_ok(weft_wait());
}
END_TEST

/* Has the other thread wait while this runs inside its submission, with no memory to make a record of it. */
static void interrupted_cpu(void *const *arg)
{
    enum { FAILURES_TO_SEE = 20 };
    inject_arm(0, true);
    latch_raise(&may_wait);
    while (inject_failures() < FAILURES_TO_SEE && !has_waited) sched_yield();
    bool overtaken = has_waited;
    inject_disarm();
    ck_assert(!overtaken);
    weft_arg(arg, 0, long)++;
}

START_TEST(a_wait_outlasts_a_task_that_it_cannot_record)
{
    static weft_kernel interrupted = {.name = "interrupted", .cpu = interrupted_cpu};
    assert_ok(weft_init(&(weft_config){.workers = 1}));
    pthread_t other = other_start();
    weft_task(&interrupted, weft_inout(&cell, 1));
    ck_assert_int_eq(pthread_join(other, NULL), 0);
    ck_assert_int_eq(others_status, WEFT_OK);
    assert_ok(weft_wait());
    ck_assert_int_eq(cell, 1);
}
END_TEST

static latch started, released;

static void note_start(weft_deferred *task, const char *failure)
{
    (void)task, (void)failure;
    latch_raise(&started);
}

static void note_release(void *bytes)
{
    (void)bytes;
    latch_raise(&released);
}

START_TEST(a_refused_release_behind_a_deferred_task_is_made_by_the_next_wait)
{
    static weft_kernel event = {.name = "event"};
    weft_deferred task = {.start = note_start};
    static long cells[4];
    assert_ok(weft_submit_deferred(&event, &task, (weft_item[]){weft_inout(cells, 4)}, 1));
    latch_await(&started, 1);
    inject_arm(0, true);
    int status = weft_release(cells, 3, note_release);
    inject_disarm();
    ck_assert_int_eq(status, WEFT_ENOMEM);
    ck_assert_int_eq(latch_count(&released), 0);
    weft_complete(&task, NULL);
    assert_fails(weft_wait(), WEFT_ENOMEM, "out of memory");
    ck_assert_int_eq(latch_count(&released), 1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("shortage");
    TCase *tcase = suite_add_case(suite, "shortage");
    tcase_add_test(tcase, another_threads_wait_does_not_forgive_a_lost_task);
    tcase_add_test(tcase, another_threads_wait_does_not_forgive_results_that_it_could_not_fetch);
    tcase_add_test(tcase, a_wait_outlasts_a_task_that_it_cannot_record);
    tcase_add_test(tcase, a_refused_release_behind_a_deferred_task_is_made_by_the_next_wait);
    return suite;
}
