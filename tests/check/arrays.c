/* Pieces of a distributed array may be changed only after weft_array_wait with WEFT_INOUT. */
#include "planted.h"

#include <weft/arrays.h>

KERNEL(increment)
{
    ++weft_arg(arg, 0, int);
}

static weft_array *array;

static int *piece(size_t number)
{
    return weft_array_piece(array, number).data;
}

static void increment_piece(size_t number)
{
    assert_ok(weft_array_task(&increment, weft_piece_inout(array, number)));
}

static void array_create(void)
{
    array = weft_array_create(&(weft_layout){.element = sizeof(int), .size = {32}, .piece = {8}});
    ck_assert_ptr_nonnull(array);
    *piece(0) = 10;
    increment_piece(0);
}

enum { WAIT, WAIT_ON, ARRAY_WAIT_IN, WAITS };

START_TEST(a_change_after_another_wait_is_found)
{
    array_create();
    assert_ok(_i % WAITS == WAIT      ? weft_wait()
              : _i % WAITS == WAIT_ON ? weft_wait_on(weft_inout(piece(0), 8))
                                      : weft_array_wait(array, WEFT_IN));
    piece(0)[3] = 5;
    /* Only another rank may go on to use the piece. */
    increment_piece(_i < WAITS ? 0 : 1);
    assert_fails(weft_wait(), WEFT_ECHECK, "only after weft_array_wait with WEFT_INOUT");
    assert_contains(weft_error(), "element 3 of argument 0");
    weft_array_destroy(array);
}

START_TEST(a_change_after_the_right_wait_is_not)
{
    array_create();
    assert_ok(weft_wait());
    ck_assert_int_eq(*piece(0), 11);
    assert_ok(weft_array_wait(array, WEFT_INOUT));
    *piece(0) = 20;
    increment_piece(1);
    assert_ok(weft_wait());
    *piece(0) += 10; /* no task has used it since */
    increment_piece(0);
    assert_ok(weft_wait());
    ck_assert_int_eq(*piece(0), 31);
    weft_array_destroy(array);
    assert_ok(weft_wait());
}

Suite *test_suite(void)
{
    Suite *suite = suite_of("arrays", (const TTest *const[]){a_change_after_the_right_wait_is_not, NULL});
    tcase_add_loop_test(suite_add_case(suite, "changes"), a_change_after_another_wait_is_found, 0, 2 * WAITS);
    return suite;
}
