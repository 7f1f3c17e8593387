#include "host.h"

#include <steps.h>

enum { PASSES = 4, COST = 3, FISH_BYTES = 67 * sizeof(float) };

typedef struct blend {
    cl_float16 low, high;
    float weight;
} blend;

int main(int argc, char **argv)
{
    steps run = steps_parse(argc, argv, 65536, 20, host_finish);
    host_start("fish");
    const size_t parts = 128;
    blend results[PASSES + 1] = {0};
    cl_mem school = buffer_create(run.n * FISH_BYTES, NULL),
           partials = buffer_create(parts * sizeof(blend), NULL),
           totals = buffer_create(sizeof results, results);
    cl_kernel passes[] = {kernel_get("swim"), kernel_get("feed"), kernel_get("drift"), kernel_get("flock"),
                          kernel_get("hatch")},
              total = kernel_get("total");
    for (int i = 0; i <= PASSES; i++) {
        ARGUMENT(passes[i], 0, run.n);
        ARGUMENT(passes[i], 1, school);
        ARGUMENT(passes[i], 2, partials);
        ARGUMENT(passes[i], 3, totals);
        ARGUMENT(passes[i], 4, run.number);
    }
    ARGUMENT(total, 0, parts);
    ARGUMENT(total, 1, partials);
    ARGUMENT(total, 2, totals);
    kernel_launch(passes[PASSES], parts, 1);
    while (steps_next(&run)) {
        for (int i = 0; i < PASSES; i++) {
            ARGUMENT(passes[i], 4, run.number);
            kernel_launch(passes[i], parts, 1);
            ARGUMENT(total, 3, i);
            kernel_launch(total, 1, 1);
        }
    }
    buffer_read(totals, sizeof results, results);
    return steps_report(&run, results[COST].weight / (double)run.n);
}
