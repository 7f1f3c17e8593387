/* What was measured, wherever it came from. */
#ifndef OVERHEAD_RUNS_H
#define OVERHEAD_RUNS_H

#include <glib.h>
#include <stdbool.h>

enum measure {
    MEASURE_SECONDS,
    MEASURE_TIME,      /* in a unit that the table does not name */
    MEASURE_THROUGHPUT /* a run's time is then that of one unit of work */
};

struct run {
    double n, time;
    double overhead; /* the part of the time that was measured as overhead, or NAN */
};

struct runs {
    GArray *list; /* of struct run */
    enum measure measure;
    char *count_name, *value_name; /* owned, and safe to print */
};

/* None yet, of a program that runs on Weft's workers. */
static inline struct runs runs_of_workers(void)
{
    return (struct runs){g_array_new(false, false, sizeof(struct run)), MEASURE_SECONDS, g_strdup("workers"),
                         g_strdup("seconds")};
}

static inline void runs_free(struct runs *runs)
{
    g_array_unref(runs->list);
    g_free(runs->count_name);
    g_free(runs->value_name);
}

/* From a time to what the user measures, and back. */
static inline double measure_convert(enum measure measure, double value)
{
    return measure == MEASURE_THROUGHPUT ? 1 / value : value;
}

static inline const char *measure_name(enum measure measure)
{
    return measure == MEASURE_THROUGHPUT ? "throughput" : measure == MEASURE_TIME ? "time" : "time (s)";
}

#endif
