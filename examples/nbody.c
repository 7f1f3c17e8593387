/* Gravity between n bodies. Each task reads all the positions and moves one block of bodies, so one access
 * covers what many tasks of the step before wrote. On a device, a work-group shares the positions that it
 * has loaded through local memory. */
#include "example.h"

#include <math.h>
#include <stdlib.h>
#include <weft.h>

#define TIME_STEP 0.01F
#define SOFTENING 0.05F /* added to each squared distance, which makes a body's pull on itself 0 */
#define TEXT_OF(x) #x
#define DEFINITION_OF(macro) " -D" #macro "=" TEXT_OF(macro)

enum { GROUP = 64 };

/* OpenCL's float4. A position keeps the body's mass in w. */
typedef struct vector {
    float x, y, z, w;
} vector;

static void bodies_move(size_t n, size_t first, size_t count, const vector *all, vector *velocity,
                        vector *next)
{
    for (size_t i = 0; i < count; i++) {
        vector self = all[first + i], pull = {0};
        for (size_t j = 0; j < n; j++) {
            float x = all[j].x - self.x, y = all[j].y - self.y, z = all[j].z - self.z;
            float squared = x * x + y * y + z * z + SOFTENING, scale = all[j].w / (squared * sqrtf(squared));
            pull = (vector){pull.x + scale * x, pull.y + scale * y, pull.z + scale * z, 0};
        }
        vector v = velocity[i];
        v = (vector){v.x + TIME_STEP * pull.x, v.y + TIME_STEP * pull.y, v.z + TIME_STEP * pull.z, 0};
        velocity[i] = v;
        next[i] =
            (vector){self.x + TIME_STEP * v.x, self.y + TIME_STEP * v.y, self.z + TIME_STEP * v.z, self.w};
    }
}

/* arg[6] is the work-group memory, for which this version has no use. */
static void move_cpu(void *const *arg)
{
    bodies_move(weft_arg(arg, 0, size_t), weft_arg(arg, 1, size_t), weft_arg(arg, 2, size_t), arg[3], arg[4],
                arg[5]);
}

static weft_kernel move = {
    .name = "move",
    .cpu = move_cpu,
    .options = DEFINITION_OF(TIME_STEP) DEFINITION_OF(SOFTENING),
    .opencl = "kernel void move(ulong n, ulong first, ulong count, global const float4 *all,\n"
              "                 global float4 *velocity, global float4 *next, local float4 *loaded)\n"
              "{\n"
              "    size_t i = get_global_id(0), lane = get_local_id(0), group = get_local_size(0);\n"
              "    /* Work-items past the block stay for the loads and the barriers. */\n"
              "    float4 self = all[first + (i < count ? i : 0)];\n"
              "    float3 pull = 0;\n"
              "    for (size_t base = 0; base < n; base += group) {\n"
              "        loaded[lane] = base + lane < n ? all[base + lane] : (float4)(0);\n"
              "        barrier(CLK_LOCAL_MEM_FENCE);\n"
              "        for (size_t j = 0; j < group; j++) {\n"
              "            float3 d = loaded[j].xyz - self.xyz;\n"
              "            float squared = dot(d, d) + SOFTENING;\n"
              "            pull += loaded[j].w / (squared * sqrt(squared)) * d;\n"
              "        }\n"
              "        barrier(CLK_LOCAL_MEM_FENCE);\n"
              "    }\n"
              "    if (i >= count) return;\n"
              "    velocity[i] += (float4)(TIME_STEP * pull, 0.0f);\n"
              "    next[i] = self + TIME_STEP * velocity[i];\n"
              "}\n",
};

/* Positions for even steps, positions for odd steps and velocities, n of each. */
static vector *system_create(size_t n)
{
    vector *system = example_allocate(3 * n, sizeof *system);
    for (size_t i = 0; i < n; i++)
        system[i] = (vector){(float)example_noise(3 * i), (float)example_noise(3 * i + 1),
                             (float)example_noise(3 * i + 2), 1 / (float)n};
    return system;
}

static float vectors_distance(vector a, vector b)
{
    return fabsf(a.x - b.x) + fabsf(a.y - b.y) + fabsf(a.z - b.z) + fabsf(a.w - b.w);
}

int main(int argc, char **argv)
{
    size_t n = 8000, block = 1000, steps = 5;
    int on;
    example_parse(argc, argv, (example_option[]){{"n", &n}, {"block", &block}, {"steps", &steps}, {0}}, &on);

    vector *system = system_create(n), *velocity = system + 2 * n;
    for (size_t step = 0; step < steps; step++) {
        vector *now = system + step % 2 * n, *next = system + (1 - step % 2) * n;
        for (size_t first = 0; first < n; first += block) {
            size_t count = example_min(block, n - first);
            weft_task(&move, weft_value(n), weft_value(first), weft_value(count), weft_in(now, n),
                      weft_inout(velocity + first, count), weft_out(next + first, count),
                      weft_local(GROUP * sizeof(vector)), weft_grid(count), weft_workgroup(GROUP),
                      weft_on(on));
        }
    }
    example_require(weft_wait());

    vector *expected = system_create(n);
    for (size_t step = 0; step < steps; step++)
        bodies_move(n, 0, n, expected + step % 2 * n, expected + 2 * n, expected + (1 - step % 2) * n);

    /* The two versions round differently, and the orbits drift apart with each step. */
    size_t wrong = 0;
    for (size_t i = 0; i < 3 * n; i++)
        wrong += !(vectors_distance(system[i], expected[i]) <= 1e-5F * (float)steps);
    free(system);
    free(expected);
    return example_report(wrong, 3 * n);
}
