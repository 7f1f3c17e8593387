/* Streams of tasks that stress one part of Weft each. A pattern can also call its tasks' bodies
 * directly, which gives the expected result and the sequential time. */
#ifndef BENCH_PATTERN_H
#define BENCH_PATTERN_H

#include <stdbool.h>

#include "workloads/cell.h"

struct stream {
    size_t tasks;
    long steps;  /* of delay in each task */
    bool direct; /* call the bodies; submit nothing */
    struct cell *cells;
    size_t cell_count;
};

struct pattern {
    const char *name;
    void (*submit)(const struct stream *stream);
    size_t cell_count; /* 0 for a cell per task */
    int width;         /* the most tasks that can run at once; 0 for plenty */
};

/* NULL if there is no such pattern. */
const struct pattern *pattern_find(const char *name);

struct stream stream_new(const struct pattern *pattern, size_t tasks, long steps);

/* Frees the stream's cells, and exits unless they hold what the direct calls give. */
void stream_check(const struct pattern *pattern, struct stream *stream);

#endif
