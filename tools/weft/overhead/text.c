#include <math.h>
#include <string.h>

#include "output.h"

enum { LINE_WIDTH = 100 };

/* Short texts by value, so that several fit in one printf. */
struct phrase {
    char text[96];
};

static G_GNUC_PRINTF(1, 2) struct phrase phrase_of(const char *format, ...)
{
    struct phrase phrase;
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    return phrase;
}

static struct phrase value_phrase(double value)
{
    if (!isfinite(value)) return phrase_of("unbounded");
    return phrase_of(value >= 1e3 && value < 1e10 ? "%.0f" : "%.4g", value);
}

static struct phrase span_phrase(struct range range)
{
    if (range.low == range.high) return value_phrase(range.low);
    if (isinf(range.high)) return phrase_of("%s or more", value_phrase(range.low).text);
    return phrase_of("%s to %s", value_phrase(range.low).text, value_phrase(range.high).text);
}

static struct phrase share_phrase(const struct estimate *estimate, double n)
{
    if (n <= estimate->base) return phrase_of(n == 1 && estimate->base == 1 ? "0%%" : "-");
    struct range share = estimate_range(estimate, QUANTITY_SHARE, n);
    struct phrase span = phrase_of("%.0f to %.0f%%", 100 * share.low, 100 * share.high);
    return estimate->f_known ? phrase_of("%.1f%% (%s)", 100 * share.best, span.text) : span;
}

static void levels_write(FILE *out, const struct estimate *estimate)
{
    enum measure measure = estimate->runs->measure;
    const struct level *first = estimate_level(estimate, 0);
    bool measured = false;
    for (guint i = 0; i < estimate->levels->len; i++)
        measured |= !isnan(estimate_level(estimate, i)->measured_share);
    fprintf(out, "%9s %5s %11s %10s %9s %11s %19s%s\n", "count", "runs", measure_name(measure), "model",
            "speed-up", "efficiency", "overhead", measured ? "  measured" : "");
    for (const struct level *level = first; level <= estimate_last(estimate); level++) {
        double speedup = first->time / level->time;
        double model = measure_convert(measure, model_time(&estimate->fit.best, level->n));
        fprintf(out, "%9.0f %5d %11s %10s %9.2f %10.0f%% %19s", level->n, level->runs,
                value_phrase(measure_convert(measure, level->time)).text,
                level->n >= estimate->base ? value_phrase(model).text : "-", speedup,
                100 * speedup * first->n / level->n, share_phrase(estimate, level->n).text);
        if (!isnan(level->measured_share)) fprintf(out, " %8.1f%%", 100 * level->measured_share);
        fputs(level->superlinear ? "  superlinear\n" : "\n", out);
    }
}

static void predictions_write(FILE *out, const struct estimate *estimate, const GArray *counts)
{
    if (counts->len)
        fprintf(out, "\n%9s %17s %32s %19s\n", "predicted", measure_name(estimate->runs->measure), "range",
                "overhead");
    for (guint i = 0; i < counts->len; i++) {
        double n = g_array_index(counts, double, i);
        struct range value =
            range_convert(estimate_range(estimate, QUANTITY_TIME, n), estimate->runs->measure);
        fprintf(out, "%9.0f %17s %32s %19s\n", n, value_phrase(value.best).text, span_phrase(value).text,
                share_phrase(estimate, n).text);
    }
}

static void counts_write(FILE *out, const struct estimate *estimate)
{
    enum measure measure = estimate->runs->measure;
    struct range best = estimate_range(estimate, QUANTITY_BEST_COUNT, 0);
    if (isfinite(best.best)) {
        double value = measure_convert(measure, model_time(&estimate->fit.best, best.best));
        fprintf(out, "\nBest count       %.0f (range %s), where %s is %s\n", best.best,
                span_phrase(best).text, measure_name(measure), value_phrase(value).text);
    } else if (isfinite(best.low)) {
        fprintf(out,
                "\nBest count       none in the fit, where more is always faster; the runs allow one from "
                "%.0f up\n",
                best.low);
    } else {
        fputs("\nBest count       none: more is always faster\n", out);
    }
    struct range half = estimate_range(estimate, QUANTITY_HALF_EFFICIENT, 0);
    fprintf(out, "50%% efficient    %s%s (range %s)\n", isfinite(half.best) ? "up to " : "",
            isfinite(half.best) ? value_phrase(half.best).text : "at any count", span_phrase(half).text);
}

static void fits_write(FILE *out, const struct estimate *estimate)
{
    struct range f = estimate_range(estimate, QUANTITY_SERIAL, 0);
    if (!estimate->f_known)
        fprintf(out, "Serial fraction  %.3g to %.3g; if you know it, --serial F narrows the overhead\n",
                f.low, f.high);
    struct model fits[2];
    for (int i = 0, count = estimate_fits(estimate, fits); i < count; i++) {
        const char *label = i ? "Same times from" : estimate->fit.closed_form ? "Closed form" : "Fit";
        fprintf(out, "%-16s t1 = %s, f = %.4g, ", label, value_phrase(fits[i].t1).text, fits[i].f);
        if (model_b(&fits[i]) == 0) {
            fputs("b = 0\n", out);
        } else {
            fprintf(out, "b = %.5g, c = %.5g\n", model_b(&fits[i]), model_c(&fits[i]));
        }
    }
    fprintf(out, "Ranges           cover the fits that an error of %.1f%% in a time allows\n",
            100 * estimate->fit.noise);
}

static void note_write(FILE *out, const char *note)
{
    fputc('\n', out);
    while (strlen(note) > LINE_WIDTH) {
        const char *end = memrchr(note, ' ', LINE_WIDTH);
        fprintf(out, "%.*s\n", (int)(end - note), note);
        note = end + 1;
    }
    fprintf(out, "%s\n", note);
}

void text_write(FILE *out, const struct estimate *estimate, const GArray *counts)
{
    fprintf(out, "\"%s\" by \"%s\"\n\n", estimate->runs->value_name, estimate->runs->count_name);
    levels_write(out, estimate);
    predictions_write(out, estimate, counts);
    counts_write(out, estimate);
    fits_write(out, estimate);
    for (guint i = 0; i < estimate->notes->len; i++) note_write(out, estimate->notes->pdata[i]);
}
