/* Floating-point results do not depend on which thread runs a task, or when. */
#include "fixture.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#ifdef __x86_64__
#include <pmmintrin.h>
#endif

enum { TASKS = 1000, WIDTH = 4 };

struct probe {
    double third, tiny;
    long double wide_third;
};

static void probe_cpu(void *const *arg)
{
    volatile double one = 1, three = 3, least = DBL_MIN;
    *(struct probe *)arg[0] = (struct probe){one / three, least / three, (long double)one / three};
}

static weft_kernel probe = {.name = "probe", .cpu = probe_cpu};

static void mode_enter(int mode)
{
    static const int roundings[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD};
    fesetround(roundings[mode % 3]);
#ifdef __x86_64__
    _MM_SET_FLUSH_ZERO_MODE(mode % 2 ? _MM_FLUSH_ZERO_ON : _MM_FLUSH_ZERO_OFF);
#endif
}

static void assert_same(const struct probe *got, const struct probe *expected)
{
    ck_assert(got->third == expected->third && got->tiny == expected->tiny &&
              got->wide_third == expected->wide_third);
}

static void probe_in_a_child(void *const *arg)
{
    weft_task(&probe, weft_out((struct probe *)arg[0], 1), weft_priority(1));
}

START_TEST(a_task_runs_in_its_submitters_mode)
{
    static weft_kernel parent = {.name = "parent", .cpu = probe_in_a_child};
    static struct probe got[TASKS], expected[TASKS];
    mode_enter(1); /* which the workers inherit */
    runtime_start(worker_counts[_i]);
    for (int i = 0; i < TASKS; i++) {
        mode_enter(i);
        probe_cpu((void *[]){&expected[i]});
        weft_task(i % 5 ? &probe : &parent, weft_out(&got[i], 1), weft_priority(i % 7));
    }
    mode_enter(2);
    volatile double zero = 0, infinite = 1 / zero;
    assert_ok(weft_wait());
    ck_assert(isinf(infinite) && fetestexcept(FE_DIVBYZERO));
    struct probe waiters_own;
    probe_cpu((void *[]){&waiters_own});
    mode_enter(0);
    assert_same(&waiters_own, &expected[2]);
    for (int i = 0; i < TASKS; i++) assert_same(&got[i], &expected[i]);
}
END_TEST

/* Of very different sizes, so that any other order of addition gives other bits. */
static float term(int i)
{
    return (float)((unsigned)i * 2654435761U % 2001 - 1000.0) / (float)(3 << i % 13);
}

static void add_cpu(void *const *arg)
{
    for (int i = 0; i < weft_arg(arg, 2, int); i++) ((float *)arg[0])[i] += term(weft_arg(arg, 1, int) + i);
}

/* Each task adds one term to each element, so the order of submission gives the sequential bits. */
static void submit_terms(float *sums, float *expected, int count, int first, int priority)
{
    static weft_kernel add = {.name = "add", .cpu = add_cpu};
    weft_task(&add, weft_reduce(sums, count, &weft_sum_f32), weft_value(first), weft_value(count),
              weft_priority(priority));
    if (expected) add_cpu((void *[]){expected, &first, &count});
}

START_TEST(a_small_reduction_is_folded_in_the_order_of_submission)
{
    runtime_start(worker_counts[_i]);
    float sums[16] = {1e4F}, expected[16] = {1e4F};
    for (int i = 0; i < 4 * TASKS; i++) submit_terms(sums, expected, 16, i, i < TASKS ? i % 7 : 0);
    for (int i = 0; i < TASKS; i++) submit_terms(sums + i % 5, expected + i % 5, WIDTH, i, i % 7);
    for (int i = 0; i < TASKS; i++) {
        fesetround(i / 50 % 2 ? FE_UPWARD : FE_TONEAREST);
        submit_terms(sums, expected, 1, i, i % 7);
    }
    fesetround(FE_DOWNWARD);
    assert_ok(weft_wait());
    ck_assert_mem_eq(sums, expected, sizeof sums);
}
END_TEST

static float total;
static atomic_bool dismissed;

static void *wait_repeatedly(void *unused)
{
    while (!dismissed) weft_wait();
    return unused;
}

START_TEST(another_threads_waits_change_no_bit)
{
    runtime_start(worker_counts[_i]);
    pthread_t other = thread_start(wait_repeatedly, NULL);
    float expected = 0;
    for (int i = 0; i < 4 * TASKS; i++) submit_terms(&total, &expected, 1, i, i % 7);
    assert_ok(weft_wait());
    dismissed = true;
    thread_join(other);
    ck_assert_mem_eq(&total, &expected, sizeof total);
}
END_TEST

enum { CHILDREN = 8 };

static void reduce_in_children(void *const *arg)
{
    for (int i = 0; i < CHILDREN; i++) submit_terms(&total, NULL, 1, weft_arg(arg, 0, int) + i, i % 3);
}

START_TEST(children_that_name_the_target_take_their_parents_turn)
{
    static weft_kernel parent = {.name = "parent", .cpu = reduce_in_children};
    runtime_start(worker_counts[_i]);
    float expected = 0;
    for (int first = 0; first < TASKS; first += CHILDREN) {
        weft_item access = weft_reduce(&total, 1, &weft_sum_f32);
        weft_task(&parent, weft_value(first), first % 3 ? access : weft_after(access),
                  weft_priority(first % 7));
        float part = 0;
        for (int i = 0; i < CHILDREN; i++) part += term(first + i);
        expected += part;
    }
    assert_ok(weft_wait());
    ck_assert_mem_eq(&total, &expected, sizeof total);
}
END_TEST

START_TEST(later_members_do_not_wait_for_an_earlier_one)
{
    runtime_start(3);
    gate g = {0};
    latch ran = {0};
    gate_hold(&g, weft_reduce(&total, 1, &weft_sum_f32));
    for (int i = 0; i < 200; i++) submit_raise(&ran, weft_reduce(&total, 1, &weft_sum_f32));
    latch_await(&ran, 200);
    gate_open(&g);
    assert_ok(weft_wait());
}
END_TEST

START_TEST(min_and_max_keep_a_nan_without_an_invalid_operation)
{
    const weft_reducer *op = _i ? &weft_max_f64 : &weft_min_f64;
    double into[] = {NAN, 1, NAN, 2, 2, 2, 2, 2}, from[] = {1, NAN, NAN, 2, 2, 2, 2, 2};
    feclearexcept(FE_INVALID);
    op->combine(into, from, COUNT_OF(into));
    ck_assert(!fetestexcept(FE_INVALID));
    ck_assert(isnan(into[0]) && isnan(into[1]) && isnan(into[2]) && into[3] == 2);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("bits");
    TCase *tcase = suite_add_case(suite, "bits");
    add_test_by_workers(tcase, a_task_runs_in_its_submitters_mode);
    add_test_by_workers(tcase, a_small_reduction_is_folded_in_the_order_of_submission);
    add_test_by_workers(tcase, another_threads_waits_change_no_bit);
    add_test_by_workers(tcase, children_that_name_the_target_take_their_parents_turn);
    tcase_add_test(tcase, later_members_do_not_wait_for_an_earlier_one);
    tcase_add_loop_test(tcase, min_and_max_keep_a_nan_without_an_invalid_operation, 0, 2);
    return suite;
}
