/* Generated kernels against hand-written ones, with the data on the device. Each hand-written kernel is tried
 * with the driver's work-group and with two others, or in a CPU's and a GPU's style, and the fastest counts.
 */
#include "race.h"

#define TASK(...) PRAGMA(weft task __VA_ARGS__ device(opencl))
#define FOR(...) PRAGMA(weft for __VA_ARGS__)
#define NAMED(name) name##_task
#include "work.h"

#include <string.h>
#include <weft.h>

enum { REPEATS = 4, PARTS = 256, GROUP = 128 };

static const char source[] =
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "kernel void saxpy(int n, float a, global const float *x, global float *y)\n"
    "{ size_t i = get_global_id(0); if (i < n) y[i] += a * x[i]; }\n"
    "kernel void heat(int n, global const float *from, ulong ld, global float *to, ulong to_ld)\n"
    "{\n"
    "    size_t x = get_global_id(0), y = get_global_id(1);\n"
    "    if (x >= n || y >= n) return;\n"
    "    global const float *above = from + y * ld + x, *row = above + ld, *below = row + ld;\n"
    "    to[y * to_ld + x] = 0.2f * (above[1] + row[0] + row[1] + row[2] + below[1]);\n"
    "}\n"
    "typedef struct { float x, y, z, mass; } body;\n"
    "kernel void nbody(int n, global const body *b, global body *pull)\n"
    "{\n"
    "    size_t i = get_global_id(0);\n"
    "    if (i >= n) return;\n"
    "    body own = b[i], sum = {0, 0, 0, 0};\n"
    "    for (int j = 0; j < n; j++) {\n"
    "        float x = b[j].x - own.x, y = b[j].y - own.y, z = b[j].z - own.z;\n"
    "        float d = sqrt(x * x + y * y + z * z + 0.01f), f = b[j].mass / (d * d * d);\n"
    "        sum.x += f * x, sum.y += f * y, sum.z += f * z;\n"
    "    }\n"
    "    pull[i] = sum;\n"
    "}\n"
    "kernel void dot_runs(int n, global const float *x, global const float *y, global double *parts)\n"
    "{\n"
    "    size_t share = (n + get_global_size(0) - 1) / get_global_size(0), first = get_global_id(0) * "
    "share;\n"
    "    double sum = 0;\n"
    "    for (size_t i = first, end = min(first + share, (size_t)n); i < end; i++) sum += x[i] * y[i];\n"
    "    parts[get_global_id(0)] = sum;\n"
    "}\n"
    "kernel void dot_tree(int n, global const float *x, global const float *y, global double *parts, local "
    "double *own)\n"
    "{\n"
    "    size_t item = get_local_id(0);\n"
    "    double sum = 0;\n"
    "    for (size_t i = get_global_id(0); i < n; i += get_global_size(0)) sum += x[i] * y[i];\n"
    "    own[item] = sum;\n"
    "    for (size_t width = get_local_size(0) / 2; width; width /= 2) {\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "        if (item < width) own[item] += own[item + width];\n"
    "    }\n"
    "    if (!item) parts[get_group_id(0)] = own[0];\n"
    "}\n";

static weft_kernel saxpy = {.name = "saxpy", .opencl = source}, heat = {.name = "heat", .opencl = source},
                   nbody = {.name = "nbody", .opencl = source},
                   dot_runs = {.name = "dot_runs", .opencl = source},
                   dot_tree = {.name = "dot_tree", .opencl = source};

#define RIVAL(name, ...)                                              \
    static void name(void)                                            \
    {                                                                 \
        for (int repeat = 0; repeat < REPEATS; repeat++) __VA_ARGS__; \
        require(weft_drain() == 0, "a kernel failed");                \
    }
#define BY_HAND(name, group, larger_group, ...)                      \
    RIVAL(name##_free, weft_task(&name, __VA_ARGS__))                \
    RIVAL(name##_small, weft_task(&name, __VA_ARGS__, group))        \
    RIVAL(name##_large, weft_task(&name, __VA_ARGS__, larger_group)) \
    static rival *const name##_theirs[] = {name##_free, name##_small, name##_large, NULL};

RIVAL(saxpy_ours, saxpy_task(LENGTH, 0.5F, xs, ys))
RIVAL(heat_ours, heat_task(SIDE, SIDE + 2, plate, next))
RIVAL(nbody_ours, nbody_task(BODIES, bodies, pulls))
BY_HAND(saxpy, weft_workgroup(64), weft_workgroup(256), weft_value(LENGTH), weft_value(0.5F),
        weft_in(xs, LENGTH), weft_inout(ys, LENGTH), weft_grid(LENGTH))
BY_HAND(heat, weft_workgroup(32, 8), weft_workgroup(256, 1), weft_value(SIDE),
        weft_in2d(plate[0], SIDE + 2, SIDE + 2, SIDE + 2), weft_out2d(next[1] + 1, SIDE, SIDE, SIDE + 2),
        weft_grid(SIDE, SIDE))
BY_HAND(nbody, weft_workgroup(16), weft_workgroup(64), weft_value(BODIES), weft_in(bodies, BODIES),
        weft_out(pulls, BODIES), weft_grid(BODIES))

static double parts[PARTS], expected_total;

/* Each of the three brings the sum to the host. */
static void dot_ours(void)
{
    total = 0;
    dot_task(LENGTH, xs, ys, &total);
#pragma weft wait inout(total)
    require(fabs(total - expected_total) <= 1e-12 * total, "the generated dot product is wrong");
}

static void parts_add(void)
{
    require(weft_wait_on(weft_in(parts, PARTS)) == 0, "a kernel failed");
    total = 0;
    for (int i = 0; i < PARTS; i++) total += parts[i];
    require(fabs(total - expected_total) <= 1e-12 * total, "the hand-written dot product is wrong");
}

#define DOT_ITEMS weft_value(LENGTH), weft_in(xs, LENGTH), weft_in(ys, LENGTH), weft_out(parts, PARTS)

static void dot_in_runs(void)
{
    weft_task(&dot_runs, DOT_ITEMS, weft_grid(PARTS), weft_workgroup(1));
    parts_add();
}

static void dot_in_a_tree(void)
{
    weft_task(&dot_tree, DOT_ITEMS, weft_local(GROUP * sizeof(double)), weft_grid((size_t)PARTS * GROUP),
              weft_workgroup(GROUP));
    parts_add();
}

static void results_compare(rival *ours, rival *theirs, void *result, size_t size)
{
    static char first[sizeof ys];
    work_prepare();
    ours();
    require(weft_wait() == 0, "a kernel failed");
    memcpy(first, result, size);
    memset(result, 0, size);
    work_prepare();
    theirs();
    require(weft_wait() == 0 && memcmp(first, result, size) == 0, "two kernels disagree");
}

void kernels_race(void)
{
    require(weft_init(&(weft_config){.workers = 1}) == 0, "Weft did not start");
    results_compare(saxpy_ours, saxpy_free, ys, sizeof ys);
    results_compare(heat_ours, heat_free, next, sizeof next);
    results_compare(nbody_ours, nbody_free, pulls, sizeof pulls);
    for (int i = 0; i < length; i++) expected_total += xs[i] * ys[i];
    race("dot product, an element", LENGTH, dot_ours, (rival *[]){dot_in_runs, dot_in_a_tree, NULL});
    race("saxpy, an element", (double)REPEATS * LENGTH, saxpy_ours, saxpy_theirs);
    race("heat, a cell", (double)REPEATS * side * side, heat_ours, heat_theirs);
    race("N-body, a pair", (double)REPEATS * body_count * body_count, nbody_ours, nbody_theirs);
    require(weft_wait() == 0, "a kernel failed");
}
