/* Copies and launches take effect as if run in the order given. */
#include "rig.h"

#include <stdlib.h>
#include <string.h>
#include <weft/opencl.h>

static const weft_kernel mix = {
    .name = "mix_bytes",
    .opencl = SOURCE(kernel void mix_bytes(global const uchar *from, global uchar *to, uint n, uchar salt) {
        for (uint i = 0; i < n; i++) to[i] = to[i] * 3 + from[i] + salt;
    }),
};

static uint64_t random_state = 1;

static size_t random_below(size_t bound)
{
    random_state = random_state * 6364136223846793005 + 1442695040888963407;
    return (size_t)(random_state >> 33) % bound;
}

static void bytes_randomize(unsigned char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) bytes[i] = (unsigned char)random_below(256);
}

/* Space 0 is the host. Beside each space is what it should hold. */
enum { SPACES = 4, SPACE_BYTES = 6000 };
static unsigned char host[SPACE_BYTES], expected[SPACES][SPACE_BYTES];
static void *spaces[SPACES];

static weft_copy_end end_draw(const weft_copy *copy, size_t space)
{
    weft_copy_end end = {.buffer = spaces[space], .row = copy->run + random_below(2) * random_below(9)};
    size_t tight = (copy->rows - 1) * end.row + copy->run,
           planes[] = {end.row * copy->rows, end.row * 9, tight};
    end.plane = planes[random_below(3)] + (random_below(3) ? 0 : random_below(7));
    end.offset = random_below(SPACE_BYTES - (copy->planes - 1) * end.plane - tight + 1);
    return end;
}

static void copy_draw(void)
{
    size_t to = random_below(SPACES), from = to ? random_below(SPACES) : 1 + random_below(SPACES - 1);
    weft_copy copy = {
        .run = 1 + random_below(90), .rows = 1 + random_below(6), .planes = 1 + random_below(4)};
    if (!random_below(4))
        copy = (weft_copy){.run = 1 + random_below(SPACE_BYTES - 8), .rows = 1, .planes = 1};
    copy.to = end_draw(&copy, to);
    copy.from = end_draw(&copy, from);

    unsigned char before[SPACE_BYTES];
    memcpy(before, expected[from], SPACE_BYTES);
    for (size_t z = 0; z < copy.planes; z++)
        for (size_t y = 0; y < copy.rows; y++)
            memcpy(expected[to] + copy.to.offset + y * copy.to.row + z * copy.to.plane,
                   before + copy.from.offset + y * copy.from.row + z * copy.from.plane, copy.run);
    if (!to) copy.to.offset += (size_t)host;
    if (!from) copy.from.offset += (size_t)host;
    assert_accepted(rig_copy(copy));
}

static void launch_draw(void)
{
    size_t to = 1 + random_below(SPACES - 1), from = 1 + random_below(SPACES - 1), n = 1 + random_below(200);
    size_t to_at = random_below(SPACE_BYTES - n), from_at = random_below(SPACE_BYTES - n);
    unsigned char salt = (unsigned char)random_below(4), *target = expected[to] + to_at;
    for (size_t i = 0; i < n; i++)
        target[i] = (unsigned char)(target[i] * 3 + expected[from][from_at + i] + salt);
    assert_accepted(LAUNCH(&mix, GRID(1), READS(spaces[from], uint8_t, from_at, n),
                           WRITES(spaces[to], uint8_t, to_at, n), VALUE(uint32_t, (uint32_t)n),
                           VALUE(uint8_t, salt)));
}

/* Under the layer, the settings give small rings that wrap, direct transfers, and no room for staging. */
START_TEST(random_commands_match_a_sequential_run)
{
    random_state += (uint64_t)_i;
    LAYER_SET(kernel_us, 300);
    LAYER_SET(transfer_us_per_mib, 50000);
    LAYER_SET(largest_buffer, _i % 2 ? SPACE_BYTES : 0);
    LAYER_SET(unified, _i == 2);
    assert_accepted(rig_try_open((weft_device_host){.blocking_kernels = _i == 3 || _i == 4,
                                                    .memory_limit = _i == 5 ? SPACE_BYTES : 0}));
    bytes_randomize(host, SPACE_BYTES);
    for (int space = 0; space < SPACES; space++) {
        memcpy(expected[space], host, SPACE_BYTES);
        if (space) spaces[space] = rig_buffer(host, SPACE_BYTES);
    }
    for (int step = 0; step < 200; step++) {
        random_below(4) ? copy_draw() : launch_draw();
        if (!random_below(8)) assert_accepted(rig_poll(random_below(2)));
        if (random_below(40)) continue;
        assert_accepted(rig_settle());
        ck_assert_mem_eq(host, expected[0], SPACE_BYTES);
    }
    for (int space = 1; space < SPACES; space++) {
        rig_fetch(host, spaces[space], SPACE_BYTES);
        ck_assert_mem_eq(host, expected[space], SPACE_BYTES);
    }
    rig_close();
}
END_TEST

START_TEST(a_copy_larger_than_the_pinned_memory_arrives_whole)
{
    const size_t size = (20 << 20) + 13;
    unsigned char *sent = malloc(size), *received = calloc(size, 1);
    for (size_t i = 0; i < size; i += 251) memset(sent + i, (int)(i % 241), size - i < 251 ? size - i : 251);
    void *buffer = rig_buffer(sent, size);
    assert_accepted(rig_download(received, buffer, 0, size));
    rig_release(buffer); /* with the download still under way */
    assert_accepted(rig_settle());
    ck_assert(memcmp(sent, received, size) == 0);
    free(sent);
    free(received);
}
END_TEST

START_TEST(a_command_is_reported_after_those_whose_output_it_reads)
{
    unsigned char bytes[64] = {0};
    for (int round = 0; round < 50; round++) {
        void *buffer = rig_buffer(bytes, sizeof bytes);
        assert_accepted(LAUNCH(&mix, GRID(1), READS(buffer, uint8_t, 0, 8), WRITES(buffer, uint8_t, 8, 8),
                               VALUE(uint32_t, 8), VALUE(uint8_t, 1)));
        rig_fetch(bytes, buffer, sizeof bytes);
        rig_release(buffer);
    }
    for (size_t command = 0; command < rig.accepted; command++)
        ck_assert_uint_eq(rig.report_of[command], command + 1);
}
END_TEST

START_TEST(a_sleeping_poll_is_woken)
{
    static const int bytes[4];
    LAYER_SET(transfer_us_per_mib, FOREVER_US << 10);
    rig_buffer(bytes, sizeof bytes);
    assert_accepted(rig_poll(true));
    gpu_layer_hurry();
    if (!rig.reported) latch_await(&rig.wakes, 1);
    assert_accepted(rig_poll(false));
    ck_assert_uint_eq(rig.reported, 1);
}
END_TEST

START_TEST(impossible_sizes_are_refused)
{
    char bytes[16];
    void *buffer = rig_allocate(8), *huge;
    assert_refused(rig_upload(buffer, 1, bytes, 8), WEFT_EINVAL, "does not fit its buffer");
    assert_refused(rig_download(bytes, buffer, 9, 1), WEFT_EINVAL, "does not fit its buffer");
    assert_refused(rig_try_allocate(SIZE_MAX / 2, &huge), WEFT_ENOMEM, "exceeds the device's largest");
}
END_TEST

static int fill_enqueue(void *queue, void *const *arg)
{
    const weft_cl_buffer *x = arg[0], *none = arg[3];
    if (none->mem || weft_arg(arg, 2, size_t) != 48) return 99;
    cl_int code =
        clEnqueueFillBuffer(queue, x->mem, arg[1], sizeof(int), x->offset, 2 * sizeof(int), 0, NULL, NULL);
    return code ? code : weft_arg(arg, 1, int) < 0 ? 7 : 0;
}

START_TEST(an_enqueue_function_takes_its_place_in_the_order)
{
    static const weft_kernel fill = {.name = "fill", .enqueue = fill_enqueue};
    int x[5] = {1, 2, 3, 4, 5};
    void *buffer = rig_buffer(x, sizeof x);
    assert_accepted(
        LAUNCH(&fill, NO_GRID, WRITES(buffer, int, 1, 2), VALUE(int, 9), LOCAL(48), READS(NULL, int, 0, 0)));
    assert_refused(
        LAUNCH(&fill, NO_GRID, WRITES(buffer, int, 3, 2), VALUE(int, -1), LOCAL(48), READS(NULL, int, 0, 0)),
        WEFT_ETASK, "its enqueue function returned 7");
    rig_fetch(x, buffer, sizeof x);
    ck_assert_mem_eq(x, ((int[]){1, 9, 9, -1, -1}), sizeof x);
    ck_assert_uint_eq(rig.reported, 4);
}
END_TEST

START_TEST(devices_are_listed_and_opened_by_index)
{
    weft_device_info found[64], again;
    int count = opencl_backend.discover(found, COUNT_OF(found));
    ck_assert_int_ge(count, 1);
    ck_assert(found[0].name[0] && found[0].driver[0]);
    ck_assert(found[0].largest_buffer && found[0].largest_buffer <= found[0].memory);
    ck_assert_int_eq(found[0].on_host_cores, strcmp(found[0].type, "CPU") == 0);
    ck_assert_int_eq(opencl_backend.discover(&again, 1), 1);
    ck_assert_str_eq(again.name, found[0].name);
    assert_refused(opencl_backend.open(count, &(weft_device_host){0}, &rig.device), WEFT_EDEVICE,
                   "there is no OpenCL device");
    opencl_backend.close(rig.device);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("commands");
    TCase *closed = suite_add_case(suite, "own device");
    tcase_add_loop_test(closed, random_commands_match_a_sequential_run, 0, 6);
    tcase_add_test(closed, devices_are_listed_and_opened_by_index);
    TCase *open = rig_add_case(suite, "open device");
    tcase_add_test(open, a_copy_larger_than_the_pinned_memory_arrives_whole);
    tcase_add_test(open, a_command_is_reported_after_those_whose_output_it_reads);
    tcase_add_test(open, a_sleeping_poll_is_woken);
    tcase_add_test(open, impossible_sizes_are_refused);
    tcase_add_test(open, an_enqueue_function_takes_its_place_in_the_order);
    return suite;
}
