/* The sections grain, plot, recorded and uneven: how short tasks may be before the threads stop paying off.
 */
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench_config.h"
#include "driver/grain.h"
#include "driver/options.h"
#include "driver/sections.h"
#include "driver/table.h"
#include "driver/trial.h"
#include "support.h"
#include "tools/weft/plot.h"
#include "workloads/graph.h"

static const double TARGET = 80;     /* percent */
static const double SHORTEST = 0.03; /* microseconds */

struct point {
    double length; /* sequential microseconds per task */
    double efficiency;
};

/* A pass is about 20 ms of work for each thread, so that its start and end count for little. With `delays`,
 * the graph is repeated whole, and the runner rounds the tasks up by as much again. */
static void trial_set_length(struct trial *trial, int graph, const char *delays, double microseconds)
{
    double each = delays ? fmin(10e3 / microseconds, 64e3) : fmin(20e3 / microseconds, 20e3);
    double tasks = options.quick ? 500 : options.threads * fmax(each, 250);
    trial_set(trial, 0, "%s %s %.0f %ld %s", delays ? "repeat" : "graph", graph_name(graph), tasks,
              steps_of(microseconds), delays ? delays : "");
}

static void points_measure(struct trial *trial, unsigned runtimes, int repetitions, struct point *points)
{
    double ns[RUNTIME_COUNT];
    trial_measure(trial, runtimes | RUNTIME_BIT(SEQUENTIAL), repetitions, ns);
    RUNTIME_EACH (runtime, runtimes) {
        points[runtime] =
            (struct point){1e-3 * ns[SEQUENTIAL], 100 * ns[SEQUENTIAL] / (options.threads * ns[runtime])};
    }
}

static unsigned points_below_target(unsigned runtimes, const struct point *points)
{
    unsigned below = 0;
    RUNTIME_EACH (runtime, runtimes) {
        if (points[runtime].efficiency < TARGET) below |= RUNTIME_BIT(runtime);
    }
    return below;
}

/* Linear in the logarithm of the length. */
static double crossing_between(struct point below, struct point above)
{
    double share = (TARGET - below.efficiency) / (above.efficiency - below.efficiency);
    return below.length * pow(above.length / below.length, share);
}

/* Goes from long tasks to short ones, so that a runtime meets the target at every length above its
 * figure. One that misses it is tuned at that length and measured again, more times, before it
 * drops out. */
void graph_search(int graph, const char *delays, unsigned left, struct grains *grains)
{
    struct trial trial = {0};
    struct point last_good[RUNTIME_COUNT] = {0}, points[RUNTIME_COUNT] = {0};
    /* A whole period of long tasks would take seconds. */
    double longest = options.quick ? delays ? 1 : 16 : (delays ? 2.0 : 64.0) * options.threads;
    double factor = options.quick ? 16 : M_SQRT2;
    for (int i = 0; left && longest / pow(factor, i) >= SHORTEST; i++) {
        trial_set_length(&trial, graph, delays, longest / pow(factor, i));
        points_measure(&trial, left, (options.repetitions + 1) / 2, points);
        unsigned missed = points_below_target(left, points);
        if (missed && !options.quick) {
            trial_tune(&trial, missed);
            points_measure(&trial, missed, options.repetitions + 2, points);
            missed = points_below_target(missed, points);
        }
        left &= ~missed;
        RUNTIME_EACH (runtime, missed) {
            grains->lengths[runtime] =
                i ? crossing_between(points[runtime], last_good[runtime]) : points[runtime].length;
            grains->marks[runtime] = i ? '\0' : '>';
        }
        RUNTIME_EACH (runtime, left) {
            last_good[runtime] = points[runtime];
        }
    }
    RUNTIME_EACH (runtime, left) {
        grains->lengths[runtime] = last_good[runtime].length;
        grains->marks[runtime] = '<';
    }
}

bool graph_is_chosen(int graph)
{
    return !options.graphs || options.graphs >> graph & 1;
}

static void range_ratios_print(unsigned runtimes, const struct grains *apart, const struct grains *range)
{
    RUNTIME_EACH (runtime, runtimes) {
        if (apart->marks[runtime] || range->marks[runtime]) continue;
        printf("\nWith its inputs as one overlapping range, %s's stencil needs tasks %.2fx as long.\n",
               runtime_name(runtime), range->lengths[runtime] / apart->lengths[runtime]);
    }
}

static void grains_print(const char *title, const char *delays, unsigned runtimes)
{
    if (!runtimes) return;
    struct comparison table = {title, "graph", runtimes, .higher_wins = false};
    comparison_begin(&table);
    struct grains grains[GRAPH_COUNT] = {0};
    int stencil = graph_find("stencil"), range = graph_find("stencil-range");
    unsigned with_regions = runtimes & (RUNTIME_BIT(WEFT) | RUNTIME_BIT(SUBMITTING) | RUNTIME_BIT(OTHER));
    for (int graph = 0; graph < GRAPH_COUNT; graph++) {
        if (!graph_is_chosen(graph)) continue;
        /* For the peers, the two stencils are one program. */
        bool repeats = graph == range && graph_is_chosen(stencil);
        if (repeats) grains[range] = grains[stencil];
        graph_search(graph, delays, repeats ? with_regions : runtimes, &grains[graph]);
        comparison_add(&table, graph_name(graph), grains[graph].lengths, grains[graph].marks);
    }
    if (graph_is_chosen(stencil) && graph_is_chosen(range))
        range_ratios_print(with_regions, &grains[stencil], &grains[range]);
}

void grain_section(void)
{
    grains_print("grain: task length in µs from which efficiency stays at 80% or more", NULL,
                 options.runtimes & FLOW_RUNTIMES & ~RUNTIME_BIT(SEQUENTIAL));
}

void recorded_section(void)
{
    grains_print("recorded: task length in µs from which efficiency stays at 80% or more; the goal is 2x",
                 "even", options.runtimes & (RUNTIME_BIT(WEFT) | RUNTIME_BIT(OTHER) | RECORDED_RIVALS));
}

static void uneven_row_print(int graph, const char *delays, const double *lengths, int count)
{
    row_begin(graph_name(graph));
    row_add_text(delays);
    for (int i = 0; i < count; i++) {
        struct trial trial = {0};
        struct point points[RUNTIME_COUNT];
        trial_set_length(&trial, graph, delays, lengths[i]);
        points_measure(&trial, RUNTIME_BIT(WEFT) | RUNTIME_BIT(SUBMITTING), options.repetitions, points);
        row_add_number(points[WEFT].efficiency);
        row_add_number(points[WEFT].efficiency / points[SUBMITTING].efficiency);
    }
    row_end();
}

/* Such tasks may never reach the target, so this compares at fixed lengths. */
void uneven_section(void)
{
    static const double usual[] = {0.3, 2, 10};
    if (!(options.runtimes & RUNTIME_BIT(WEFT))) return;
    const double *lengths = options.length_count ? options.lengths : usual;
    int count = options.length_count ? options.length_count : options.quick ? 1 : (int)COUNT_OF(usual);
    char labels[MOST_LENGTHS][32];
    const char *headings[2 + 2 * MOST_LENGTHS] = {"graph", "lengths"};
    for (int i = 0; i < count; i++) {
        snprintf(labels[i], sizeof labels[i], "at %g", lengths[i]);
        headings[2 + 2 * i] = labels[i];
        headings[3 + 2 * i] = "ratio";
    }
    table_begin(
        "uneven: a recorded graph's efficiency in percent at each mean length in µs, and its speed over\n"
        "that of submitting; the goal is 1",
        headings, 2 + 2 * count);
    for (int graph = 0; graph < GRAPH_COUNT; graph++) {
        if (!graph_is_chosen(graph)) continue;
        uneven_row_print(graph, "uneven", lengths, count);
        uneven_row_print(graph, "shifting", lengths, count);
    }
}

static void curves_draw(int graph, unsigned runtimes, struct plot_point curves[][MOST_LENGTHS], int count)
{
#if HAVE_PLOT
    struct plot_series series[RUNTIME_COUNT];
    char *title = text_format("Efficiency of %d threads on the %s graph", options.threads, graph_name(graph));
    struct plot plot = {title, {"task length (µs)", PLOT_LOG10}, {"efficiency", PLOT_PERCENT}, series, 0};
    RUNTIME_EACH (runtime, runtimes) {
        series[plot.series_count] =
            (struct plot_series){runtime_name(runtime), PLOT_LINE, plot.series_count, curves[runtime], count};
        plot.series_count++;
    }
    char *path = options.plot ? text_format("%s", options.plot) : sibling_path("efficiency.svg");
    FILE *file = fopen(path, "w");
    if (!file) err(1, "%s", path);
    plot_write(file, &plot, 1);
    if (ferror(file) || fclose(file) != 0) err(1, "%s", path);
    printf("\nThe plot is in %s\n", path);
    free(path);
    free(title);
#else
    (void)graph, (void)runtimes, (void)curves, (void)count;
    puts("\nThe plot is left out: it needs GLib.");
#endif
}

void plot_section(void)
{
    static const double usual[] = {0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100};
    const double *lengths = options.length_count ? options.lengths : usual;
    int count = options.length_count ? options.length_count : options.quick ? 2 : (int)COUNT_OF(usual);
    int graph = options.graphs ? __builtin_ctz(options.graphs) : graph_find("cholesky");
    struct comparison table = {"plot: efficiency in percent", "microseconds",
                               options.runtimes & FLOW_RUNTIMES & ~RUNTIME_BIT(SEQUENTIAL),
                               .higher_wins = true};
    if (!table.runtimes) return;
    struct plot_point curves[RUNTIME_COUNT][MOST_LENGTHS];
    struct trial trial = {0};
    comparison_begin(&table);
    for (int i = 0; i < count; i++) {
        struct point points[RUNTIME_COUNT] = {0};
        double efficiencies[RUNTIME_COUNT];
        char label[32];
        trial_set_length(&trial, graph, NULL, lengths[i]);
        if (i % 3 == 0) trial_tune(&trial, table.runtimes);
        points_measure(&trial, table.runtimes, options.repetitions, points);
        RUNTIME_EACH (runtime, table.runtimes) {
            efficiencies[runtime] = points[runtime].efficiency;
            curves[runtime][i] = (struct plot_point){.x = points[runtime].length, .y = efficiencies[runtime]};
        }
        snprintf(label, sizeof label, "%g", lengths[i]);
        comparison_add(&table, label, efficiencies, NULL);
    }
    curves_draw(graph, table.runtimes, curves, count);
}
