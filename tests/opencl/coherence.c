/* Bytes that two devices write in turn, bytes that a device takes with it, and tasks that a device cannot
 * take. */
#include "programs.h"

#include <fenv.h>
#include <pthread.h>
#include <weft/device.h>

enum { LINE = 128, BLOCK = 8 * LINE, DEVICE_BYTES = 3 * BLOCK * CELL / 2 };

#define FILL "kernel void fill(uint value, global uint *x) { x[get_global_id(0)] = value; }"

static void submit_fill(weft_kernel *kernel, unsigned value, size_t first, size_t count, int device)
{
    assert_ok(weft_task(kernel, weft_value(value), weft_out(cells + first, count), weft_grid(count),
                        weft_on_device(device)));
}

static weft_kernel fill = {.name = "fill", .opencl = FILL};

static latch shaped, may_launch;

/* The second call comes just before the launch, when the task has its buffers. */
static void hold_launch(void *const *arg, size_t grid[3], size_t workgroup[3])
{
    (void)arg, (void)grid, (void)workgroup;
    latch_raise(&shaped);
    if (latch_count(&shaped) == 2) latch_await(&may_launch, 1);
}

START_TEST(nothing_is_written_back_over_bytes_that_are_being_written_in_place)
{
    static const weft_version version = {.opencl = FILL, .geometry = hold_launch};
    static weft_kernel held = {.name = "fill", .versions = &version, .version_count = 1};
    LAYER_SET(unified, 1);
    programs_start(0, (weft_config){.device_memory = DEVICE_BYTES});
    submit_fill(&fill, 1, 1, BLOCK - 1, 0); /* unaligned, so it stays on the device */
    assert_ok(weft_drain());
    submit_fill(&held, 2, BLOCK - LINE, LINE, 1);
    latch_await(&shaped, 2);

    uint64_t before = gpu_layer_count().downloaded;
    submit_fill(&fill, 3, BLOCK + 1, BLOCK - 1, 0); /* evicts the first */
    assert_ok(weft_wait_on(weft_in(cells + BLOCK + 1, 1), weft_in(cells + 1, 1)));
    ck_assert_uint_eq(gpu_layer_count().downloaded - before, (size_t)(BLOCK - 1 - LINE + 1) * CELL);
    latch_raise(&may_launch);
    assert_ok(weft_wait());
    ck_assert(cells[BLOCK - LINE - 1] == 1 && cells[BLOCK - LINE] == 2 && cells[BLOCK - 1] == 2);
    programs_stop();
}
END_TEST

static void increment_cpu(void *const *arg)
{
    weft_arg(arg, 0, unsigned)++;
}

static void reduce_in_a_child(void *const *arg)
{
    static weft_kernel count = {.name = "count", .cpu = increment_cpu};
    weft_task(&count, weft_reduce(cells, weft_arg(arg, 1, size_t), &weft_sum_u32));
}

START_TEST(children_reduce_into_what_a_device_has_written)
{
    static weft_kernel parent = {.name = "parent", .cpu = reduce_in_a_child};
    size_t count = _i ? LINE : 1;
    programs_start(0, (weft_config){0});
    submit_fill(&fill, 100, 0, count, 0);
    weft_task(&parent, weft_reduce(cells, count, &weft_sum_u32), weft_value(count));
    assert_ok(weft_wait());
    ck_assert_uint_eq(cells[0], 101);
    programs_stop();
}
END_TEST

/* The one worker takes the tasks by priority, so the device's turn comes last. */
START_TEST(a_scope_hands_back_what_an_earlier_task_commuted_on_after_its_own)
{
    static weft_kernel on_cpu = {.name = "increment", .cpu = increment_cpu},
                       on_device = {.name = "increment",
                                    .opencl = "kernel void increment(global uint *x) { ++*x; }"};
    unsigned *x = cells, *gate = cells + 1, *other = cells + 2;
    programs_start(0, (weft_config){.workers = 1});
    weft_task(&on_cpu, weft_inout(gate, 1), weft_priority(-1));
    weft_task(&on_device, weft_commute(x, 1), weft_after(weft_in(gate, 1)), weft_grid(1));
    assert_ok(weft_scope_begin());
    weft_task(&on_cpu, weft_commute(x, 1), weft_priority(1));
    weft_task(&on_cpu, weft_inout(other, 1), weft_after(weft_in(x, 1)));
    assert_ok(weft_scope_end());
    ck_assert_uint_eq(*x, 2);
    programs_stop();
}
END_TEST

/* ---- Loss ---- */

#define assert_lost(call) assert_fails(call, WEFT_EDEVICE, "it held the only copy of some bytes")

static void copy_cpu(void *const *arg)
{
    weft_arg(arg, 0, unsigned) = weft_arg(arg, 1, unsigned);
}

static weft_kernel copy = {.name = "copy", .cpu = copy_cpu};

static void leave_block_on_device(void)
{
    programs_start(0, (weft_config){.workers = 2});
    submit_fill(&fill, 42, 0, BLOCK, 0);
    assert_ok(weft_drain());
}

/* The runtime finds out at its next call. */
static void lose_device(void)
{
    LAYER_SET(lose_at, gpu_layer_count().calls + 1);
}

static void *read_in_a_scope(void *unused)
{
    unsigned seen = 0;
    assert_ok(weft_scope_begin());
    weft_task(&copy, weft_out(&seen, 1), weft_in(cells, 1));
    assert_lost(weft_scope_end());
    return unused;
}

static void *wait_twice(void *unused)
{
    assert_lost(weft_wait());
    assert_ok(weft_wait());
    return unused;
}

static void *wait_on_a_cell(void *unused)
{
    assert_lost(weft_wait_on(weft_in(cells, 1)));
    return unused;
}

static void *(*const hearers[])(void *) = {read_in_a_scope, wait_on_a_cell, wait_twice};

static void on_another_thread(void *(*body)(void *))
{
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, body, NULL), 0);
    ck_assert_int_eq(pthread_join(thread, NULL), 0);
}

START_TEST(the_writer_is_told_of_a_loss_whoever_hears_first)
{
    leave_block_on_device();
    lose_device();
    if (_i < COUNT_OF(hearers)) {
        on_another_thread(hearers[_i]);
    } else {
        hearers[_i - COUNT_OF(hearers)](NULL);
    }
    unsigned seen = 0, unrelated = 0, one = 1;
    assert_ok(weft_scope_begin());
    weft_task(&copy, weft_out(&unrelated, 1), weft_value(one));
    weft_task(&copy, weft_out(cells + 1, 1), weft_value(one));
    assert_ok(weft_scope_end());
    assert_ok(weft_wait_on(weft_in(cells + 1, 1)));
    assert_lost(weft_wait_on(weft_in(cells + 2, 1)));
    weft_task(&copy, weft_out(&seen, 1), weft_in(cells + 2, 1));
    assert_lost(weft_wait());
    ck_assert(unrelated == 1 && cells[1] == 1);

    cells[2] = 7;
    weft_task(&copy, weft_out(&seen, 1), weft_in(cells + 2, 1));
    assert_ok(weft_wait());
    ck_assert_uint_eq(seen, 7);
    programs_stop();
}
END_TEST

START_TEST(a_scope_that_read_the_bytes_before_they_were_lost_cannot_hand_them_back)
{
    leave_block_on_device();
    assert_ok(weft_scope_begin());
    static weft_kernel look = {.name = "look", .opencl = "kernel void look(global const uint *x) {}"};
    weft_task(&look, weft_in(cells, BLOCK), weft_grid(1), weft_on_device(0));
    assert_ok(weft_drain());
    lose_device();
    assert_lost(weft_scope_end());
    assert_lost(weft_wait());
    programs_stop();
}
END_TEST

static void *hear_nothing(void *unused)
{
    assert_ok(weft_wait());
    return unused;
}

static void fill_in_a_child(void *const *arg)
{
    (void)arg;
    submit_fill(&fill, 42, 0, BLOCK, 0);
}

START_TEST(a_scope_owns_what_its_tasks_children_left_on_a_device)
{
    static weft_kernel parent = {.name = "parent", .cpu = fill_in_a_child};
    programs_start(0, (weft_config){.workers = 2});
    assert_ok(weft_scope_begin());
    weft_task(&parent, weft_out(cells, BLOCK));
    assert_ok(weft_drain());
    lose_device();
    on_another_thread(hear_nothing);
    assert_lost(weft_scope_end());
    assert_ok(weft_wait());
    programs_stop();
}
END_TEST

static void read_after_the_loss(void *const *arg)
{
    (void)arg;
    lose_device();
    wait_on_a_cell(NULL);
    read_in_a_scope(NULL);
}

START_TEST(children_do_not_read_what_was_lost_after_their_parent_began)
{
    static weft_kernel parent = {.name = "parent", .cpu = read_after_the_loss};
    leave_block_on_device();
    weft_task(&parent, weft_after(weft_in(cells, BLOCK)));
    assert_lost(weft_wait());
    programs_stop();
}
END_TEST

/* ---- Limits ---- */

#define INCREMENT "kernel void increment(global uint *x, local char *room) { if (!get_global_id(0)) ++*x; }"

static latch offered;

static void note_offer(void *const *arg, size_t grid[3], size_t workgroup[3])
{
    (void)arg, (void)grid, (void)workgroup;
    latch_raise(&offered);
}

START_TEST(a_task_that_no_device_can_take_runs_on_the_cpu)
{
    static const weft_version version = {.opencl = INCREMENT, .geometry = note_offer};
    static weft_kernel increment = {
        .name = "increment", .cpu = increment_cpu, .versions = &version, .version_count = 1};
    programs_start(0, (weft_config){.workers = 1, .sched = "ws"});
    weft_task(&increment, weft_inout(cells, 1), weft_local(8), weft_grid(512), weft_workgroup(512));
    latch_await(&offered, 1); /* the one worker is this thread, so a device has it first */
    assert_ok(weft_wait());
    ck_assert_uint_eq(cells[0], 1);

    weft_task(&increment, weft_inout(cells, 1), weft_local(8), weft_grid(512), weft_workgroup(512),
              weft_on(WEFT_OPENCL));
    assert_fails(weft_wait(), WEFT_EINVAL, "is too large");
    programs_stop();
}
END_TEST

static void note_mode_cpu(void *const *arg)
{
    weft_arg(arg, 1, unsigned) = (unsigned)fegetround();
}

START_TEST(a_generated_kernel_stays_off_devices_in_another_rounding_mode)
{
    static const weft_version version = {.opencl = WEFT_GENERATED_MARK "/* needs: floats */\n" FILL};
    static weft_kernel generated = {
        .name = "fill", .cpu = note_mode_cpu, .versions = &version, .version_count = 1};
    programs_start(0, (weft_config){.workers = 1, .sched = "ws"});
    fesetround(FE_UPWARD);
    for (int i = 0; i < LINE; i++)
        weft_task(&generated, weft_value(1U), weft_out(cells + i, 1), weft_grid(1));
    assert_ok(weft_wait());
    for (int i = 0; i < LINE; i++) ck_assert_uint_eq(cells[i], FE_UPWARD);
    weft_task(&generated, weft_value(1U), weft_out(cells, 1), weft_grid(1), weft_on(WEFT_OPENCL));
    assert_fails(weft_wait(), WEFT_EINVAL, "cannot follow this thread's rounding mode");

    submit_fill(&fill, 5, 0, 1, 0); /* written by hand */
    assert_ok(weft_wait());
    ck_assert_uint_eq(cells[0], 5);
    programs_stop();
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("coherence");
    TCase *tcase = suite_add_case(suite, "coherence");
    tcase_add_test(tcase, nothing_is_written_back_over_bytes_that_are_being_written_in_place);
    tcase_add_loop_test(tcase, children_reduce_into_what_a_device_has_written, 0, 2);
    tcase_add_test(tcase, a_scope_hands_back_what_an_earlier_task_commuted_on_after_its_own);
    /* The writer's own weft_wait would be no first hearer, so that one is left out. */
    tcase_add_loop_test(tcase, the_writer_is_told_of_a_loss_whoever_hears_first, 0,
                        2 * COUNT_OF(hearers) - 1);
    tcase_add_test(tcase, a_scope_that_read_the_bytes_before_they_were_lost_cannot_hand_them_back);
    tcase_add_test(tcase, a_scope_owns_what_its_tasks_children_left_on_a_device);
    tcase_add_test(tcase, children_do_not_read_what_was_lost_after_their_parent_began);
    tcase_add_test(tcase, a_task_that_no_device_can_take_runs_on_the_cpu);
    tcase_add_test(tcase, a_generated_kernel_stays_off_devices_in_another_rounding_mode);
    return suite;
}
