/* Which tasks wait for which, and which run together. */
#include "fixture.h"

static union {
    long words[64];
    char bytes[512];
} memory;

static void meet_cpu(void *const *arg)
{
    latch_meet(weft_arg(arg, 0, latch *), weft_arg(arg, 1, int));
}

/* Ends only if tasks with these accesses all run at once. */
static void assert_concurrent(const weft_item *accesses, int count)
{
    static weft_kernel meet = {.name = "meet", .cpu = meet_cpu};
    latch met = {0};
    for (int i = 0; i < count; i++)
        assert_ok(weft_task(&meet, weft_value(&met), weft_value(count), accesses[i], weft_priority(1)));
    assert_ok(weft_wait());
    ck_assert_int_eq(latch_count(&met), count);
}
#define ASSERT_CONCURRENT(...) \
    assert_concurrent((weft_item[]){__VA_ARGS__}, COUNT_OF(((weft_item[]){__VA_ARGS__})))

static void assert_ordered(weft_item first, weft_item second)
{
    gate g = {0};
    latch ran = {0};
    gate_hold(&g, first);
    submit_raise(&ran, second);
    threads_await_sleep();
    ck_assert_int_eq(latch_count(&ran), 0);
    gate_open(&g);
    assert_ok(weft_wait());
    ck_assert_int_eq(latch_count(&ran), 1);
}

START_TEST(interleaved_regions_run_together)
{
    long *m = memory.words;
    runtime_start(4);
    ASSERT_CONCURRENT(weft_inout2d(m, 4, 4, 8), weft_inout2d(m + 4, 4, 4, 8), weft_inout2d(m + 32, 4, 4, 8),
                      weft_inout2d(m + 36, 4, 4, 8));
    ASSERT_CONCURRENT(weft_out3d(m, 2, 2, 4, 4, 16), weft_out3d(m + 2, 2, 2, 4, 4, 16),
                      weft_out3d(m + 8, 2, 2, 4, 4, 16), weft_out2d(m + 10, 2, 2, 4));
    /* Pitches that disagree, and a run in a tile's gap. */
    ASSERT_CONCURRENT(weft_out2d(m, 1, 10, 4), weft_out2d(m + 1, 1, 10, 6), weft_out(m + 2, 2));
    ASSERT_CONCURRENT(weft_out3d(m, 1, 2, 3, 4, 10), weft_out3d(m + 1, 1, 2, 3, 2, 14));
    ASSERT_CONCURRENT(weft_out(memory.bytes, 1), weft_out(memory.bytes + 1, 1),
                      weft_commute(memory.bytes + 2, 6), weft_commute(m + 1, 1));
}
END_TEST

START_TEST(readers_and_reducers_run_together)
{
    long *m = memory.words;
    runtime_start(3);
    ASSERT_CONCURRENT(weft_in(m, 64), weft_in2d(m, 2, 4, 8), weft_after(weft_in(m, 1)));
    ASSERT_CONCURRENT(weft_reduce(m, 4, &weft_sum_i64), weft_reduce(m, 4, &weft_sum_i64),
                      weft_reduce(m, 4, &weft_sum_i64));
    ASSERT_CONCURRENT(weft_reduce(m, 4, &weft_sum_i64), weft_reduce(m + 2, 4, &weft_sum_i64));
}
END_TEST

static weft_item access_in_mode(int mode, long *p, size_t n)
{
    const weft_item by_mode[] = {weft_in(p, n), weft_out(p, n), weft_inout(p, n), weft_commute(p, n),
                                 weft_reduce(p, n, &weft_sum_i64)};
    return by_mode[mode];
}

START_TEST(a_shared_element_orders_tasks_unless_both_read_or_reduce)
{
    runtime_start(3);
    for (int mode = WEFT_IN; mode <= WEFT_REDUCE; mode++) {
        if (mode == _i && (mode == WEFT_IN || mode == WEFT_REDUCE)) continue;
        assert_ordered(access_in_mode(_i, memory.words, 4), access_in_mode(mode, memory.words, 4));
        assert_ordered(access_in_mode(_i, memory.words, 4), access_in_mode(mode, memory.words + 3, 4));
    }
}
END_TEST

START_TEST(one_shared_byte_is_enough)
{
    long *m = memory.words;
    runtime_start(3);
    assert_ordered(weft_out(m, 1), weft_in(memory.bytes + 7, 9));
    assert_ordered(weft_in2d(m, 2, 3, 8), weft_out(memory.bytes + 18 * sizeof *m - 1, 1));
    assert_ordered(weft_out2d(m, 1, 5, 7), weft_in2d(m + 4, 1, 5, 6));
    assert_ordered(weft_in3d(m, 1, 2, 3, 4, 11), weft_inout2d(m + 21, 1, 2, 5));
    assert_ordered(weft_after(weft_out(m, 1)), weft_after(weft_in(m, 1)));
    assert_ordered(weft_reduce(m, 1, &weft_sum_i64), weft_reduce(m, 1, &weft_max_i64));
}
END_TEST

START_TEST(commute_tasks_overtake_one_that_is_not_ready)
{
    runtime_start(3);
    long input = 0, *m = memory.words;
    gate g = {0};
    latch ran = {0};
    gate_hold(&g, weft_out(&input, 1));
    assert_ok(weft_task(&nothing, weft_in(&input, 1), weft_commute(m, 4)));
    submit_raise(&ran, weft_commute(m, 4));
    submit_raise(&ran, weft_commute(m + 2, 4));
    latch_await(&ran, 2);
    gate_open(&g);
    assert_ok(weft_wait());
}
END_TEST

enum { CELLS = 12, WIDTH = 3 };

/* Loses counts if another task is on these cells meanwhile. */
static void count_slowly_cpu(void *const *arg)
{
    for (int access = 0; access < 2; access++) {
        long *cells = arg[access];
        for (int i = 0; i < WIDTH; i++) {
            long before = cells[i];
            sched_yield();
            cells[i] = before + 1;
        }
    }
}

START_TEST(commute_tasks_on_overlapping_regions_exclude_each_other)
{
    static weft_kernel count_slowly = {.name = "count_slowly", .cpu = count_slowly_cpu};
    runtime_start(6);
    long expected[CELLS] = {0};
    for (int task = 0; task < 300; task++) {
        /* Two regions in either order would deadlock tokens that are taken one by one. */
        int a = task * 7 % (CELLS - WIDTH + 1), b = task / 3 % (CELLS - WIDTH + 1);
        assert_ok(weft_task(&count_slowly, weft_commute(memory.words + a, WIDTH),
                            weft_commute(memory.words + b, WIDTH)));
        for (int i = 0; i < WIDTH; i++) expected[a + i]++, expected[b + i]++;
    }
    assert_ok(weft_wait());
    ck_assert_mem_eq(memory.words, expected, sizeof expected);
}
END_TEST

static int history[16], history_length;

static void note_cpu(void *const *arg)
{
    history[history_length++] = weft_arg(arg, 0, int);
}

static weft_kernel note = {.name = "note", .cpu = note_cpu};

START_TEST(higher_priorities_run_earlier)
{
    static const int submitted[] = {0, 1, -2, 1000000, 3, -70000, 2},
                     expected[] = {1000000, 3, 2, 1, 0, -2, -70000};
    runtime_start(1);
    long token = 0;
    /* They all become ready when this queued task ends. */
    assert_ok(weft_task(&nothing, weft_out(&token, 1), weft_priority(-1)));
    for (int i = 0; i < COUNT_OF(submitted); i++)
        assert_ok(
            weft_task(&note, weft_value(submitted[i]), weft_in(&token, 1), weft_priority(submitted[i])));
    assert_ok(weft_wait());
    ck_assert_mem_eq(history, expected, sizeof expected);
}
END_TEST

START_TEST(a_priority_does_not_override_a_dependence)
{
    runtime_start(worker_counts[_i]);
    for (int i = 0; i < COUNT_OF(history); i++)
        assert_ok(
            weft_task(&note, weft_value(i), weft_inout(history, COUNT_OF(history)), weft_priority(i - 5)));
    assert_ok(weft_wait());
    for (int i = 0; i < COUNT_OF(history); i++) ck_assert_int_eq(history[i], i);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("ordering");
    TCase *tcase = suite_add_case(suite, "ordering");
    tcase_add_test(tcase, interleaved_regions_run_together);
    tcase_add_test(tcase, readers_and_reducers_run_together);
    tcase_add_loop_test(tcase, a_shared_element_orders_tasks_unless_both_read_or_reduce, WEFT_IN,
                        WEFT_REDUCE + 1);
    tcase_add_test(tcase, one_shared_byte_is_enough);
    tcase_add_test(tcase, commute_tasks_overtake_one_that_is_not_ready);
    tcase_add_test(tcase, commute_tasks_on_overlapping_regions_exclude_each_other);
    tcase_add_test(tcase, higher_priorities_run_earlier);
    add_test_by_workers(tcase, a_priority_does_not_override_a_dependence);
    return suite;
}
