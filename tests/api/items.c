/* Items, and the arguments that they become. */
#include "fixture.h"

#include <stdalign.h>
#include <string.h>

static float matrix[6 * 7 * 8];

static void inspect_cpu(void *const *arg)
{
    ck_assert_ptr_eq(arg[0], matrix + 1);
    ck_assert_int_eq(weft_arg(arg, 1, short), -5);
    ck_assert_ptr_eq(arg[2], matrix + 3);
    ck_assert_uint_eq(weft_arg(arg, 3, size_t), 7);
    memset(arg[4], 1, 100);
    ck_assert_ptr_eq(arg[5], matrix + 9);
    ck_assert_uint_eq(weft_arg(arg, 6, size_t), 6);
    ck_assert_uint_eq(weft_arg(arg, 7, size_t), 41);
    memset(arg[8], 2, 60);
    ck_assert_ptr_eq(arg[9], matrix + 300);
    ck_assert_double_eq(weft_arg(arg, 10, double), 0.25);
    weft_arg(arg, 11, int) = ((char *)arg[4])[99] + ((char *)arg[8])[0];
}

START_TEST(options_take_no_place)
{
    static weft_kernel inspect = {.name = "inspect", .cpu = inspect_cpu};
    runtime_start(worker_counts[_i]);
    int result = 0;
    assert_ok(weft_task(
        &inspect, weft_priority(_i), weft_in(matrix + 1, 4), weft_value((short)-5), weft_on(WEFT_CPU),
        weft_inout2d(matrix + 3, 2, 3, 7), weft_after(weft_in(matrix, 9)), weft_scratch(100), weft_grid(4, 4),
        weft_out3d(matrix + 9, 2, 3, 4, 6, 41), weft_local(60), weft_after(weft_inout2d(matrix, 1, 2, 3)),
        weft_commute(matrix + 300, 2), weft_value(0.25), weft_workgroup(2, 2), weft_out(&result, 1)));
    assert_ok(weft_wait());
    ck_assert_int_eq(result, 3);
}
END_TEST

/* Pitches reach the kernel as given, even where the shape is really a single run. */
static void pitches_cpu(void *const *arg)
{
    size_t *seen = arg[0];
    seen[0] = weft_arg(arg, 2, size_t);
    seen[1] = weft_arg(arg, 4, size_t);
    seen[2] = weft_arg(arg, 5, size_t);
    seen[3] = weft_arg(arg, 7, size_t);
}

START_TEST(degenerate_shapes_keep_their_pitches)
{
    static weft_kernel pitches = {.name = "pitches", .cpu = pitches_cpu};
    size_t seen[4];
    assert_ok(weft_task(&pitches, weft_out(seen, 4), weft_in2d(matrix, 3, 1, 11),
                        weft_in3d(matrix, 4, 2, 3, 4, 8), weft_in2d(matrix, 3, 0, 5)));
    assert_ok(weft_wait());
    ck_assert_mem_eq(seen, ((size_t[]){11, 4, 8, 5}), sizeof seen);
}
END_TEST

static int evaluations[40];
#define ONCE(i, x) (evaluations[i]++, x)

START_TEST(each_macro_argument_is_evaluated_once)
{
    static double sum;
    float(*rows)[4 + _i] = (void *)matrix;
    assert_ok(weft_task(
        ONCE(0, &nothing), weft_in(ONCE(1, matrix), ONCE(2, 1)),
        weft_out2d(ONCE(3, matrix), ONCE(4, 1), ONCE(5, 2), ONCE(6, 3)),
        weft_inout3d(ONCE(7, matrix), ONCE(8, 1), ONCE(9, 1), ONCE(10, 2), ONCE(11, 3), ONCE(12, 9)),
        weft_reduce(ONCE(13, &sum), ONCE(14, 1), ONCE(15, &weft_sum_f64)), weft_value(ONCE(16, 1)),
        weft_scratch(ONCE(17, 8)), weft_local(ONCE(18, 8)),
        weft_after(weft_commute(ONCE(19, matrix), ONCE(20, 1))),
        weft_grid(ONCE(21, 2), ONCE(22, 2), ONCE(23, 2)),
        weft_workgroup(ONCE(24, 1), ONCE(25, 1), ONCE(26, 1)), weft_priority(ONCE(27, 0)),
        weft_on(ONCE(28, WEFT_CPU)), weft_in(ONCE(29, rows), 1)));
    assert_ok(weft_wait_on(weft_in(ONCE(30, matrix), ONCE(31, 1))));
    assert_ok(weft_release(ONCE(32, matrix), ONCE(33, 1), ONCE(34, NULL)));
    assert_ok(weft_task(&nothing, weft_value(ONCE(35, rows))));
    assert_ok(weft_wait());
    for (int i = 0; i <= 35; i++)
        ck_assert_msg(evaluations[i] == 1, "argument %d: %d times", i, evaluations[i]);
}
END_TEST

typedef struct small {
    char bytes[3];
} small;

typedef struct large {
    long words[5000];
} large;

typedef struct lanes {
    alignas(32) long words[4];
} lanes;

typedef struct line {
    alignas(64) long words[9];
} line;

typedef struct page {
    alignas(256) long word;
} page;

#define assert_aligned(p, T) ck_assert_uint_eq((uintptr_t)(p) % alignof(T), 0)

static void values_cpu(void *const *arg)
{
    assert_aligned(arg[2], lanes);
    assert_aligned(arg[4], long double);
    assert_aligned(arg[5], line);
    assert_aligned(arg[6], large);
    assert_aligned(arg[7], page);
    long sum = weft_arg(arg, 1, char) + weft_arg(arg, 2, lanes).words[3] + weft_arg(arg, 3, small).bytes[2] +
               (long)weft_arg(arg, 4, long double) + weft_arg(arg, 5, line).words[8] +
               weft_arg(arg, 7, page).word;
    for (int i = 0; i < 5000; i++) sum += weft_arg(arg, 6, large).words[i];
    weft_arg(arg, 0, long) += sum;
}

START_TEST(values_are_copied_at_submission_and_aligned)
{
    static weft_kernel values = {.name = "values", .cpu = values_cpu};
    static large big;
    runtime_start(2);
    long total = 0;
    gate g = {0};
    gate_hold(&g, weft_inout(&total, 1));
    for (char round = 1; round <= 10; round++) {
        for (int i = 0; i < 5000; i++) big.words[i] = (long)round;
        lanes a = {.words[3] = round};
        small b = {.bytes[2] = round};
        line c = {.words[8] = round};
        page d = {round};
        assert_ok(weft_task(&values, weft_inout(&total, 1), weft_value(round), weft_value(a), weft_value(b),
                            weft_value((long double)round), weft_value(c), weft_value(big), weft_value(d)));
    }
    memset(&big, 0, sizeof big);
    gate_open(&g);
    assert_ok(weft_wait());
    ck_assert_int_eq(total, 55L * 5006);
}
END_TEST

static void scribble_cpu(void *const *arg)
{
    weft_arg(arg, 0, long) = -1;
    weft_arg(arg, 1, line).words[0] = -1;
}

START_TEST(a_kernel_changes_only_its_copy_of_a_value)
{
    static weft_kernel scribble = {.name = "scribble", .cpu = scribble_cpu};
    runtime_start(worker_counts[_i]);
    long word = 7;
    line wide = {{7}};
    for (int i = 0; i < 5000; i++) assert_ok(weft_task(&scribble, weft_value(word), weft_value(wide)));
    assert_ok(weft_wait());
    ck_assert_int_eq(word + wide.words[0], 14);
}
END_TEST

enum { SCRATCH_USERS = 4, SCRATCH_BYTES = 1 << 20 };

static void borrow_cpu(void *const *arg)
{
    static latch filled;
    unsigned char *scratch = arg[1], own = weft_arg(arg, 0, unsigned char);
    assert_aligned(scratch, max_align_t);
    memset(scratch, own, SCRATCH_BYTES);
    latch_meet(&filled, SCRATCH_USERS);
    weft_arg(arg, 2, bool) = scratch[0] == own && memcmp(scratch, scratch + 1, SCRATCH_BYTES - 1) == 0;
}

START_TEST(scratch_is_private)
{
    static weft_kernel borrow = {.name = "borrow", .cpu = borrow_cpu};
    runtime_start(SCRATCH_USERS);
    bool intact[SCRATCH_USERS] = {0};
    for (int i = 0; i < SCRATCH_USERS; i++)
        assert_ok(weft_task(&borrow, weft_value((unsigned char)i), weft_scratch(SCRATCH_BYTES),
                            weft_out(&intact[i], 1), weft_priority(1)));
    assert_ok(weft_wait());
    for (int i = 0; i < SCRATCH_USERS; i++) ck_assert(intact[i]);
}
END_TEST

enum { TERMS = 2000 };

static void total_cpu(void *const *arg)
{
    weft_arg(arg, TERMS, long) = 0;
    for (int i = 0; i < TERMS; i++) weft_arg(arg, TERMS, long) += weft_arg(arg, i, long);
}

START_TEST(weft_submit_takes_a_list_of_any_length)
{
    static weft_kernel total = {.name = "total", .cpu = total_cpu};
    static long terms[TERMS], sum;
    static weft_item items[TERMS + 1];
    runtime_start(worker_counts[_i]);
    for (int i = 0; i < TERMS; i++) {
        submit_set(&terms[i], i);
        items[i] = weft_in(&terms[i], 1);
    }
    items[TERMS] = weft_out(&sum, 1);
    assert_ok(weft_submit(&total, items, TERMS + 1));
    assert_ok(weft_submit(&nothing, NULL, 0));
    assert_ok(weft_task(&nothing));
    assert_ok(weft_wait());
    ck_assert_int_eq(sum, TERMS * (TERMS - 1L) / 2);
}
END_TEST

START_TEST(a_count_of_zero_touches_nothing)
{
    runtime_start(2);
    gate g = {0};
    latch ran = {0};
    gate_hold(&g, weft_inout(matrix, COUNT_OF(matrix)));
    const weft_item empties[] = {weft_out(matrix + 1, 0),          weft_inout((float *)NULL, 0),
                                 weft_commute(matrix, 0),          weft_reduce(matrix, 0, &weft_sum_f32),
                                 weft_out2d(matrix, 0, 3, 4),      weft_out2d(matrix, 3, 0, 4),
                                 weft_out3d(matrix, 2, 2, 0, 4, 8)};
    assert_ok(weft_scope_begin());
    for (int i = 0; i < COUNT_OF(empties); i++) submit_raise(&ran, empties[i]);
    assert_ok(weft_scope_end());
    ck_assert_int_eq(latch_count(&ran), COUNT_OF(empties));
    gate_open(&g);
    assert_ok(weft_wait());
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("items");
    TCase *tcase = suite_add_case(suite, "items");
    add_test_by_workers(tcase, options_take_no_place);
    tcase_add_test(tcase, degenerate_shapes_keep_their_pitches);
    tcase_add_test(tcase, each_macro_argument_is_evaluated_once);
    tcase_add_test(tcase, values_are_copied_at_submission_and_aligned);
    add_test_by_workers(tcase, a_kernel_changes_only_its_copy_of_a_value);
    tcase_add_test(tcase, scratch_is_private);
    add_test_by_workers(tcase, weft_submit_takes_a_list_of_any_length);
    tcase_add_test(tcase, a_count_of_zero_touches_nothing);
    return suite;
}
