/* What the back end does for a discrete GPU, as the layer sees it: overlap, thrift, and failure. */
#include "folder.h"
#include "rig.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COUNT = 1024 };

static const weft_kernel add = {
    .name = "add",
    .opencl = "kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }",
};

static int x[COUNT], y[COUNT];

static int add_launch(void *buffer, size_t first, int n)
{
    return LAUNCH(&add, GRID(4), WRITES(buffer, int, first, 4), VALUE(int, n));
}

/* Leaves a kernel running on the buffer until gpu_layer_hurry, and returns its number. */
static size_t kernel_hold(void *buffer)
{
    LAYER_SET(kernel_us, FOREVER_US);
    assert_accepted(add_launch(buffer, 0, 1));
    LAYER_SET(kernel_us, 0);
    return rig.accepted - 1;
}

START_TEST(transfers_finish_while_a_kernel_runs)
{
    void *busy = rig_buffer(x, sizeof x);
    size_t kernel = kernel_hold(busy);
    x[7] = 7;
    assert_accepted(rig_download(y, rig_buffer(x, sizeof x), 0, sizeof y));
    assert_accepted(rig_await(rig.accepted - 1));
    ck_assert(y[7] == 7 && !rig.report_of[kernel]);
    ck_assert_uint_eq(gpu_layer_count().pageable, 0);
    gpu_layer_hurry();
}
END_TEST

START_TEST(a_busy_buffer_is_reached_through_staging)
{
    void *busy = rig_buffer(x, sizeof x);
    size_t kernel = kernel_hold(busy);
    assert_accepted(rig_upload(busy, 400, &(int){5}, sizeof(int)));
    /* Uploads run in order, so this one ends only if the last did not wait for the kernel. */
    rig_buffer(x, sizeof x);
    assert_accepted(rig_await(rig.accepted - 1));
    ck_assert(!rig.report_of[kernel]);
    gpu_layer_hurry();
    assert_accepted(rig_settle());

    /* Nor does a slow download hold up the next kernel on its buffer. */
    LAYER_SET(transfer_us_per_mib, FOREVER_US << 10);
    assert_accepted(add_launch(busy, 100, 1));
    assert_accepted(rig_download(y, busy, 400, sizeof(int)));
    assert_accepted(add_launch(busy, 100, 1));
    assert_accepted(rig_await(rig.accepted - 1));
    ck_assert(!rig.report_of[rig.accepted - 2]);
    gpu_layer_hurry();
    assert_accepted(rig_settle());
    ck_assert_int_eq(y[0], 6);
    ck_assert_uint_eq(gpu_layer_count().copied, 2 * sizeof(int));
}
END_TEST

START_TEST(a_large_download_behind_a_kernel_does_not_block)
{
    const size_t size = 40 << 20;
    int *large = calloc(size, 1);
    void *buffer = rig_buffer(large, size);
    kernel_hold(buffer);
    assert_accepted(rig_download(large, buffer, 0, size));
    assert_accepted(rig_poll(true));
    gpu_layer_hurry();
    assert_accepted(rig_settle());
    ck_assert_int_eq(large[3], 1);
    ck_assert_uint_eq(gpu_layer_count().downloaded, size);
    free(large);
}
END_TEST

START_TEST(a_chain_of_launches_asks_the_driver_for_nothing_else)
{
    enum { LAUNCHES = 1000 };
    void *buffer = rig_buffer(x, sizeof x);
    assert_accepted(add_launch(buffer, 1, 2));
    gpu_layer_counts before = gpu_layer_count();
    for (int i = 0; i < LAUNCHES; i++) assert_accepted(add_launch(buffer, 1, 2));
    ck_assert_uint_eq(gpu_layer_count().calls - before.calls, LAUNCHES);
    ck_assert_uint_eq(gpu_layer_count().events_awaited, before.events_awaited);
    rig_fetch(y, buffer, sizeof y);
    ck_assert_int_eq(y[1], 2 * LAUNCHES + 2);
    ck_assert_uint_eq(gpu_layer_count().callbacks, 0);
}
END_TEST

START_TEST(blocking_kernels_need_no_wait_lists)
{
    LAYER_SET(kernel_us, 20000);
    assert_accepted(rig_try_open((weft_device_host){.blocking_kernels = true}));
    void *buffer = rig_buffer(x, sizeof x);
    assert_accepted(add_launch(buffer, 0, 3));
    assert_accepted(rig_poll(false));
    ck_assert_uint_eq(rig.reported, 2);
    rig_fetch(y, buffer, sizeof y);
    ck_assert(y[0] == 3 && gpu_layer_count().events_awaited == 0);
    rig_close();
}
END_TEST

START_TEST(a_late_callback_finds_the_device_closed)
{
    LAYER_SET(callback_delay_us, 100000);
    rig_open();
    kernel_hold(rig_buffer(x, sizeof x));
    assert_accepted(rig_await(0));
    assert_accepted(rig_poll(true));
    ck_assert_uint_eq(gpu_layer_count().callbacks, 1);
    gpu_layer_hurry();
    rig_close();
    int wakes = latch_count(&rig.wakes);
    usleep(300000);
    ck_assert_int_eq(latch_count(&rig.wakes), wakes);
}
END_TEST

START_TEST(memory_runs_out_at_allocation_and_staging_gives_way)
{
    LAYER_SET(memory, 16 * sizeof x);
    assert_accepted(rig_try_open((weft_device_host){.memory_limit = _i ? 15 * sizeof x : 0}));
    void *busy = rig_buffer(x, sizeof x), *extra;
    assert_accepted(add_launch(busy, 0, 1));
    assert_accepted(rig_upload(busy, 0, x, sizeof x));
    ck_assert_uint_eq(gpu_layer_count().memory_used, 2 * sizeof x);
    for (int i = 1; i < 16 - _i; i++) rig_allocate(sizeof x);
    ck_assert_uint_eq(gpu_layer_count().peak_memory, (16 - _i) * sizeof x);
    assert_refused(rig_try_allocate(2 * sizeof x, &extra), WEFT_ENOMEM, "CL_MEM_OBJECT_ALLOCATION_FAILURE");
    assert_accepted(rig_settle());
    rig_close();
}
END_TEST

START_TEST(a_forked_child_finds_no_device)
{
    pid_t child = check_fork();
    weft_device_info info;
    if (!child) _exit(opencl_backend.discover(&info, 1));
    int status;
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
}
END_TEST

START_TEST(asking_what_is_supported_starts_no_driver)
{
    ck_assert(opencl_backend.supports(&add, true));
    ck_assert(!gpu_layer_is_active());
    setenv("OCL_ICD_VENDORS", "/nonexistent/none.icd", 1);
    weft_device_info info;
    ck_assert_int_eq(opencl_backend.discover(&info, 1), 0);
}
END_TEST

/* ---- Faults ---- */

static int calls;

static int nothing_enqueue(void *queue, void *const *arg)
{
    (void)queue, (void)arg;
    calls++;
    return 0;
}

/* Every route of the back end, with each refused command tried again as a runtime would. */
static int workload_run(const char *cache)
{
#define STEP(call) status = status ? status : !(call) ? WEFT_OK : (call)
    static const weft_kernel nothing = {.name = "nothing", .enqueue = nothing_enqueue};
    void *a = NULL, *b = NULL;
    for (int i = 0; i < COUNT; i++) x[i] = i, y[i] = -1;
    calls = 0;
    int status = rig_try_open((weft_device_host){.cache = cache});
    STEP(rig_try_allocate(sizeof x, &a));
    STEP(rig_try_allocate(sizeof x, &b));
    STEP(rig_upload(a, 0, x, sizeof x));
    STEP(LAUNCH(&nothing, NO_GRID, READS(a, int, 0, 1)));
    STEP(add_launch(a, 1, 1000));
    STEP(rig_copy((weft_copy){{a, 40, 8, 20}, {NULL, (size_t)x, 4, 8}, 4, 2, 2}));
    STEP(rig_copy((weft_copy){{b, 0, 0, 0}, {a, 0, 0, 0}, sizeof x, 1, 1}));
    STEP(rig_download(y, b, 0, 20 * sizeof(int)));
    STEP(rig_poll(true));
    STEP(rig_settle());
    if (status) {
        ck_assert(status == WEFT_EDEVICE || status == WEFT_ENOMEM);
        ck_assert_str_ne(opencl_backend.error(rig.device), "");
    } else {
        const int expected[20] = {0, 1001, 1002, 1003, 1004, 5, 6,  7, 8,  9,
                                  0, 11,   1,    13,   14,   2, 16, 3, 18, 19};
        ck_assert_mem_eq(y, expected, sizeof expected);
        ck_assert_int_eq(calls, 1);
    }
    rig_close();
    return status;
}

enum fault { FAIL_CALL, FAIL_FROM, LOSE_AT, FAIL_COMMAND, FAULTS };

/* Returns whether the workload got as far as the fault. */
static bool fault_try(enum fault fault, uint64_t step, const char *cache, int *failures)
{
    gpu_layer_settings faulty = gpu_layer_get(), sound = faulty;
    uint64_t *fields[] = {&faulty.fail_call, &faulty.fail_from, &faulty.lose_at, &faulty.fail_command};
    *fields[fault] = step + (fault == FAIL_COMMAND ? gpu_layer_count().commands : gpu_layer_count().calls);
    gpu_layer_set(&faulty);
    *failures += workload_run(cache) != WEFT_OK;
    gpu_layer_set(&sound);
    return (fault == FAIL_COMMAND ? gpu_layer_count().commands : gpu_layer_count().calls) >= *fields[fault];
}

START_TEST(any_fault_gives_the_answer_or_an_error)
{
    const char *cache = folder_path("cache");
    LAYER_SET(unified, _i >= FAULTS);
    LAYER_SET(largest_buffer, 1 << 16);
    assert_accepted(workload_run(cache));
    int failures = 0;
    uint64_t stride = _i % FAULTS == FAIL_COMMAND ? 1 : setting_read("FAULT_STRIDE", 7);
    for (uint64_t step = 1 + _i % stride; fault_try(_i % FAULTS, step, cache, &failures);) step += stride;
    ck_assert_int_gt(failures, 0);
}
END_TEST

START_TEST(a_fault_in_a_build_is_not_remembered)
{
    static const weft_kernel typed = {
        .name = "typed",
        .opencl = "typedef int number; kernel void typed(number n) {}",
    };
    for (uint64_t step = 1, reached = true; reached; step += setting_read("FAULT_STRIDE", 7)) {
        rig_open();
        LAYER_SET(fail_call, gpu_layer_count().calls + step);
        int status = LAUNCH(&typed, GRID(1), VALUE(float, 1));
        reached = gpu_layer_count().calls >= gpu_layer_get().fail_call;
        LAYER_SET(fail_call, 0);
        ck_assert_int_eq(status, reached ? WEFT_EDEVICE : WEFT_EINVAL);
        if (step % 4 == 1)
            assert_refused(LAUNCH(&typed, GRID(1), VALUE(float, 1)), WEFT_EINVAL, "of 4 bytes");
        rig_close();
    }
}
END_TEST

START_TEST(a_device_lost_while_idle_is_found_out)
{
    void *buffer = rig_allocate(sizeof x);
    LAYER_SET(lose_at, gpu_layer_count().calls + 1);
    assert_refused(rig_upload(buffer, 0, x, sizeof x), WEFT_EDEVICE, "CL_OUT_OF_RESOURCES");
    assert_refused(rig_poll(false), WEFT_EDEVICE, "CL_OUT_OF_RESOURCES");
}
END_TEST

START_TEST(nothing_behind_a_failed_command_is_reported)
{
    void *buffer = rig_buffer(x, sizeof x);
    assert_accepted(rig_settle());
    LAYER_SET(fail_command, gpu_layer_count().commands + 1);
    assert_accepted(add_launch(buffer, 0, 1));
    assert_accepted(rig_download(y, buffer, 0, sizeof y));
    assert_refused(rig_settle(), WEFT_EDEVICE, "a kernel or copy failed with CL_OUT_OF_RESOURCES");
    ck_assert(rig.reported == 1 && y[0] == 0);
}
END_TEST

START_TEST(a_loss_waits_for_transfers_that_still_use_the_host)
{
    LAYER_SET(unified, 1);
    rig_open();
    void *buffer = rig_allocate(sizeof x), *other = rig_allocate(sizeof x);
    LAYER_SET(fail_command, gpu_layer_count().commands + 1);
    assert_accepted(add_launch(buffer, 0, 1));
    LAYER_SET(transfer_us_per_mib, 100000 * ((1 << 20) / sizeof y));
    assert_accepted(rig_download(y, other, 0, sizeof y));
    uint64_t waits = gpu_layer_count().waits;
    assert_refused(rig_settle(), WEFT_EDEVICE, "failed with");
    ck_assert_uint_eq(gpu_layer_count().waits, waits + 1);
    rig_close();
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("discrete");
    TCase *open = rig_add_case(suite, "open device");
    tcase_add_test(open, transfers_finish_while_a_kernel_runs);
    tcase_add_test(open, a_busy_buffer_is_reached_through_staging);
    tcase_add_test(open, a_large_download_behind_a_kernel_does_not_block);
    tcase_add_test(open, a_chain_of_launches_asks_the_driver_for_nothing_else);
    tcase_add_test(open, a_forked_child_finds_no_device);
    tcase_add_test(open, a_device_lost_while_idle_is_found_out);
    tcase_add_test(open, nothing_behind_a_failed_command_is_reported);
    TCase *closed = suite_add_case(suite, "own device");
    tcase_add_test(closed, blocking_kernels_need_no_wait_lists);
    tcase_add_test(closed, a_late_callback_finds_the_device_closed);
    tcase_add_loop_test(closed, memory_runs_out_at_allocation_and_staging_gives_way, 0, 2);
    tcase_add_test(closed, asking_what_is_supported_starts_no_driver);
    tcase_add_test(closed, a_loss_waits_for_transfers_that_still_use_the_host);
    TCase *faults = suite_add_case(suite, "faults");
    tcase_add_unchecked_fixture(faults, folder_create, folder_remove);
    tcase_add_loop_test(faults, any_fault_gives_the_answer_or_an_error, 0, 2 * FAULTS);
    tcase_add_test(faults, a_fault_in_a_build_is_not_remembered);
    return suite;
}
