/* From runs to everything that the command reports. */
#ifndef OVERHEAD_ESTIMATE_H
#define OVERHEAD_ESTIMATE_H

#include "fit.h"
#include "runs.h"

/* What the best fit says, and the least and most that a plausible one does. */
struct range {
    double best, low, high;
};

/* The runs at one count. */
struct level {
    double n, time, fastest, slowest; /* the time is the median */
    int runs;
    double measured_share; /* NAN if overhead was not measured */
    bool superlinear;
};

struct knowledge {
    double t1, f; /* NAN if unknown */
};

struct estimate {
    const struct runs *runs;
    GArray *levels; /* of struct level, ascending */
    double base;    /* the least count in the fit: overhead is what comes on top of its own */
    bool f_known;
    struct fit fit;
    GPtrArray *notes; /* sentences on what limits the estimate */
};

/* Exits if the runs have too few counts, or too many. */
struct estimate estimate_make(const struct runs *runs, struct knowledge known);
void estimate_free(struct estimate *estimate);

static inline const struct level *estimate_level(const struct estimate *estimate, guint index)
{
    return &g_array_index(estimate->levels, struct level, index);
}

static inline const struct level *estimate_last(const struct estimate *estimate)
{
    return estimate_level(estimate, estimate->levels->len - 1);
}

/* Only the first two depend on `n`. */
enum quantity {
    QUANTITY_TIME,
    QUANTITY_SHARE,
    QUANTITY_SERIAL,
    QUANTITY_BEST_COUNT,
    QUANTITY_HALF_EFFICIENT
};
struct range estimate_range(const struct estimate *estimate, enum quantity quantity, double n);

/* The best fit and, if f is unknown, its twin, by ascending f. Returns how many. */
int estimate_fits(const struct estimate *estimate, struct model fits[2]);

/* A range of times as the user measures them. */
struct range range_convert(struct range times, enum measure measure);

#endif
