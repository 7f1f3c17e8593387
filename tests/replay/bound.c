#include "tools/weft/replay/bound.h"
#include "support.h"

#include <math.h>
#include <stdlib.h>

#define assert_bound(bound, expected) ck_assert_double_eq_tol(bound, expected, 1e-7 * (expected))

START_TEST(equal_processors_share_the_work)
{
    assert_bound(bound_area(2, 1, (double[]){3, 5}, (double[]){10, 2}, (int[]){4}), 10.0);
}
END_TEST

START_TEST(each_kind_takes_what_it_is_best_at)
{
    /* The device does the first class in 10, and the second is split: 10 + 2x = 4 (10 - x). */
    assert_bound(bound_area(2, 2, (double[]){30, 1, 4, 2}, (double[]){10, 10}, (int[]){1, 1}), 20.0);
}
END_TEST

START_TEST(work_with_one_place_can_leave_the_rest_idle)
{
    assert_bound(bound_area(2, 2, (double[]){100, INFINITY, 1, 1}, NULL, (int[]){2, 8}), 50.0);
}
END_TEST

START_TEST(no_work_and_impossible_work)
{
    ck_assert_double_eq(bound_area(0, 1, NULL, NULL, (int[]){1}), 0);
    ck_assert_double_eq(bound_area(1, 2, (double[]){0, 5}, NULL, (int[]){1, 1}), 0);
    ck_assert_double_infinite(bound_area(1, 2, (double[]){INFINITY, 5}, NULL, (int[]){1, 0}));
}
END_TEST

/* The times are made so that at some prices each class is cheapest on its own kind, and the counts so that
 * all kinds then end together. No schedule can do better. */
START_TEST(finds_a_planted_optimum)
{
    enum { CLASSES = 320 };
    static double times[CLASSES * BOUND_MAX_KINDS];
    unsigned short seed[3] = {(unsigned short)_i, 1, 2};
    size_t kinds = (size_t[]){2, 4, 8, 16}[_i % 4];
    double tasks[CLASSES], prices[BOUND_MAX_KINDS] = {0}, end = pow(10, 2 * _i);
    int processors[BOUND_MAX_KINDS] = {0};
    for (size_t k = 0; k < kinds; k++) {
        prices[k] = 1 + 50 * erand48(seed);
        processors[k] = 1 + (int)(nrand48(seed) % 64);
    }
    for (size_t c = 0, own = 0; c < CLASSES; c++, own = own + 1 < kinds ? own + 1 : 0) {
        double cost = 1 + 1000 * erand48(seed);
        for (size_t k = 0; k < kinds; k++)
            times[c * kinds + k] = cost / prices[k] *
                                   (k == own            ? 1
                                    : nrand48(seed) % 4 ? 1 + erand48(seed)
                                                        : INFINITY);
        tasks[c] = end * processors[own] * (double)kinds / CLASSES / times[c * kinds + own];
    }
    assert_bound(bound_area(CLASSES, kinds, times, tasks, processors), end);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("bound");
    TCase *area = suite_add_case(suite, "area");
    tcase_add_test(area, equal_processors_share_the_work);
    tcase_add_test(area, each_kind_takes_what_it_is_best_at);
    tcase_add_test(area, work_with_one_place_can_leave_the_rest_idle);
    tcase_add_test(area, no_work_and_impossible_work);
    tcase_add_loop_test(area, finds_a_planted_optimum, 0, 7);
    return suite;
}
