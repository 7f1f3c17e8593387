#include "plot.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

/* In pixels. The legend is to the right of the frame. */
enum {
    LEFT = 72,
    TOP = 40,
    FRAME_WIDTH = 540,
    FRAME_HEIGHT = 260,
    LEGEND = 190,
    BOTTOM = 52,
    LEGEND_ROW = 20
};
enum { WIDTH = LEFT + FRAME_WIDTH + LEGEND, HEIGHT = TOP + FRAME_HEIGHT + BOTTOM, MOST_TICKS = 10 };
enum { LABEL_CHARACTERS = 70, NAME_CHARACTERS = 22 };

/* ---- Axes ---- */

/* `from` and `to` are logarithms on a logarithmic axis. */
struct axis {
    enum plot_scale scale;
    double from, to;
    bool vertical;
};

static double axis_place(const struct axis *axis, double value)
{
    return axis->scale == PLOT_LOG2 ? log2(value) : axis->scale == PLOT_LOG10 ? log10(value) : value;
}

/* From the frame's top left corner. Far values come near, since renderers mishandle huge coordinates. */
static double axis_pixel(const struct axis *axis, double value)
{
    double along = CLAMP((axis_place(axis, value) - axis->from) / (axis->to - axis->from), -20, 20);
    return axis->vertical ? (1 - along) * FRAME_HEIGHT : along * FRAME_WIDTH;
}

static struct axis axis_fit(const struct plot *plot, bool vertical)
{
    struct axis axis = {vertical ? plot->y.scale : plot->x.scale, INFINITY, -INFINITY, vertical};
    for (const struct plot_series *series = plot->series; series < plot->series + plot->series_count;
         series++) {
        if (vertical && series->style != PLOT_LINE && series->style != PLOT_DOTS) continue;
        for (int i = 0; i < series->count; i++) {
            double place = axis_place(&axis, vertical ? series->points[i].y : series->points[i].x);
            if (isfinite(place)) axis.from = fmin(axis.from, place), axis.to = fmax(axis.to, place);
        }
    }
    if (axis.scale == PLOT_PERCENT) axis.from = 0, axis.to = 100;
    if (axis.from > axis.to) axis.from = 0, axis.to = 1;
    double size = axis.to - axis.from;
    double margin =
        size > 1e-4 * fabs(axis.to) ? size / (vertical ? 20 : 40) : fmax(0.5, fabs(axis.to) / 100);
    axis.from -= margin;
    axis.to += margin;
    return axis;
}

/* The least of 1, 2 and 5 times a power of ten that is at least `size`. */
static double round_step(double size)
{
    double power = pow(10, floor(log10(size)));
    return power * (size <= power ? 1 : size <= 2 * power ? 2 : size <= 5 * power ? 5 : 10);
}

static void tick_write(FILE *out, const struct axis *axis, double value)
{
    double place = axis_place(axis, value), at = axis_pixel(axis, value);
    if (!(place >= axis->from && place <= axis->to)) return;
    if (axis->vertical) {
        fprintf(out, "<path d='M0 %.1fh%d' stroke='#e4e4e4'/><text x='-6' y='%.1f' text-anchor='end'>", at,
                FRAME_WIDTH, at + 4);
    } else {
        fprintf(out, "<path d='M%.1f 0v%d' stroke='#e4e4e4'/><text x='%.1f' y='%d' text-anchor='middle'>", at,
                FRAME_HEIGHT, at, FRAME_HEIGHT + 17);
    }
    fprintf(out, value >= 1 && value == floor(value) && value < 1e7 ? "%.0f%s</text>\n" : "%.5g%s</text>\n",
            value, axis->scale == PLOT_PERCENT ? "%" : "");
}

static void ticks_write(FILE *out, const struct axis *axis)
{
    double size = axis->to - axis->from, base = axis->scale == PLOT_LOG2 ? 2 : 10;
    bool logarithmic = axis->scale >= PLOT_LOG2;
    if (logarithmic && size >= (base == 2 ? 1 : 0.8)) {
        int stride = (int)ceil(size / MOST_TICKS);
        for (int power = (int)floor(axis->from / stride) * stride; power <= axis->to; power += stride) {
            tick_write(out, axis, pow(base, power));
            if (base == 2 || size > 3) continue;
            tick_write(out, axis, 2 * pow(base, power));
            tick_write(out, axis, 5 * pow(base, power));
        }
        return;
    }
    double from = logarithmic ? pow(base, axis->from) : axis->from,
           to = logarithmic ? pow(base, axis->to) : axis->to;
    double step = round_step((to - from) / (MOST_TICKS - 2));
    for (int i = 0; i <= MOST_TICKS; i++) tick_write(out, axis, (floor(from / step) + i) * step);
}

/* ---- Series ---- */

static const char *series_colour(const struct plot_series *series)
{
    /* Okabe and Ito's, which colour-blind readers can tell apart. */
    static const char *const palette[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                          "#e69f00", "#56b4e9", "#000"};
    return series->style == PLOT_GUIDE ? "#888" : palette[series->colour % G_N_ELEMENTS(palette)];
}

static bool point_shows(const struct plot_point *point, const struct axis *x, const struct axis *y)
{
    return isfinite(axis_place(x, point->x)) && isfinite(axis_place(y, point->y));
}

static void path_close(FILE *out, const struct plot_series *series)
{
    fprintf(out,
            series->style == PLOT_BAND ? "' fill='%s' fill-opacity='0.18'"
                                       : "' fill='none' stroke='%s' stroke-width='1.8'",
            series_colour(series));
    fputs(series->style == PLOT_GUIDE ? " stroke-dasharray='5 4'/>\n" : "/>\n", out);
}

static void line_write(FILE *out, const struct plot_series *series, const struct axis *x,
                       const struct axis *y)
{
    fputs("<path d='", out);
    bool joined = false;
    for (const struct plot_point *point = series->points; point < series->points + series->count; point++) {
        bool shows = point_shows(point, x, y);
        if (shows)
            fprintf(out, "%c%.1f %.1f", joined ? 'L' : 'M', axis_pixel(x, point->x), axis_pixel(y, point->y));
        joined = shows;
    }
    path_close(out, series);
}

/* Out along the top and back along the bottom. */
static void band_write(FILE *out, const struct plot_series *series, const struct axis *x,
                       const struct axis *y)
{
    fputs("<path d='", out);
    char command = 'M';
    for (int i = 0; i < 2 * series->count; i++) {
        const struct plot_point *point = &series->points[i < series->count ? i : 2 * series->count - 1 - i];
        double across = axis_pixel(x, point->x),
               down = axis_pixel(y, i < series->count ? point->high : point->low);
        if (isnan(across) || isnan(down)) continue;
        fprintf(out, "%c%.1f %.1f", command, across, down);
        command = 'L';
    }
    path_close(out, series);
}

static void dot_write(FILE *out, const struct plot_series *series, double across, double down)
{
    fprintf(out, "<circle cx='%.1f' cy='%.1f' r='3.5' fill='%s'/>\n", across, down, series_colour(series));
}

static void dots_write(FILE *out, const struct plot_series *series, const struct axis *x,
                       const struct axis *y)
{
    for (const struct plot_point *point = series->points; point < series->points + series->count; point++) {
        if (!point_shows(point, x, y)) continue;
        double across = axis_pixel(x, point->x), top = axis_pixel(y, point->high),
               bottom = axis_pixel(y, point->low);
        if (top < bottom) {
            fprintf(out, "<path d='M%.1f %.1fV%.1f", across, top, bottom);
            path_close(out, series);
        }
        dot_write(out, series, across, axis_pixel(y, point->y));
    }
}

/* ---- Texts ---- */

/* Ends an open <text> element. XML has no way to write control characters. */
static void text_close(FILE *out, const char *text, int most_characters)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) shown = g_string_new(NULL);
    const char *at = valid;
    for (int i = 0; *at && i < most_characters; i++, at = g_utf8_next_char(at))
        g_string_append_unichar(shown, g_unichar_isprint(g_utf8_get_char(at)) ? g_utf8_get_char(at) : ' ');
    g_autofree char *escaped = g_markup_escape_text(shown->str, -1);
    fprintf(out, "%s%s</text>\n", escaped, *at ? "…" : "");
}

static void legend_write(FILE *out, const struct plot *plot)
{
    int across = FRAME_WIDTH + 14, down = 10;
    for (const struct plot_series *series = plot->series; series < plot->series + plot->series_count;
         series++) {
        if (series->count == 0 || !series->name) continue;
        if (series->style == PLOT_DOTS) {
            dot_write(out, series, across + 11, down);
        } else {
            fprintf(out, series->style == PLOT_BAND ? "<path d='M%d %dv-6h22v12h-22z" : "<path d='M%d %dh22",
                    across, down);
            path_close(out, series);
        }
        fprintf(out, "<text x='%d' y='%d'>", across + 28, down + 4);
        text_close(out, series->name, NAME_CHARACTERS);
        down += LEGEND_ROW;
    }
}

static void labels_write(FILE *out, const struct plot *plot)
{
    fputs("<text y='-12' font-size='15' font-weight='bold'>", out);
    text_close(out, plot->title, LABEL_CHARACTERS);
    fprintf(out, "<text x='%d' y='%d' text-anchor='middle'>", FRAME_WIDTH / 2, FRAME_HEIGHT + 38);
    text_close(out, plot->x.label, LABEL_CHARACTERS);
    fprintf(out, "<text transform='translate(%d %d) rotate(-90)' text-anchor='middle'>", 14 - LEFT,
            FRAME_HEIGHT / 2);
    text_close(out, plot->y.label, LABEL_CHARACTERS / 2);
}

static void panel_write(FILE *out, const struct plot *plot)
{
    struct axis x = axis_fit(plot, false), y = axis_fit(plot, true);
    ticks_write(out, &x);
    ticks_write(out, &y);
    fputs("<g clip-path='url(#frame)'>\n", out);
    for (const struct plot_series *series = plot->series; series < plot->series + plot->series_count;
         series++)
        (series->style == PLOT_DOTS   ? dots_write
         : series->style == PLOT_BAND ? band_write
                                      : line_write)(out, series, &x, &y);
    fprintf(out, "</g>\n<rect width='%d' height='%d' fill='none' stroke='#555'/>\n", FRAME_WIDTH,
            FRAME_HEIGHT);
    labels_write(out, plot);
    legend_write(out, plot);
}

void plot_write(FILE *out, const struct plot *plots, int count)
{
    fprintf(out,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
            "font-family='sans-serif' font-size='12' fill='#222'>\n<rect width='100%%' height='100%%' "
            "fill='#fff'/>\n"
            "<clipPath id='frame'><rect width='%d' height='%d'/></clipPath>\n",
            WIDTH, count * HEIGHT, WIDTH, count * HEIGHT, FRAME_WIDTH, FRAME_HEIGHT);
    for (int i = 0; i < count; i++) {
        fprintf(out, "<g transform='translate(%d %d)'>\n", LEFT, i * HEIGHT + TOP);
        panel_write(out, &plots[i]);
        fputs("</g>\n", out);
    }
    fputs("</svg>\n", out);
}
