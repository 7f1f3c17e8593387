/* Least squares on the logarithms of times, so that short runs weigh as much as long ones. */
#ifndef OVERHEAD_FIT_H
#define OVERHEAD_FIT_H

#include <glib.h>

#include "model.h"

struct fit_input {
    const struct point *points; /* one for each count, ascending; the last is above one core */
    int count;
    bool t1_exact;  /* the first point is on one core, and the fit must pass through it */
    double f;       /* NAN if unknown */
    double scatter; /* relative error of a point, from repeated runs; 0 if there are none */
};

struct fit {
    struct model best; /* the simplest form that the points do not contradict */
    bool closed_form;
    double noise;      /* relative error of a point, as `plausible` assumes it */
    GArray *plausible; /* of struct model: the best, and those along the edges of what fits about as well */
};

/* The caller frees `plausible`. */
struct fit fit_find(const struct fit_input *input);

#endif
