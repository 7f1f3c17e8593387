/* weft models: shows, plots and clears the learned costs. */
#include "commands.h"

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "plot.h"
#include "runtime/base/settings.h"
#include "runtime/model/cost_file.h"
#include "runtime/model/costs.h"

static const char usage[] =
    "usage: weft models [--plot FILE.svg | --clear] [PROGRAM...]\n\n"
    "Shows the times that programs have learned for their kernels and transfers, from WEFT_CACHE.\n\n"
    "  --plot FILE.svg  draw time against size, for each kernel\n"
    "  --clear          forget them\n\n"
    "example: weft models --plot costs.svg cholesky-demo\n";

typedef VECTOR(struct plot) plot_vector;

static void *checked(void *memory)
{
    if (!memory) err(1, "models");
    return memory;
}

static bool is_link(const struct cost_curve *curve)
{
    return strcmp(curve->kernel, COSTS_UPLOAD) == 0 || strcmp(curve->kernel, COSTS_DOWNLOAD) == 0;
}

static char *label_of(const struct cost_curve *curve)
{
    char *label;
    int length = curve->version ? asprintf(&label, "%s, version %u", curve->processor, curve->version + 1)
                                : asprintf(&label, "%s", curve->processor);
    return checked(length < 0 ? NULL : label);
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
        char *label = label_of(curve);
        printf("  %s on %s\n", curve->kernel, label);
        free(label);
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
    struct plot_point *points = checked(calloc(curve->points.count, sizeof *points));
    for (size_t i = 0; i < curve->points.count; i++) {
        const struct cost_point *point = &curve->points.at[i];
        points[i] = (struct plot_point){(double)point->bytes, (double)point->ns / 1e3, INFINITY, 0};
        for (int j = 0; j < point->count; j++) {
            points[i].low = fmin(points[i].low, (double)point->recent[j] / 1e3);
            points[i].high = fmax(points[i].high, (double)point->recent[j] / 1e3);
        }
    }
    struct plot_series *series =
        checked(reallocarray((void *)plot->series, (size_t)plot->series_count + 2, sizeof *series));
    int at = plot->series_count;
    series[at] = (struct plot_series){label_of(curve), PLOT_DOTS, at / 2, points, (int)curve->points.count};
    series[at + 1] = (struct plot_series){NULL, PLOT_LINE, at / 2, points, (int)curve->points.count};
    plot->series = series;
    plot->series_count += 2;
}

static void add_plots(plot_vector *plots, const char *program, const struct cost_curve *curves)
{
    for (const struct cost_curve *curve = curves; curve; curve = curve->next) {
        char *title;
        if (curve->points.count == 0) continue;
        if (asprintf(&title, "%s: %s", program, curve->kernel) < 0) err(1, "models");
        size_t at = 0;
        while (at < plots->count && strcmp(plots->at[at].title, title) != 0) at++;
        if (at < plots->count) {
            free(title);
        } else if (!vector_push(
                       plots,
                       ((struct plot){
                           title, {"bytes touched", PLOT_LOG2}, {"microseconds", PLOT_LOG10}, NULL, 0}))) {
            err(1, "models");
        }
        add_series(&plots->at[at], curve);
    }
}

static void write_plots(const char *path, plot_vector *plots)
{
    FILE *out = fopen(path, "we");
    if (out) plot_write(out, plots->at, (int)plots->count);
    if (!out || ferror(out) || fclose(out) != 0) err(1, "cannot write %s", path);
    for (struct plot *plot = plots->at; plot != plots->at + plots->count; plot++) {
        for (int i = 0; i < plot->series_count; i += 2) {
            free((void *)plot->series[i].name);
            free((void *)plot->series[i].points);
        }
        free((void *)plot->series);
        free((void *)plot->title);
    }
    vector_free(plots);
}

struct request {
    char folder[PATH_MAX + sizeof "/" COST_FOLDER];
    const char *plot;
    bool clear;
    plot_vector plots;
};

static void visit(struct request *request, const char *program)
{
    char *path;
    if (asprintf(&path, "%s/%s", request->folder, program) < 0) err(1, "models");
    struct cost_curve *curves;
    enum cost_file state = cost_file_read(path, &curves);
    if (state == COST_FILE_ABSENT) errx(1, "%s has no costs for \"%s\"", request->folder, program);
    if (request->clear) {
        if (unlink(path) != 0) err(1, "cannot remove %s", path);
        printf("cleared %s\n", program);
    } else if (state != COST_FILE_SOUND) {
        warnx("%s is %s", path,
              state == COST_FILE_NEWER ? "from a newer Weft"
                                       : "damaged; the program will learn its costs again");
    } else if (request->plot) {
        add_plots(&request->plots, program, curves);
    } else {
        printf("%s\n", program);
        print_curves(curves);
    }
    curves_free(curves);
    free(path);
}

static int is_program(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static void visit_all(struct request *request)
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
    static const struct option options[] = {{"plot", required_argument, NULL, 'p'},
                                            {"clear", no_argument, NULL, 'c'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    struct request request = {0};
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 'p') request.plot = optarg;
        request.clear |= option == 'c';
        if (option != 'h' && option != '?' && !(request.plot && request.clear)) continue;
        fputs(usage, option == 'h' ? stdout : stderr);
        return option == 'h' ? 0 : EXIT_USAGE;
    }
    struct settings settings;
    if (settings_read(&settings, NULL) != 0) errx(1, "%s", weft_error());
    if (!settings.cache[0]) errx(1, "there is no cache folder; set WEFT_CACHE");
    snprintf(request.folder, sizeof request.folder, "%s/" COST_FOLDER, settings.cache);

    if (optind == argc) visit_all(&request);
    for (int i = optind; i < argc; i++) visit(&request, basename(argv[i]));
    if (request.plots.count) write_plots(request.plot, &request.plots);
    return 0;
}
