#include "estimate.h"

#include <err.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum { MAX_LEVELS = 4096 };

/* A count is superlinear if it uses less than this much of the core time that the least count does. */
#define SUPERLINEAR_COST 0.95
/* Ratios of times beyond which the user is told: between repeated runs, and between a run and the fit. */
#define WIDE_REPEATS 1.5
#define WIDE_MISS 1.15

#define note_add(estimate, ...) g_ptr_array_add((estimate)->notes, g_strdup_printf(__VA_ARGS__))

static int run_compare(const void *first, const void *second)
{
    const struct run *a = first, *b = second;
    return a->n != b->n ? (a->n > b->n) - (a->n < b->n) : (a->time > b->time) - (a->time < b->time);
}

static struct level level_make(const struct run *runs, int count)
{
    double *shares = g_new(double, count);
    int measured = 0;
    for (int i = 0; i < count; i++)
        if (!isnan(runs[i].overhead)) shares[measured++] = runs[i].overhead / runs[i].time;
    double share = measured ? gsl_stats_median(shares, 1, measured) : NAN;
    g_free(shares);
    return (struct level){.n = runs->n,
                          .time = (runs[(count - 1) / 2].time + runs[count / 2].time) / 2,
                          .fastest = runs[0].time,
                          .slowest = runs[count - 1].time,
                          .runs = count,
                          .measured_share = share};
}

/* The standard error of the logarithm of a median. The median deviation ignores a stray run, as it does. */
static double repeats_error(const struct run *runs, int count)
{
    double *logs = g_new(double, 2 * (size_t)count);
    for (int i = 0; i < count; i++) logs[i] = log(runs[i].time);
    double deviation = gsl_stats_mad(logs, 1, count, logs + count);
    g_free(logs);
    return deviation * sqrt(M_PI_2 / count);
}

/* Returns the relative error of a level that repeated runs show. */
static double levels_make(struct estimate *estimate, double t1)
{
    g_autoptr(GArray) sorted = g_array_copy(estimate->runs->list);
    g_array_sort(sorted, run_compare);
    const struct run *runs = (const struct run *)sorted->data;
    struct level given = {1, t1, t1, t1, .measured_share = NAN};
    if (!isnan(t1)) g_array_append_val(estimate->levels, given);
    double squares = 0;
    int repeated = 0, total = (int)sorted->len;
    for (int first = 0, end = 0; first < total; first = end) {
        while (end < total && runs[end].n == runs[first].n) end++;
        if (runs[first].n == 1 && !isnan(t1)) continue;
        struct level level = level_make(&runs[first], end - first);
        g_array_append_val(estimate->levels, level);
        if (level.runs > 1) squares += pow(repeats_error(&runs[first], level.runs), 2), repeated++;
    }
    return repeated ? sqrt(squares / repeated) : 0;
}

/* In the model, core time never falls as cores are added. If it does, the small counts suffer from
 * something else, such as too little cache, and the fit starts at the most efficient count. */
static guint superlinear_skip(struct estimate *estimate)
{
    struct level *levels = (struct level *)estimate->levels->data;
    guint cheapest = 0;
    for (guint i = 1; i < estimate->levels->len; i++) {
        double cost = levels[i].n * levels[i].time;
        levels[i].superlinear = cost < SUPERLINEAR_COST * levels[0].n * levels[0].time;
        if (levels[i].superlinear && cost < levels[cheapest].n * levels[cheapest].time * (1 - 1e-9))
            cheapest = i;
    }
    return cheapest;
}

static void notes_on_runs(struct estimate *estimate, int fitted)
{
    if (estimate->base > estimate_level(estimate, 0)->n) {
        note_add(estimate,
                 "The speed-up is superlinear up to %.0f, as when the data comes to fit in cache. The model "
                 "cannot express that, so the fit starts there, and overhead is what comes on top of that "
                 "count's.",
                 estimate->base);
    } else if (estimate->base > 1) {
        note_add(estimate,
                 "There is no one-core run, so t1 is extrapolated, and overhead is what comes on top of "
                 "the overhead at %.0f. If you know t1, give it with --t1.",
                 estimate->base);
    }
    if (fitted < (estimate->f_known ? 3 : 4))
        note_add(estimate,
                 "The fit has more parameters than counts (%d), so it is the simplest of many. Run at more "
                 "counts.",
                 fitted);
    for (guint i = 0; i < estimate->levels->len; i++) {
        const struct level *level = estimate_level(estimate, i);
        if (level->slowest < WIDE_REPEATS * level->fastest) continue;
        note_add(estimate,
                 "The runs at %.0f differ by a factor of %.1f, and their median is used. Are they all of "
                 "the same problem?",
                 level->n, level->slowest / level->fastest);
        break;
    }
}

static void notes_on_fit(struct estimate *estimate, const struct fit_input *input)
{
    const struct model *best = &estimate->fit.best;
    double worst = 1, worst_n = 0;
    for (int i = 0; i < input->count; i++) {
        double miss = exp(fabs(log(model_time(best, input->points[i].n) / input->points[i].time)));
        if (miss > worst) worst = miss, worst_n = input->points[i].n;
    }
    if (worst > WIDE_MISS)
        note_add(
            estimate,
            "The fit misses the run at %.0f by a factor of %.2f, so the model may not suit this program%s.",
            worst_n, worst, estimate->f_known ? " with this f" : "");
    if (model_breakdown(best) < 100 * estimate_last(estimate)->n)
        note_add(estimate,
                 "Overhead grows so fast that the model makes it the whole run at %.0f, and has no time from "
                 "there on.",
                 ceil(model_breakdown(best)));
}

struct estimate estimate_make(const struct runs *runs, struct knowledge known)
{
    struct estimate estimate = {.runs = runs,
                                .levels = g_array_new(false, false, sizeof(struct level)),
                                .f_known = !isnan(known.f),
                                .notes = g_ptr_array_new_with_free_func(g_free)};
    double scatter = levels_make(&estimate, known.t1);
    guint count = estimate.levels->len;
    if (count < 2) errx(1, "runs at two or more core counts are needed, and these have %u", count);
    if (count > MAX_LEVELS)
        errx(1, "the runs have %u different core counts, and the limit is %d", count, MAX_LEVELS);

    guint first = superlinear_skip(&estimate);
    g_autofree struct point *points = g_new(struct point, count);
    for (guint i = 0; i < count; i++)
        points[i] = (struct point){estimate_level(&estimate, i)->n, estimate_level(&estimate, i)->time};
    struct fit_input input = {points + first, (int)(count - first), !isnan(known.t1) && first == 0, known.f,
                              scatter};
    estimate.base = estimate_level(&estimate, first)->n;
    estimate.fit = fit_find(&input);
    notes_on_runs(&estimate, input.count);
    notes_on_fit(&estimate, &input);
    return estimate;
}

void estimate_free(struct estimate *estimate)
{
    g_array_unref(estimate->levels);
    g_array_unref(estimate->fit.plausible);
    g_ptr_array_unref(estimate->notes);
}

static double quantity_of(const struct model *model, enum quantity quantity, double n, double base)
{
    switch (quantity) {
    case QUANTITY_TIME:
        return model_time(model, n);
    case QUANTITY_SHARE:
        return model_share(model, n, base);
    case QUANTITY_SERIAL:
        return model->f;
    case QUANTITY_BEST_COUNT:
        return model_best_count(model, base);
    default:
        return model_half_efficient_count(model, base);
    }
}

struct range estimate_range(const struct estimate *estimate, enum quantity quantity, double n)
{
    const GArray *models = estimate->fit.plausible;
    double best = quantity_of(&estimate->fit.best, quantity, n, estimate->base);
    struct range range = {best, best, best};
    for (guint i = 0; i < models->len; i++) {
        double value = quantity_of(&g_array_index(models, struct model, i), quantity, n, estimate->base);
        range.low = fmin(range.low, value);
        range.high = fmax(range.high, value);
    }
    return range;
}

int estimate_fits(const struct estimate *estimate, struct model fits[2])
{
    struct model best = estimate->fit.best, twin;
    bool twins =
        !estimate->f_known && model_twin(&best, &twin) && fabs(twin.f - best.f) > 1e-3 * best.f + 1e-12;
    bool swapped = twins && twin.f < best.f;
    fits[swapped] = best;
    if (twins) fits[!swapped] = twin;
    return 1 + twins;
}

struct range range_convert(struct range times, enum measure measure)
{
    return measure == MEASURE_THROUGHPUT ? (struct range){1 / times.best, 1 / times.high, 1 / times.low}
                                         : times;
}
