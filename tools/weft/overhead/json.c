#include <jansson.h>
#include <math.h>

#include "output.h"

enum { FORMAT_VERSION = 1, DIGITS = 7 };

/* JSON has no infinity, so null stands for it. */
static json_t *real_pack(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *count_pack(double n)
{
    return isfinite(n) ? json_integer((json_int_t)n) : json_null();
}

/* While f is unknown, no one value of it or of the overhead is better than the others. */
static json_t *range_pack(const struct estimate *estimate, struct range range, double factor)
{
    return json_pack("{s:o*, s:o, s:o}", "estimate",
                     estimate->f_known ? real_pack(range.best * factor) : NULL, "low",
                     real_pack(range.low * factor), "high", real_pack(range.high * factor));
}

static json_t *throughput_pack(const struct estimate *estimate, double time)
{
    return estimate->runs->measure == MEASURE_THROUGHPUT ? real_pack(1 / time) : NULL;
}

static json_t *level_pack(const struct estimate *estimate, const struct level *level)
{
    struct range share = estimate_range(estimate, QUANTITY_SHARE, level->n);
    bool fitted = level->n >= estimate->base;
    return json_pack("{s:o, s:i, s:f, s:o*, s:b, s:o?, s:o?, s:o?, s:o*}", "n", count_pack(level->n),
                     "repeats", level->runs, "time", level->time, "throughput",
                     throughput_pack(estimate, level->time), "superlinear", level->superlinear, "model_time",
                     fitted ? real_pack(model_time(&estimate->fit.best, level->n)) : NULL, "overhead_share",
                     fitted ? range_pack(estimate, share, 1) : NULL, "overhead_time",
                     fitted ? range_pack(estimate, share, level->time) : NULL, "measured_share",
                     isnan(level->measured_share) ? NULL : json_real(level->measured_share));
}

static json_t *prediction_pack(const struct estimate *estimate, double n)
{
    struct range time = estimate_range(estimate, QUANTITY_TIME, n);
    return json_pack("{s:o, s:o, s:o*, s:o, s:o, s:o}", "n", count_pack(n), "time", real_pack(time.best),
                     "throughput", throughput_pack(estimate, time.best), "low", real_pack(time.low), "high",
                     real_pack(time.high), "overhead_share",
                     range_pack(estimate, estimate_range(estimate, QUANTITY_SHARE, n), 1));
}

static json_t *notable_count_pack(const struct estimate *estimate, enum quantity quantity)
{
    struct range n = estimate_range(estimate, quantity, 0);
    return json_pack("{s:o, s:o, s:o, s:o}", "n", count_pack(n.best), "time",
                     real_pack(model_time(&estimate->fit.best, n.best)), "low", count_pack(n.low), "high",
                     count_pack(n.high));
}

void json_write(FILE *out, const struct estimate *estimate, const GArray *counts)
{
    static const char *const measures[] = {
        [MEASURE_SECONDS] = "seconds", [MEASURE_TIME] = "time", [MEASURE_THROUGHPUT] = "throughput"};
    json_t *fits = json_array(), *runs = json_array(), *predictions = json_array(), *notes = json_array();
    struct model models[2];
    for (int i = 0, count = estimate_fits(estimate, models); i < count; i++)
        json_array_append_new(fits, json_pack("{s:o, s:o, s:o, s:o}", "t1", real_pack(models[i].t1), "f",
                                              real_pack(models[i].f), "b", real_pack(model_b(&models[i])),
                                              "c", real_pack(model_c(&models[i]))));
    for (guint i = 0; i < estimate->levels->len; i++)
        json_array_append_new(runs, level_pack(estimate, estimate_level(estimate, i)));
    for (guint i = 0; i < counts->len; i++)
        json_array_append_new(predictions, prediction_pack(estimate, g_array_index(counts, double, i)));
    for (guint i = 0; i < estimate->notes->len; i++)
        json_array_append_new(notes, json_string(estimate->notes->pdata[i]));

    json_t *all =
        json_pack("{s:i, s:s, s:s, s:o, s:f, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "version", FORMAT_VERSION,
                  "measure", measures[estimate->runs->measure], "method",
                  estimate->fit.closed_form ? "closed form" : "least squares", "base",
                  count_pack(estimate->base), "noise", estimate->fit.noise, "serial_fraction",
                  range_pack(estimate, estimate_range(estimate, QUANTITY_SERIAL, 0), 1), "fits", fits, "runs",
                  runs, "predictions", predictions, "best", notable_count_pack(estimate, QUANTITY_BEST_COUNT),
                  "half_efficient", notable_count_pack(estimate, QUANTITY_HALF_EFFICIENT), "notes", notes);
    json_dumpf(all, out, JSON_INDENT(2) | JSON_REAL_PRECISION(DIGITS));
    fputc('\n', out);
    json_decref(all);
}
