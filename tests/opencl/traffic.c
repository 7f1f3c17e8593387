/* Which bytes move, and when, as the layer counts them on two devices. */
#include "programs.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define FIRST weft_on_device(0)

/* ---- Halos ---- */

enum { BLOCKS = 6, LINE = 6000, SIDE = 18, GRID = (SIDE + 2) * (SIDE + 2) * (SIDE + 2), STEPS = 6 };

static void line_step(int step, int unused)
{
    (void)unused;
    size_t from = step % 2 * (size_t)GRID, to = GRID - from, count = LINE / BLOCKS;
    for (int block = 0; block < BLOCKS; block++)
        line_submit(from + 1 + block * count, to + 1 + block * count, count,
                    weft_on_device(2 * block / BLOCKS));
}

/* The devices meet across `axis`, and each has several blocks along that axis and along the next. */
static void box_step(int step, int axis)
{
    const size_t pitches[3] = {1, SIDE + 2, (size_t)(SIDE + 2) * (SIDE + 2)};
    size_t size[3] = {SIDE, SIDE, SIDE}, from = step % 2 * (size_t)GRID, to = GRID - from;
    int next = (axis + 1) % 3;
    size[axis] /= BLOCKS;
    size[next] /= 2;
    for (int block = 0; block < 2 * BLOCKS; block++) {
        size_t at = pitches[0] + pitches[1] + pitches[2] + block / 2 * size[axis] * pitches[axis] +
                    block % 2 * size[next] * pitches[next];
        box_submit(from + at, to + at, size, pitches[1], pitches[2], weft_on_device(block / BLOCKS));
    }
}

/* A halo passes through the host, and may pass through a staging buffer on each device. */
static void halos_check(void (*step_submit)(int step, int axis), int axis, size_t face_cells)
{
    programs_start(2 * (size_t)GRID, (weft_config){0});
    for (int step = 0; step < 4; step++) step_submit(step, axis);
    assert_ok(weft_drain());
    gpu_layer_counts before = gpu_layer_count();
    for (int step = 0; step < STEPS; step++) step_submit(step, axis);
    assert_ok(weft_drain());
    gpu_layer_counts after = gpu_layer_count();
    size_t halos = face_cells * CELL * 2 * STEPS;
    ck_assert_uint_eq(after.uploaded - before.uploaded, halos);
    ck_assert_uint_eq(after.downloaded - before.downloaded, halos);
    ck_assert_uint_le(after.copied - before.copied, 2 * halos);

    /* Nor does the final wait fetch a grid before its last step. */
    for (int step = 0; step < STEPS; step++) step_submit(step, axis);
    programs_finish();
    ck_assert_uint_le(gpu_layer_count().downloaded - after.downloaded, halos + 2 * (size_t)GRID * CELL);
    programs_stop();
}

START_TEST(a_line_moves_only_its_halos)
{
    halos_check(line_step, 0, 1);
}
END_TEST

START_TEST(a_box_moves_only_its_halos)
{
    halos_check(box_step, _i, (size_t)SIDE * SIDE);
}
END_TEST

/* ---- Overlap ---- */

enum { COUNT = 1024, BYTES = COUNT * CELL, TASKS = 8 };

#define COUNT_AWAIT(field, value) \
    while (gpu_layer_count().field < (uint64_t)(value)) usleep(100)

static void kernels_release(void)
{
    LAYER_SET(kernel_us, 0);
    gpu_layer_hurry();
}

START_TEST(successors_and_their_inputs_queue_behind_a_running_kernel)
{
    programs_start((size_t)(TASKS + 1) * COUNT, (weft_config){0});
    LAYER_SET(kernel_us, FOREVER_US);
    for (size_t i = 1; i <= TASKS; i++) stir_submit(i * COUNT, 0, COUNT, FIRST);
    COUNT_AWAIT(launches, TASKS);
    ck_assert_uint_eq(gpu_layer_count().uploaded, (size_t)(TASKS + 1) * BYTES);
    ck_assert_uint_eq(gpu_layer_count().pageable, 0);
    kernels_release();
    programs_finish();
    ck_assert_uint_eq(gpu_layer_count().downloaded, BYTES);
    programs_stop();
}
END_TEST

/* Overlapping reads give each task edges from many steps back, and joins. */
START_TEST(many_steps_of_a_stencil_queue_behind_a_running_kernel)
{
    enum { BANDS = 4, LEAST_DEPTH = 64 };
    programs_start(2 * (size_t)GRID, (weft_config){0});
    uint64_t before = 0;
    for (size_t step = 0; step < 40; step++) {
        if (step == 4) {
            assert_ok(weft_drain());
            before = gpu_layer_count().launches;
            LAYER_SET(kernel_us, FOREVER_US);
        }
        for (size_t at = 1, from = step % 2 * GRID; at < (size_t)BANDS * COUNT; at += COUNT)
            line_submit(from + at, GRID - from + at, COUNT, FIRST);
    }
    COUNT_AWAIT(launches, before + LEAST_DEPTH);
    kernels_release();
    programs_finish();
    programs_stop();
}
END_TEST

START_TEST(blocking_kernels_wait_for_each_launch)
{
    setenv("WEFT_BLOCKING_KERNELS", "1", 1);
    programs_start((size_t)(TASKS + 1) * COUNT, (weft_config){0});
    LAYER_SET(kernel_us, 1000);
    for (size_t i = 1; i <= TASKS; i++) stir_submit(i * COUNT, 0, COUNT, FIRST);
    programs_finish();
    ck_assert_uint_eq(gpu_layer_count().events_awaited, 0);
    programs_stop();
}
END_TEST

/* Leaves the count there, before the released kernels can add to it. */
static void *download_await(void *bytes)
{
    COUNT_AWAIT(downloaded, *(size_t *)bytes);
    *(size_t *)bytes = gpu_layer_count().downloaded;
    kernels_release();
    return NULL;
}

static latch all_submitted;

static void delay_cpu(void *const *arg)
{
    (void)arg;
    latch_await(&all_submitted, 1);
}

/* The second device stays busy until the first one's result has started for home. */
START_TEST(results_go_back_while_other_tasks_run)
{
    bool for_a_reader = _i;
    programs_start(6 * (size_t)COUNT, (weft_config){.workers = for_a_reader ? 2 : 1});
    LAYER_SET(kernel_us, FOREVER_US);
    stir_submit(0, COUNT, COUNT, weft_on_device(1));
    stir_submit(0, 4 * (size_t)COUNT, COUNT, weft_on_device(1));
    COUNT_AWAIT(launches, 2);
    LAYER_SET(kernel_us, 0);
    /* This holds the first device's task back until its reader is known, or a lone worker is in its wait. */
    static weft_kernel delay = {.name = "delay", .cpu = delay_cpu};
    assert_ok(weft_task(&delay, weft_inout(cells + 2 * (size_t)COUNT, COUNT), weft_priority(1)));
    stir_submit(2 * (size_t)COUNT, 3 * (size_t)COUNT, COUNT, FIRST);
    /* The reader also waits for the second device, whose input it overwrites. */
    if (for_a_reader) stir_submit(3 * (size_t)COUNT + COUNT / 2, 0, COUNT / 2, weft_on(WEFT_CPU));
    latch_raise(&all_submitted);

    pthread_t watcher;
    size_t early = for_a_reader ? BYTES / 2 : BYTES;
    ck_assert_int_eq(pthread_create(&watcher, NULL, download_await, &early), 0);
    if (for_a_reader) pthread_join(watcher, NULL);
    if (for_a_reader) ck_assert_uint_eq(early, BYTES / 2);
    programs_finish();
    if (!for_a_reader) pthread_join(watcher, NULL);
    programs_stop();
}
END_TEST

/* ---- Shared memory ---- */

enum { LARGE = 1 << 15, LARGE_BYTES = LARGE * CELL };

START_TEST(shared_memory_is_used_in_place)
{
    LAYER_SET(unified, 1);
    LAYER_SET(kernel_us, 500);
    programs_start(3 * (size_t)LARGE, (weft_config){0});
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 3; i++) stir_submit(0, LARGE, LARGE, FIRST);
        stir_submit(LARGE, 0, LARGE, weft_on_device(1));
        stir_submit(0, 2 * (size_t)LARGE, LARGE, weft_on(WEFT_CPU));
        stir_submit(2 * (size_t)LARGE, 2 * (size_t)LARGE, LARGE, FIRST);
        programs_finish();
    }
    gpu_layer_counts counts = gpu_layer_count();
    ck_assert_uint_eq(counts.uploaded + counts.downloaded + counts.copied + counts.peak_memory, 0);
    programs_stop();
}
END_TEST

START_TEST(what_cannot_be_used_in_place_is_copied)
{
    LAYER_SET(unified, 1);
    programs_start(3 * (size_t)LARGE, (weft_config){.resilient = _i == 2});
    const size_t misaligned = LARGE + 1, overlapping = LARGE / 2,
                 targets[] = {misaligned, overlapping, LARGE};
    stir_submit(0, targets[_i], LARGE, FIRST);
    programs_finish();
    ck_assert_uint_eq(gpu_layer_count().downloaded, LARGE_BYTES);
    programs_stop();
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("traffic");
    TCase *tcase = suite_add_case(suite, "traffic");
    tcase_add_test(tcase, a_line_moves_only_its_halos);
    tcase_add_loop_test(tcase, a_box_moves_only_its_halos, 0, 3);
    tcase_add_test(tcase, successors_and_their_inputs_queue_behind_a_running_kernel);
    tcase_add_test(tcase, many_steps_of_a_stencil_queue_behind_a_running_kernel);
    tcase_add_test(tcase, blocking_kernels_wait_for_each_launch);
    tcase_add_loop_test(tcase, results_go_back_while_other_tasks_run, 0, 2);
    tcase_add_test(tcase, shared_memory_is_used_in_place);
    tcase_add_loop_test(tcase, what_cannot_be_used_in_place_is_copied, 0, 3);
    return suite;
}
