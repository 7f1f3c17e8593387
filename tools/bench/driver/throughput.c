/* The sections that time fixed cases: empty, fib and cholesky. */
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

static void trial_finish(struct trial *trial, unsigned runtimes, double ns[RUNTIME_COUNT])
{
    trial_tune(trial, runtimes);
    trial_measure(trial, runtimes, options.repetitions, ns);
}

void empty_section(void)
{
    struct comparison table = {"empty: ns per empty dependent task", "graph",
                               .runtimes = options.runtimes & FLOW_RUNTIMES};
    struct trial trial = {0};
    comparison_begin(&table);
    for (int graph = 0; graph < GRAPH_COUNT; graph++) {
        if (!(options.graphs >> graph & 1)) continue;
        double ns[RUNTIME_COUNT];
        trial_set(&trial, 0.05, "graph %s %d 0", graph_name(graph), options.quick ? 4000 : 50000);
        trial_finish(&trial, table.runtimes, ns);
        comparison_add(&table, graph_name(graph), ns, NULL);
    }
}

void fib_section(void)
{
    struct comparison table = {"fib: ns per task of recursive Fibonacci", "case",
                               .runtimes = options.runtimes & FIB_RUNTIMES};
    struct trial trial = {0};
    double ns[RUNTIME_COUNT];
    comparison_begin(&table);
    trial_set(&trial, 0.1, "fib %d", options.quick ? 18 : 28);
    trial_finish(&trial, table.runtimes, ns);
    comparison_add(&table, trial.words, ns, NULL);
}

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
        trial_finish(&trial, table.runtimes, figures);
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
