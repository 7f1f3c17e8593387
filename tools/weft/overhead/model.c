#include "model.h"

#include <gsl/gsl_poly.h>
#include <math.h>

/* t(n) over the time that Amdahl's law gives. */
static double model_stretch(const struct model *model, double n)
{
    double below = 1 + model->h * (n - 1);
    return below > 0 ? (1 + model->g * (n - 1)) / below : INFINITY;
}

double model_time(const struct model *model, double n)
{
    return model->t1 * (model->f + (1 - model->f) / n) * model_stretch(model, n);
}

double model_breakdown(const struct model *model)
{
    return model->h < 0 ? 1 - 1 / model->h : INFINITY;
}

double model_share(const struct model *model, double n, double base)
{
    return fmax(0, 1 - model_stretch(model, base) / model_stretch(model, n));
}

double model_b(const struct model *model)
{
    return model->g == model->h ? 0 : (model->g - model->h) / (model->g * model->g);
}

double model_c(const struct model *model)
{
    return 1 / model->g - 1;
}

bool model_twin(const struct model *model, struct model *twin)
{
    *twin = (struct model){.t1 = model->t1, .f = model->g, .g = model->f, .h = model->h};
    return twin->f <= 1 && twin->h <= twin->g;
}

/* A run with overhead share s gives m/s = (1 + g m)/(g - h), a straight line in m. */
bool model_solve(struct model *model, struct point first, struct point second)
{
    struct model amdahl = {.t1 = model->t1, .f = model->f};
    double y1 = (first.n - 1) / (1 - model_time(&amdahl, first.n) / first.time);
    double y2 = (second.n - 1) / (1 - model_time(&amdahl, second.n) / second.time);
    double slope = (y2 - y1) / (second.n - first.n), intercept = y1 - slope * (first.n - 1);
    if (!(isfinite(slope) && slope > 0 && intercept > 0)) return false;
    model->g = slope / intercept;
    model->h = model->g - 1 / intercept;
    return true;
}

/* t is a ratio of quadratics in m, so the numerator of its derivative is a quadratic too. */
double model_best_count(const struct model *model, double base)
{
    double a1 = model->f + model->g, a2 = model->f * model->g, d1 = 1 + model->h, d2 = model->h;
    double roots[2], best = base;
    int count = gsl_poly_solve_quadratic(a2 * d1 - a1 * d2, 2 * (a2 - d2), a1 - d1, &roots[0], &roots[1]);
    for (int i = 0; i < 2 * count; i++) {
        double n = floor(roots[i / 2]) + 1 + i % 2;
        if (n > base && n < MODEL_MAX_COUNT && model_time(model, n) < model_time(model, best)) best = n;
    }
    return model_time(model, MODEL_MAX_COUNT) < model_time(model, best) * (1 - 1e-6) ? INFINITY : best;
}

/* n t(n) never falls, so bisection finds where it doubles. */
double model_half_efficient_count(const struct model *model, double base)
{
    double limit = 2 * base * model_time(model, base) * (1 + 1e-9), low = base, high = MODEL_MAX_COUNT;
    if (high * model_time(model, high) <= limit) return INFINITY;
    while (high - low > 1) {
        double n = floor((low + high) / 2);
        *(n * model_time(model, n) <= limit ? &low : &high) = n;
    }
    return low;
}
