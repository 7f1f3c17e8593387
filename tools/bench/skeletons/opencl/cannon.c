#include "../blocks.h"
#include "host.h"

#include <steps.h>

int main(int argc, char **argv)
{
    steps run = steps_parse(argc, argv, 1024, 10, host_finish);
    host_start("cannon");
    size_t side = block_side(run.n), count = side * side * BLOCKS * BLOCKS, bytes = count * sizeof(float);
    float *matrices[] = {memory_get(bytes, 1), memory_get(bytes, 1), memory_get(bytes, 1)};
    matrices_fill(side, matrices[0], matrices[1]);
    cl_kernel multiply = kernel_get("multiply");
    cl_mem buffers[3];
    ARGUMENT(multiply, 0, side);
    for (int i = 0; i < 3; i++) {
        buffers[i] = buffer_create(bytes, matrices[i]);
        ARGUMENT(multiply, 2 + i, buffers[i]);
    }
    while (steps_next(&run)) {
        for (cl_ulong round = 0; round < BLOCKS; round++) {
            ARGUMENT(multiply, 1, round);
            kernel_launch(multiply, count / WIDTH, 64);
        }
    }
    buffer_read(buffers[2], bytes, matrices[2]);
    return steps_report(&run, matrix_check(side, matrices[2]));
}
