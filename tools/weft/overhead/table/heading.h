/* What a column's name says about it. */
#ifndef OVERHEAD_HEADING_H
#define OVERHEAD_HEADING_H

#include <stdbool.h>

struct heading {
    /* How surely it names the core count, or the time or throughput of a run; 0 if it does not. */
    int count_rank, value_rank;
    bool throughput;
    bool hours_first; /* 1:30 is an hour and a half */
    double unit;      /* in seconds, or 0 */
};

struct heading heading_read(const char *name);

/* Whether the names differ only in letter case and punctuation. */
bool heading_equal(const char *first, const char *second);

/* Whether they differ only in a number, as "run 1" and "run 2" do. */
bool heading_repeats(const char *first, const char *second);

#endif
