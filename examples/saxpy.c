/* y += a x, a block to a task. Start here: one kernel with two versions, and one list of items for both. */
#include "example.h"

#include <stdlib.h>
#include <weft.h>

/* arg[] holds the task's values and accesses, in the order they were listed. */
static void saxpy_cpu(void *const *arg)
{
    size_t n = weft_arg(arg, 0, size_t);
    float a = weft_arg(arg, 1, float);
    const float *x = arg[2];
    float *y = arg[3];
    for (size_t i = 0; i < n; i++) y[i] += a * x[i];
}

static weft_kernel saxpy = {
    .name = "saxpy",
    .cpu = saxpy_cpu,
    .opencl = "kernel void saxpy(ulong n, float a, global const float *x, global float *y)\n"
              "{\n"
              "    size_t i = get_global_id(0);\n"
              "    if (i < n) y[i] += a * x[i];\n"
              "}\n",
};

int main(int argc, char **argv)
{
    size_t n = 1 << 22, block = 1 << 16;
    int on;
    example_parse(argc, argv, (example_option[]){{"n", &n}, {"block", &block}, {0}}, &on);

    float *x = example_allocate(n, sizeof *x), *y = example_allocate(n, sizeof *y);
    for (size_t i = 0; i < n; i++) {
        x[i] = (float)(i % 1000);
        y[i] = 1;
    }

    /* The blocks share no byte, so they run in parallel. Without weft_on, a task may run anywhere. */
    for (size_t i = 0; i < n; i += block) {
        size_t count = example_min(block, n - i);
        weft_task(&saxpy, weft_value(count), weft_value(2.0F), weft_in(x + i, count),
                  weft_inout(y + i, count), weft_grid(count), weft_on(on));
    }
    /* The wait reports every failure, a refused submission too, and hands x and y back. */
    example_require(weft_wait());

    size_t wrong = 0;
    for (size_t i = 0; i < n; i++) wrong += y[i] != 1 + 2 * x[i];
    free(x);
    free(y);
    return example_report(wrong, n);
}
