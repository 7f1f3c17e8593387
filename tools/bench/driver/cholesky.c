/* The section on tiled Cholesky with real kernels. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench_config.h"
#include "driver/options.h"
#include "driver/sections.h"
#include "driver/table.h"
#include "driver/trial.h"
#include "support.h"
#include "workloads/graph.h"

void cholesky_section(void)
{
    static const struct {
        int tiles, quick_tiles, order;
    } sizes[] = {{64, 16, 16}, {64, 12, 24}, {64, 8, 32}, {16, 3, 256}};
    if (!HAVE_BLAS) {
        puts("\ncholesky: left out, since the build found no OpenBLAS and LAPACKE");
        return;
    }
    struct comparison table = {"cholesky: GFLOP/s of tiled Cholesky", "tiles x tile size",
                               options.runtimes & FLOW_RUNTIMES, .higher_wins = true};
    struct trial trial = {0};
    comparison_begin(&table);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        int tiles = options.quick ? sizes[i].quick_tiles : sizes[i].tiles, order = sizes[i].order;
        double figures[RUNTIME_COUNT];
        trial_set(&trial, 0.1, "cholesky %d %d", tiles, order);
        trial_tune(&trial, table.runtimes);
        trial_measure(&trial, table.runtimes, options.repetitions, figures);
        RUNTIME_EACH (runtime, table.runtimes) {
            figures[runtime] = cholesky_gflops(tiles, order, figures[runtime]);
        }
        char label[32];
        snprintf(label, sizeof label, "%d x %d", tiles, order);
        comparison_add(&table, label, figures, NULL);
    }
    printf("\nAll ran %s%s.\n", strstr(trial.reference, "OpenBLAS"),
           getenv("OPENBLAS_CORETYPE") ? ", as OPENBLAS_CORETYPE in the environment asks" : "");
}
