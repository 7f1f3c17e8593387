/* weft models: shows, plots and clears the learned costs. */
#include "commands.h"

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "console.h"
#include "plot.h"
#include "runtime/base/settings.h"
#include "runtime/model/cost_file.h"
#include "runtime/model/costs.h"

static const struct help help = {
    .operands = "[PROGRAM...]",
    .summary = "Shows the times that programs have learned for their kernels and transfers, from WEFT_CACHE.",
    .examples = "weft models --plot costs.svg cholesky-demo",
};

static bool is_link(const struct cost_curve *curve)
{
    return strcmp(curve->kernel, COSTS_UPLOAD) == 0 || strcmp(curve->kernel, COSTS_DOWNLOAD) == 0;
}

static char *label_of(const struct cost_curve *curve)
{
    return curve->version ? g_strdup_printf("%s, version %u", curve->processor, curve->version + 1)
                          : g_strdup(curve->processor);
}

static void print_link(const struct cost_curve *curve)
{
    struct link_cost cost = curve_fit_link(curve, (struct link_cost){0});
    printf("    latency %.1f us", cost.latency_ns / 1e3);
    if (cost.ns_per_byte > 0) printf(", bandwidth %.2f GB/s", 1 / cost.ns_per_byte);
    putchar('\n');
}

static void print_curves(const struct cost_curve *curves)
{
    for (const struct cost_curve *curve = curves; curve; curve = curve->next) {
        if (curve->points.count == 0) continue;
        g_autofree char *label = label_of(curve);
        printf("  %s on %s\n", curve->kernel, label);
        for (const struct cost_point *point = curve->points.at;
             point != curve->points.at + curve->points.count; point++)
            printf("    %14" PRIu64 " bytes %14.1f us   from %d samples\n", point->bytes,
                   (double)point->ns / 1e3, point->count);
        if (is_link(curve)) print_link(curve);
    }
}

/* The medians as a line, and as dots with the range of their samples. */
static void add_series(struct plot *plot, const struct cost_curve *curve)
{
    struct plot_point *points = g_new(struct plot_point, curve->points.count);
    for (size_t i = 0; i < curve->points.count; i++) {
        const struct cost_point *point = &curve->points.at[i];
        points[i] = (struct plot_point){(double)point->bytes, (double)point->ns / 1e3, INFINITY, 0};
        for (int j = 0; j < point->count; j++) {
            points[i].low = fmin(points[i].low, (double)point->recent[j] / 1e3);
            points[i].high = fmax(points[i].high, (double)point->recent[j] / 1e3);
        }
    }
    struct plot_series *series =
        g_renew(struct plot_series, (void *)plot->series, (size_t)plot->series_count + 2);
    int at = plot->series_count;
    series[at] = (struct plot_series){label_of(curve), PLOT_DOTS, at / 2, points, (int)curve->points.count};
    series[at + 1] = (struct plot_series){NULL, PLOT_LINE, at / 2, points, (int)curve->points.count};
    plot->series = series;
    plot->series_count += 2;
}

static struct plot *plot_find(GArray *plots, const char *title)
{
    for (guint i = 0; i < plots->len; i++)
        if (strcmp(g_array_index(plots, struct plot, i).title, title) == 0)
            return &g_array_index(plots, struct plot, i);
    struct plot plot = {g_strdup(title), {"bytes touched", PLOT_LOG2}, {"microseconds", PLOT_LOG10}, NULL, 0};
    g_array_append_val(plots, plot);
    return &g_array_index(plots, struct plot, plots->len - 1);
}

static void add_plots(GArray *plots, const char *program, const struct cost_curve *curves)
{
    for (const struct cost_curve *curve = curves; curve; curve = curve->next) {
        g_autofree char *title = g_strdup_printf("%s: %s", program, curve->kernel);
        if (curve->points.count) add_series(plot_find(plots, title), curve);
    }
}

static void plot_clear(void *element)
{
    struct plot *plot = element;
    for (int i = 0; i < plot->series_count; i += 2) {
        g_free((void *)plot->series[i].name);
        g_free((void *)plot->series[i].points);
    }
    g_free((void *)plot->series);
    g_free((void *)plot->title);
}

struct request {
    const char *folder;
    GArray *plots; /* NULL unless they are wanted */
    bool clear;
};

static void visit(const struct request *request, const char *program)
{
    g_autofree char *path = g_build_filename(request->folder, program, NULL);
    struct cost_curve *curves;
    enum cost_file state = cost_file_read(path, &curves);
    if (state == COST_FILE_ABSENT) errx(1, "%s has no costs for \"%s\"", request->folder, program);
    if (request->clear) {
        if (unlink(path) != 0) err(1, "cannot remove %s", path);
        printf("cleared %s\n", program);
    } else if (state != COST_FILE_SOUND) {
        warnx("%s is %s", path,
              state == COST_FILE_NEWER        ? "from a newer Weft"
              : state == COST_FILE_UNREADABLE ? "unreadable"
                                              : "damaged; the program will learn its costs again");
    } else if (request->plots) {
        add_plots(request->plots, program, curves);
    } else {
        printf("%s\n", program);
        print_curves(curves);
    }
    curves_free(curves);
}

static int is_program(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static void visit_all(const struct request *request)
{
    struct dirent **entries = NULL;
    int count = scandir(request->folder, &entries, is_program, alphasort);
    if (count < 0 && errno != ENOENT) err(1, "cannot read %s", request->folder);
    if (count <= 0) printf("No costs have been learned in %s.\n", request->folder);
    for (int i = 0; i < count; i++) {
        visit(request, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
}

int models_command(int argc, char **argv)
{
    g_autofree char *picture = NULL;
    gboolean clear = false;
    const GOptionEntry entries[] = {
        {"plot", 0, 0, G_OPTION_ARG_FILENAME, &picture, "Draw time against size, for each kernel",
         "FILE.svg"},
        {"clear", 0, 0, G_OPTION_ARG_NONE, &clear, "Forget the times", NULL},
        {0},
    };
    g_auto(GStrv) programs = arguments_parse(argc, argv, &help, entries, NULL);
    if (picture && clear) errx(EXIT_USAGE, "give --plot or --clear, not both");
    struct settings settings;
    if (settings_read(&settings, NULL) != 0) errx(1, "%s", weft_error());
    if (!settings.cache[0]) errx(1, "there is no cache folder; set WEFT_CACHE");

    g_autofree char *folder = g_build_filename(settings.cache, COST_FOLDER, NULL);
    g_autoptr(GArray) plots = g_array_new(false, false, sizeof(struct plot));
    g_array_set_clear_func(plots, plot_clear);
    const struct request request = {folder, picture ? plots : NULL, clear};
    if (!*programs) visit_all(&request);
    for (char **program = programs; *program; program++) visit(&request, basename(*program));
    if (plots->len == 0) return 0;
    FILE *out = output_open(picture);
    plot_write(out, (const struct plot *)plots->data, (int)plots->len);
    return !output_close(out, picture);
}
