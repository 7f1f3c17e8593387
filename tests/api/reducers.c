/* weft_reduce, with built-in reducers and a user's. */
#include "fixture.h"

#include <math.h>
#include <sys/param.h>

#define SUM(a, b) ((a) + (b))
#define PROD(a, b) ((a) * (b))

enum { TASKS = 9, LENGTH = 3 };

/* Both signs are tried alone, since a wrong identity shows only when every term is beyond it. */
#define DEFINE_TEST(op, OP, suffix, T)                                                           \
    static void op##_##suffix##_cpu(void *const *arg)                                            \
    {                                                                                            \
        __typeof__(T) *into = arg[0];                                                            \
        for (int i = 0; i < LENGTH; i++) into[i] = OP(into[i], weft_arg(arg, 1, T));             \
    }                                                                                            \
    START_TEST(op##_##suffix)                                                                    \
    {                                                                                            \
        static weft_kernel kernel = {.name = #op, .cpu = op##_##suffix##_cpu};                   \
        runtime_start(3);                                                                        \
        for (int sign = -1; sign <= 1; sign += 2) {                                              \
            T result[LENGTH], expected[LENGTH];                                                  \
            for (int i = 0; i < LENGTH; i++) result[i] = expected[i] = (T)(sign * (1 + 2 * i));  \
            for (int task = 0; task < TASKS; task++) {                                           \
                T term = (T)(sign * (2 + task % 3));                                             \
                assert_ok(weft_task(&kernel, weft_reduce(result, LENGTH, &weft_##op##_##suffix), \
                                    weft_value(term), weft_priority(task % 2)));                 \
                for (int i = 0; i < LENGTH; i++) expected[i] = OP(expected[i], term);            \
            }                                                                                    \
            assert_ok(weft_wait());                                                              \
            for (int i = 0; i < LENGTH; i++) ck_assert(result[i] == expected[i]);                \
        }                                                                                        \
    }                                                                                            \
    END_TEST

#define EACH_OPERATION(X, ...) \
    X(sum, SUM, __VA_ARGS__) X(prod, PROD, __VA_ARGS__) X(min, MIN, __VA_ARGS__) X(max, MAX, __VA_ARGS__)
#define EACH_REDUCER(X)              \
    EACH_OPERATION(X, f32, float)    \
    EACH_OPERATION(X, f64, double)   \
    EACH_OPERATION(X, i32, int32_t)  \
    EACH_OPERATION(X, i64, int64_t)  \
    EACH_OPERATION(X, u32, uint32_t) \
    EACH_OPERATION(X, u64, uint64_t)

EACH_REDUCER(DEFINE_TEST)

START_TEST(identities_keep_extreme_values)
{
    runtime_start(2);
    double low = -INFINITY, high = INFINITY;
    int64_t least = INT64_MIN;
    uint32_t most = UINT32_MAX;
    assert_ok(weft_task(&nothing, weft_reduce(&low, 1, &weft_max_f64), weft_reduce(&high, 1, &weft_min_f64),
                        weft_reduce(&least, 1, &weft_max_i64), weft_reduce(&most, 1, &weft_min_u32)));
    assert_ok(weft_wait());
    ck_assert(low == -INFINITY && high == INFINITY && least == INT64_MIN && most == UINT32_MAX);
}
END_TEST

typedef struct best {
    double cost;
    int index;
} best;

static void best_combine(void *into, const void *from, size_t count)
{
    best *a = into;
    const best *b = from;
    for (size_t i = 0; i < count; i++)
        if (b[i].cost < a[i].cost) a[i] = b[i];
}

static void offer_cpu(void *const *arg)
{
    best_combine(arg[0], arg[1], 2);
}

START_TEST(a_user_reducer_works_on_structs)
{
    static const best none = {INFINITY, -1};
    static const weft_reducer cheapest = {"cheapest", sizeof(best), &none, best_combine, WEFT_TYPE_OTHER};
    static weft_kernel offer = {.name = "offer", .cpu = offer_cpu};
    runtime_start(worker_counts[_i]);
    best found[2] = {none, {0.5, 1000}};
    for (int i = 0; i < 500; i++) {
        struct {
            best both[2];
        } bid = {{{1 + (i + 123) % 500, i}, {1 + i, i}}};
        assert_ok(weft_task(&offer, weft_reduce(found, 2, &cheapest), weft_value(bid)));
    }
    assert_ok(weft_wait());
    ck_assert_int_eq(found[0].index, 377);
    ck_assert_int_eq(found[1].index, 1000);
}
END_TEST

static void count_cpu(void *const *arg)
{
    weft_arg(arg, 0, long)++;
}

static void count_ten(long *x)
{
    static weft_kernel count = {.name = "count", .cpu = count_cpu};
    for (int i = 0; i < 10; i++) assert_ok(weft_task(&count, weft_reduce(x, 1, &weft_sum_i64)));
}

START_TEST(copies_are_combined_before_any_other_access)
{
    runtime_start(worker_counts[_i]);
    long x = 5, seen = 0;
    count_ten(&x);
    submit_copy(&seen, &x);
    count_ten(&x);
    assert_ok(weft_wait_on(weft_in(&x, 1)));
    ck_assert_int_eq(x, 25);

    count_ten(&x);
    submit_set(&x, 100);
    assert_ok(weft_scope_begin());
    count_ten(&x);
    assert_ok(weft_scope_end());
    ck_assert_int_eq(x, 110);

    count_ten(&x);
    assert_ok(weft_shutdown());
    ck_assert_int_eq(seen, 15);
    ck_assert_int_eq(x, 120);
}
END_TEST

START_TEST(a_scope_hands_back_the_earlier_contributions_to_its_bytes)
{
    static weft_kernel count = {.name = "count", .cpu = count_cpu};
    runtime_start(worker_counts[_i]);
    long bins[4] = {0};
    assert_ok(weft_task(&count, weft_reduce(bins, 4, &weft_sum_i64)));
    assert_ok(weft_scope_begin());
    count_ten(bins);
    assert_ok(weft_scope_end());
    ck_assert_int_eq(bins[0], 11);
    assert_ok(weft_wait());
}
END_TEST

static void delegate_cpu(void *const *arg)
{
    count_ten(arg[0]);
}

START_TEST(children_reduce_into_their_parents_bytes)
{
    static weft_kernel delegate = {.name = "delegate", .cpu = delegate_cpu};
    runtime_start(worker_counts[_i]);
    long x = 0, seen = 0;
    assert_ok(weft_task(&delegate, weft_inout(&x, 1)));
    submit_copy(&seen, &x);
    for (int i = 0; i < 20; i++) assert_ok(weft_task(&delegate, weft_reduce(&x, 1, &weft_sum_i64)));
    assert_ok(weft_wait());
    ck_assert_int_eq(seen, 10);
    ck_assert_int_eq(x, 210);
}
END_TEST

enum { LONG_ARRAY = 16 };

static void offer_five_cpu(void *const *arg)
{
    long *x = arg[0];
    *x = weft_arg(arg, 1, bool) ? MAX(*x, 5) : *x + 3;
}

static long wide[LONG_ARRAY];

static void offer_in_a_child(void *const *arg)
{
    static weft_kernel offer = {.name = "offer", .cpu = offer_five_cpu};
    bool is_max = weft_arg(arg, 0, bool);
    weft_task(&offer, weft_reduce(wide, LONG_ARRAY, is_max ? &weft_max_i64 : &weft_sum_i64),
              weft_value(is_max));
}

START_TEST(parents_with_different_reducers_keep_their_order)
{
    static weft_kernel parent = {.name = "parent", .cpu = offer_in_a_child};
    runtime_start(1);
    weft_task(&parent, weft_value((bool)false), weft_after(weft_reduce(wide, LONG_ARRAY, &weft_sum_i64)),
              weft_priority(-1));
    weft_task(&parent, weft_value((bool)true), weft_after(weft_reduce(wide, LONG_ARRAY, &weft_max_i64)),
              weft_priority(1));
    assert_ok(weft_wait());
    ck_assert_int_eq(wide[0], 5);
}
END_TEST

static int64_t bins[100];
static latch folding;

/* It dawdles over the small reduction, between reading the target and writing it. */
static void add_slowly(void *into, const void *from, size_t count)
{
    int64_t *sums = into, first = sums[0];
    if (into == bins && count == 1) {
        latch_raise(&folding);
        linger();
    }
    sums[0] = first;
    for (size_t i = 0; i < count; i++) sums[i] += ((const int64_t *)from)[i];
}

static const weft_reducer slow_sum = {.name = "slow sum", .size = sizeof(int64_t), .combine = add_slowly};

static void count_one_cpu(void *const *arg)
{
    weft_arg(arg, 0, int64_t)++;
}

static weft_kernel count_one = {.name = "count one", .cpu = count_one_cpu};

static void count_by_child_cpu(void *const *arg)
{
    (void)arg;
    latch_await(&folding, 1);
    assert_ok(weft_task(&count_one, weft_reduce(bins, COUNT_OF(bins), &slow_sum)));
}

START_TEST(a_members_child_does_not_combine_during_an_earlier_runs_combining)
{
    static weft_kernel count_by_child = {.name = "count by child", .cpu = count_by_child_cpu};
    runtime_start(3);
    assert_ok(weft_task(&count_one, weft_reduce(bins, 1, &slow_sum)));
    assert_ok(weft_task(&count_by_child, weft_reduce(bins, COUNT_OF(bins), &slow_sum)));
    assert_ok(weft_wait());
    ck_assert_int_eq(bins[0], 2);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("reducers");
    TCase *tcase = suite_add_case(suite, "reducers");
#define ADD_TEST(op, OP, suffix, T) tcase_add_test(tcase, op##_##suffix);
    EACH_REDUCER(ADD_TEST)
    tcase_add_test(tcase, identities_keep_extreme_values);
    add_test_by_workers(tcase, a_user_reducer_works_on_structs);
    add_test_by_workers(tcase, copies_are_combined_before_any_other_access);
    add_test_by_workers(tcase, a_scope_hands_back_the_earlier_contributions_to_its_bytes);
    add_test_by_workers(tcase, children_reduce_into_their_parents_bytes);
    tcase_add_test(tcase, parents_with_different_reducers_keep_their_order);
    tcase_add_test(tcase, a_members_child_does_not_combine_during_an_earlier_runs_combining);
    return suite;
}
