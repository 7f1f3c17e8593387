/* Mistakes that are refused at run time, each with its message. */
#include "fixture.h"

#include <stdio.h>
#include <stdlib.h>

static float data[64];

/* The submission and the next wait both give the cause, the task does not run, and its output is lost. */
static void expect_refusal(weft_kernel *kernel, weft_item mistake, int status, const char *cause)
{
    long output = 0;
    latch ran = {0};
    char site[4096];
    snprintf(site, sizeof site, "submitted at %s:%d was refused: ", __FILE__, __LINE__ + 1);
    assert_fails(weft_task(kernel, weft_out(&output, 1), mistake, weft_in(data + 8, 8)), status, cause);
    submit_raise(&ran, weft_in(&output, 1));
    submit_raise(&ran, weft_inout(data + 8, 8));
    assert_fails(weft_wait(), status, cause);
    assert_contains(weft_error(), site);
    if (kernel) assert_contains(weft_error(), kernel->name);
    ck_assert_int_eq(latch_count(&ran), 1);
    assert_ok(weft_wait());
}

static bool forbidden;

static void picky_cpu(void *const *arg)
{
    (void)arg;
    if (forbidden) ck_abort_msg("a refused task ran");
}

static weft_kernel picky = {.name = "picky", .cpu = picky_cpu};

/* A kernel that is known to be cheap takes a shorter path, which must check as much. */
static void refuse(weft_item mistake, const char *cause)
{
    for (int warm_ups = 0; warm_ups <= 2000; warm_ups += 2000) {
        for (int i = 0; i < warm_ups; i++)
            assert_ok(weft_task(&picky, weft_in(data, 16), weft_in(data, i % 3)));
        assert_ok(weft_wait());
        forbidden = true;
        expect_refusal(&picky, mistake, WEFT_EINVAL, cause);
        forbidden = false;
    }
}

START_TEST(a_null_pointer)
{
    runtime_start(worker_counts[_i]);
    float *null = NULL;
    refuse(weft_in(null, 1), "item 2 (weft_in) has a null pointer");
    refuse(weft_out2d(null, 1, 2, 3), "item 2 (weft_out2d) has a null pointer");
    refuse(weft_inout3d(null, 1, 2, 2, 3, 9), "item 2 (weft_inout3d) has a null pointer");
    refuse(weft_commute(null, 1), "item 2 (weft_commute) has a null pointer");
    refuse(weft_reduce(null, 1, &weft_sum_f32), "item 2 (weft_reduce) has a null pointer");
    refuse(weft_after(weft_in(null, 1)), "has a null pointer");
}
END_TEST

START_TEST(an_overflowing_count)
{
    runtime_start(worker_counts[_i]);
    const char *cause = "has a count that overflows the address space";
    size_t wraps_to_one = SIZE_MAX / sizeof *data + 2, root = (size_t)1 << 4 * sizeof root;
    refuse(weft_in(data, -1), cause);
    refuse(weft_out((char *)data, -1), cause);
    refuse(weft_inout(data, wraps_to_one), cause);
    refuse(weft_in((const char *)UINTPTR_MAX - 3, 8), cause);
    refuse(weft_in2d(data, 1, -1, 2), cause);
    refuse(weft_in2d(data, 1, 2, -4), cause);
    refuse(weft_in2d(data, 1, root + 1, root), cause);
    refuse(weft_in3d(data, 1, 1, root + 1, 1, root), cause);
    refuse(weft_in3d(data, 1, 1, 2, 1, -1), cause);
    refuse(weft_in2d(data, 2, 2, -1), cause);
    refuse(weft_scratch(-1), "has a size that overflows");
    refuse(weft_local(-1), "has a size that overflows");
    refuse(weft_grid(4, -1), "has a size that overflows");
}
END_TEST

START_TEST(a_pitch_below_the_run_length)
{
    runtime_start(worker_counts[_i]);
    refuse(weft_in2d(data, 4, 2, 3), "(weft_in2d) has a pitch of 3, below the run length of 4");
    refuse(weft_inout2d(data, 4, 2, 0), "(weft_inout2d) has a pitch of 0, below the run length of 4");
    refuse(weft_out3d(data, 4, 2, 2, 3, 20), "(weft_out3d) has a pitch of 3, below the run length of 4");
    refuse(weft_in3d(data, 2, 3, 2, 4, 9),
           "has a plane pitch of 9, below the 10 elements that a plane spans");
    assert_ok(weft_task(&nothing, weft_in2d(data, 4, 2, 4), weft_in3d(data, 2, 3, 2, 4, 10)));
    assert_ok(weft_wait());
}
END_TEST

START_TEST(a_reducer_of_another_type)
{
    runtime_start(worker_counts[_i]);
    static int32_t whole;
    refuse(weft_reduce(data, 1, &weft_sum_f64), "has 4-byte floating-point elements, but its reducer");
    refuse(weft_reduce(data, 1, &weft_max_i32), "max_i32 is of another type: 4-byte signed elements");
    refuse(weft_reduce(&whole, 1, &weft_min_u32), "min_u32 is of another type: 4-byte unsigned elements");
    weft_reducer user = {.name = "wide", .size = 12, .combine = weft_sum_f32.combine};
    refuse(weft_reduce(data, 3, &user), "wide is of another type: 12-byte elements");
    user = (weft_reducer){.size = sizeof *data};
    refuse(weft_reduce(data, 1, &user), "needs a reducer with a combine function");
    refuse(weft_reduce(data, 1, NULL), "needs a reducer with a combine function");
}
END_TEST

START_TEST(a_reduce_that_overlaps_another_access)
{
    runtime_start(worker_counts[_i]);
    const weft_item sum = weft_reduce(data + 4, 2, &weft_sum_f32);
    const weft_item others[] = {weft_in(data, 5), weft_out2d(data + 1, 1, 2, 4), weft_commute(data + 5, 1),
                                sum};
    for (int i = 0; i < COUNT_OF(others); i++) {
        assert_fails(weft_task(&nothing, sum, others[i]), WEFT_EINVAL,
                     "item 1 (weft_reduce) overlaps item 2");
        assert_fails(weft_wait(), WEFT_EINVAL, "of the same task");
    }
    assert_ok(weft_task(&nothing, sum, weft_inout2d(data + 2, 2, 2, 4), weft_in(data + 4, 0)));
    assert_ok(weft_wait());
}
END_TEST

START_TEST(a_malformed_option)
{
    runtime_start(2);
    refuse(weft_after(weft_value(1)), "item 2 (weft_after) takes an access");
    refuse(weft_workgroup(4, 0), "item 2 (weft_workgroup) has a size of 0");
    refuse(weft_workgroup(0), "has a size of 0");
    refuse(weft_workgroup(1, 1, 0), "has a size of 0");
    refuse(weft_on(0), "takes WEFT_CPU or WEFT_OPENCL, not 0");
    refuse(weft_on_device(1L << 32), "names device 4294967296");
    refuse(weft_on(8), "takes WEFT_CPU or WEFT_OPENCL, not 8");
    refuse(weft_on_device(-1), "names device -1, but devices count from 0");
    refuse((weft_item){0}, "was not made by a weft_ macro");
}
END_TEST

START_TEST(a_task_that_nothing_can_run)
{
    static weft_kernel hollow = {.name = "hollow"},
                       remote = {.name = "remote", .opencl = "kernel void remote() {}"};
    runtime_start(2);
    expect_refusal(NULL, weft_value(1), WEFT_EINVAL, "the kernel is a null pointer");
    expect_refusal(&hollow, weft_value(1), WEFT_EINVAL, "the kernel has no version to run");
    expect_refusal(&nothing, weft_on(WEFT_OPENCL), WEFT_EINVAL, "the kernel has no OpenCL version");
    expect_refusal(&nothing, weft_on_device(0), WEFT_EINVAL, "the kernel has no OpenCL version");
    expect_refusal(&remote, weft_on(WEFT_CPU), WEFT_EINVAL, "the kernel has no CPU version");
    expect_refusal(&remote, weft_value(1), WEFT_EINVAL, "needs a grid, and the task has no weft_grid");
    expect_refusal(&remote, weft_grid(1), WEFT_EDEVICE, "needs an OpenCL device, but WEFT_DEVICES is none");
    assert_fails(weft_submit(&nothing, &(weft_item){0}, 1 << 21), WEFT_EINVAL, "the limit is 1048576");
    assert_fails(weft_wait(), WEFT_EINVAL, "it has 2097152 items");
    assert_fails(weft_submit(&nothing, NULL, 2), WEFT_EINVAL, "its list of items is a null pointer");
    assert_fails(weft_wait(), WEFT_EINVAL, "its list of items is a null pointer");
}
END_TEST

START_TEST(a_malformed_wait_or_release)
{
    float *null = NULL;
    assert_fails(weft_wait_on(weft_in(null, 1)), WEFT_EINVAL,
                 "weft_wait_on was refused: item 1 (weft_in) has a null");
    assert_fails(weft_wait_on(weft_in(data, 1), weft_value(1)), WEFT_EINVAL,
                 "item 2 is not an in, out or inout");
    assert_fails(weft_wait_on(weft_reduce(data, 1, &weft_sum_f32)), WEFT_EINVAL,
                 "is not an in, out or inout");
    assert_fails(weft_scope_end(), WEFT_EINVAL, "has no matching weft_scope_begin");
    assert_fails(weft_release(null, 1, NULL), WEFT_EINVAL, "has a null pointer");
    assert_fails(weft_wait(), WEFT_EINVAL, "has a null pointer");
}
END_TEST

static int releases;

static void release_count(void *unused)
{
    (void)unused;
    releases++;
}

START_TEST(a_release_is_made_even_if_the_runtime_cannot_start)
{
    setenv("WEFT_WORKERS", "many", 1);
    assert_fails(weft_release(data, 4, release_count), WEFT_ECONFIG, "WEFT_WORKERS");
    assert_fails(weft_release(data, 0, release_count), WEFT_ECONFIG, "WEFT_WORKERS");
    ck_assert_int_eq(releases, 2);
    assert_fails(weft_release((float *)NULL, 4, release_count), WEFT_ECONFIG, "WEFT_WORKERS");
    ck_assert_int_eq(releases, 2);
}
END_TEST

static void careless_cpu(void *const *arg)
{
    weft_task(&nothing, weft_out((long *)arg[0], 1), weft_in2d(data, 2, 2, 1));
}

START_TEST(a_refused_child_fails_the_outer_wait)
{
    static weft_kernel careless = {.name = "careless", .cpu = careless_cpu};
    runtime_start(worker_counts[_i]);
    long x = 0;
    assert_ok(weft_task(&careless, weft_out(&x, 1)));
    assert_fails(weft_wait_on(weft_in(&x, 1)), WEFT_EINVAL, "below the run length");
    assert_fails(weft_wait(), WEFT_EINVAL, "kernel \"nothing\"");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("misuse");
    TCase *tcase = suite_add_case(suite, "misuse");
    add_test_by_workers(tcase, a_null_pointer);
    add_test_by_workers(tcase, an_overflowing_count);
    add_test_by_workers(tcase, a_pitch_below_the_run_length);
    add_test_by_workers(tcase, a_reducer_of_another_type);
    add_test_by_workers(tcase, a_reduce_that_overlaps_another_access);
    tcase_add_test(tcase, a_malformed_option);
    tcase_add_test(tcase, a_task_that_nothing_can_run);
    tcase_add_test(tcase, a_malformed_wait_or_release);
    tcase_add_test(tcase, a_release_is_made_even_if_the_runtime_cannot_start);
    add_test_by_workers(tcase, a_refused_child_fails_the_outer_wait);
    return suite;
}
