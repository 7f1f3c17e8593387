/* The command line. Set once, before any section runs. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include <stdbool.h>

enum { MOST_REPETITIONS = 99, MOST_LENGTHS = 32, MOST_PATTERNS = 64 };

struct options {
    bool quick, verbose;
    int threads, repetitions;
    unsigned graphs;              /* a bit for each one to run; 0 for the usual ones */
    unsigned cases;               /* likewise, for `mixed` */
    unsigned runtimes;            /* likewise */
    double lengths[MOST_LENGTHS]; /* in microseconds, for `plot` and `uneven` */
    int length_count;
    const char *plot;
    const char *rows[MOST_PATTERNS]; /* shell patterns */
    int row_count;
    const char *solvers[MOST_PATTERNS]; /* NAME[:SIZE[:BLOCKS]] */
    int solver_count;
};

extern struct options options;

#endif
