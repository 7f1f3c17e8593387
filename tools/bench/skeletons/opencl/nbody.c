#include "../bodies.h"
#include "host.h"

#include <steps.h>

int main(int argc, char **argv)
{
    steps run = steps_parse(argc, argv, 8192, 10, host_finish);
    host_start("nbody");
    size_t bytes = 7 * run.n * sizeof(float);
    float *rows = bodies_create(run.n);
    cl_mem bodies = buffer_create(bytes, rows);
    cl_kernel accelerate = kernel_get("accelerate"), advance = kernel_get("advance");
    ARGUMENT(accelerate, 0, run.n);
    ARGUMENT(accelerate, 1, bodies);
    ARGUMENT(advance, 0, run.n);
    ARGUMENT(advance, 1, bodies);
    while (steps_next(&run)) {
        kernel_launch(accelerate, run.n, 64);
        kernel_launch(advance, 3 * run.n, 256);
    }
    buffer_read(bodies, bytes, rows);
    return steps_report(&run, bodies_energy(run.n, rows));
}
