/* OpenCL kernels through the public interface. */
#include "folder.h"
#include "layer/gpu_layer.h"
#include "support.h"

#include <stdlib.h>
#include <weft/opencl.h>

#define PROGRAM KERNELS "/tasks.cl"
#define KERNEL(entry) static weft_kernel entry = {.name = #entry, .file = PROGRAM}

KERNEL(scale);
KERNEL(running_sum);
KERNEL(transpose);
KERNEL(number_box);
KERNEL(reverse);
KERNEL(total);

enum { COUNT = 512 };
static int x[COUNT], y[COUNT];

static void runtime_start(void)
{
    for (int i = 0; i < COUNT; i++) x[i] = i;
    assert_ok(weft_init(&(weft_config){.devices = "0", .cache = folder_path("cache")}));
}

static void runtime_stop(void)
{
    assert_ok(weft_shutdown());
    ck_assert_uint_eq(gpu_layer_count().live_objects, 0);
}

typedef struct line {
    int slope;
    long intercept;
} line;

START_TEST(pointers_take_any_offset)
{
    weft_task(&scale, weft_value((size_t)COUNT), weft_value((line){1, 0}), weft_in(x, COUNT),
              weft_out(y, COUNT), weft_grid(COUNT));
    const size_t n = 37;
    for (size_t at = 1; at < 400; at += 101)
        weft_task(&scale, weft_value(n), weft_value((line){-2, 5}), weft_in(x + at + 2, n),
                  weft_out(y + at, n), weft_grid(n), weft_workgroup(16));
    assert_ok(weft_wait());
    for (int i = 0; i < COUNT; i++)
        ck_assert_int_eq(y[i], i && i < 400 && (i - 1) % 101 < 37 ? 1 - 2 * i : i);
}
END_TEST

/* A device that shares the host's memory uses these in place, and the first cannot be written. */
START_TEST(large_aligned_blocks_are_read_and_written)
{
    enum { LARGE = 1 << 14 };
    static const _Alignas(4096) int fixed[LARGE] = {[7] = 1};
    static _Alignas(4096) int blocks[2][LARGE];
    for (int round = 0; round < 2; round++) {
        weft_task(&scale, weft_value((size_t)LARGE), weft_value((line){5, round}), weft_in(fixed, LARGE),
                  weft_out(blocks[0], LARGE), weft_grid(LARGE));
        weft_task(&scale, weft_value((size_t)LARGE), weft_value((line){2, 1}), weft_in(blocks[0], LARGE),
                  weft_out(blocks[1], LARGE), weft_grid(LARGE));
        assert_ok(weft_wait());
        for (int i = 0; i < LARGE; i += 7) ck_assert_int_eq(blocks[1][i], 2 * (5 * (i == 7) + round) + 1);
    }
}
END_TEST

START_TEST(overlapping_accesses_alias)
{
    weft_task(&running_sum, weft_value(20), weft_in(x + 3, 20), weft_inout(x + 4, 20), weft_grid(1));
    assert_ok(weft_wait());
    for (int i = 4; i < 24; i++) ck_assert_int_eq(x[i], i * (i + 1) / 2 - 3);
    ck_assert_int_eq(x[24], 24);
}
END_TEST

START_TEST(tiles_come_with_their_pitches)
{
    weft_task(&transpose, weft_in2d(x + 21, 3, 5, 17), weft_out2d(y + 2, 5, 3, 11), weft_grid(3, 5));
    assert_ok(weft_wait());
    for (int i = 0; i < COUNT; i++) {
        int row = (i - 2) / 11, column = (i - 2) % 11;
        ck_assert_int_eq(y[i], i >= 2 && row < 3 && column < 5 ? 21 + 17 * column + row : 0);
    }

    /* The planes are not a whole number of rows apart. */
    weft_task(&number_box, weft_inout3d(x + 7, 2, 3, 4, 5, 23), weft_grid(2, 3, 4));
    assert_ok(weft_wait());
    for (int i = 0; i < COUNT; i++) {
        int plane = (i - 7) / 23, row = (i - 7) % 23 / 5, column = (i - 7) % 23 % 5;
        bool inside = i >= 7 && plane < 4 && row < 3 && column < 2;
        ck_assert_int_eq(x[i], i + (inside ? 1000 * (1 + column + 10 * row + 100 * plane) : 0));
    }
}
END_TEST

START_TEST(workspaces_are_passed)
{
    weft_task(&reverse, weft_inout(x + 1, 64), weft_local(16 * sizeof(int)), weft_scratch(64 * sizeof(int)),
              weft_grid(64), weft_workgroup(16));
    assert_ok(weft_wait());
    for (int i = 0; i < 64; i++) ck_assert_int_eq(x[1 + i], 1 + (i ^ 15));
}
END_TEST

START_TEST(a_device_reduces)
{
    int32_t sum = 7;
    for (int at = 0; at < COUNT; at += 64)
        weft_task(&total, weft_in(x + at, 64), weft_reduce(&sum, 1, &weft_sum_i32), weft_grid(64));
    assert_ok(weft_wait());
    ck_assert_int_eq(sum, 7 + COUNT * (COUNT - 1) / 2);
}
END_TEST

/* Adds 1, or has a device add up its input. */
static void delegate_cpu(void *const *arg)
{
    int32_t *sum = arg[1];
    if (weft_arg(arg, 2, int))
        weft_task(&total, weft_in((const int *)arg[0], 64), weft_inout(sum, 1), weft_grid(64));
    else
        ++*sum;
}

/* By the time it delegates, the kernel is known to be quick, and so runs with no record. */
START_TEST(a_quick_reducer_may_leave_its_copy_to_a_device)
{
    static weft_kernel delegate = {.name = "delegate", .cpu = delegate_cpu};
    enum { LESSONS = 20000 };
    int32_t sum = 0;
    for (int i = 0; i <= LESSONS; i++)
        weft_task(&delegate, weft_in(x, 64), weft_reduce(&sum, 1, &weft_sum_i32),
                  weft_value((int)(i == LESSONS)));
    assert_ok(weft_wait());
    ck_assert_int_eq(sum, LESSONS + 64 * 63 / 2);
}
END_TEST

static void geometry_pair(void *const *arg, size_t grid[3], size_t workgroup[3])
{
    grid[0] = weft_arg(arg, 0, size_t) / 2;
    workgroup[0] = 1;
}

START_TEST(a_version_brings_its_options_and_geometry)
{
    static const char source[] = "kernel void pairs(ulong n, global int *x)"
                                 "{ for (int i = 0; i < 2; i++) x[2 * get_global_id(0) + i] = VALUE; }";
    static const weft_version versions[] = {
        {.name = "absent", .file = PROGRAM},
        {.name = "pairs", .opencl = source, .options = "-DVALUE=-4", .geometry = geometry_pair},
    };
    static weft_kernel fill = {.name = "fill", .versions = versions, .version_count = 2};
    weft_task(&fill, weft_value((size_t)6), weft_inout(x + 1, 8), weft_grid(6));
    assert_ok(weft_wait());
    ck_assert_mem_eq(x, ((int[]){0, -4, -4, -4, -4, -4, -4, 7, 8}), 9 * sizeof *x);
}
END_TEST

static int copy_enqueue(void *queue, void *const *arg)
{
    const weft_cl_buffer *from = arg[1], *to = arg[2];
    size_t bytes = weft_arg(arg, 0, size_t) * sizeof(int);
    return bytes ? clEnqueueCopyBuffer(queue, from->mem, to->mem, from->offset, to->offset, bytes, 0, NULL,
                                       NULL)
                 : 5;
}

START_TEST(an_enqueue_function_joins_the_graph)
{
    static weft_kernel copy = {.name = "copy", .enqueue = copy_enqueue};
    weft_task(&running_sum, weft_value(4), weft_in(x, 4), weft_inout(x + 1, 4), weft_grid(1));
    weft_task(&copy, weft_value((size_t)3), weft_in(x + 2, 3), weft_out(y + 1, 3));
    assert_ok(weft_wait());
    ck_assert_mem_eq(y, ((int[]){0, 3, 6, 10, 0}), 5 * sizeof *y);
    weft_task(&copy, weft_value((size_t)0), weft_in(x, 3), weft_out(y, 3));
    assert_fails(weft_wait(), WEFT_ETASK, "returned 5");
}
END_TEST

START_TEST(an_empty_grid_does_nothing)
{
    weft_task(&running_sum, weft_value(4), weft_in(x, 4), weft_inout(x + 1, 4), weft_grid(0));
    weft_task(&running_sum, weft_value(0), weft_in(x, 0), weft_inout(x, 0), weft_grid(1));
    assert_ok(weft_wait());
    for (int i = 0; i < COUNT; i++) ck_assert_int_eq(x[i], i);
}
END_TEST

START_TEST(mistakes_are_named)
{
    weft_task(&running_sum, weft_value(4), weft_in(x, 4), weft_inout(y, 4));
    assert_fails(weft_wait(), WEFT_EINVAL, "grid");
    assert_contains(weft_error(), "kernel \"running_sum\" submitted at");
    weft_task(&running_sum, weft_value(4.0F), weft_in(x, 4), weft_inout(y, 4), weft_grid(1));
    assert_fails(weft_wait(), WEFT_EINVAL,
                 "argument 0 is a floating-point value of 4 bytes, but the OpenCL kernel \"running_sum\" "
                 "takes \"int n\"");
    weft_task(&scale, weft_value((size_t)4), weft_value(1), weft_in(x, 4), weft_out(y, 4), weft_grid(4));
    assert_fails(weft_wait(), WEFT_EINVAL, "\"line l\", of 16 bytes");
    weft_task(&transpose, weft_in(x, 4), weft_out(y, 4), weft_grid(2, 2));
    assert_fails(weft_wait(), WEFT_EINVAL, "the task has 2 arguments, but the OpenCL kernel takes 4");
    weft_task(&running_sum, weft_value(4), weft_in(x, 4), weft_inout(y, 4), weft_grid(1),
              weft_workgroup(1 << 20));
    assert_fails(weft_wait(), WEFT_EINVAL, "is too large");

    static weft_kernel broken = {.name = "broken",
                                 .opencl = "kernel void broken(global int *x)\n{ *x = slip; }"};
    weft_task(&broken, weft_out(y, 1), weft_grid(1));
    assert_fails(weft_wait(), WEFT_EBUILD, "its source does not compile");
    assert_contains(weft_error(), "slip");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("tasks");
    TCase *tcase = suite_add_case(suite, "tasks");
    tcase_add_unchecked_fixture(tcase, folder_create, folder_remove);
    tcase_add_checked_fixture(tcase, runtime_start, runtime_stop);
    tcase_add_test(tcase, pointers_take_any_offset);
    tcase_add_test(tcase, large_aligned_blocks_are_read_and_written);
    tcase_add_test(tcase, overlapping_accesses_alias);
    tcase_add_test(tcase, tiles_come_with_their_pitches);
    tcase_add_test(tcase, workspaces_are_passed);
    tcase_add_test(tcase, a_device_reduces);
    tcase_add_test(tcase, a_quick_reducer_may_leave_its_copy_to_a_device);
    tcase_add_test(tcase, a_version_brings_its_options_and_geometry);
    tcase_add_test(tcase, an_enqueue_function_joins_the_graph);
    tcase_add_test(tcase, an_empty_grid_does_nothing);
    tcase_add_test(tcase, mistakes_are_named);
    return suite;
}
