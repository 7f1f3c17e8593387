#include "host.h"

#include <math.h>
#include <steps.h>

enum { PARTS = 256 };

int main(int argc, char **argv)
{
    steps run = steps_parse(argc, argv, 4096, 20, host_finish);
    host_start("frobenius");
    double parts[PARTS], sum = 0;
    cl_mem a = buffer_create(run.n * run.n * sizeof(double), NULL),
           partials = buffer_create(sizeof parts, NULL);
    cl_kernel fill = kernel_get("fill"), squares_sum = kernel_get("squares_sum");
    ARGUMENT(fill, 0, run.n);
    ARGUMENT(fill, 1, a);
    kernel_launch(fill, run.n * run.n, 256);
    ARGUMENT(squares_sum, 0, run.n);
    ARGUMENT(squares_sum, 1, a);
    ARGUMENT(squares_sum, 2, partials);
    while (steps_next(&run)) {
        kernel_launch(squares_sum, PARTS, 1);
        buffer_read(partials, sizeof parts, parts);
        sum = 0;
        for (int i = 0; i < PARTS; i++) sum += parts[i];
    }
    return steps_report(&run, sqrt(sum));
}
