/* Tasks that submit tasks. */
#include "fixture.h"

enum { MAX_DEPTH = 16384 };

static weft_kernel fibonacci;

static void fibonacci_cpu(void *const *arg)
{
    int n = weft_arg(arg, 0, int);
    long a = n, b = 0;
    if (n > 1) {
        weft_task(&fibonacci, weft_value(n - 1), weft_out(&a, 1));
        weft_task(&fibonacci, weft_value(n - 2), weft_out(&b, 1));
        assert_ok(weft_wait());
    }
    weft_arg(arg, 1, long) = a + b;
}

static weft_kernel fibonacci = {.name = "fibonacci", .cpu = fibonacci_cpu};

START_TEST(recursive_waits_need_no_second_worker)
{
    runtime_start(worker_counts[_i]);
    long result = 0;
    assert_ok(weft_task(&fibonacci, weft_value(22), weft_out(&result, 1)));
    assert_ok(weft_wait());
    ck_assert_int_eq(result, 17711);
}
END_TEST

static weft_kernel descend;

/* Counts the levels that ran. A level that waits passes its child's error on. */
static void descend_cpu(void *const *arg)
{
    long *levels = arg[0];
    int left = weft_arg(arg, 1, int);
    bool waits = weft_arg(arg, 2, bool);
    ++*levels;
    if (left > 1) weft_task(&descend, weft_inout(levels, 1), weft_value(left - 1), weft_value(waits));
    static atomic_int deepest_status;
    int status = waits ? weft_wait() : WEFT_OK;
    if (status == WEFT_OK) return;
    int none = WEFT_OK;
    atomic_compare_exchange_strong(&deepest_status, &none, status);
    weft_fail("the deepest wait returned %d", deepest_status);
}

static weft_kernel descend = {.name = "descend", .cpu = descend_cpu};

static int descent(long *levels, int depth, bool waits)
{
    *levels = 0;
    assert_ok(weft_task(&descend, weft_inout(levels, 1), weft_value(depth), weft_value(waits)));
    return weft_wait();
}

START_TEST(tasks_nest_as_deep_as_the_limit)
{
    runtime_start(worker_counts[_i]);
    long levels;
    for (int waits = 0; waits < 2; waits++) {
        assert_ok(descent(&levels, MAX_DEPTH, waits));
        ck_assert_int_eq(levels, MAX_DEPTH);
    }
}
END_TEST

START_TEST(nesting_past_the_limit_is_an_error)
{
    runtime_start(worker_counts[_i]);
    long levels;
    assert_fails(descent(&levels, MAX_DEPTH + 1, false), WEFT_ELIMIT, "tasks nest more than 16384 deep");
    assert_contains(weft_error(), "kernel \"descend\"");
    _Static_assert(WEFT_ELIMIT == -7, "the message below has the code");
    assert_fails(descent(&levels, 10 * MAX_DEPTH, true), WEFT_ETASK, "the deepest wait returned -7");
    assert_ok(descent(&levels, 3, true));
    ck_assert_int_eq(levels, 3);
}
END_TEST

static void *descend_far(void *levels)
{
    assert_ok(descent(levels, 3000, true));
    return NULL;
}

static void hoard_cpu(void *const *arg)
{
    static weft_kernel hoard = {.name = "hoard", .cpu = hoard_cpu};
    volatile char locals[200 << 10];
    for (size_t i = sizeof locals; i > 0; i -= 1024) locals[i - 1] = 1;
    long *levels = arg[0];
    if ((*levels += locals[sizeof locals - 1]) < 200)
        assert_ok(weft_task(&hoard, weft_inout(levels, 1), weft_value(weft_arg(arg, 1, int))));
    if (weft_arg(arg, 1, int)) assert_ok(weft_wait());
}

START_TEST(a_few_levels_with_large_frames_do_not_overflow_the_stack)
{
    static weft_kernel first = {.name = "first", .cpu = hoard_cpu};
    runtime_start(1);
    for (int waits = 0; waits < 2; waits++) {
        long levels = 0;
        assert_ok(weft_task(&first, weft_inout(&levels, 1), weft_value(waits)));
        assert_ok(weft_wait());
        ck_assert_int_eq(levels, 200);
    }
}
END_TEST

START_TEST(depth_does_not_depend_on_the_callers_stack)
{
    runtime_start(1);
    long levels;
    pthread_attr_t small_stack;
    pthread_t thread;
    pthread_attr_init(&small_stack);
    ck_assert_int_eq(pthread_attr_setstacksize(&small_stack, 3 << 19), 0);
    ck_assert_int_eq(pthread_create(&thread, &small_stack, descend_far, &levels), 0);
    thread_join(thread);
    pthread_attr_destroy(&small_stack);
    ck_assert_int_eq(levels, 3000);
}
END_TEST

static void pass_cpu(void *const *arg)
{
    gate_pass(weft_arg(arg, 0, gate *));
    weft_arg(arg, 1, long) = 1;
}

static void spawn_cpu(void *const *arg)
{
    static weft_kernel pass = {.name = "pass", .cpu = pass_cpu};
    long *x = arg[1];
    assert_ok(weft_task(&pass, weft_value(weft_arg(arg, 0, gate *)), weft_out(x, 1), weft_priority(1)));
    submit_add(x, 10);
}

START_TEST(a_parent_finishes_when_its_children_do)
{
    static weft_kernel spawn = {.name = "spawn", .cpu = spawn_cpu};
    runtime_start(3);
    long x = 0, seen = 0;
    gate g = {0};
    assert_ok(weft_task(&spawn, weft_value(&g), weft_out(&x, 1), weft_priority(1)));
    latch_await(&g.entered, 1);
    submit_copy(&seen, &x);
    threads_await_sleep();
    gate_open(&g);
    assert_ok(weft_wait());
    ck_assert_int_eq(seen, 11);
}
END_TEST

static void tidy_cpu(void *const *arg)
{
    long own[3] = {0};
    submit_set(&own[0], 1);
    assert_ok(weft_wait_on(weft_inout(&own[0], 1)));
    own[0] *= 2;
    assert_ok(weft_scope_begin());
    submit_copy(&own[1], &own[0]);
    assert_ok(weft_scope_end());
    submit_set(&own[2], own[1] + 1);
    assert_ok(weft_drain());
    assert_ok(weft_wait());
    weft_arg(arg, 0, long) = own[2];
}

START_TEST(waits_in_a_task_concern_only_its_children)
{
    static weft_kernel tidy = {.name = "tidy", .cpu = tidy_cpu};
    runtime_start(2);
    long blocked = 0, result = 0;
    gate g = {0};
    gate_hold(&g, weft_out(&blocked, 1));
    assert_ok(weft_task(&tidy, weft_out(&result, 1)));
    assert_ok(weft_wait_on(weft_in(&result, 1)));
    ck_assert_int_eq(result, 3);
    gate_open(&g);
    assert_ok(weft_wait());
}
END_TEST

static void flood_cpu(void *const *arg)
{
    long *x = arg[0];
    assert_ok(weft_task(&nothing, weft_inout(x, 1), weft_priority(1)));
    for (int i = 0; i < 50000; i++) submit_add(x, 1);
}

START_TEST(parents_outrun_their_windows)
{
    static weft_kernel flood = {.name = "flood", .cpu = flood_cpu};
    runtime_start(worker_counts[_i]);
    long counts[6] = {0};
    for (int i = 0; i < COUNT_OF(counts); i++) assert_ok(weft_task(&flood, weft_inout(&counts[i], 1)));
    assert_ok(weft_wait());
    for (int i = 0; i < COUNT_OF(counts); i++) ck_assert_int_eq(counts[i], 50000);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("nesting");
    TCase *tcase = suite_add_case(suite, "nesting");
    add_test_by_workers(tcase, recursive_waits_need_no_second_worker);
    tcase_add_test(tcase, a_parent_finishes_when_its_children_do);
    tcase_add_test(tcase, waits_in_a_task_concern_only_its_children);
    add_test_by_workers(tcase, parents_outrun_their_windows);
    tcase_add_test(tcase, depth_does_not_depend_on_the_callers_stack);
    TCase *deep = suite_add_case(suite, "depth");
    tcase_set_tags(deep, "beyond-tsan"); /* it copies the whole call stack at each allocation */
    add_test_by_workers(deep, tasks_nest_as_deep_as_the_limit);
    add_test_by_workers(deep, nesting_past_the_limit_is_an_error);
    tcase_add_test(tcase, a_few_levels_with_large_frames_do_not_overflow_the_stack);
    return suite;
}
