/* Data that is larger than a device's memory. */
#include "programs.h"

enum { ORDER = 8, TILE_BYTES = ORDER * ORDER * CELL };

#define ON_DEVICE weft_on(WEFT_OPENCL)

static size_t tiles;

static size_t tile_at(size_t matrix, size_t i, size_t j)
{
    return ((matrix * tiles + i) * ORDER * tiles + j) * ORDER;
}

static void product_submit(void)
{
    for (size_t i = 0; i < tiles; i++)
        for (size_t j = 0; j < tiles; j++)
            for (size_t k = 0; k < tiles; k++)
                update_submit(ORDER, ORDER * tiles, tile_at(0, i, k), tile_at(1, j, k), tile_at(2, i, j),
                              ON_DEVICE);
}

/* The graph of a factorisation, with one kernel for all its steps. */
static void cholesky_submit(void)
{
    for (size_t k = 0; k < tiles; k++)
        for (size_t j = k; j < tiles; j++)
            for (size_t i = j; i < tiles; i++)
                update_submit(ORDER, ORDER * tiles, tile_at(0, i, k), tile_at(0, j, k), tile_at(0, i, j),
                              ON_DEVICE);
}

static latch meeting;

static int meet_enqueue(void *queue, void *const *arg)
{
    (void)queue, (void)arg;
    latch_meet(&meeting, 2);
    return 0;
}

static weft_kernel meet = {.name = "meet", .enqueue = meet_enqueue};

/* Returns the tiles that moved. The device is held until all tasks are in, so that it can see them all. */
static size_t limited_run(void (*submit)(void), size_t room_in_tiles)
{
    size_t limit = room_in_tiles * TILE_BYTES;
    programs_start(tile_at(3, 0, 0), (weft_config){.devices = "0", .device_memory = limit});
    assert_ok(weft_task(&meet, weft_grid(1)));
    submit();
    latch_meet(&meeting, 2);
    programs_finish();
    gpu_layer_counts counts = gpu_layer_count();
    ck_assert_uint_le(counts.peak_memory, limit);
    programs_stop();
    return (counts.uploaded + counts.downloaded) / TILE_BYTES;
}

/* With all in memory, 4 n^2 tiles would move. In the order of submission, it would be over n^3. */
START_TEST(a_product_in_a_quarter_of_its_memory_is_blocked)
{
    tiles = 12;
    size_t moved = limited_run(product_submit, 3 * tiles * tiles / 4);
    if (gpu_layer_is_active()) ck_assert_uint_le(moved, 7 * tiles * tiles);
}
END_TEST

START_TEST(a_factorisation_in_a_quarter_of_its_memory_is_blocked)
{
    tiles = 24;
    size_t moved = limited_run(cholesky_submit, tiles * (tiles + 1) / 2 / 4),
           tasks = tiles * (tiles + 1) * (tiles + 2) / 6;
    if (gpu_layer_is_active()) ck_assert_uint_le(moved, tasks);
}
END_TEST

START_TEST(room_for_one_task_is_enough)
{
    tiles = 4;
    limited_run(_i ? cholesky_submit : product_submit, 3);
}
END_TEST

START_TEST(a_task_that_cannot_fit_runs_on_the_cpu_or_names_both_sizes)
{
    programs_start(2000, (weft_config){.devices = "0", .device_memory = 6000, .workers = 1, .sched = "ws"});
    capture_begin();
    /* The only worker is this thread, which helps once the device has come to the later task. */
    for (int i = 0; i < 4; i++) stir_submit(0, 1000, 1000, weft_priority(1));
    assert_ok(weft_task(&meet, weft_grid(1)));
    latch_meet(&meeting, 2);
    programs_finish();
    const char *log = capture_end();
    assert_contains(log, "will run elsewhere");
    ck_assert_uint_eq(occurrences(log, "warning: "), 1);

    stir_submit(0, 1000, 1000, ON_DEVICE);
    assert_fails(weft_wait(), WEFT_ENOMEM,
                 "it needs 8000 bytes of device memory, but Weft may use only 6000");
    programs_stop();
}
END_TEST

/* The device has less than it says, as when another program uses it too. */
START_TEST(a_failed_allocation_evicts)
{
    tiles = 4;
    programs_start(tile_at(3, 0, 0), (weft_config){.devices = "0"});
    ck_assert_int_eq(weft_device_count(), 1);
    LAYER_SET(largest_buffer, 1 << 30);
    LAYER_SET(memory, 5 * (size_t)TILE_BYTES);
    product_submit();
    programs_finish();
    programs_stop();
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("eviction");
    TCase *tcase = suite_add_case(suite, "eviction");
    tcase_add_test(tcase, a_product_in_a_quarter_of_its_memory_is_blocked);
    tcase_add_test(tcase, a_factorisation_in_a_quarter_of_its_memory_is_blocked);
    tcase_add_loop_test(tcase, room_for_one_task_is_enough, 0, 2);
    tcase_add_test(tcase, a_task_that_cannot_fit_runs_on_the_cpu_or_names_both_sizes);
    tcase_add_test(tcase, a_failed_allocation_evicts);
    return suite;
}
