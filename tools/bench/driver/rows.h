/* The rows of the one table. */
#ifndef BENCH_ROWS_H
#define BENCH_ROWS_H

#include <stddef.h>

/* Times in ns. One that was not measured is NAN, or for the rival has no name. */
struct duel {
    double weft, rival;
    const char *rival_name;
};

struct row {
    const char *name, *summary;
    /* Fills in the cost of one operation, and for CPU tasks the overhead at TASK_MICROSECONDS too. */
    void (*measure)(const struct row *row, struct duel duels[2]);
    const char *words;     /* the case, as its program takes it */
    long tasks;            /* in a pass */
    const char *variables; /* for every runtime */
    double microseconds;   /* in place of TASK_MICROSECONDS */
    int width;             /* the most tasks that can run at once; 0 for plenty */
    int crowd;             /* workers for each core; 0 for one */
};

enum { TASK_MICROSECONDS = 3 };

extern const struct row rows[];
extern const size_t row_count;

void tasks_measure(const struct row *row, struct duel duels[2]);

#endif
