/* The section that finds how short tasks may be before the threads stop paying off. */
#include <math.h>
#include <stdio.h>

#include "driver/options.h"
#include "driver/sections.h"
#include "driver/table.h"
#include "driver/trial.h"
#include "workloads/graph.h"

static const double TARGET = 80;     /* percent */
static const double SHORTEST = 0.03; /* microseconds */

struct point {
    double length; /* sequential microseconds per task */
    double efficiency;
};

/* A pass is about 20 ms of work for each thread, so that its start and end count for little. */
static void trial_set_length(struct trial *trial, int graph, double microseconds)
{
    double tasks = options.threads * fmin(fmax(20e3 / microseconds, 250), 100e3);
    trial_set(trial, 0, "graph %s %.0f %ld", graph_name(graph), options.quick ? 500 : tasks,
              steps_of(microseconds));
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
static void graph_search(const struct comparison *table, int graph)
{
    struct trial trial = {0};
    struct point last_good[RUNTIME_COUNT] = {0}, points[RUNTIME_COUNT] = {0};
    double lengths[RUNTIME_COUNT];
    char marks[RUNTIME_COUNT] = {0};
    unsigned left = table->runtimes;
    double longest = options.quick ? 16 : 64.0 * options.threads, factor = options.quick ? 16 : M_SQRT2;
    for (int i = 0; left && longest / pow(factor, i) >= SHORTEST; i++) {
        trial_set_length(&trial, graph, longest / pow(factor, i));
        points_measure(&trial, left, (options.repetitions + 1) / 2, points);
        unsigned missed = points_below_target(left, points);
        if (missed && !options.quick) {
            trial_tune(&trial, missed);
            points_measure(&trial, missed, options.repetitions + 2, points);
            missed = points_below_target(missed, points);
        }
        left &= ~missed;
        RUNTIME_EACH (runtime, missed) {
            lengths[runtime] =
                i ? crossing_between(points[runtime], last_good[runtime]) : points[runtime].length;
            marks[runtime] = i ? '\0' : '>';
        }
        RUNTIME_EACH (runtime, left) {
            last_good[runtime] = points[runtime];
        }
    }
    RUNTIME_EACH (runtime, left) {
        lengths[runtime] = last_good[runtime].length;
        marks[runtime] = '<';
    }
    comparison_add(table, graph_name(graph), lengths, marks);
}

static void graph_sample(const struct comparison *table, int graph)
{
    for (int i = 0; i < options.length_count; i++) {
        struct trial trial = {0};
        struct point points[RUNTIME_COUNT] = {0};
        double efficiencies[RUNTIME_COUNT], length = 0;
        trial_set_length(&trial, graph, options.lengths[i]);
        trial_tune(&trial, table->runtimes);
        points_measure(&trial, table->runtimes, options.repetitions, points);
        RUNTIME_EACH (runtime, table->runtimes) {
            efficiencies[runtime] = points[runtime].efficiency;
            length = points[runtime].length;
        }
        char label[48];
        snprintf(label, sizeof label, "%s, %.3g", graph_name(graph), length);
        comparison_add(table, label, efficiencies, NULL);
    }
}

void grain_section(void)
{
    unsigned runtimes = options.runtimes & FLOW_RUNTIMES & ~RUNTIME_BIT(SEQUENTIAL);
    if (!runtimes) return;
    struct comparison table = {"grain: task length in µs from which efficiency stays at 80% or more", "graph",
                               runtimes, .higher_wins = false};
    if (options.length_count)
        table = (struct comparison){"grain: efficiency in percent, by task length in µs", "graph, length",
                                    runtimes, .higher_wins = true};
    comparison_begin(&table);
    for (int graph = 0; graph < GRAPH_COUNT; graph++)
        if (options.graphs >> graph & 1) (options.length_count ? graph_sample : graph_search)(&table, graph);
}
