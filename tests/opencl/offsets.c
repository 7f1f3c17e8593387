/* A kernel takes pointers at any offset, however its header is spelled. */
#include "rig.h"

enum { COUNT = 8, SPACE = 40 };

#define SPELLED(entry)                                  \
    {                                                   \
        .name = #entry, .file = KERNELS "/spellings.cl" \
    }

static int values[SPACE];

static void *values_send(void)
{
    for (int i = 0; i < SPACE; i++) values[i] = 100 * i;
    return rig_buffer(values, sizeof values);
}

/* Returns the bytes that were copied on the device meanwhile, if the layer is there to count them. */
static uint64_t increment_check(const weft_kernel *kernel, size_t from, size_t to)
{
    void *buffer = values_send();
    uint64_t copied = gpu_layer_count().copied;
    assert_accepted(
        LAUNCH(kernel, GROUPS(COUNT, 2), READS(buffer, int, from, COUNT), WRITES(buffer, int, to, COUNT)));
    copied = gpu_layer_count().copied - copied;
    rig_fetch(values, buffer, sizeof values);
    for (size_t i = 0; i < SPACE; i++) {
        int expected = (int)(i >= to && i < to + COUNT ? 100 * (i - to + from) + 1 : 100 * i);
        ck_assert_msg(values[i] == expected, "%s left %d, not %d, at %zu", kernel->name, values[i], expected,
                      i);
    }
    return copied;
}

START_TEST(every_spelling_takes_offsets)
{
    static const weft_kernel in_place[] = {
        SPELLED(plain),       SPELLED(underscores), SPELLED(attributes),   SPELLED(constants),
        SPELLED(arrays),      SPELLED(rows),        SPELLED(typedefs),     SPELLED(untyped),
        SPELLED(macros),      SPELLED(prototyped),  SPELLED(pragma),       SPELLED(variants),
        SPELLED(optional),    SPELLED(shared_body), SPELLED(two_bodies),   SPELLED(callee),
        SPELLED(caller),      SPELLED(included),    SPELLED(template_int), SPELLED(hidden),
        SPELLED(half_hidden),
    };
    for (int i = 0; i < COUNT_OF(in_place); i++)
        ck_assert_msg(increment_check(&in_place[i], 3, 21) == 0, "%s needed copies", in_place[i].name);

    /* It can be neither rewritten nor wrapped, so it works on temporaries. */
    static const weft_kernel stubborn = SPELLED(hidden_with_local);
    increment_check(&stubborn, 3, 21);
    increment_check(&stubborn, 0, 9);
    increment_check(&stubborn, 5, 5);
    void *buffer = values_send();
    assert_refused(
        LAUNCH(&stubborn, GROUPS(COUNT, 2), READS(buffer, int, 1, COUNT), WRITES(buffer, int, 2, COUNT)),
        WEFT_EINVAL, "argument 1 (\"to\") starts 4 bytes into another that it overlaps");
    ck_assert_uint_le(gpu_layer_count().builds, 2); /* the program, and again with its supplement */
}
END_TEST

START_TEST(a_wrong_guess_falls_back_on_the_original)
{
    static const weft_kernel guessed = {
        .name = "guessed",
        .opencl = SOURCE(kernel void guessed(SPACE const int *from, global int *to) {
            to[get_global_id(0)] = from[get_global_id(0)] + 1;
        }),
        .options = "-DSPACE=constant",
    };
    ck_assert_uint_eq(increment_check(&guessed, 1, 30), 0);
}
END_TEST

static const char vectors[] = SOURCE(
    kernel void twice(global const int4 *from, global int4 *to) {
        *to = 2 * *from;
    } kernel void pick(constant int *table, uint index, global int *to) { *to = table[index]; });

START_TEST(vectors_take_offsets_that_are_not_aligned_for_them)
{
    static const weft_kernel twice = {.name = "twice", .opencl = vectors};
    void *buffer = values_send();
    assert_accepted(LAUNCH(&twice, GRID(1), READS(buffer, int, 4, 4), WRITES(buffer, int, 0, 4)));
    ck_assert_uint_eq(gpu_layer_count().copied, 0);
    assert_accepted(LAUNCH(&twice, GRID(1), READS(buffer, int, 9, 4), WRITES(buffer, int, 5, 4)));
    assert_accepted(LAUNCH(&twice, GRID(1), READS(buffer, int, 10, 4), WRITES(buffer, int, 10, 4)));
    assert_refused(LAUNCH(&twice, GRID(1), READS(buffer, int, 1, 4), WRITES(buffer, int, 2, 4)), WEFT_EINVAL,
                   "not aligned for its OpenCL type");
    rig_fetch(values, buffer, sizeof values);
    const int expected[] = {800,  1000, 1200, 1400, 400,  1800, 2000, 2200,
                            2400, 900,  2000, 2200, 2400, 2600, 1400};
    ck_assert_mem_eq(values, expected, sizeof expected);
}
END_TEST

START_TEST(a_constant_pointer_reaches_into_a_large_buffer)
{
    static const weft_kernel pick = {.name = "pick", .opencl = vectors};
    enum { LARGE = 1 << 20 };
    static int table[LARGE];
    table[LARGE - 2] = 77;
    void *large = rig_buffer(table, sizeof table), *small = values_send();
    assert_accepted(LAUNCH(&pick, GRID(1), READS(large, int, LARGE - 5, 5), VALUE(uint32_t, 3),
                           WRITES(small, int, 1, 1)));
    rig_fetch(values, small, sizeof values);
    ck_assert_int_eq(values[1], 77);
    if (gpu_layer_is_active())
        assert_refused(
            LAUNCH(&pick, GRID(1), READS(large, int, 0, LARGE), VALUE(uint32_t, 3), WRITES(small, int, 1, 1)),
            WEFT_ELIMIT, "needs 4194304 bytes of constant memory, and the device allows 65536");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("offsets");
    TCase *tcase = rig_add_case(suite, "offsets");
    tcase_add_test(tcase, every_spelling_takes_offsets);
    tcase_add_test(tcase, a_wrong_guess_falls_back_on_the_original);
    tcase_add_test(tcase, vectors_take_offsets_that_are_not_aligned_for_them);
    tcase_add_test(tcase, a_constant_pointer_reaches_into_a_large_buffer);
    return suite;
}
