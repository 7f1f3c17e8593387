/* Mistakes in calls on arrays and checkpoints, in one process. */
#include "fixture.h"

#include <limits.h>
#include <string.h>
#include <weft/arrays.h>

enum { CELLS = 12, PIECE = 4, MANY_ITEMS = 40 };

static weft_array *array;
static long cells[CELLS];

static void array_create(void)
{
    array = weft_array_create(&(weft_layout){.element = sizeof(long), .size = {CELLS}, .piece = {PIECE}});
    ck_assert_ptr_nonnull(array);
}

static void array_destroy(void)
{
    weft_array_destroy(array);
    assert_ok(weft_shutdown());
}

#define assert_refused(call, cause)                    \
    do {                                               \
        assert_fails(call, WEFT_EINVAL, cause);        \
        assert_fails(weft_wait(), WEFT_EINVAL, cause); \
    } while (0)

static const struct {
    weft_layout layout;
    const char *cause;
} layouts[] = {
    {{.element = 1, .size = {4}, .dimensions = -1}, "1 to 3 dimensions"},
    {{.element = 1, .size = {4}, .spread = WEFT_REPLICATED + 1}, "no value of enum weft_spread"},
    {{.element = 1, .size = {4}, .edge = {WEFT_MIRRORED + 1}}, "no value of enum weft_edge"},
    {{.element = 1, .size = {4, 2}, .dimensions = 1}, "a dimension that it lacks"},
    {{.element = 1, .size = {4}, .grid = {1, 2}}, "a dimension that it lacks"},
};

START_TEST(a_bad_layout)
{
    ck_assert_ptr_null(weft_array_create(&layouts[_i].layout));
    assert_fails(weft_wait(), WEFT_EINVAL, layouts[_i].cause);
}
END_TEST

START_TEST(a_null_array)
{
    ck_assert_ptr_null(weft_array_create(NULL));
    assert_fails(weft_wait(), WEFT_EINVAL, "its layout is a null pointer");
    ck_assert_uint_eq(weft_array_layout(NULL)->element, 0);
    ck_assert_uint_eq(weft_array_pieces_along(NULL, 0), 0);
    assert_refused(weft_array_wait(NULL, WEFT_IN), "the array is a null pointer");
    assert_refused(weft_array_forget(NULL, 0), "null pointer");
    assert_refused(weft_array_gather(NULL, weft_out(cells, CELLS), 0), "null pointer");
    assert_refused(weft_array_submit(&nothing, NULL, 1), "its list of items is a null pointer");
    assert_refused(weft_checkpoint_save("unused", weft_whole(NULL)), "item 1 is no weft_whole");
}
END_TEST

START_TEST(what_lies_outside_the_array)
{
    ck_assert_uint_eq(weft_array_pieces_along(array, 0), CELLS / PIECE);
    ck_assert_uint_eq(weft_array_pieces_along(array, -1) + weft_array_pieces_along(array, 3), 0);
    assert_refused(weft_array_forget(array, CELLS), "weft_array_forget");
    assert_refused(weft_array_task(NULL, weft_piece_in(array, CELLS)), "kernel \"(unnamed)\"");
    assert_refused(weft_array_scatter(array, weft_in(cells, CELLS), -2), "its root is no rank");
    assert_refused(weft_array_scatter(array, weft_out(cells, CELLS), 0), "weft_in");
    assert_refused(weft_array_gather(array, weft_out2d(cells, 6, 2, 6), 0), "weft_out");
}
END_TEST

START_TEST(a_checkpoint_of_what_it_cannot_hold)
{
    const weft_item unfit[] = {weft_out(cells, 1), weft_in2d(cells, 1, 2, 2), weft_in((long *)NULL, 1),
                               weft_in(cells, SIZE_MAX), weft_in((char *)cells, SIZE_MAX)};
    for (int i = 0; i < COUNT_OF(unfit); i++)
        assert_refused(weft_checkpoint_save("unused", weft_whole(array), unfit[i]),
                       "item 2 is no weft_whole");
    static char long_name[PATH_MAX];
    memset(long_name, 'x', sizeof long_name - 1);
    assert_refused(weft_checkpoint_save(long_name, weft_whole(array)), "empty or too long");
    assert_refused(weft_checkpoint_restore(NULL, weft_whole(array)), "empty or too long");
}
END_TEST

static void sum_values_cpu(void *const *arg)
{
    for (int i = 1; i < MANY_ITEMS; i++) ((long *)arg[0])[i % PIECE] += weft_arg(arg, i, int);
}

START_TEST(a_long_list_of_items_is_no_mistake)
{
    static weft_kernel sum_values = {.name = "sum_values", .cpu = sum_values_cpu};
    weft_item items[MANY_ITEMS] = {weft_piece_inout(array, 1)};
    for (int i = 1; i < MANY_ITEMS; i++) items[i] = weft_value(i);
    assert_ok(weft_array_submit(&sum_values, items, MANY_ITEMS));
    assert_ok(weft_array_wait(array, WEFT_IN));
    ck_assert_int_eq(*(long *)weft_array_piece(array, 1).data, 180);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("arrays");
    TCase *tcase = suite_add_case(suite, "arrays");
    tcase_add_checked_fixture(tcase, array_create, array_destroy);
    tcase_add_loop_test(tcase, a_bad_layout, 0, COUNT_OF(layouts));
    tcase_add_test(tcase, a_null_array);
    tcase_add_test(tcase, what_lies_outside_the_array);
    tcase_add_test(tcase, a_checkpoint_of_what_it_cannot_hold);
    tcase_add_test(tcase, a_long_list_of_items_is_no_mistake);
    return suite;
}
