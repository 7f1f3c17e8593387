/* Amdahl's law plus overhead:
 *
 *     t(n) = t1 (f + (1 - f)/n) + tau(n),    tau(n)/t(n) = b/(c + 1) - b/(c + n).
 *
 * With m = n - 1, g = 1/(c + 1) and h = g - b g^2, that is
 *
 *     n t(n) = t1 (1 + f m)(1 + g m)/(1 + h m),
 *
 * which stays finite where b and c do not, and shows that times alone cannot tell f from g. */
#ifndef OVERHEAD_MODEL_H
#define OVERHEAD_MODEL_H

#include <stdbool.h>

#define MODEL_MAX_COUNT 1e9

/* 0 <= f <= 1, 0 <= g and h <= g. If h < 0, overhead is the whole run from some count on. */
struct model {
    double t1, f, g, h;
};

struct point {
    double n, time;
};

/* INFINITY from model_breakdown on. */
double model_time(const struct model *model, double n);
double model_breakdown(const struct model *model);

/* The share of t(n) that is overhead which the run at `base` does not have: tau(n)/t(n) if that is 1. */
double model_share(const struct model *model, double n, double base);

/* Without any overhead, b is 0 and c is not finite. */
double model_b(const struct model *model);
double model_c(const struct model *model);

/* The other parameters that give the same times; false if they are out of bounds. */
bool model_twin(const struct model *model, struct model *twin);

/* Given t1 and f, the closed form through two runs above one core; false if it is out of bounds. */
bool model_solve(struct model *model, struct point first, struct point second);

/* The whole count with the least time, from `base` on; INFINITY if the time falls for ever. */
double model_best_count(const struct model *model, double base);

/* The largest whole count that is at least half as efficient as `base`; INFINITY if all are. */
double model_half_efficient_count(const struct model *model, double base);

#endif
