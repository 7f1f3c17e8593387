/* Mistakes in OpenCL versions. One source serves them all, to spare the compiler. */
#include "planted.h"

#include <weft/opencl.h>

enum { N = 100 };
static float x[4 * N], y[4 * N];

#define SOURCE                                                                                \
    "kernel void blend(int shift, float keep, float scale, global float *x, global float *y)" \
    "{ int i = get_global_id(0); y[i] = (keep != 0 ? keep * y[i] : 0) + scale * x[i + shift]; }"

#define BLEND(shift, keep, scale) weft_value(shift), weft_value(keep), weft_value(scale)

static weft_kernel blend = {.name = "blend", .opencl = SOURCE};

START_TEST(write_to_an_input)
{
    x[2] = 1;
    PLANTED(&blend, BLEND(0, 0.0F, 1.0F), weft_in(x, N), weft_in(y, N), weft_grid(N));
    assert_reported(weft_wait(), "its device version writes to an input: element 2 of argument 4");
}

START_TEST(grid_is_too_long)
{
    PLANTED(&blend, BLEND(0, 0.0F, 1.0F), weft_in(x, N + 1), weft_out(y, N - 1), weft_grid(N));
    assert_reported(weft_wait(), "writes outside its regions: element 99 of argument 4");
}

START_TEST(read_past_the_end)
{
    PLANTED(&blend, BLEND(1, 0.0F, 1.0F), weft_in(x, N), weft_out(y + N, N), weft_grid(N));
    assert_reported(weft_wait(), "reads outside its regions: element 100 of argument 3");
}

START_TEST(output_is_read_first)
{
    x[0] = 1;
    PLANTED(&blend, BLEND(0, 1.0F, 1.0F), weft_in(x, N), weft_out(y, N), weft_grid(N));
    assert_reported(weft_wait(), "reads an output before writing it: element 0 of argument 4");
}

START_TEST(grid_is_too_short)
{
    PLANTED(&blend, BLEND(0, 0.0F, 1.0F), weft_in(x, N + 2), weft_out(y, N + 2), weft_grid(N));
    assert_reported(weft_wait(), "leaves 2 elements of an output unwritten, from element 100 of argument 4");
}

START_TEST(host_changes_what_a_device_has)
{
    PLANTED(&blend, BLEND(0, 0.0F, 1.0F), weft_in(x, N), weft_out(y, N), weft_grid(N));
    assert_ok(weft_drain());
    x[4] = 1;
    assert_reported(weft_wait(), "element 4 of argument 3 (weft_in of 100 elements) was changed");
}

static float error;

static void blend_cpu(void *const *arg)
{
    const float *in = arg[3];
    float *out = arg[4];
    for (int i = 0; i < N; i++) out[i] = weft_arg(arg, 2, float) * in[i] * (i == 30 ? 1 + error : 1);
}

START_TEST(cpu_and_device_disagree)
{
    static weft_kernel both = {.name = "blend", .cpu = blend_cpu, .opencl = SOURCE};
    for (int i = 0; i < N; i++) x[i] = 1;
    error = 1e-6F;
    weft_task(&both, BLEND(0, 0.0F, 2.0F), weft_in(x, N), weft_out(y, N), weft_grid(N));
    assert_ok(weft_wait());
    error = 0.0078125F;
    PLANTED(&both, BLEND(0, 0.0F, 2.0F), weft_in(x, N), weft_out(y, N), weft_grid(N));
    assert_reported(weft_wait(),
                    "its CPU version and its device version disagree beyond rounding: 2.015625 and 2 "
                    "in element 30 of argument 4");
}

START_TEST(a_task_sent_to_a_device_can_come_back)
{
    static weft_kernel broken = {.name = "blend", .cpu = blend_cpu, .opencl = "nonsense"};
    x[0] = 1;
    weft_task(&broken, BLEND(0, 0.0F, 2.0F), weft_in(x, N), weft_out(y, N), weft_grid(N));
    assert_ok(weft_wait());
    ck_assert(y[0] == 2);
}

static int fill(void *queue, void *const *arg, int value)
{
    weft_cl_buffer out = weft_arg(arg, 1, weft_cl_buffer);
    return clEnqueueFillBuffer(queue, out.mem, &value, sizeof value, out.offset,
                               weft_arg(arg, 0, size_t) * sizeof value, 0, NULL, NULL);
}

static int fill_seven(void *queue, void *const *arg)
{
    return fill(queue, arg, 7);
}

static int fill_eight(void *queue, void *const *arg)
{
    return fill(queue, arg, 8);
}

static int numbers[2 * N];

START_TEST(enqueue_overruns)
{
    static weft_kernel seven = {.name = "seven", .enqueue = fill_seven};
    PLANTED(&seven, weft_value((size_t)N + 1), weft_out(numbers, N));
    assert_reported(weft_wait(), "writes outside its regions: element 100 of argument 1");
}

START_TEST(device_versions_disagree)
{
    static const weft_version other = {.enqueue = fill_eight};
    static weft_kernel two = {.name = "two", .enqueue = fill_seven, .versions = &other, .version_count = 1};
    PLANTED(&two, weft_value((size_t)N), weft_out(numbers, N));
    assert_reported(weft_wait(),
                    "version 0 and its device version 1 disagree beyond rounding: 7 and 8 in element 0");
}

SUITE("devices", write_to_an_input, grid_is_too_long, read_past_the_end, output_is_read_first,
      grid_is_too_short, host_changes_what_a_device_has, cpu_and_device_disagree,
      a_task_sent_to_a_device_can_come_back, enqueue_overruns, device_versions_disagree)
