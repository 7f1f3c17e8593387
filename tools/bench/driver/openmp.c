/* The section openmp: one binary that GCC built, on libgomp, and with Weft or libomp preloaded. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "driver/grain.h"
#include "driver/options.h"
#include "driver/rows.h"
#include "driver/sections.h"
#include "driver/table.h"
#include "driver/trial.h"
#include "support.h"
#include "workloads/graph.h"

/* ---- Task lengths ---- */

static void grains_add(const char *label, unsigned runtimes, const struct grains *grains)
{
    row_begin(label);
    RUNTIME_EACH (runtime, runtimes) {
        row_add_marked(grains->marks[runtime], grains->lengths[runtime], "");
        if (runtime == WEFT_OMP || !(runtimes & RUNTIME_BIT(WEFT_OMP))) continue;
        row_add_ratio(grains->lengths[runtime] / grains->lengths[WEFT_OMP], grains->marks[WEFT_OMP],
                      grains->marks[runtime]);
    }
    row_end();
}

/* A mean of bounds is a bound, unless they point both ways. */
static struct grains grains_mean(const struct grains *grains, int count, unsigned runtimes)
{
    struct grains mean = {0};
    RUNTIME_EACH (runtime, runtimes) {
        mean.lengths[runtime] = 1;
        for (int i = 0; i < count; i++) {
            char mark = grains[i].marks[runtime];
            if (mark && mean.marks[runtime] && mark != mean.marks[runtime]) mean.lengths[runtime] = NAN;
            if (mark) mean.marks[runtime] = mark;
            mean.lengths[runtime] *= pow(grains[i].lengths[runtime], 1.0 / count);
        }
    }
    return mean;
}

static void grains_print(unsigned runtimes)
{
    const char *headings[2 * RUNTIME_COUNT] = {"graph"};
    int columns = 1, count = 0;
    RUNTIME_EACH (runtime, runtimes) {
        headings[columns++] = runtime_name(runtime);
        if (runtime != WEFT_OMP && runtimes & RUNTIME_BIT(WEFT_OMP)) headings[columns++] = "ratio";
    }
    table_begin(
        "openmp: task length in µs from which efficiency stays at 80% or more. gomp is libgomp and llvm is\n"
        "libomp, on the program as written. libgomp and llvm-best have their best settings and taskwaits.\n"
        "The goals are a mean of 2.5x over gomp, no graph below 1x, and a mean of 2x over llvm.",
        headings, columns);
    struct grains grains[GRAPH_COUNT] = {0};
    for (int graph = 0; graph < GRAPH_COUNT; graph++) {
        /* In OpenMP the two stencils are one program, which must not count twice. */
        bool repeats = graph == graph_find("stencil-range") && graph_is_chosen(graph_find("stencil"));
        if (!graph_is_chosen(graph) || repeats) continue;
        graph_search(graph, NULL, runtimes, &grains[count]);
        grains_add(graph_name(graph), runtimes, &grains[count++]);
    }
    struct grains mean = grains_mean(grains, count, runtimes);
    grains_add("geometric mean", runtimes, &mean);
}

/* ---- Times ---- */

#define NO_SLOWER (1 / 1.03)

/* A job's words are FEATURE SIZE ROUND. A run takes a few milliseconds, to meet the same machine as its pair.
 */
static const struct program {
    const char *name, *unit, *words;
    long count;          /* of tasks or other units in a pass; 0 if the words say it all */
    double microseconds; /* of work in each */
    double goal;         /* libgomp's time over Weft's */
    bool is_process;
} programs[] = {
    {"omp-fib", "task", "fib 23", .goal = 5},
    {"omp-tree", "task", "tree", 50000, .goal = 5},
    {"omp-100us", "task", "graph stencil", 256, 100, .goal = NO_SLOWER},
    {"omp-1ms", "task", "graph stencil", 64, 1000, .goal = NO_SLOWER},
    {"omp-for", "iteration", "job loop 1 1000", 100000, 0.1, .goal = NO_SLOWER},
    {"omp-region", "region", "job empty-region 1 1000", 4000, .goal = NO_SLOWER},
    {"omp-barrier", "barrier", "job barrier 1 1000", 10000, .goal = NO_SLOWER},
    {"omp-region-1-task", "task", "job region 1 1", 2000, 1, .goal = NO_SLOWER},
    {"omp-region-4-tasks", "task", "job region 1 4", 4000, 1, .goal = NO_SLOWER},
    {"omp-region-4-longer", "task", "job region 1 4", 800, 10, .goal = NO_SLOWER},
    {"omp-taskloop", "iteration", "job taskloop 1 1000", 100000, 0.1, .goal = NO_SLOWER},
    {"omp-process", "process", "0", .goal = NO_SLOWER, .is_process = true},
    {"omp-process-8-tasks", "process", "8", .goal = NO_SLOWER, .is_process = true},
};

bool openmp_has_row(const char *pattern)
{
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        if (row_matches(programs[i].name, pattern)) return true;
    return false;
}

void openmp_rows_list(void)
{
    for (size_t i = 0; i < COUNT_OF(programs); i++) printf(" %s", programs[i].name);
}

enum { BATCH = 7, MOST_BATCHES = 20 };

/* In each round, every runtime runs once. */
struct rounds {
    double (*ns)[RUNTIME_COUNT];
    int count;
};

/* A median, and its 99% confidence interval. */
struct estimate {
    double median, low, high;
};

/* Of a runtime's time, or its ratio to that of `base` in the same round. SEQUENTIAL stands for no base. */
static struct estimate rounds_estimate(const struct rounds *rounds, int runtime, int base)
{
    double *samples = memory_get(rounds->count, sizeof *samples);
    int count = 0;
    for (int i = 0; i < rounds->count; i++) {
        samples[count] = rounds->ns[i][runtime] / (base == SEQUENTIAL ? 1 : rounds->ns[i][base]);
        count += isfinite(samples[count]) && samples[count] > 0;
    }
    struct estimate estimate = {NAN, NAN, NAN};
    if (count) estimate.median = samples_median(samples, count);
    /* The number of samples below the true median is binomial. */
    int outside = (int)floor((count - 1 - 2.58 * sqrt(count)) / 2);
    if (outside >= 0)
        estimate = (struct estimate){estimate.median, samples[outside], samples[count - 1 - outside]};
    free(samples);
    return estimate;
}

/* Every other round goes backwards, so that no runtime gains from its place. */
static void rounds_add(struct rounds *rounds, struct trial *trial, unsigned runtimes)
{
    for (int i = 0; i < RUNTIME_COUNT; i++) {
        int runtime = rounds->count % 2 ? RUNTIME_COUNT - 1 - i : i;
        trial_measure(trial, runtimes & RUNTIME_BIT(runtime), 1, rounds->ns[rounds->count]);
    }
    rounds->count++;
}

static struct trial program_trial(const struct program *program)
{
    struct trial trial = {.whole = program->is_process,
                          .runner = program->is_process ? "weft-bench-short" : NULL};
    if (program->count)
        trial_set(&trial, 0, "%s %ld %ld", program->words,
                  options.quick ? program->count / 20 + 5 : program->count, steps_of(program->microseconds));
    else
        trial_set(&trial, 0, "%s", program->words);
    return trial;
}

static void row_add_fine(double ratio)
{
    char text[32];
    snprintf(text, sizeof text, "%.*f", ratio < 2 ? 3 : 1, ratio);
    row_add_text(isnan(ratio) ? "-" : text);
}

/* Adds batches of rounds until the goal lies outside the interval of Weft's ratio to libgomp. */
static void program_print(const struct program *program, unsigned runtimes)
{
    int batch = options.quick ? 1 : BATCH * options.repetitions;
    bool is_judged = !options.quick && runtimes & RUNTIME_BIT(WEFT_OMP) && runtimes & RUNTIME_BIT(GOMP);
    struct trial trial = program_trial(program);
    struct rounds rounds = {memory_get((size_t)batch * MOST_BATCHES, sizeof *rounds.ns), 0};
    struct estimate lead;
    const char *verdict;
    do {
        for (int i = 0; i < batch; i++) rounds_add(&rounds, &trial, runtimes);
        lead = rounds_estimate(&rounds, GOMP, WEFT_OMP);
        verdict = !is_judged                  ? "-"
                  : lead.low >= program->goal ? "yes"
                  : lead.high < program->goal ? "NO"
                                              : NULL;
    } while (!verdict && rounds.count < batch * MOST_BATCHES);

    row_begin(program->name);
    row_add_text(program->unit);
    RUNTIME_EACH (runtime, runtimes) {
        row_add_number(rounds_estimate(&rounds, runtime, SEQUENTIAL).median);
    }
    row_add_fine(rounds_estimate(&rounds, LLVM, WEFT_OMP).median);
    row_add_fine(lead.median);
    row_add_fine(lead.low);
    row_add_fine(lead.high);
    row_add_fine(program->goal);
    row_add_text(verdict ? verdict : "unclear");
    row_end();
    free(rounds.ns);
}

static void programs_print(unsigned runtimes)
{
    static const char *const last[] = {"over llvm", "over gomp", "at least", "at most", "goal", "met"};
    const char *headings[2 + RUNTIME_COUNT + COUNT_OF(last)] = {"row", "ns for a"};
    int columns = 2;
    RUNTIME_EACH (runtime, runtimes) {
        headings[columns++] = runtime_name(runtime);
    }
    for (size_t i = 0; i < COUNT_OF(last); i++) headings[columns++] = last[i];
    table_begin(
        "openmp: times of programs as written. Weft's speed over a peer is the median ratio of neighbouring\n"
        "runs. That over gomp has a 99% confidence interval, and a goal.",
        headings, columns);
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        if (row_is_chosen(programs[i].name)) program_print(&programs[i], runtimes);
}

/* --graph alone leaves out the second table, and --row alone the first. */
void openmp_section(void)
{
    unsigned runtimes = options.runtimes & (OPENMP_RIVALS | RUNTIME_BIT(LIBGOMP));
    if (!(runtimes & OPENMP_RIVALS)) return;
    if (options.graphs || !options.row_count) grains_print(runtimes);
    if (options.row_count || !options.graphs) programs_print(runtimes & AS_WRITTEN);
}
