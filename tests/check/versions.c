/* How far a kernel's versions may differ, and what a rehearsal does to an enqueue function. These only fill
 * buffers, so nothing is compiled. Every task is rehearsed. */
#include "planted.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <weft/opencl.h>

enum { N = 40 };

/* What each of the two versions fills N elements with. */
static struct {
    size_t size;
    unsigned char elements[2][16];
} filling;

static int calls;

static int fill(void *queue, void *const *arg, int version)
{
    weft_cl_buffer out = weft_arg(arg, 0, weft_cl_buffer);
    calls++;
    return clEnqueueFillBuffer(queue, out.mem, filling.elements[version], filling.size, out.offset,
                               N * filling.size, 0, NULL, NULL);
}

static int fill_first(void *queue, void *const *arg)
{
    return fill(queue, arg, 0);
}

static int fill_second(void *queue, void *const *arg)
{
    return fill(queue, arg, 1);
}

static const weft_version second = {.enqueue = fill_second};
static weft_kernel one = {.name = "one", .enqueue = fill_first},
                   two = {.name = "two", .enqueue = fill_first, .versions = &second, .version_count = 1};

static void filling_set(const void *pair, size_t size)
{
    filling.size = size;
    for (int i = 0; i < 2; i++) memcpy(filling.elements[i], (const char *)pair + i * size, size);
}

static _Alignas(16) unsigned char memory[4096];

/* The wait's status, after versions that give these two values. */
#define COMPARE(type, a, b, ...)                                                                             \
    (filling_set((type[]){a, b}, sizeof(type)), PLANTED(&two, weft_out((type *)(memory), N), ##__VA_ARGS__), \
     weft_wait())

START_TEST(floats_keep_half_their_digits)
{
    assert_ok(COMPARE(double, 1, 1 + 1e-9));
    assert_reported(COMPARE(double, 1, 1 + 0x1p-20), "1 and 1.0000009536743164 in element 0 of argument 0");
    assert_ok(COMPARE(float, 1, 1 + 0x1p-20F));
    assert_ok(COMPARE(double, 1, 1 + 0x1p-20, weft_value(1.0F)));
    assert_ok(COMPARE(double, DBL_MIN / 2, 0));
    assert_ok(COMPARE(float, FLT_MIN / 2, 0));
    assert_ok(COMPARE(double, NAN, INFINITY));
    assert_reported(COMPARE(double, NAN, 1), "nan and 1 in element 0");
}

START_TEST(a_sum_may_lose_what_its_inputs_allow)
{
    static double inputs[N] = {1e12, INFINITY};
    assert_ok(COMPARE(double, 0, 1e-4, weft_in(inputs, N)));
    assert_reported(COMPARE(double, 0, 1, weft_in(inputs, N)), "0 and 1 in element 0");
    assert_reported(COMPARE(double, 0, 1e-4, weft_in(inputs + 2, N - 2)), "40 of 40 differ");
}

START_TEST(integers_are_equal_unless_floats_are_about)
{
    assert_reported(COMPARE(uint64_t, UINT64_MAX, UINT64_MAX - 1),
                    "18446744073709551615 and 18446744073709551614");
    assert_reported(COMPARE(short, -1, 0), "-1 and 0");
    assert_ok(COMPARE(short, -1, 0, weft_value(0.5)));
    assert_reported(COMPARE(short, -1, 9, weft_value(0.5)), "-1 and 9");
}

START_TEST(structs_and_long_doubles_that_differ_get_a_warning)
{
    typedef struct {
        int key, value;
    } pair;
    capture_begin();
    assert_ok(COMPARE(pair, ((pair){1, 2}), ((pair){1, 2})));
    ck_assert_ptr_null(strstr(capture_end(), "warning"));
    capture_begin();
    assert_ok(COMPARE(pair, ((pair){1, 2}), ((pair){3, 4})));
    assert_contains(capture_end(), "its versions differ in struct");
    assert_ok(COMPARE(long double, 1, 2));
}

START_TEST(places_in_boxes_and_workspaces_are_named)
{
    int *cells = (int *)memory;
    filling_set((int[]){7, 7}, sizeof(int));
    PLANTED(&one, weft_out3d(cells, 4, 2, 3, 4, 10));
    assert_reported(weft_wait(), "of plane 0 of argument 0 (weft_out3d of 4 x 2 x 3 elements)");
    PLANTED(&one, weft_scratch(N));
    assert_reported(weft_wait(), "byte 40 of argument 0 (a workspace of 40 bytes)");
    PLANTED(&one, weft_out(cells, N + 1));
    assert_reported(weft_wait(), "leaves 1 element of an output unwritten");
}

/* The manual warns of this. The task's own bytes get just one call's work. */
START_TEST(an_enqueue_function_is_called_for_each_rehearsal)
{
    int *cells = (int *)memory;
    filling_set((int[]){7, 7}, sizeof(int));
    weft_task(&one, weft_out(cells, N));
    assert_ok(weft_wait());
    ck_assert_int_eq(calls, 4);
    ck_assert(cells[N - 1] == 7 && cells[N] == 0);
}

static int fill_with_count(void *queue, void *const *arg)
{
    filling_set((int[]){calls, 0}, sizeof(int));
    return fill_first(queue, arg);
}

START_TEST(results_that_vary_by_themselves_are_no_finding)
{
    static weft_kernel counter = {.name = "counter", .enqueue = fill_with_count};
    int *cells = (int *)memory;
    capture_begin();
    weft_task(&counter, weft_out(cells, N));
    assert_ok(weft_wait());
    assert_contains(capture_end(), "its results vary from run to run");
    ck_assert_int_eq(cells[0], calls - 1);
}

static int refuse(void *queue, void *const *arg)
{
    (void)queue, (void)arg;
    weft_fail("not today");
    return 0;
}

START_TEST(a_failure_in_a_rehearsal_is_the_tasks_own)
{
    static weft_kernel unwilling = {.name = "unwilling", .enqueue = refuse};
    weft_task(&unwilling, weft_out(memory, N));
    assert_fails(weft_wait(), WEFT_ETASK, "not today");
}

SUITE("versions", floats_keep_half_their_digits, a_sum_may_lose_what_its_inputs_allow,
      integers_are_equal_unless_floats_are_about, structs_and_long_doubles_that_differ_get_a_warning,
      places_in_boxes_and_workspaces_are_named, an_enqueue_function_is_called_for_each_rehearsal,
      results_that_vary_by_themselves_are_no_finding, a_failure_in_a_rehearsal_is_the_tasks_own)
