/* weft_wait_on, scopes, weft_release and weft_drain. */
#include "fixture.h"

#include <stdlib.h>

static void *open_later(void *g)
{
    threads_await_sleep();
    gate_open(g);
    return NULL;
}

/* The call returns only after the gate has been opened. */
#define assert_waits_for(g, call)                       \
    do {                                                \
        pthread_t opener = thread_start(open_later, g); \
        assert_ok(call);                                \
        ck_assert_int_eq(latch_count(&(g)->opened), 1); \
        thread_join(opener);                            \
    } while (0)

START_TEST(waits_with_nothing_submitted_succeed)
{
    long x = 0;
    assert_ok(weft_wait());
    assert_ok(weft_drain());
    assert_ok(weft_wait_on(weft_inout(&x, 1)));
    assert_ok(weft_scope_begin());
    assert_ok(weft_scope_end());
}
END_TEST

START_TEST(wait_on_leaves_other_tasks_running)
{
    runtime_start(2);
    long tiles[16] = {0};
    gate g = {0};
    gate_hold(&g, weft_inout2d(tiles, 2, 4, 4));
    submit_add(&tiles[0], 1);
    submit_set(&tiles[2], 5);
    submit_copy(&tiles[15], &tiles[2]);
    assert_ok(weft_wait_on(weft_in(&tiles[2], 1), weft_inout2d(tiles + 3, 1, 4, 4)));
    ck_assert_int_eq(tiles[2] + tiles[15], 10);
    assert_waits_for(&g, weft_wait_on(weft_in(tiles, 1)));
    ck_assert_int_eq(tiles[0], 1);
}
END_TEST

START_TEST(wait_on_waits_for_readers_only_to_write)
{
    runtime_start(2);
    long x = 0;
    gate g = {0};
    submit_set(&x, 3);
    gate_hold(&g, weft_in(&x, 1));
    assert_ok(weft_wait_on(weft_in(&x, 1)));
    ck_assert_int_eq(x, 3);
    assert_waits_for(&g, weft_wait_on(_i ? weft_out(&x, 1) : weft_inout(&x, 1)));
    x = 4;
    submit_add(&x, 1);
    assert_ok(weft_wait());
    ck_assert_int_eq(x, 5);
}
END_TEST

START_TEST(a_scope_waits_for_its_own_tasks_alone)
{
    runtime_start(3);
    long before = 0, outer = 0, inner = 0;
    gate first = {0}, second = {0};
    gate_hold(&first, weft_out(&before, 1));
    assert_ok(weft_scope_begin());
    gate_hold(&second, weft_inout(&outer, 1));
    submit_add(&outer, 1);
    assert_ok(weft_scope_begin());
    submit_set(&inner, 2);
    assert_ok(weft_scope_end());
    ck_assert_int_eq(inner, 2);
    assert_waits_for(&second, weft_scope_end());
    ck_assert_int_eq(outer, 1);
    assert_waits_for(&first, weft_wait());
}
END_TEST

START_TEST(a_scope_runs_the_earlier_tasks_that_its_own_need)
{
    runtime_start(worker_counts[_i]);
    long x = 0, seen = 0;
    assert_ok(weft_task(&nothing, weft_inout(&x, 1), weft_priority(1)));
    submit_add(&x, 7);
    assert_ok(weft_scope_begin());
    submit_copy(&seen, &x);
    assert_ok(weft_scope_end());
    ck_assert_int_eq(seen, 7);
    assert_ok(weft_wait());
}
END_TEST

START_TEST(waiting_for_a_commute_task_runs_no_unrelated_one)
{
    runtime_start(1);
    long unrelated = 0, x = 0;
    latch ran = {0};
    assert_ok(weft_task(&nothing, weft_out(&unrelated, 1), weft_priority(2)));
    submit_raise(&ran, weft_in(&unrelated, 1));
    assert_ok(weft_scope_begin());
    assert_ok(weft_task(&nothing, weft_commute(&x, 1), weft_priority(-1)));
    if (_i) assert_ok(weft_wait_on(weft_in(&x, 1)));
    assert_ok(weft_scope_end());
    ck_assert_int_eq(latch_count(&ran), 0);
    assert_ok(weft_wait());
}
END_TEST

static void leave_child_cpu(void *const *arg)
{
    assert_ok(weft_task(&nothing, weft_inout((long *)arg[0], 1), weft_priority(-2)));
    submit_add(arg[0], 1);
}

START_TEST(a_scope_finishes_whichever_task_holds_its_token)
{
    static weft_kernel leave_child = {.name = "leave child", .cpu = leave_child_cpu};
    runtime_start(1);
    long x = 0;
    /* With one worker it runs at once, and keeps the token for the children that it leaves. */
    assert_ok(weft_task(&leave_child, weft_commute(&x, 1)));
    assert_ok(weft_scope_begin());
    assert_ok(weft_task(&nothing, weft_commute(&x, 1), weft_priority(-1)));
    assert_ok(weft_scope_end());
    assert_ok(weft_wait());
    ck_assert_int_eq(x, 1);
}
END_TEST

static void *hold_elsewhere(void *g)
{
    static long x;
    gate_hold(g, weft_out(&x, 1));
    return NULL;
}

START_TEST(a_scope_leaves_out_other_threads)
{
    runtime_start(2);
    long x = 0;
    gate g = {0};
    assert_ok(weft_scope_begin());
    thread_join(thread_start(hold_elsewhere, &g));
    submit_set(&x, 1);
    assert_ok(weft_scope_end());
    ck_assert_int_eq(x, 1);
    assert_waits_for(&g, weft_wait());
}
END_TEST

static latch releases;
static void *released;

static void note_release(void *p)
{
    released = p;
    latch_raise(&releases);
}

START_TEST(release_returns_at_once_and_calls_back_after_earlier_tasks)
{
    runtime_start(3);
    long block[4] = {0};
    gate g = {0};
    gate_hold(&g, _i ? weft_in(block + 3, 1) : weft_out(block + 3, 1));
    assert_ok(weft_release(block, 4, note_release));
    assert_ok(weft_release(block, 4, NULL));
    threads_await_sleep();
    ck_assert_int_eq(latch_count(&releases), 0);
    gate_open(&g);
    latch_await(&releases, 1);
    assert_ok(weft_wait());
    ck_assert_int_eq(latch_count(&releases), 1);
    ck_assert_ptr_eq(released, block);
}
END_TEST

START_TEST(release_calls_back_after_a_failure_and_for_no_bytes)
{
    runtime_start(worker_counts[_i]);
    long x = 0, seen = 0;
    assert_ok(weft_task(&unlucky, weft_out(&x, 1)));
    assert_ok(weft_release(&x, 1, note_release));
    submit_set(&seen, 1);
    assert_ok(weft_wait_on(weft_in(&x, 1)));
    assert_fails(weft_wait(), WEFT_ETASK, "no luck");
    ck_assert_int_eq(latch_count(&releases), 1);
    assert_ok(weft_release(&seen, 0, note_release));
    assert_ok(weft_wait());
    ck_assert_int_eq(latch_count(&releases), 2);
}
END_TEST

START_TEST(released_memory_can_be_freed_and_reused)
{
    static long seen[5000];
    runtime_start(worker_counts[_i]);
    for (int i = 0; i < COUNT_OF(seen); i++) {
        long *temporary = malloc(sizeof *temporary);
        if (!temporary) ck_abort();
        *temporary = i;
        assert_ok(weft_task(&nothing, weft_inout(temporary, 1), weft_priority(i % 2)));
        submit_add(temporary, 1);
        submit_copy(&seen[i], temporary);
        assert_ok(weft_release(temporary, 1, free));
    }
    assert_ok(weft_wait());
    for (int i = 0; i < COUNT_OF(seen); i++) ck_assert_int_eq(seen[i], i + 1);
}
END_TEST

START_TEST(drain_finishes_every_task)
{
    runtime_start(2);
    long x = 0;
    gate g = {0};
    latch ran = {0};
    gate_hold(&g, weft_out(&x, 1));
    for (int i = 0; i < 50; i++) submit_raise(&ran, weft_in(&x, 1));
    assert_waits_for(&g, weft_drain());
    ck_assert_int_eq(latch_count(&ran), 50);
    assert_ok(weft_wait());
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("waiting");
    TCase *tcase = suite_add_case(suite, "waiting");
    tcase_add_test(tcase, waits_with_nothing_submitted_succeed);
    tcase_add_test(tcase, wait_on_leaves_other_tasks_running);
    tcase_add_loop_test(tcase, wait_on_waits_for_readers_only_to_write, 0, 2);
    tcase_add_test(tcase, a_scope_waits_for_its_own_tasks_alone);
    add_test_by_workers(tcase, a_scope_runs_the_earlier_tasks_that_its_own_need);
    tcase_add_loop_test(tcase, waiting_for_a_commute_task_runs_no_unrelated_one, 0, 2);
    tcase_add_test(tcase, a_scope_finishes_whichever_task_holds_its_token);
    tcase_add_test(tcase, a_scope_leaves_out_other_threads);
    tcase_add_loop_test(tcase, release_returns_at_once_and_calls_back_after_earlier_tasks, 0, 2);
    add_test_by_workers(tcase, release_calls_back_after_a_failure_and_for_no_bytes);
    add_test_by_workers(tcase, released_memory_can_be_freed_and_reused);
    tcase_add_test(tcase, drain_finishes_every_task);
    return suite;
}
