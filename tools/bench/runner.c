/* Times one case under the adapter that it is linked with, and prints one line for the driver. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "adapters/adapter.h"
#include "features/features.h"
#include "support.h"
#include "workloads/cell.h"
#include "workloads/job.h"
#include "workloads/kinds.h"
#include "workloads/matrix.h"
#include "workloads/tree.h"

static const char usage[] =
    "arguments: THREADS SECONDS CASE, where CASE is one of\n"
    "  graph NAME TASKS STEPS   cell updates, each delayed by STEPS multiplications\n"
    "  repeat NAME TASKS STEPS DELAYS   the same, in 2, 4, 8 or more whole periods;\n"
    "                           DELAYS is even, uneven or shifting. A graph of at\n"
    "                           least BENCH_BUILD tasks (1) is built first, or none for 0\n"
    "  job FEATURE SIZE ROUND TASKS STEPS   see workloads/job.h; a ROUND of 0\n"
    "                           is all the tasks, and one of -N is an Nth of them\n"
    "  fib N\n"
    "  scoped-fib N             with a scope in each call\n"
    "  tree NODES STEPS         deep and unbalanced\n"
    "  cholesky TILES ORDER\n"
    "The case is repeated for at least SECONDS. `weft-bench --verbose` shows the\n"
    "arguments and the environment of each run.";

struct tally {
    double seconds, tasks;
    uint64_t checksum;
};

static void tally_add(struct tally *tally, double seconds, double tasks, uint64_t checksum)
{
    if (tally->tasks > 0 && checksum != tally->checksum) errx(1, "wrong result: two passes differ");
    *tally = (struct tally){tally->seconds + seconds, tally->tasks + tasks, checksum};
}

static void tally_print(const struct tally *tally)
{
    printf("%.3f ns per task, checksum %016" PRIx64, 1e9 * tally->seconds / tally->tasks, tally->checksum);
}

static bool lacks(bool lacking)
{
    if (lacking) printf("nan: this runtime lacks the feature");
    return lacking;
}

static double flow_time(const struct flow *flow)
{
    if (flow->built) {
        double start = clock_seconds();
        adapter.rerun((flow->tasks + flow->built - 1) / flow->built);
        return clock_seconds() - start;
    }
    if (adapter.attach) adapter.attach(flow);
    double start = clock_seconds();
    adapter.flow(flow);
    double seconds = clock_seconds() - start;
    if (adapter.detach) adapter.detach(flow);
    return seconds;
}

/* Every pass starts from the data as it is now. A quarter of a pass warms up threads and pools first. */
static struct tally flow_measure(const struct flow *flow, double seconds)
{
    if (lacks(!adapter.flow && !flow->built)) return (struct tally){0};
    size_t bytes = flow->graph.blocks * flow->block_bytes;
    char *initial = memcpy(memory_get(bytes, 1), flow->data, bytes);
    struct flow warm_up = *flow;
    warm_up.tasks /= 4;
    for (size_t i = 0; flow->built && i < adapter.runs_to_plan; i++) adapter.rerun(1);
    flow_time(&warm_up);

    struct tally tally = {0};
    double end = clock_seconds() + seconds;
    do {
        memcpy(flow->data, initial, bytes);
        double taken = flow_time(flow);
        tally_add(&tally, taken, (double)flow->tasks, bytes_checksum(flow->data, bytes));
    } while (clock_seconds() < end);
    free(initial);
    tally_print(&tally);
    return tally;
}

static void flow_free(struct flow *flow)
{
    free(flow->data);
    free(flow->graph.tasks);
}

static struct flow cell_flow_make(char **argument)
{
    struct flow flow = {.tasks = integer_parse(argument[1], "TASKS", 1, 1000000000),
                        .value = integer_parse(argument[2], "STEPS", 0, 1000000000),
                        .block_bytes = sizeof(struct cell)};
    flow.graph = graph_make(graph_find(argument[0]));
    struct cell *cells = memory_get(flow.graph.blocks, sizeof *cells);
    cells_fill(cells, flow.graph.blocks);
    flow.data = (char *)cells;
    return flow;
}

static void graph_case(char **argument, double seconds)
{
    struct flow flow = cell_flow_make(argument);
    flow_measure(&flow, seconds);
    flow_free(&flow);
}

/* The tasks in a number of periods that is a power of two, so that a smaller such graph divides a larger. */
static size_t periods_cover(const struct graph *graph, size_t least)
{
    size_t tasks = graph->length;
    while (tasks < least) tasks *= 2;
    return tasks;
}

static void repeat_case(char **argument, double seconds)
{
    struct flow flow = cell_flow_make(argument), part = flow;
    delays_choose(argument[3]);
    flow.tasks = 2 * periods_cover(&flow.graph, flow.tasks / 2);
    const char *text = getenv("BENCH_BUILD");
    size_t least = text ? integer_parse(text, "BENCH_BUILD", 0, 1000000000) : 1;
    if (least && adapter.build) {
        flow.built = part.tasks = periods_cover(&flow.graph, least < flow.tasks ? least : flow.tasks);
        adapter.build(&part);
    }
    flow_measure(&flow, seconds);
    if (flow.built) adapter.discard();
    flow_free(&flow);
}

static double job_time(void)
{
    for (size_t i = 0; i < job.word_count; i++) job.words[i] = i;
    job.seen = 0;
    if (features.attach) features.attach();
    job.paused = 0;
    double start = clock_seconds();
    features.run();
    double seconds = clock_seconds() - start - job.paused;
    if (features.detach) features.detach();
    return seconds;
}

/* A quarter of a pass, unless the rounds are threads. */
static void job_warm_up(void)
{
    struct job whole = job;
    if (job.round == job.tasks) job.round = job.tasks = (job.tasks + 3) / 4;
    if (job.feature != THREADS) job.tasks = (job.tasks / job.round + 3) / 4 * job.round;
    job_time();
    job = whole;
}

static void job_case(char **argument, double seconds)
{
    long round = integer_parse(argument[2], "ROUND", -1000, 1000000000),
         tasks = integer_parse(argument[3], "TASKS", 1, 1000000000);
    if (round <= 0) round = (tasks - 1) / (round ? -round : 1) + 1;
    job_make(argument[0], integer_parse(argument[1], "SIZE", 1, MOST_PICKS), round,
             (tasks + round - 1) / round * round, integer_parse(argument[4], "STEPS", 0, 1000000000));
    if (!lacks(!(features.present & FEATURE_BIT(job.feature)))) {
        job_warm_up();
        struct tally tally = {0};
        double end = clock_seconds() + seconds;
        do {
            double taken = job_time();
            tally_add(&tally, taken, (double)job.tasks,
                      job.seen + bytes_checksum(job.words, job.word_count * sizeof *job.words));
        } while (clock_seconds() < end);
        tally_print(&tally);
    }
    job_free();
}

static void recursion_measure(enum recursion recursion, long n, long wanted, long calls, double seconds)
{
    struct tally tally = {0};
    do {
        double start = clock_seconds();
        long got = adapter.recurse(recursion, n);
        tally_add(&tally, clock_seconds() - start, (double)calls, got);
        if (got != wanted) errx(1, "wrong result: the recursion gave %ld, not %ld", got, wanted);
    } while (tally.seconds < seconds);
    tally_print(&tally);
}

static void fib_measure(enum recursion recursion, const char *argument, double seconds)
{
    if (lacks(!adapter.recurse)) return;
    long n = integer_parse(argument, "N", 4, 60), wanted = 0, next = 1;
    for (long i = 0; i < n; i++) {
        next += wanted;
        wanted = next - wanted;
    }
    adapter.recurse(recursion, n - 3);
    recursion_measure(recursion, n, wanted, 2 * next - 1, seconds);
}

static void fib_case(char **argument, double seconds)
{
    fib_measure(FIB, argument[0], seconds);
}

static void scoped_fib_case(char **argument, double seconds)
{
    fib_measure(SCOPED_FIB, argument[0], seconds);
}

static void tree_case(char **argument, double seconds)
{
    if (lacks(!adapter.recurse)) return;
    long nodes = integer_parse(argument[0], "NODES", 4, TREE_MOST_NODES),
         steps = integer_parse(argument[1], "STEPS", 0, 1000000000);
    adapter.recurse(TREE, tree_plant(nodes / 4, steps));
    recursion_measure(TREE, tree_plant(nodes, steps), nodes, nodes, seconds);
}

#if HAVE_BLAS
static void cholesky_case(char **argument, double seconds)
{
    struct matrix matrix = {.tiles = (int)integer_parse(argument[0], "TILES", 1, GRAPH_MOST_TILES),
                            .order = (int)integer_parse(argument[1], "ORDER", 1, 8192)};
    const char *kernels = blas_start();
    struct flow flow = {
        .graph = graph_cholesky(matrix.tiles, (const int[]){KIND_potrf, KIND_trsm, KIND_syrk, KIND_gemm}),
        .block_bytes = sizeof(double) * matrix.order * matrix.order,
        .value = matrix.order};
    flow.tasks = flow.graph.length;
    matrix.elements = memory_get(flow.graph.blocks, flow.block_bytes);
    flow.data = (char *)matrix.elements;
    matrix_fill(&matrix);

    struct tally tally = flow_measure(&flow, seconds);
    double residual = matrix_residual(&matrix);
    if (!(residual < 1e-12)) errx(1, "wrong result: the residual is %g", residual);
    printf(", %.1f GFLOP/s, residual %.1e, OpenBLAS kernels for %s",
           cholesky_gflops(matrix.tiles, matrix.order, 1e9 * tally.seconds / tally.tasks), residual, kernels);
    flow_free(&flow);
}
#endif

static const struct {
    const char *name;
    int arguments;
    void (*run)(char **argument, double seconds);
} cases[] = {
    {"graph", 3, graph_case},       {"repeat", 4, repeat_case},         {"job", 5, job_case},
    {"fib", 1, fib_case},           {"scoped-fib", 1, scoped_fib_case}, {"tree", 2, tree_case},
#if HAVE_BLAS
    {"cholesky", 2, cholesky_case},
#endif
};

int main(int argc, char **argv)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (argc != 4 + cases[i].arguments || strcmp(argv[3], cases[i].name) != 0) continue;
        int threads = (int)integer_parse(argv[1], "THREADS", 1, 4096);
        double seconds = number_parse(argv[2], "SECONDS", 0, 3600);
        if (adapter.start) adapter.start(threads);
        cases[i].run(argv + 4, seconds);
        if (adapter.stop) adapter.stop();
        putchar('\n');
        return 0;
    }
    errx(2, "%s", usage);
}
