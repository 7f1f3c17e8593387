/* The parts of the back end that need no driver: gathering and rewriting text, and box arithmetic. */
#include "devices/opencl/box.h"
#include "devices/opencl/fit.h"
#include "devices/opencl/source/gather.h"
#include "devices/opencl/source/rewrite.h"
#include "folder.h"
#include "support.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OFFSET(n) ", ulong weft_offset_" #n
#define SHIFT(space, x, n) \
    " " #x " = (__" #space " void *)((__" #space " char *)" #x " + weft_offset_" #n ");"

/* Without a second text, the first must stay as it is. */
static const char *const rewritings[][2] = {
    {"kernel void f(global int *x, int n, local int *y, constant int z[]) {\n}",
     "kernel void f(global int *x" OFFSET(0) ", int n, local int *y, constant int z[]" OFFSET(1) ") {" SHIFT(
         global, x, 0) SHIFT(constant, z, 1) "\n}"},
    {"kernel void f(const global int *const x // c\n) {}",
     "kernel void f(const global int * x" OFFSET(0) " // c\n) {" SHIFT(global, x, 0) "}"},
    {"kernel void f(global int *);", "kernel void f(global int *" OFFSET(0) ");"},
    {"#define K(T) kernel void f##T(global T *x) \\\r\n {}\nK(int) void g(global int *y) {}",
     "#define K(T) kernel void f##T(global T *x" OFFSET(0) ") \\\r\n {" SHIFT(
         global, x, 0) "}\nK(int) void g(global int *y) {}"},
    {"#define L local\ntypedef L int *p;\nkernel void f(p x, L int *y) {}"},
    {"void f(global int *x) {} kernel void g(int n) { if (n * n) {} }"},
    {"/* kernel void f(global int *x) {} */ \"kernel void f(global int *x) {}\""},
    {"kernel void f(global int *x) {} void g(global int *x) { f(x); }"},
    {"kernel void f(global int *x)\n#if A\n{}\n#else\n{}\n#endif"},
    {"kernel void f(global int *x\n#if A\n) {\n#else\n, int n) {\n#endif\n}"},
    {"#define H kernel void f(global int *x)\nH {}"},
    {"kernel void f(global int *$x, global int *\xC3\xA9) { 'a' + 1; }",
     "kernel void f(global int *$x" OFFSET(0) ", global int *\xC3\xA9" OFFSET(
         1) ") {"
            " $x = (__global void *)((__global char *)$x + weft_offset_0);"
            " \xC3\xA9 = (__global void *)((__global char *)\xC3\xA9 + weft_offset_1); 'a' + 1; }"},
    {"// \\\nkernel void f(global int *x) {} \\\r"},
    {"#define MORE , global int *y\nkernel void f(global int *x MORE) {}"},
};

static char *rewritten(const char *source)
{
    ocl_text out = {0};
    ck_assert(ocl_source_rewrite(source, &out));
    return out.bytes;
}

START_TEST(only_sure_headers_are_rewritten)
{
    char *text = rewritten(rewritings[_i][0]);
    ck_assert_str_eq(text, rewritings[_i][1] ? rewritings[_i][1] : rewritings[_i][0]);
    free(text);
}
END_TEST

/* Sanitizers watch for reads past the ends of the text and of its tokens. */
START_TEST(broken_text_only_gains_characters)
{
    static const char *const parts[] = {"kernel void f(",
                                        "global int *x",
                                        ")",
                                        "(",
                                        "{",
                                        "}",
                                        ";",
                                        ",",
                                        "*",
                                        "[",
                                        "\n#if 1\n",
                                        "\n#else\n",
                                        "\n#endif\n",
                                        "\n#define ",
                                        "\n",
                                        "typedef ",
                                        " __attribute__",
                                        "\"",
                                        "/*",
                                        "\\",
                                        "\n#pragma ",
                                        " y "};
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        ocl_text source = {0};
        for (int count = 1 + rand_r(&seed) % 16; count--;)
            ocl_text_print(&source, "%s", parts[rand_r(&seed) % (rand_r(&seed) % 2 ? 6 : COUNT_OF(parts))]);
        char *text = rewritten(source.bytes);
        const char *missing = ocl_text_string(&source);
        for (const char *c = text; *c; c++) missing += *c == *missing;
        if (*missing) ck_abort_msg("\"%s\" became \"%s\"", source.bytes, text);
        free(text);
        ocl_text_free(&source);
    }
}
END_TEST

static ocl_source source;

static const char *gathered(const char *text, const char *path, const char *options)
{
    ocl_source_free(&source);
    ck_assert(ocl_source_gather(&source, text, path, options));
    return source.text.bytes;
}

START_TEST(includes_are_found_as_a_compiler_would)
{
    folder_write("a b/h.cl", "from_option");
    folder_write("h.cl", "\xEF\xBB\xBF#include \"h.cl\"\nfrom_beside");
    ocl_text options = {0};
    ocl_text_print(&options, "-DX -I/nonexistent -I \"%s\"", folder_path("a b"));
    const char *text =
        gathered(NULL, folder_write("m\"ain.cl", "#include \"h.cl\"\n # include <h.cl>"), options.bytes);
    ocl_text_free(&options);
    assert_contains(text, "m\\042ain.cl\"\n");
    assert_contains(text, "from_beside");
    assert_contains(strstr(text, "from_beside"), "from_option");
    ck_assert(!source.incomplete && !strstr(text, "\xEF"));

    gathered("// #include <absent>\n/*\n#include <absent> */", NULL, NULL);
    ck_assert(!source.incomplete);
    assert_contains(gathered("#include <absent>", NULL, NULL), "#include <absent>");
    ck_assert(source.incomplete);
}
END_TEST

START_TEST(a_parameter_under_a_condition_is_shifted_under_it)
{
    char *text = rewritten("kernel void f(global int *x\n#if A\n, global int *y\n#endif\n) {\n#pragma p\n}");
    assert_contains(text, "#define weft_shift_1\n");
    assert_contains(text, "#ifdef weft_shift_1\n" SHIFT(global, y, 1));
    free(text);
}
END_TEST

START_TEST(includes_may_be_absolute_or_in_the_current_folder)
{
    folder_write("inner/deep.cl", "from_deep");
    folder_write("here.cl", "from_here");
    folder_write("inner/ta\tb.cl", "#include \"here.cl\"");
    folder_write("bare.cl", "#include \"here.cl\"\n#include NAME");
    ck_assert_int_eq(chdir(folder_path(".")), 0);
    char directive[PATH_MAX];
    snprintf(directive, sizeof directive, "#include \"%s\"", folder_path("inner/deep.cl"));
    assert_contains(gathered(directive, NULL, NULL), "from_deep");
    assert_contains(gathered("#include \"deep.cl\"", NULL, "-I inner/"), "from_deep");
    assert_contains(gathered(NULL, "inner/ta\tb.cl", "-I"), "from_here");
    assert_contains(source.text.bytes, "ta\\011b.cl");
    assert_contains(gathered(NULL, "bare.cl", NULL), "from_here");
    ck_assert(source.incomplete);
    gathered("#include \"absent.cl\"", NULL, NULL);
    ck_assert(source.incomplete);
    for (int i = 0; i < 2; i++) {
        gathered("", NULL, i ? "-include here.cl" : "-imacros here.cl");
        ck_assert(source.incomplete);
    }
}
END_TEST

static int occurrences(const char *text, const char *word)
{
    int count = 0;
    for (; (text = strstr(text, word)); text++) count++;
    return count;
}

START_TEST(only_a_files_own_first_pragma_once_becomes_a_guard)
{
    const char *path = folder_write("once.cl", "#pragma once\n#pragma once\n#include \"once.cl\"\n");
    ck_assert_int_eq(occurrences(gathered(NULL, path, NULL), "#ifndef weft_once_"), 1);
    ck_assert_int_eq(occurrences(source.text.bytes, "#include"), 0);
    path = folder_write("maybe.cl", "#if A\n#pragma once\n#endif\n");
    ck_assert_int_eq(occurrences(gathered(NULL, path, NULL), "weft_once_"), 0);
    ck_assert_int_eq(occurrences(gathered("#pragma once\n", NULL, NULL), "weft_once_"), 0);
}
END_TEST

START_TEST(only_a_regular_file_is_source)
{
    ck_assert(!ocl_source_gather(&source, NULL, folder_path("."), NULL) && errno == EISDIR);
    ck_assert(!ocl_source_gather(&source, NULL, "/dev/null", NULL) && errno == EINVAL);
}
END_TEST

START_TEST(a_drivers_code_gets_its_status_and_name)
{
    static const struct {
        cl_int code;
        int status;
        const char *text;
    } cases[] = {{CL_OUT_OF_HOST_MEMORY, WEFT_ENOMEM, "clCall failed with CL_OUT_OF_HOST_MEMORY"},
                 {CL_INVALID_BUFFER_SIZE, WEFT_ENOMEM, "CL_INVALID_BUFFER_SIZE"},
                 {-25, WEFT_EDEVICE, "OpenCL error -25"},
                 {-9999, WEFT_EDEVICE, "OpenCL error -9999"},
                 {3, WEFT_EDEVICE, "OpenCL error 3"}};
    static ocl_device device;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        ck_assert_int_eq(ocl_fail_call(&device, "clCall", cases[i].code), cases[i].status);
        assert_contains(ocl_text_string(&device.error), cases[i].text);
    }
}
END_TEST

START_TEST(a_grid_is_empty_if_any_side_is)
{
    for (size_t sides = 0; sides < 8; sides++)
        ck_assert(ocl_grid_is_empty((size_t[]){sides & 1, sides & 2, sides & 4}) == (sides != 7));
}
END_TEST

START_TEST(contraction_is_off_unless_asked_for)
{
    assert_contains(gathered("", NULL, "-DX"), "FP_CONTRACT OFF");
    ck_assert_ptr_null(strstr(gathered("", NULL, "-DX -cl-mad-enable"), "FP_CONTRACT"));
    ck_assert_ptr_null(strstr(gathered("", NULL, "-cl-fast-relaxed-math"), "FP_CONTRACT"));
}
END_TEST

static weft_copy box_at(size_t offset, size_t run, size_t rows, size_t row, size_t planes, size_t plane)
{
    weft_copy_end end = {NULL, offset, row, plane};
    return (weft_copy){end, end, run, rows, planes};
}

static weft_copy box_mark(unsigned *seed, unsigned char *map)
{
    size_t run = 1 + rand_r(seed) % 4, rows = 1 + rand_r(seed) % 3, row = 4 + 2 * (size_t)(rand_r(seed) % 3);
    weft_copy box =
        box_at(rand_r(seed) % 40, run, rows, row, 1 + rand_r(seed) % 3, 24 + 3 * (size_t)(rand_r(seed) % 3));
    for (size_t z = 0; z < box.planes; z++)
        for (size_t y = 0; y < rows; y++)
            for (size_t x = 0; x < run; x++) map[box.to.offset + x + y * row + z * box.to.plane]++;
    return box;
}

START_TEST(boxes_that_share_a_byte_meet_and_tiles_do_not)
{
    unsigned seed = 1;
    for (int round = 0; round < 100000; round++) {
        unsigned char map[128] = {0};
        weft_copy a = box_mark(&seed, map), b = box_mark(&seed, map);
        if (memchr(map, 2, sizeof map) && !ocl_box_may_meet(&a, &b))
            ck_abort_msg("round %d is missed", round);
    }
    weft_copy tile = box_at(0, 4, 4, 16, 4, 256), right = tile, below = tile;
    right.from.offset = 4;
    below.from.offset = 64;
    ck_assert(!ocl_box_may_meet(&tile, &right) && !ocl_box_may_meet(&tile, &below));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("source");
    TCase *tcase = suite_add_case(suite, "source");
    tcase_add_unchecked_fixture(tcase, folder_create, folder_remove);
    tcase_add_loop_test(tcase, only_sure_headers_are_rewritten, 0, COUNT_OF(rewritings));
    tcase_add_test(tcase, broken_text_only_gains_characters);
    tcase_add_test(tcase, includes_are_found_as_a_compiler_would);
    tcase_add_test(tcase, a_parameter_under_a_condition_is_shifted_under_it);
    tcase_add_test(tcase, includes_may_be_absolute_or_in_the_current_folder);
    tcase_add_test(tcase, only_a_files_own_first_pragma_once_becomes_a_guard);
    tcase_add_test(tcase, only_a_regular_file_is_source);
    tcase_add_test(tcase, a_drivers_code_gets_its_status_and_name);
    tcase_add_test(tcase, a_grid_is_empty_if_any_side_is);
    tcase_add_test(tcase, contraction_is_off_unless_asked_for);
    tcase_add_test(tcase, boxes_that_share_a_byte_meet_and_tiles_do_not);
    return suite;
}
