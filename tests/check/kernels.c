/* Mistakes in CPU kernels. */
#include "planted.h"

#include <stdlib.h>
#include <string.h>

enum { N = 100, LD = 20 };
static float x[4 * N], y[4 * N];

/* y[i] = x[i + shift] for i in [from, to) */
KERNEL(copy)
{
    const float *in = arg[3];
    float *out = arg[4];
    for (int i = weft_arg(arg, 0, int); i < weft_arg(arg, 1, int); i++)
        out[i] = in[i + weft_arg(arg, 2, int)];
}

#define COPY(from, to, shift) weft_value(from), weft_value(to), weft_value(shift)

KERNEL(add)
{
    const float *in = arg[0];
    float *sum = arg[1];
    for (int i = 0; i < N; i++) sum[i] += in[i] + 1;
}

START_TEST(write_to_an_input)
{
    PLANTED(&add, weft_in(x, N), weft_in(y, N));
    assert_reported(weft_wait(), "writes to an input: element 0 of argument 1 (weft_in of 100 elements)");
    ck_assert(y[0] == 0);
    weft_task(&add, weft_in(x, N), weft_inout(y, N));
    assert_ok(weft_wait());
    ck_assert(y[0] == 1);
}

KERNEL(scribble)
{
    y[7] = 1;
}

START_TEST(write_to_an_input_through_a_global)
{
    PLANTED(&scribble, weft_in(y, N));
    assert_reported(weft_wait(),
                    "element 7 of argument 0 (weft_in of 100 elements) changed while the task ran");
}

START_TEST(write_past_the_end)
{
    PLANTED(&copy, COPY(0, N + 1, 0), weft_in(x, N + 1), weft_out(y, N));
    assert_reported(weft_wait(), "writes outside its regions: element 100 of argument 4 (weft_out of 100");
}

START_TEST(write_before_the_start)
{
    PLANTED(&copy, COPY(-1, N, 1), weft_in(x, N + 1), weft_out(y + N, N));
    assert_reported(weft_wait(), "writes outside its regions: element -1 of argument 4");
}

START_TEST(read_past_the_end)
{
    PLANTED(&copy, COPY(0, N, 1), weft_in(x, N), weft_out(y + N, N));
    assert_reported(weft_wait(), "reads outside its regions: element 100 of argument 3");
}

START_TEST(read_before_the_start)
{
    PLANTED(&copy, COPY(0, N, -1), weft_in(x + N, N), weft_out(y, N));
    assert_reported(weft_wait(), "reads outside its regions: element -1 of argument 3");
}

/* Long after the time for rehearsals is spent. */
START_TEST(only_the_last_block_overruns)
{
    enum { BLOCK = 8, LENGTH = 2000 * BLOCK + 3 };
    static float from[LENGTH + BLOCK], to[LENGTH + BLOCK];
    for (int i = 0; i < LENGTH; i += BLOCK) {
        size_t count = LENGTH - i < BLOCK ? LENGTH - i : BLOCK;
        PLANTED(&copy, COPY(0, (int)BLOCK, 0), weft_in(from + i, BLOCK), weft_out(to + i, count));
    }
    assert_reported(weft_wait(), "element 3 of argument 4 (weft_out of 3 elements)");
}

KERNEL(probe)
{
    weft_arg(arg, 1, float) = ((const float *)arg[2])[weft_arg(arg, 0, int)];
}

START_TEST(tile_lacks_a_column)
{
    PLANTED(&probe, weft_value(2 * LD + 4), weft_out(y, 1), weft_in2d(x, 4, 3, LD));
    assert_reported(weft_wait(), "element 4 of row 2 of argument 2 (weft_in2d of 4 x 3 elements)");
}

START_TEST(tile_lacks_its_halo)
{
    PLANTED(&probe, weft_value(1 - LD), weft_out(y, 1), weft_in2d(x + N, 4, 3, LD));
    assert_reported(weft_wait(), "reads outside its regions: element 1 of row -1 of argument 2");
}

START_TEST(box_lacks_a_plane)
{
    PLANTED(&probe, weft_value(2 * N + LD), weft_out(y, 1), weft_in3d(x, 4, 3, 2, LD, N));
    assert_reported(weft_wait(), "element 0 of row 1 of plane 2 of argument 2 (weft_in3d of 4 x 3 x 2");
}

START_TEST(workspace_is_too_small)
{
    PLANTED(&copy, COPY(0, (int)N, 0), weft_in(x, N), weft_scratch(N));
    assert_reported(weft_wait(), "writes outside its regions: byte 100 of argument 4 (a workspace of 100");
}

START_TEST(reduction_is_too_short)
{
    PLANTED(&add, weft_in(x, N), weft_reduce(y, N - 1, &weft_sum_f32));
    assert_reported(weft_wait(), "element 99 of argument 1 (weft_reduce of 99 elements)");
}

START_TEST(output_is_read_first)
{
    PLANTED(&add, weft_in(x, N), weft_out(y, N));
    assert_reported(weft_wait(), "reads an output before writing it: element 0 of argument 1");
}

KERNEL(count)
{
    weft_arg(arg, 0, int)++;
}

START_TEST(counter_is_an_output)
{
    static int counter;
    PLANTED(&count, weft_out(&counter, 1));
    assert_reported(weft_wait(), "reads an output before writing it: element 0 of argument 0");
}

START_TEST(output_lacks_its_last_element)
{
    PLANTED(&copy, COPY(0, N - 1, 0), weft_in(x, N), weft_out(y, N));
    assert_reported(weft_wait(), "leaves 1 element of an output unwritten, from element 99 of argument 4");
}

KERNEL(clear)
{
    memset(arg[0], 0, N);
}

START_TEST(output_is_cleared_in_bytes)
{
    static struct {
        int key, value;
    } pairs[N];
    PLANTED(&clear, weft_out(pairs, N));
    assert_reported(weft_wait(), "leaves 87 elements of an output unwritten, from element 13 of argument 0");
}

START_TEST(value_is_wider_than_read)
{
    PLANTED(&copy, COPY(0, (size_t)N, 0), weft_in(x, N), weft_out(y, N));
    assert_reported(weft_wait(), "weft_arg reads 4 bytes of argument 1, which is a value of 8 bytes");
}

KERNEL(keep)
{
    static volatile double kept;
    kept = kept + weft_arg(arg, 0, double);
}

START_TEST(value_is_narrower_than_read)
{
    PLANTED(&keep, weft_value(2.0F));
    assert_reported(weft_wait(), "weft_arg reads 8 bytes of argument 0, which is a value of 4 bytes");
}

KERNEL(stride)
{
    ((float *)arg[0])[weft_arg(arg, 1, int)] = 1;
}

START_TEST(pitch_is_read_as_an_int)
{
    PLANTED(&stride, weft_inout2d(y, 1, 2, LD));
    assert_reported(weft_wait(), "weft_arg reads 4 bytes of argument 1, which is a pitch of 8 bytes");
}

START_TEST(element_is_read_as_another_type)
{
    static long counter;
    PLANTED(&count, weft_inout(&counter, 1));
    assert_reported(weft_wait(), "reads 4 bytes of argument 0, which is an access with elements of 8 bytes");
}

START_TEST(access_is_shorter_than_read)
{
    static _Alignas(double) short halves[4];
    PLANTED(&keep, weft_in(halves, 1));
    assert_reported(weft_wait(), "reads 8 bytes of argument 0, which is an access with elements of 2 bytes");
}

KERNEL(look_up)
{
    const int *index = arg[1];
    weft_arg(arg, 0, float) = ((const float *)arg[2])[index[1]];
}

/* The rehearsal crashes on the index that it makes up. */
START_TEST(index_lies_outside)
{
    static int indices[2];
    PLANTED(&look_up, weft_out(y, 1), weft_in(indices, 1), weft_in(x, N));
    assert_reported(weft_wait(), "reads outside its regions: element 1 of argument 1");
}

/* With a sampled check, this task would be one of many alike. */
START_TEST(all_rehearses_every_task)
{
    assert_ok(weft_init(&(weft_config){.check = "ALL"}));
    for (int i = 0; i < 100; i++) PLANTED(&copy, COPY(0, N - i / 99, 0), weft_in(x, N), weft_out(y, N));
    assert_reported(weft_wait(), "unwritten, from element 99 of argument 4");
}

SUITE("kernels", write_to_an_input, write_to_an_input_through_a_global, write_past_the_end,
      write_before_the_start, read_past_the_end, read_before_the_start, only_the_last_block_overruns,
      tile_lacks_a_column, tile_lacks_its_halo, box_lacks_a_plane, workspace_is_too_small,
      reduction_is_too_short, output_is_read_first, counter_is_an_output, output_lacks_its_last_element,
      output_is_cleared_in_bytes, value_is_wider_than_read, value_is_narrower_than_read,
      pitch_is_read_as_an_int, element_is_read_as_another_type, access_is_shorter_than_read,
      index_lies_outside, all_rehearses_every_task)
