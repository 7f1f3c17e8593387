/* Fails each OpenCL call of a program on two devices, in each of the layer's ways.
 *
 *   FAULT_STRIDE   tries only every so many calls (1 tries them all, and takes minutes)
 *   FAULT_FIRST    the first one, from 1
 */
#include "programs.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    BLOCK = 256,
    BLOCKS = 4,
    GRID = BLOCKS * BLOCK + 256,
    APART = 2 * GRID,
    SUM = APART + 2 * BLOCK,
    COUNT = SUM + 1,
    DEFAULT_STRIDE = 97
};

/* Halos, chains, blocks that can be used in place, packed tiles, a reduction and a wait halfway, in too
 * little memory to hold them all. */
static int program_run(bool pinned)
{
#define ON(device) (pinned ? weft_on_device(device) : weft_priority(0))
    for (int i = 0; i < 3; i++) stir_submit(APART, APART + BLOCK, BLOCK, ON(i / 2));
    for (size_t step = 0; step < 2; step++)
        for (size_t block = 0, at = 128; block < BLOCKS; block++, at += BLOCK)
            line_submit(step * GRID + at, (1 - step) * GRID + at, BLOCK, ON(block / 2));
    for (int i = 0; i < 2; i++) {
        update_submit(4, 16, 128, 132 + 4 * (size_t)i, GRID + 4 * (size_t)i, ON(i));
        tally_submit(GRID, BLOCK, SUM, ON(i));
    }
    int status = weft_wait_on(weft_in(cells + SUM, 1));
    for (int i = 0; i < 4; i++) stir_submit(0, GRID, 2 * (size_t)BLOCK, ON(i / 2));
    int last = weft_wait();
    ck_assert_msg(last || !status, "the last wait hid an error");
    return last;
}

enum fault { FAIL_CALL, FAIL_FROM, LOSE_FIRST, LOSE_SECOND, FAIL_COMMAND, FAULTS };
enum mode { DISCRETE, SHARED_MEMORY, RESILIENT, MODES };

static uint64_t progress_of(enum fault fault)
{
    return fault == FAIL_COMMAND ? gpu_layer_count().commands : gpu_layer_count().calls;
}

static void error_check(int status, uint64_t step)
{
    static const char *const causes[] = {"failed with CL_", "held the only copy", "none was found",
                                         "but only 1 is in use"};
    bool clear = false;
    for (int i = 0; i < COUNT_OF(causes); i++) clear |= strstr(weft_error(), causes[i]) != NULL;
    ck_assert_msg(clear, "at step %lu, error %d names no cause: %s", (unsigned long)step, status,
                  weft_error());
}

/* Returns whether the program got as far as the fault. */
static bool fault_try(enum mode mode, enum fault fault, uint64_t step, int *errors)
{
    gpu_layer_settings faulty = gpu_layer_get(), sound = faulty;
    uint64_t *fields[] = {&faulty.fail_call, &faulty.fail_from, &faulty.lose_at, &faulty.lose_at,
                          &faulty.fail_command};
    *fields[fault] = progress_of(fault) + step;
    faulty.lose_device = fault == LOSE_SECOND;
    gpu_layer_set(&faulty);
    programs_start(
        COUNT,
        (weft_config){.workers = 1, .sched = "ws", .device_memory = 7000, .resilient = mode == RESILIENT});
    int status = program_run(mode != RESILIENT);
    if (status) error_check(status, step);
    ck_assert_msg(!status || mode != RESILIENT, "at step %lu: %s", (unsigned long)step, weft_error());
    ck_assert_msg(status || cells_are_right(), "at step %lu the answer is wrong", (unsigned long)step);
    *errors += status != 0;
    programs_stop();
    gpu_layer_set(&sound);
    return progress_of(fault) >= *fields[fault];
}

START_TEST(any_fault_gives_the_answer_or_a_clear_error)
{
    enum mode mode = _i / FAULTS;
    enum fault fault = _i % FAULTS;
    cpu_delay_ns = 2000000;
    LAYER_SET(unified, mode == SHARED_MEMORY);
    LAYER_SET(largest_buffer, 1 << 16);
    uint64_t stride = setting_read("FAULT_STRIDE", DEFAULT_STRIDE),
             first = setting_read("FAULT_FIRST", 1 + 3 * (uint64_t)_i % stride);
    if (fault == FAIL_COMMAND) { /* there are fewer of these */
        stride = (stride + 3) / 4;
        first = (first + 3) / 4;
    }
    int runs = 0, errors = 0;
    capture_begin();
    for (uint64_t step = first; fault_try(mode, fault, step, &errors); step += stride) runs++;
    capture_end();
    printf("mode %d, fault %d: %d runs, %d ended in an error\n", mode, fault, runs, errors);
    if (fault == FAIL_CALL) ck_assert_int_eq(errors, 0);
    if (mode != RESILIENT) ck_assert_int_gt(runs, 0);
}
END_TEST

static void increment_cpu(void *const *arg)
{
    weft_arg(arg, 0, unsigned)++;
}

START_TEST(a_kernel_that_does_not_build_runs_on_the_cpu_with_one_warning)
{
    static weft_kernel broken = {
        .name = "broken", .cpu = increment_cpu, .opencl = "kernel void broken(global uint *x) { slip; }"};
    programs_start(0, (weft_config){.workers = 1, .sched = "ws"});
    capture_begin();
    for (int i = 0; i < 8; i++) weft_task(&broken, weft_inout(cells + i, 1), weft_grid(1));
    while (gpu_layer_count().builds == 0) usleep(100);
    assert_ok(weft_wait());
    const char *log = capture_end();
    assert_contains(log, "will run elsewhere");
    assert_contains(log, "slip");
    ck_assert_uint_eq(occurrences(log, "weft: warning: "), 1);
    for (int i = 0; i < 8; i++) ck_assert_uint_eq(cells[i], 1);
    programs_stop();
}
END_TEST

/* A parameter of the program's own type is measured by a kernel, before the first task. */
START_TEST(a_failed_measurement_blocks_no_later_command)
{
    static weft_kernel measured = {.name = "measured",
                                   .cpu = increment_cpu,
                                   .opencl =
                                       "typedef uint cell; kernel void measured(global cell *x) { ++*x; }"};
    programs_start(0, (weft_config){.workers = 1, .sched = "ws"});
    capture_begin();
    LAYER_SET(fail_command, gpu_layer_count().commands + 1);
    weft_task(&measured, weft_inout(cells, 1), weft_grid(1), weft_on_device(0));
    weft_wait();
    stir_submit(BLOCK, 2 * (size_t)BLOCK, BLOCK, weft_on_device(0));
    assert_ok(weft_wait());
    capture_end();
    programs_stop();
}
END_TEST

START_TEST(a_refused_launch_is_tried_again)
{
    programs_start(2 * (size_t)BLOCK, (weft_config){0});
    stir_submit(0, BLOCK, BLOCK, weft_on_device(0));
    assert_ok(weft_drain());
    capture_begin();
    LAYER_SET(fail_call, gpu_layer_count().calls + 1);
    stir_submit(0, BLOCK, BLOCK, weft_on_device(0));
    programs_finish();
    assert_contains(capture_end(), "will be tried again");
    programs_stop();
}
END_TEST

START_TEST(a_lost_device_is_retired_and_its_only_copy_is_missed)
{
    bool resilient = _i;
    programs_start(2 * (size_t)BLOCK, (weft_config){.resilient = resilient});
    stir_submit(0, BLOCK, BLOCK, weft_on_device(0));
    assert_ok(weft_drain());
    LAYER_SET(lose_at, gpu_layer_count().calls + 1);
    capture_begin();
    if (!resilient) {
        assert_fails(weft_wait(), WEFT_EDEVICE, "it held the only copy of some bytes");
        cells_fill();
    }
    for (int i = 0; i < 8; i++) stir_submit(0, BLOCK, BLOCK, weft_on(WEFT_OPENCL));
    programs_finish();
    stir_submit(0, BLOCK, BLOCK, weft_on_device(0));
    assert_fails(weft_wait(), WEFT_EDEVICE, "the device is lost");
    ck_assert_uint_eq(occurrences(capture_end(), "warning: device 0 is lost"), 1);
    programs_stop();
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("faults");
    TCase *tcase = suite_add_case(suite, "recovery");
    tcase_add_test(tcase, a_kernel_that_does_not_build_runs_on_the_cpu_with_one_warning);
    tcase_add_test(tcase, a_failed_measurement_blocks_no_later_command);
    tcase_add_test(tcase, a_refused_launch_is_tried_again);
    tcase_add_loop_test(tcase, a_lost_device_is_retired_and_its_only_copy_is_missed, 0, 2);
    tcase_add_loop_test(suite_add_case(suite, "sweep"), any_fault_gives_the_answer_or_a_clear_error, 0,
                        MODES * FAULTS);
    return suite;
}
