/* How long one version of a kernel takes on one kind of processor, by the bytes that it touches. */
#ifndef WEFT_MODEL_CURVE_H
#define WEFT_MODEL_CURVE_H

#include "runtime/base/vector.h"

/* The median of this many shrugs off two outliers, and follows a drift within three samples. */
enum { RECENT_SAMPLES = 5 };

/* Stands for the sizes within a quarter of an octave. Samples are scaled to its own. */
struct cost_point {
    uint64_t bytes;
    int64_t ns;                     /* the median, or of two the lower */
    int64_t recent[RECENT_SAMPLES]; /* oldest first */
    uint8_t count;
    uint8_t fresh; /* how many of them this process measured */
    /* The evidence for `ns`. Both counts start again when it moves far from `anchor_ns`. */
    int64_t anchor_ns;
    uint8_t streak; /* samples that this process measured */
    uint8_t runs;   /* earlier runs that measured it */
    int64_t age_ns; /* how long tasks nearest to this size have run elsewhere since the last sample */
};

struct cost_curve {
    struct cost_curve *next;
    char *kernel, *processor;
    unsigned version;
    VECTOR(struct cost_point) points; /* by size */
    /* These belong to costs.c. */
    _Atomic(struct answer *) answers;
    uint64_t aged_in;
};

/* A size of 0 counts as 1. */
double curve_size_ratio(uint64_t bytes, uint64_t to);
/* A time, kept within what sums of many can hold. */
int64_t curve_bound(double ns);

/* Returns the point that took the sample, or NULL if memory ran out. */
struct cost_point *curve_add(struct cost_curve *curve, uint64_t bytes, int64_t ns);
/* The same for a sample that this process measured. */
struct cost_point *curve_measure(struct cost_curve *curve, uint64_t bytes, int64_t ns);
/* Sizes share a point if they share this. */
unsigned curve_bucket(uint64_t bytes);
/* NULL if the curve is empty. */
struct cost_point *curve_nearest(const struct cost_curve *curve, uint64_t bytes);
/* Follows a power law through the neighbouring points. The curve is not empty. */
int64_t curve_estimate(const struct cost_curve *curve, uint64_t bytes);

struct link_cost {
    float latency_ns, ns_per_byte;
};

/* For a curve of transfers. What it does not tell comes from `otherwise`. */
struct link_cost curve_fit_link(const struct cost_curve *curve, struct link_cost otherwise);

/* Finds a curve in a list, or appends an empty one. NULL if memory ran out. Control characters in
 * names become question marks. */
struct cost_curve *curves_find(struct cost_curve **list, const char *kernel, const char *processor,
                               unsigned version);
void curves_free(struct cost_curve *list);

#endif
