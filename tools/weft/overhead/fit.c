#include "fit.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_multifit_nlinear.h>
#include <math.h>

/* The relative error of a timing, until there are enough spare points to tell, and the least it can be. */
#define USUAL_NOISE 0.02
#define LEAST_NOISE 0.002
enum { ENOUGH_SPARE = 3 };

/* A gain in misfit that noise seldom explains: one point that was 10% off. */
#define GROSS_MISFIT 0.01

/* GSL's solver knows no bounds, so it moves on three axes whose every position is a valid f, g and h. */
enum { AXIS_F, AXIS_G, AXIS_H, AXES };
enum { GRID_STEPS = 24, EDGE_BISECTIONS = 10, SPOKE_BISECTIONS = 14, MAX_ITERATIONS = 100 };

/* Each form contains those before it: no overhead, h = 0, h >= 0, and a breakdown far or near. */
enum form { FORM_AMDAHL, FORM_QUADRATIC, FORM_BOUNDED, FORM_FAR, FORM_NEAR, FORMS };
static const double least_h_by_span[FORMS] = {[FORM_FAR] = -0.3, [FORM_NEAR] = -0.999};

struct trial {
    const struct fit_input *input;
    double at[AXES];
    bool held[AXES];
    enum form form;
    struct model model; /* this and the misfit follow from the above */
    double misfit;
};

static double input_span(const struct fit_input *input)
{
    return input->points[input->count - 1].n - 1;
}

/* t1 only shifts the residuals, so it needs no axis. */
static void trial_evaluate(struct trial *trial, gsl_vector *residuals)
{
    const struct fit_input *input = trial->input;
    double span = input_span(input), x = pow(trial->at[AXIS_F], 2), g = pow(trial->at[AXIS_G], 2) / span;
    double least_h = least_h_by_span[trial->form] / span;
    trial->model = (struct model){.t1 = 1,
                                  .f = isnan(input->f) ? x / (span + x) : input->f,
                                  .g = g,
                                  .h = least_h + (g - least_h) * pow(sin(trial->at[AXIS_H]), 2)};
    double sum = 0;
    for (int i = 0; i < input->count; i++) {
        double residual = log(input->points[i].time / model_time(&trial->model, input->points[i].n));
        gsl_vector_set(residuals, i, residual);
        sum += residual;
    }
    double shift = input->t1_exact ? log(input->points[0].time) : sum / input->count;
    trial->model.t1 = exp(shift);
    trial->misfit = 0;
    for (int i = 0; i < input->count; i++) trial->misfit += pow(*gsl_vector_ptr(residuals, i) -= shift, 2);
}

static int trial_move(const gsl_vector *position, void *moved, gsl_vector *residuals)
{
    struct trial *trial = moved;
    for (int axis = 0, next = 0; axis < AXES; axis++)
        if (!trial->held[axis]) trial->at[axis] = gsl_vector_get(position, next++);
    gsl_vector_set_zero(residuals);
    trial_evaluate(trial, residuals);
    return GSL_SUCCESS;
}

/* Descends from where the trial stands. A solver that stops early still leaves a valid model. */
static struct trial trial_descend(struct trial trial)
{
    double start[AXES];
    size_t moving = 0, rows = MAX(trial.input->count, AXES); /* GSL wants no fewer rows than unknowns */
    for (int axis = 0; axis < AXES; axis++)
        if (!trial.held[axis]) start[moving++] = trial.at[axis];
    gsl_vector *residuals = gsl_vector_alloc(rows);
    if (moving) {
        gsl_multifit_nlinear_parameters parameters = gsl_multifit_nlinear_default_parameters();
        parameters.scale = gsl_multifit_nlinear_scale_levenberg;
        gsl_multifit_nlinear_fdf problem = {.f = trial_move, .n = rows, .p = moving, .params = &trial};
        gsl_multifit_nlinear_workspace *solver =
            gsl_multifit_nlinear_alloc(gsl_multifit_nlinear_trust, &parameters, rows, moving);
        gsl_vector_view position = gsl_vector_view_array(start, moving);
        int reason;
        gsl_multifit_nlinear_init(&position.vector, &problem, solver);
        gsl_multifit_nlinear_driver(MAX_ITERATIONS, 1e-9, 1e-13, 0, NULL, NULL, &reason, solver);
        trial_move(gsl_multifit_nlinear_position(solver), &trial, residuals);
        gsl_multifit_nlinear_free(solver);
    } else {
        trial_evaluate(&trial, residuals);
    }
    gsl_vector_free(residuals);
    return trial;
}

static struct trial trial_better(struct trial old, struct trial new)
{
    return new.misfit < old.misfit ? new : old;
}

/* The best of several descents on the axes that are not held. */
static struct trial trial_search(struct trial trial)
{
    static const double starts[][AXES] = {{0.3, 0.5, 0.4}, {0.5, 3, 0.3}, {3, 0.5, 0.5}, {2, 15, 0.9}};
    struct trial best = trial;
    best.misfit = INFINITY;
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
        for (int axis = 0; axis < AXES; axis++)
            if (!trial.held[axis]) trial.at[axis] = starts[i][axis];
        best = trial_better(best, trial_descend(trial));
    }
    return best;
}

static struct trial form_fit(const struct fit_input *input, enum form form)
{
    struct trial trial = {.input = input, .form = form};
    trial.held[AXIS_F] = !isnan(input->f) || (form == FORM_AMDAHL && input->count == 1);
    trial.held[AXIS_G] = form < FORM_QUADRATIC;
    trial.held[AXIS_H] = form < FORM_BOUNDED;
    return trial_search(trial);
}

/* ---- The plausible fits ---- */

struct region {
    GArray *models;
    double limit; /* of the misfit */
};

static bool region_add(struct region *region, const struct trial *trial)
{
    if (!(trial->misfit <= region->limit)) return false;
    const struct fit_input *input = trial->input;
    double slack = input->t1_exact ? 0 : sqrt((region->limit - trial->misfit) / input->count);
    for (int side = -1; side <= 1; side += 2) {
        struct model model = trial->model, twin;
        model.t1 *= exp(side * slack);
        g_array_append_val(region->models, model);
        if (isnan(input->f) && model_twin(&model, &twin)) g_array_append_val(region->models, twin);
    }
    return true;
}

static void region_add_edge(struct region *region, struct trial inside, double outside, int axis)
{
    for (int i = 0; i < EDGE_BISECTIONS; i++) {
        struct trial middle = inside;
        middle.at[axis] = (inside.at[axis] + outside) / 2;
        middle = trial_descend(middle);
        if (middle.misfit > region->limit) middle = trial_search(middle);
        if (region_add(region, &middle)) {
            inside = middle;
        } else {
            outside = middle.at[axis];
        }
    }
}

/* Refitting the other axes hides the directions that the points determine well, so this goes to the edge
 * along each axis with the others held. */
static void region_add_spokes(struct region *region, struct trial hub)
{
    for (int spoke = 0; spoke < 2 * AXES; spoke++) {
        int axis = spoke / 2;
        if (axis == AXIS_F && !isnan(hub.input->f)) continue;
        struct trial inside = hub;
        for (int i = 0; i < AXES; i++) inside.held[i] = true;
        double step = (spoke % 2 ? 1 : -1) * fmax(fabs(hub.at[axis]), 1);
        for (int i = 0; i < SPOKE_BISECTIONS; i++) {
            struct trial next = inside;
            next.at[axis] += ldexp(step, -i);
            next = trial_descend(next);
            if (next.misfit <= region->limit) inside = next;
        }
        region_add(region, &inside);
    }
}

static double grid_position(const struct fit_input *input, int axis, int step)
{
    if (axis == AXIS_H) return M_PI_2 * step / GRID_STEPS;
    return step ? 0.05 * pow(600 * sqrt(input_span(input)), (step - 1.0) / (GRID_STEPS - 1)) : 0;
}

/* Holds one axis at each position of a grid, and fits the others. The grid includes the best fit's
 * position, since the region may be narrower than a step. */
static void region_sweep(struct region *region, struct trial best, int axis)
{
    best.held[axis] = true;
    best.at[axis] = axis == AXIS_H ? fabs(asin(sin(best.at[axis]))) : fabs(best.at[axis]);
    struct trial previous = best;
    bool best_passed = false;
    for (int step = 0, visited = 0; step <= GRID_STEPS; visited++) {
        struct trial trial = best;
        double position = grid_position(best.input, axis, step);
        if (!best_passed && best.at[axis] <= position) {
            best_passed = true;
        } else {
            trial.at[axis] = position;
            trial = trial_search(trial);
            step++;
        }
        bool inside = region_add(region, &trial);
        if (inside) region_add_spokes(region, trial);
        if (visited && inside != (previous.misfit <= region->limit))
            region_add_edge(region, inside ? trial : previous, (inside ? previous : trial).at[axis], axis);
        previous = trial;
    }
}

/* ---- The choice of a form ---- */

/* An F test of whether chance explains the richer form's gain. */
static bool gain_evident(const struct trial *poorer, const struct trial *richer, int spare, double chance)
{
    double gain = poorer->misfit - richer->misfit;
    return spare > 0 && gain > 1e-10 && gain > gsl_cdf_fdist_Qinv(chance, 1, spare) * richer->misfit / spare;
}

/* A model that breaks down predicts wildly, so it takes strong evidence. Any other parameter has to gain
 * more than noise would. */
static enum form form_choose(const struct trial trials[FORMS], int spare, double scatter)
{
    const struct trial *bounded = &trials[FORM_BOUNDED], *far = &trials[FORM_FAR];
    if (gain_evident(far, &trials[FORM_NEAR], spare, 1e-5)) return FORM_NEAR;
    if (gain_evident(bounded, far, spare, 0.01) ||
        bounded->misfit - far->misfit > fmax(GROSS_MISFIT, far->misfit))
        return FORM_FAR;
    double noise = fmax(scatter, spare > 0 ? sqrt(bounded->misfit / spare) : USUAL_NOISE / 2);
    enum form form = FORM_AMDAHL;
    while (trials[form].misfit > bounded->misfit + noise * noise + 1e-14) form++;
    return form;
}

/* The solver only approaches a bound. */
static struct model trial_settle(const struct trial *trial)
{
    struct model model = trial->model;
    double tiny = 1e-6 / input_span(trial->input);
    if (model.f < tiny && isnan(trial->input->f)) model.f = 0;
    if (fabs(model.h) < tiny) model.h = 0;
    if (model.g - model.h < tiny) model.g = model.h = 0;
    return model;
}

static bool closed_form_find(const struct fit_input *input, struct model *model)
{
    const struct point *points = input->points;
    *model = (struct model){.t1 = points[0].time, .f = input->f};
    return !isnan(input->f) && input->count == 3 && points[0].n == 1 &&
           model_solve(model, points[1], points[2]);
}

struct fit fit_find(const struct fit_input *input)
{
    gsl_set_error_handler_off();
    struct trial trials[FORMS];
    for (enum form form = 0; form < FORMS; form++) trials[form] = form_fit(input, form);

    int spare = input->count - (isnan(input->f) ? 4 : 3); /* points beyond the parameters */
    enum form form = form_choose(trials, spare, input->scatter);
    struct fit fit = {.plausible = g_array_new(false, false, sizeof(struct model))};
    fit.closed_form = closed_form_find(input, &fit.best);
    if (!fit.closed_form) fit.best = trial_settle(&trials[form]);
    g_array_append_val(fit.plausible, fit.best);

    /* The 95% confidence region, by the ratio of likelihoods. */
    const struct trial *fullest = &trials[MAX(form, FORM_FAR)];
    bool noise_known = spare >= ENOUGH_SPARE;
    fit.noise = fmax(sqrt(fullest->misfit / MAX(spare, 1)), noise_known ? LEAST_NOISE : USUAL_NOISE);
    fit.noise = fmax(fit.noise, input->scatter);
    double variances = noise_known ? gsl_cdf_fdist_Qinv(0.05, 1, spare) : gsl_cdf_chisq_Qinv(0.05, 1);
    struct region region = {fit.plausible, fullest->misfit + variances * fit.noise * fit.noise};
    for (form = 0; form < FORM_NEAR; form++) region_add(&region, &trials[form]);
    for (int axis = 0; axis < AXES; axis++)
        if (!fullest->held[axis]) region_sweep(&region, *fullest, axis);
    return fit;
}
