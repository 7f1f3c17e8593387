/* The search for the task length from which a runtime's efficiency stays at 80% or more. */
#ifndef BENCH_GRAIN_H
#define BENCH_GRAIN_H

#include "driver/runtime.h"

/* In microseconds, each with the mark of a bound or none. */
struct grains {
    double lengths[RUNTIME_COUNT];
    char marks[RUNTIME_COUNT];
};

/* Only the entries of the runtimes in `left` change. `delays` is NULL, or those of a repeated graph. */
void graph_search(int graph, const char *delays, unsigned left, struct grains *grains);

bool graph_is_chosen(int graph);

#endif
