#include <math.h>

#include "../plot.h"
#include "output.h"

enum { CURVE_POINTS = 96 };
enum { COLOUR_MODEL, COLOUR_MEASURED, COLOUR_PREDICTED };

struct curves {
    struct plot_point ideal[CURVE_POINTS], value[CURVE_POINTS], share[CURVE_POINTS];
};

static struct plot_point point_of(double n, struct range range, double factor)
{
    return (struct plot_point){n, factor * range.best, factor * range.low, factor * range.high};
}

static struct plot_point value_point(const struct estimate *estimate, double n)
{
    return point_of(n, range_convert(estimate_range(estimate, QUANTITY_TIME, n), estimate->runs->measure), 1);
}

static void curves_sample(struct curves *curves, const struct estimate *estimate, const GArray *counts)
{
    const struct level *first = estimate_level(estimate, 0);
    double from = estimate->base, to = estimate_last(estimate)->n;
    for (guint i = 0; i < counts->len; i++) {
        from = fmin(from, g_array_index(counts, double, i));
        to = fmax(to, g_array_index(counts, double, i));
    }
    for (int i = 0; i < CURVE_POINTS; i++) {
        double along = i / (CURVE_POINTS - 1.0), n = from * pow(to / from, along);
        curves->value[i] = value_point(estimate, n);
        curves->share[i] = point_of(n, estimate_range(estimate, QUANTITY_SHARE, n), 100);
        n = first->n * pow(to / first->n, along);
        curves->ideal[i] = (struct plot_point){
            .x = n, .y = measure_convert(estimate->runs->measure, first->time * first->n / n)};
    }
}

void chart_write(FILE *out, const struct estimate *estimate, const GArray *counts)
{
    enum measure measure = estimate->runs->measure;
    int levels = (int)estimate->levels->len, shares = 0;
    struct curves curves;
    curves_sample(&curves, estimate, counts);
    g_autofree struct plot_point *runs = g_new(struct plot_point, levels),
                                 *measured = g_new(struct plot_point, levels),
                                 *predicted = g_new(struct plot_point, counts->len);
    for (int i = 0; i < levels; i++) {
        const struct level *level = estimate_level(estimate, i);
        runs[i] = point_of(
            level->n, range_convert((struct range){level->time, level->fastest, level->slowest}, measure), 1);
        if (!isnan(level->measured_share))
            measured[shares++] = (struct plot_point){.x = level->n, .y = 100 * level->measured_share};
    }
    for (guint i = 0; i < counts->len; i++)
        predicted[i] = (struct plot_point){.x = g_array_index(counts, double, i),
                                           .y = value_point(estimate, g_array_index(counts, double, i)).y};

    struct plot_series values[] = {
        {"linear speed-up", PLOT_GUIDE, 0, curves.ideal, CURVE_POINTS},
        {"range", PLOT_BAND, COLOUR_MODEL, curves.value, CURVE_POINTS},
        {"model", PLOT_LINE, COLOUR_MODEL, curves.value, CURVE_POINTS},
        {"measured", PLOT_DOTS, COLOUR_MEASURED, runs, levels},
        {"predicted", PLOT_DOTS, COLOUR_PREDICTED, predicted, (int)counts->len},
    };
    struct plot_series overheads[] = {
        {"range", PLOT_BAND, COLOUR_MODEL, curves.share, CURVE_POINTS},
        {"model", PLOT_LINE, COLOUR_MODEL, curves.share, estimate->f_known ? CURVE_POINTS : 0},
        {"measured", PLOT_DOTS, COLOUR_MEASURED, measured, shares},
    };
    g_autofree char *title = estimate->base > 1
                                 ? g_strdup_printf("Overhead, on top of that at %.0f", estimate->base)
                                 : g_strdup("Overhead");
    struct plot_axis x = {estimate->runs->count_name, PLOT_LOG2};
    struct plot plots[] = {
        {"Scaling", x, {measure_name(measure), PLOT_LOG10}, values, G_N_ELEMENTS(values)},
        {title, x, {"share of the run", PLOT_PERCENT}, overheads, G_N_ELEMENTS(overheads)},
    };
    plot_write(out, plots, G_N_ELEMENTS(plots));
}
