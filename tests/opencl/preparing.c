/* What happens before a launch: choosing and building a version, and checking the task against it. */
#include "devices/opencl/generated.h"
#include "folder.h"
#include "rig.h"

#include <stdio.h>
#include <string.h>

typedef struct pair {
    double weight;
    int count;
} pair;

// clang-format off
static const char checked[] = SOURCE(
    typedef float real;
    typedef struct { double weight; int count; } pair;
    kernel void scalars(int n, float a, real b, global float *out) { *out = n + a + b; }
    kernel void structs(pair p, global real *out) { *out = p.weight * p.count; }
    kernel void spaces(global const int *in, global int *loose, local int *room) {}
    kernel void images(read_only image2d_t image) {});

static const char shapes[] = SOURCE(
    kernel void shape(global uint *out) {
        if (get_global_id(0) || get_global_id(1) || get_global_id(2)) return;
        out[0] = get_work_dim();
        out[1] = get_global_size(0);
        out[2] = get_global_size(1);
        out[3] = get_local_size(0);
    }
    kernel __attribute__((reqd_work_group_size(4, 1, 1))) void fixed(global uint *out) {
        if (!get_global_id(0)) out[1] = get_global_size(0);
    }
    kernel void roomy(global uint *out, local char *room) { *out = 50; }
    kernel void frugal(global uint *out, local char *room) { *out = 60; });
// clang-format on

START_TEST(arguments_are_checked_against_the_signature)
{
    static const weft_kernel scalars = {.name = "scalars", .opencl = checked},
                             structs = {.name = "structs", .opencl = checked},
                             spaces = {.name = "spaces", .opencl = checked},
                             images = {.name = "images", .opencl = checked};
    void *out = rig_allocate(16);
    const rig_argument n = VALUE(int, 1), a = VALUE(float, 2), floats = WRITES(out, float, 0, 1),
                       in = READS(out, int, 0, 1);
    assert_refused(LAUNCH(&scalars, GRID(1), n, a, a), WEFT_EINVAL,
                   "the task has 3 arguments, but the OpenCL kernel takes 4: "
                   "scalars(int n, float a, real b, global float *out)");
    assert_refused(LAUNCH(&scalars, GRID(1), VALUE(size_t, 1), a, a, floats), WEFT_EINVAL,
                   "argument 0 is an integer value of 8 bytes, but the OpenCL kernel \"scalars\" takes "
                   "\"int n\", of 4 bytes");
    assert_refused(LAUNCH(&scalars, GRID(1), a, a, a, floats), WEFT_EINVAL,
                   "argument 0 is a floating-point value");
    assert_refused(LAUNCH(&scalars, GRID(1), n, n, a, floats), WEFT_EINVAL, "takes \"float a\"");
    assert_refused(LAUNCH(&scalars, GRID(1), n, a, n, floats), WEFT_EINVAL, "takes \"real b\"");
    assert_refused(LAUNCH(&scalars, GRID(1), n, a, floats, floats), WEFT_EINVAL, "argument 2 is an access");
    assert_refused(LAUNCH(&scalars, GRID(1), n, a, a, VALUE(size_t, 0)), WEFT_EINVAL,
                   "\"global float *out\"");
    assert_refused(LAUNCH(&scalars, GRID(1), n, a, a, WRITES(out, double, 0, 1)), WEFT_EINVAL,
                   "argument 3 is an access that writes floating-point elements of 8 bytes");
    assert_refused(LAUNCH(&structs, GRID(1), VALUE(double, 1), floats), WEFT_EINVAL,
                   "\"pair p\", of 16 bytes");
    assert_refused(LAUNCH(&structs, GRID(1), VALUE(pair, 1, 1), WRITES(out, double, 0, 1)), WEFT_EINVAL,
                   "\"global real *out\"");
    assert_refused(LAUNCH(&spaces, GRID(1), WRITES(out, int, 0, 1), in, LOCAL(4)), WEFT_EINVAL,
                   "\"global const int *in\"");
    assert_refused(LAUNCH(&spaces, GRID(1), in, LOCAL(4), LOCAL(4)), WEFT_EINVAL,
                   "argument 1 is local memory");
    assert_refused(LAUNCH(&spaces, GRID(1), in, in, in), WEFT_EINVAL, "\"local int *room\"");
    assert_refused(LAUNCH(&images, GRID(1), in), WEFT_EINVAL, "image2d_t image");

    assert_accepted(LAUNCH(&spaces, GRID(1), READS(NULL, int, 0, 0), in, LOCAL(0)));
    assert_accepted(LAUNCH(&scalars, GRID(1), VALUE(unsigned, 1), a, a, floats));
    assert_accepted(LAUNCH(&structs, GRID(1), VALUE(pair, 1.5, 4), WRITES(out, float, 1, 1)));
    float results[2];
    rig_fetch(results, out, sizeof results);
    ck_assert(results[0] == 5 && results[1] == 6);
}
END_TEST

static void *shape_out;

static void shape_expect(unsigned dimensions, unsigned x, unsigned y, unsigned group)
{
    unsigned seen[4];
    rig_fetch(seen, shape_out, sizeof seen);
    const unsigned expected[] = {dimensions, x, y, group};
    for (int i = 0; i < (group ? 4 : 3); i++) ck_assert_uint_eq(seen[i], expected[i]);
}

static void geometry_fold(void *const *arg, size_t grid[3], size_t workgroup[3])
{
    (void)arg;
    grid[0] /= 4;
    grid[1] = 3;
    workgroup[0] = 2;
}

START_TEST(geometry_is_rounded_edited_and_checked)
{
    static const weft_version folding = {.name = "shape", .opencl = shapes, .geometry = geometry_fold};
    static const weft_kernel shape = {.name = "shape", .opencl = shapes},
                             fixed = {.name = "fixed", .opencl = shapes},
                             folded = {.name = "folded", .versions = &folding, .version_count = 1};
    const rig_argument out = WRITES(shape_out = rig_allocate(16), unsigned, 0, 4);
    assert_accepted(LAUNCH(&shape, GRID(7), out));
    shape_expect(1, 7, 1, 0);
    assert_accepted(LAUNCH(&shape, GROUPS(7, 2), out));
    shape_expect(1, 8, 1, 2);
    assert_accepted(LAUNCH(&fixed, GRID(9), out));
    shape_expect(1, 12, 1, 2);
    assert_accepted(LAUNCH(&folded, GRID(20), out));
    shape_expect(2, 6, 3, 2);

    size_t accepted = rig.accepted;
    assert_accepted(LAUNCH(&shape, GRID(0), out));
    assert_accepted(LAUNCH(&folded, GRID(3), out));
    ck_assert_uint_eq(rig.accepted, accepted);
    assert_refused(LAUNCH(&shape, NO_GRID, out), WEFT_EINVAL, "needs a weft_grid");
    assert_refused(LAUNCH(&shape, GROUPS(8, 1 << 20), out), WEFT_ELIMIT,
                   "work-group of 1048576 x 1 x 1 is too large");
    assert_refused(LAUNCH(&fixed, GROUPS(8, 2), out), WEFT_EINVAL, "the OpenCL kernel requires 4 x 1 x 1");
    assert_refused(LAUNCH(&shape, GROUPS(SIZE_MAX, 2), out), WEFT_ELIMIT, "is too large for the device");
    ck_assert_uint_le(gpu_layer_count().builds, 1);
}
END_TEST

static void geometry_swell(void *const *arg, size_t grid[3], size_t workgroup[3])
{
    (void)arg, (void)grid;
    workgroup[0] = 1 << 20;
}

static int enqueue_count(void *queue, void *const *arg)
{
    (void)queue, (void)arg;
    return 3;
}

START_TEST(the_first_usable_version_runs)
{
    static const weft_version versions[] = {
        {.opencl = "kernel void roomy(global uint *out, local char *room) { broken; }"},
        {.file = "/nonexistent/roomy.cl"},
        {.name = "roomy", .opencl = shapes, .geometry = geometry_swell},
        {.name = "frugal", .opencl = shapes},
        {.name = "roomy", .opencl = shapes},
    };
    static const weft_kernel several = {.name = "roomy", .versions = versions, .version_count = 5},
                             broken = {.name = "roomy", .versions = versions, .version_count = 2},
                             both = {.name = "roomy", .opencl = shapes, .enqueue = enqueue_count},
                             only = {.name = "roomy", .opencl = shapes};
    const rig_argument out = WRITES(rig_allocate(4), unsigned, 0, 1);
    unsigned seen;
    assert_accepted(LAUNCH(&several, GRID(1), out, LOCAL(8)));
    uint64_t builds = gpu_layer_count().builds;
    assert_accepted(LAUNCH(&several, GRID(1), out, LOCAL(8)));
    rig_fetch(&seen, out.argument.buffer, sizeof seen);
    ck_assert_uint_eq(seen, 60);
    assert_accepted(LAUNCH(&both, GRID(1), out, LOCAL(8)));
    rig_fetch(&seen, out.argument.buffer, sizeof seen);
    ck_assert_uint_eq(seen, 50);

    assert_refused(LAUNCH(&both, NO_GRID, out, LOCAL(8)), WEFT_ETASK, "returned 3");
    assert_refused(LAUNCH(&both, GRID(1), out, LOCAL(1 << 30)), WEFT_ETASK, "returned 3");
    assert_refused(LAUNCH(&only, GRID(1), out, LOCAL(1 << 30)), WEFT_ELIMIT,
                   "bytes of local memory, and the device has");
    assert_refused(LAUNCH(&several, GRID(1), out, LOCAL(1 << 30)), WEFT_ELIMIT, "is too large");
    assert_refused(LAUNCH(&broken, GRID(1), out, LOCAL(8)), WEFT_EBUILD, "broken");
    ck_assert_uint_eq(gpu_layer_count().builds, builds);

    ck_assert(opencl_backend.supports(&several, true) && !opencl_backend.supports(&several, false));
    ck_assert(opencl_backend.supports(&both, false) && !opencl_backend.supports(&(weft_kernel){0}, true));
}
END_TEST

START_TEST(a_generated_kernel_needs_what_it_lists)
{
    ocl_needs needs = ocl_needs_read(WEFT_GENERATED_MARK "/* Needs: floats float-division */\n/* doubles */");
    ocl_device device = {.abilities = OCL_FLOATS | OCL_FLOAT_DIVISION};
    ck_assert_int_eq(ocl_needs_check(&device, &needs), WEFT_OK);
    device.abilities = OCL_FLOATS | OCL_DOUBLES;
    ck_assert_int_eq(ocl_needs_check(&device, &needs), WEFT_OK);
    device.abilities = OCL_FLOATS;
    ck_assert_int_eq(ocl_needs_check(&device, &needs), WEFT_ELIMIT);
    assert_contains(ocl_text_string(&device.error), "needs correctly rounded division");
    device.abilities = OCL_DOUBLES;
    ck_assert_int_eq(ocl_needs_check(&device, &needs), WEFT_ELIMIT);
    assert_contains(ocl_text_string(&device.error), "subnormal numbers");
    ocl_text_free(&device.error);
}
END_TEST

START_TEST(arguments_must_fit_the_device)
{
    static int table[2048];
    const rig_argument value = {{.kind = WEFT_ARGUMENT_VALUE, .size = sizeof table}, table};
    static const weft_kernel bulky = {
        .name = "bulky", .opencl = "typedef struct { int at[2048]; } table; kernel void bulky(table t) {}"};
    int status = LAUNCH(&bulky, GRID(1), value);
    if (((ocl_device *)rig.device)->limits.argument_bytes < sizeof table && status != WEFT_EBUILD)
        assert_refused(status, WEFT_ELIMIT, "its arguments take 8192 bytes");
}
END_TEST

START_TEST(a_failed_build_names_the_true_lines)
{
    folder_write("sub/good.cl", "\n\n\n\n\n\nint good(void) { return 1; }");
    folder_write("sub/bad.cl", "#include \"good.cl\"\nint bad(void) { return first_slip; }\n");
    const weft_kernel slips = {.name = "slips",
                               .file = folder_write("slips.cl",
                                                    "#if 0\n#include \"sub/good.cl\"\n#endif\n"
                                                    "constant int c = second_slip;\n"
                                                    "#include \"sub/bad.cl\"\n"
                                                    "kernel void slips(global int *x) { third_slip; }")};
    const rig_argument x = WRITES(NULL, int, 0, 0);
    assert_refused(LAUNCH(&slips, GRID(1), x), WEFT_EBUILD, "its source does not compile:\n");
    const char *log = opencl_backend.error(rig.device);
    /* Oclgrind's compiler ignores #line. */
    weft_device_info info;
    opencl_backend.discover(&info, 1);
    bool has_lines = !strstr(info.name, "Oclgrind");
    assert_contains(log, has_lines ? "sub/bad.cl:2:24" : "first_slip");
    assert_contains(log, has_lines ? "slips.cl:4:18" : "second_slip");
    assert_contains(log, has_lines ? "slips.cl:6:36" : "third_slip");

    static const weft_kernel absent = {.name = "absent", .file = "/nonexistent/absent.cl"},
                             misnamed = {.name = "nope", .opencl = "kernel void yes(global int *x) {}"},
                             bare = {.name = "nope", .opencl = "int helper(void) { return 1; }"};
    assert_refused(LAUNCH(&absent, GRID(1), x), WEFT_EBUILD,
                   "\"/nonexistent/absent.cl\" cannot be read: No such file");
    assert_refused(LAUNCH(&misnamed, GRID(1), x), WEFT_EBUILD, "no kernel named \"nope\"; it has \"yes\"");
    assert_refused(LAUNCH(&bare, GRID(1), x), WEFT_EBUILD, "no kernel named \"nope\"");
}
END_TEST

START_TEST(a_multiply_and_an_add_round_separately)
{
    static const weft_kernel square = {
        .name = "square",
        .opencl = "kernel void square(global float *x) { x[0] = x[0] * x[0] + x[1]; }",
    };
    float x[2] = {1 + 0x1p-12F, -(1 + 0x1p-11F)}; /* fused, they would give 2^-24 */
    void *buffer = rig_buffer(x, sizeof x);
    assert_accepted(LAUNCH(&square, GRID(1), WRITES(buffer, float, 0, 2)));
    rig_fetch(x, buffer, sizeof x);
    ck_assert(x[0] == 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("preparing");
    TCase *tcase = rig_add_case(suite, "preparing");
    tcase_add_unchecked_fixture(tcase, folder_create, folder_remove);
    tcase_add_test(tcase, arguments_are_checked_against_the_signature);
    tcase_add_test(tcase, geometry_is_rounded_edited_and_checked);
    tcase_add_test(tcase, the_first_usable_version_runs);
    tcase_add_test(tcase, a_generated_kernel_needs_what_it_lists);
    tcase_add_test(tcase, arguments_must_fit_the_device);
    tcase_add_test(tcase, a_failed_build_names_the_true_lines);
    tcase_add_test(tcase, a_multiply_and_an_add_round_separately);
    return suite;
}
