/* The ways around the queue and the tokens that open once a kernel is known to be quick. Each test teaches
 * its kernel first, and holds whether or not the lesson took. */
#include "fixture.h"

enum { LESSONS = 3000 };

enum turn { ADDS, COPIES, FAILS, DELEGATES };

static void increment_cpu(void *const *arg)
{
    weft_arg(arg, 0, int64_t)++;
}

static weft_kernel increment = {.name = "increment", .cpu = increment_cpu};

static void contribute_cpu(void *const *arg)
{
    int64_t *sum = arg[1];
    enum turn turn = weft_arg(arg, 0, int);
    if (turn == ADDS) ++*sum;
    if (turn == COPIES) *sum = weft_arg(arg, 2, int64_t);
    if (turn == FAILS) weft_fail("no luck");
    for (int i = 0; turn == DELEGATES && i < 50; i++)
        weft_task(&increment, weft_inout(sum, 1), weft_priority(1));
}

static weft_kernel contribute = {.name = "contribute", .cpu = contribute_cpu};

#define SUM(p, n) weft_reduce(p, n, &weft_sum_i64)

static int contribution_submit(enum turn turn, weft_item target, weft_item other)
{
    return weft_task(&contribute, weft_value((int)turn), target, other);
}

static void lessons_give(weft_item target, weft_item other)
{
    for (int i = 0; i < LESSONS; i++) assert_ok(contribution_submit(ADDS, target, other));
}

START_TEST(a_quick_reader_sees_every_contribution)
{
    runtime_start(worker_counts[_i]);
    int64_t sum[2] = {7, 0}, seen[3] = {0}, apart = 0;
    for (int round = 0; round < 3; round++) {
        lessons_give(SUM(sum, 2), weft_in(&apart, 1));
        if (round == 1) assert_ok(contribution_submit(ADDS, SUM(sum + 1, 1), weft_in(&apart, 1)));
        assert_ok(contribution_submit(COPIES, weft_out(seen + round, 1), weft_in(sum, 2)));
    }
    assert_ok(weft_wait());
    for (int round = 0; round < 3; round++) ck_assert_int_eq(seen[round], 7 + (round + 1) * LESSONS);
    ck_assert_int_eq(sum[1], 1);
}
END_TEST

START_TEST(a_quick_task_joins_no_reduction_of_another_reducer)
{
    runtime_start(worker_counts[_i]);
    int64_t value = 0, apart = 0;
    lessons_give(SUM(&value, 1), weft_in(&apart, 1));
    assert_ok(contribution_submit(ADDS, weft_reduce(&value, 1, &weft_prod_i64), weft_in(&apart, 1)));
    assert_ok(weft_wait());
    ck_assert_int_eq(value, 2L * LESSONS);
}
END_TEST

START_TEST(a_quick_reducer_is_refused_like_any_other)
{
    runtime_start(2);
    union {
        int64_t whole;
        double real;
    } sum = {0};
    int64_t apart = 0;
    capture_begin();
    lessons_give(SUM(&sum.whole, 1), weft_in(&apart, 1));
    if (_i == 0)
        assert_fails(contribution_submit(ADDS, SUM(&sum.real, 1), weft_in(&apart, 1)), WEFT_EINVAL,
                     "another type");
    else
        assert_fails(contribution_submit(ADDS, SUM(&sum.whole, 1), SUM(&sum.whole, 1)), WEFT_EINVAL,
                     "overlaps");
    assert_fails(weft_wait(), WEFT_EINVAL, "was refused");
    capture_end();
}
END_TEST

START_TEST(a_quick_reducer_may_fail_or_leave_its_copy_to_children)
{
    runtime_start(worker_counts[_i]);
    int64_t sum = 0, apart = 0;
    lessons_give(SUM(&sum, 1), weft_in(&apart, 1));
    assert_ok(contribution_submit(DELEGATES, SUM(&sum, 1), weft_in(&apart, 1)));
    lessons_give(SUM(&sum, 1), weft_in(&apart, 1));
    assert_ok(weft_wait());
    ck_assert_int_eq(sum, 2 * LESSONS + 50);

    capture_begin();
    lessons_give(SUM(&sum, 1), weft_in(&apart, 1));
    assert_ok(contribution_submit(FAILS, SUM(&sum, 1), weft_in(&apart, 1)));
    assert_ok(contribution_submit(ADDS, weft_inout(&apart, 1), weft_in(&sum, 1)));
    assert_fails(weft_wait(), WEFT_ETASK, "no luck");
    capture_end();
    ck_assert_int_eq(apart, 0);
}
END_TEST

START_TEST(a_quick_commuter_is_overtaken_while_it_waits)
{
    runtime_start(3);
    int64_t total = 0, input = 0;
    lessons_give(weft_commute(&total, 1), weft_in(&input, 1));
    gate g = {0};
    latch ran = {0};
    gate_hold(&g, weft_out(&input, 1));
    assert_ok(contribution_submit(ADDS, weft_commute(&total, 1), weft_in(&input, 1)));
    submit_raise(&ran, weft_commute(&total, 1));
    latch_await(&ran, 1);
    gate_open(&g);
    assert_ok(weft_wait());
    ck_assert_int_eq(total, LESSONS + 1);
}
END_TEST

START_TEST(a_quick_commuter_keeps_out_while_another_runs)
{
    runtime_start(3);
    int64_t total[2] = {0}, input = 0;
    lessons_give(weft_commute(total, 1), weft_in(&input, 1));
    assert_ok(weft_wait());
    gate g = {0};
    gate_hold(&g, weft_commute(total, 1 + _i));
    assert_ok(contribution_submit(ADDS, weft_commute(total, 1), weft_in(&input, 1)));
    threads_await_sleep();
    ck_assert_int_eq(total[0], LESSONS);
    gate_open(&g);
    assert_ok(weft_wait());
    ck_assert_int_eq(total[0], LESSONS + 1);
}
END_TEST

START_TEST(a_quick_task_with_a_priority_follows_its_predecessor)
{
    runtime_start(3);
    int64_t total = 0;
    lessons_give(weft_inout(&total, 1), weft_priority(2));
    gate g = {0};
    gate_hold(&g, weft_inout(&total, 1));
    assert_ok(contribution_submit(ADDS, weft_inout(&total, 1), weft_priority(2)));
    threads_await_sleep();
    ck_assert_int_eq(total, LESSONS);
    gate_open(&g);
    assert_ok(weft_wait());
    ck_assert_int_eq(total, LESSONS + 1);
}
END_TEST

struct descent {
    int depth;
    bool fails, waits, in_scope;
};

/* With one worker, each level runs inline once the kernel is known, and a priority has the last task queued.
 */
static void descend_cpu(void *const *arg)
{
    static weft_kernel descend = {.name = "descend", .cpu = descend_cpu};
    struct descent next = weft_arg(arg, 0, struct descent);
    int64_t *x = arg[1];
    if (next.in_scope) assert_ok(weft_scope_begin());
    if (next.depth--) {
        assert_ok(weft_task(&descend, weft_value(next), weft_inout(x, 1)));
    } else {
        assert_ok(weft_task(next.fails ? &unlucky : &increment, weft_inout(x, 1), weft_priority(1)));
    }
    assert_ok(weft_task(&increment, weft_inout(x, 1)));
    int status = next.in_scope ? weft_scope_end() : next.waits ? weft_wait() : 0;
    if (status) weft_fail("%s", weft_error());
}

START_TEST(parents_that_run_inline_pass_up_what_a_queued_descendant_does)
{
    static weft_kernel root = {.name = "root", .cpu = descend_cpu};
    enum { DEPTH = 70 };
    runtime_start(worker_counts[_i / 3]);
    capture_begin();
    for (int round = 0; round < 40; round++) {
        struct descent descent = {DEPTH, round % 4 == 3, _i % 3 == 1, _i % 3 == 2};
        int64_t x = 0;
        assert_ok(weft_task(&root, weft_value(descent), weft_inout(&x, 1)));
        assert_ok(weft_task(&increment, weft_inout(&x, 1)));
        ck_assert_int_eq(weft_wait(), descent.fails ? WEFT_ETASK : 0);
        ck_assert_int_eq(x, descent.fails ? 0 : DEPTH + 3);
    }
    capture_end();
}
END_TEST

static void scope_twice_cpu(void *const *arg)
{
    (void)arg;
    assert_ok(weft_scope_begin());
    assert_ok(weft_scope_begin());
    assert_ok(weft_scope_end());
    assert_ok(weft_scope_begin());
    assert_ok(weft_task(&unlucky, weft_priority(1)));
    assert_fails(weft_scope_end(), WEFT_ETASK, "no luck");
    assert_ok(weft_scope_end());
    assert_fails(weft_scope_end(), WEFT_EINVAL, "no matching");
}

START_TEST(scopes_that_were_begun_before_the_first_queued_child_still_nest)
{
    static weft_kernel scope_twice = {.name = "scope twice", .cpu = scope_twice_cpu};
    runtime_start(worker_counts[_i]);
    capture_begin();
    for (int round = 0; round < 4; round++) {
        assert_ok(weft_task(&scope_twice, weft_value(0)));
        assert_ok(weft_wait());
    }
    capture_end();
}
END_TEST

enum { MANY_INPUTS = 60 };

typedef struct large {
    _Alignas(64) int64_t words[300];
} large;

/* Adds its last value's last word, and all its inputs. */
static void gather_cpu(void *const *arg)
{
    if ((uintptr_t)arg[MANY_INPUTS + 1] % _Alignof(large)) weft_fail("misaligned");
    for (int i = 1; i <= MANY_INPUTS; i++) weft_arg(arg, 0, int64_t) += weft_arg(arg, i, int64_t);
    weft_arg(arg, 0, int64_t) += weft_arg(arg, MANY_INPUTS + 1, large).words[299];
}

START_TEST(a_quick_task_gets_many_and_large_arguments)
{
    static weft_kernel gather = {.name = "gather", .cpu = gather_cpu};
    runtime_start(worker_counts[_i]);
    int64_t total = 0, inputs[MANY_INPUTS];
    large value = {.words[299] = 1000};
    weft_item items[MANY_INPUTS + 2] = {weft_inout(&total, 1), [MANY_INPUTS + 1] = weft_value(value)};
    for (int i = 0; i < MANY_INPUTS; i++) {
        inputs[i] = i;
        items[i + 1] = weft_in(inputs + i, 1);
    }
    int wrong = 0;
    for (int i = 1; i <= 500; i++) {
        weft_submit(&gather, items, COUNT_OF(items));
        wrong +=
            weft_wait_on(weft_in(&total, 1)) || total != i * (1000L + MANY_INPUTS * (MANY_INPUTS - 1) / 2);
    }
    assert_ok(weft_wait());
    ck_assert_int_eq(wrong, 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("shortcuts");
    TCase *tcase = suite_add_case(suite, "shortcuts");
    add_test_by_workers(tcase, a_quick_reader_sees_every_contribution);
    add_test_by_workers(tcase, a_quick_task_joins_no_reduction_of_another_reducer);
    tcase_add_loop_test(tcase, a_quick_reducer_is_refused_like_any_other, 0, 2);
    add_test_by_workers(tcase, a_quick_reducer_may_fail_or_leave_its_copy_to_children);
    tcase_add_test(tcase, a_quick_commuter_is_overtaken_while_it_waits);
    tcase_add_loop_test(tcase, a_quick_commuter_keeps_out_while_another_runs, 0, 2);
    tcase_add_test(tcase, a_quick_task_with_a_priority_follows_its_predecessor);
    add_test_by_workers(tcase, a_quick_task_gets_many_and_large_arguments);
    tcase_add_loop_test(tcase, parents_that_run_inline_pass_up_what_a_queued_descendant_does, 0,
                        3 * COUNT_OF(worker_counts));
    add_test_by_workers(tcase, scopes_that_were_begun_before_the_first_queued_child_still_nest);
    return suite;
}
