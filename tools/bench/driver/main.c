/* weft-bench: runs each runtime's program in turn, checks the results, and prints the tables. */
#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft.h>

#include "driver/options.h"
#include "driver/rows.h"
#include "driver/runtime.h"
#include "driver/sections.h"
#include "mixed/cases.h"
#include "support.h"
#include "workloads/graph.h"

struct options options;

static const struct {
    const char *name;
    void (*run)(void);
    const char *summary;
} sections[] = {
    {"table", table_section, "everything that users call, beside the best peer"},
    {"plot", plot_section, "efficiency against task length, as a table and an SVG file"},
    {"grain", grain_section, "the task length at which the threads reach 80% efficiency"},
    {"recorded", recorded_section, "the same for a recorded graph, against graphs that are built beforehand"},
    {"uneven", uneven_section, "a recorded graph against submitting, on tasks of widely different lengths"},
    {"openmp", openmp_section, "one binary that GCC built: on libgomp, and with Weft or libomp preloaded"},
    {"cholesky", cholesky_section, "tiled Cholesky on OpenBLAS"},
    {"solvers", solvers_section, "iterative solvers, submitted and recorded, against OpenMP's loops"},
    {"scale", scale_section, "Weft alone: memory, growing task counts and idleness"},
    {"device", device_section, "one OpenCL device, against hand-written OpenCL and StarPU"},
    {"overlap", overlap_section, "transfers and kernels on a simulated GPU, against hand-written OpenCL"},
    {"eviction", eviction_section, "the bytes that move when a device has a quarter of the memory needed"},
    {"mixed", mixed_section, "scheduling on CPUs and devices together, with kernels that sleep"},
    {"messages", messages_section, "a ping-pong between two ranks, against bare MPI and StarPU-MPI"},
    {"cluster", cluster_section, "Cholesky on two ranks, against StarPU-MPI"},
    {"halo", halo_section, "how much of a slow network a halo exchange hides, against blocking MPI"},
    {"skeletons", skeletons_section, "the skeleton examples and a fused chain, against OpenMP"},
    {"skeleton-kernels", kernels_section, "those examples on one device, against hand-written OpenCL"},
};

static void help_print(void)
{
    puts("usage: weft-bench [OPTION]... [SECTION]...\n\nSections (the first two by default, or \"all\"):");
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        printf("  %-18s%s\n", sections[i].name, sections[i].summary);
    puts("\nOptions:\n"
         "  --row PATTERN     only these rows of table or openmp, such as 'reduce*'; may be repeated\n"
         "  --graph NAME      only this graph of grain, recorded, uneven or openmp, or the plot's; may be "
         "repeated\n"
         "  --case NAME       only this case of mixed; may be repeated\n"
         "  --solver NAME     only this solver, or NAME:SIZE[:TASKS A SWEEP]; may be repeated\n"
         "  --runtime NAME    only this runtime, beside the sequential one; may be repeated\n"
         "  --threads N       the default is the cores available\n"
         "  --repetitions N   runs behind each median; the default is 3\n"
         "  --at US[,US]...   the task lengths of plot and uneven, in microseconds\n"
         "  --plot FILE       where the plot goes; the default is efficiency.svg beside this program\n"
         "  --libomp FOLDER   also run the libomp.so in FOLDER or FOLDER/lib, as libomp-new and llvm\n"
         "  --other PROGRAM   also run this runner (another build's weft-bench-weft, say), as other\n"
         "  --quick           check results on small cases; the figures mean nothing\n"
         "  --verbose         print each run's command, to repeat it by hand or under a profiler");
    printf("\nExample: weft-bench --row commute --row '2d-*' --verbose\n\nRows:");
    for (size_t i = 0; i < row_count; i++) printf(" %s", rows[i].name);
    printf("\nRows of openmp:");
    openmp_rows_list();
    printf("\nGraphs:");
    for (int i = 0; i < GRAPH_COUNT; i++) printf(" %s", graph_name(i));
    printf("\nCases:");
    for (int i = 0; i < CASE_COUNT; i++) printf(" %s", mixed_cases[i].name);
    printf("\nSolvers:");
    solvers_list();
    printf("\nRuntimes:");
    for (int i = 0; i < RUNTIME_COUNT; i++) printf(" %s", runtime_name(i));
    putchar('\n');
}

static void lengths_parse(char *list)
{
    for (char *word; (word = strsep(&list, ","));) {
        if (options.length_count == MOST_LENGTHS) errx(2, "--at takes at most %d lengths", MOST_LENGTHS);
        options.lengths[options.length_count++] = number_parse(word, "a length of --at", 0.001, 1e4);
    }
}

/* The runs have another working folder. */
static const char *path_resolve(const char *path)
{
    const char *whole = realpath(path, NULL);
    if (!whole) err(2, "%s", path);
    return whole;
}

static void rows_choose(const char *pattern)
{
    if (options.row_count == MOST_PATTERNS) errx(2, "--row may be given at most %d times", MOST_PATTERNS);
    rows_check_pattern(pattern);
    options.rows[options.row_count++] = pattern;
}

/* Weft's own default, which respects the affinity mask and the cgroup quota. */
static int cores_count(void)
{
    if (weft_init(NULL) != 0) errx(1, "%s", weft_error());
    int count = weft_worker_count();
    weft_shutdown();
    return count;
}

static void options_complete(unsigned present)
{
    RUNTIME_EACH (runtime, options.runtimes & ~present) {
        errx(2, "%s is not in this build, or lacks its option; see --help", runtime_name(runtime));
    }
    options.runtimes = options.runtimes ? options.runtimes | RUNTIME_BIT(SEQUENTIAL) : present;
    if (!options.cases) options.cases = ~0U;
    if (!options.repetitions) options.repetitions = options.quick ? 1 : 3;
    if (!options.threads) options.threads = cores_count();
}

static void options_parse(int argc, char **argv)
{
    static const struct option known[] = {{"graph", required_argument, NULL, 'g'},
                                          {"row", required_argument, NULL, 'w'},
                                          {"case", required_argument, NULL, 'c'},
                                          {"runtime", required_argument, NULL, 'r'},
                                          {"threads", required_argument, NULL, 't'},
                                          {"repetitions", required_argument, NULL, 'n'},
                                          {"at", required_argument, NULL, 'a'},
                                          {"plot", required_argument, NULL, 'p'},
                                          {"libomp", required_argument, NULL, 'l'},
                                          {"other", required_argument, NULL, 'o'},
                                          {"quick", no_argument, NULL, 'q'},
                                          {"verbose", no_argument, NULL, 'v'},
                                          {"help", no_argument, NULL, 'h'},
                                          {"solver", required_argument, NULL, 's'},
                                          {NULL, 0, NULL, 0}};
    const char *libomp_folder = NULL, *other_runner = NULL;
    for (int letter; (letter = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        if (letter == 'g') options.graphs |= 1U << graph_find(optarg);
        if (letter == 'w') rows_choose(optarg);
        if (letter == 'c') options.cases |= 1U << case_find(optarg);
        if (letter == 's') solvers_choose(optarg);
        if (letter == 'r') options.runtimes |= RUNTIME_BIT(runtime_find(optarg));
        if (letter == 't') options.threads = (int)integer_parse(optarg, "--threads", 1, 4096);
        if (letter == 'n')
            options.repetitions = (int)integer_parse(optarg, "--repetitions", 1, MOST_REPETITIONS);
        if (letter == 'a') lengths_parse(optarg);
        if (letter == 'p') options.plot = optarg;
        if (letter == 'l') libomp_folder = path_resolve(optarg);
        if (letter == 'o') other_runner = path_resolve(optarg);
        if (letter == 'q') options.quick = true;
        if (letter == 'v') options.verbose = true;
        if (letter == '?') errx(2, "--help lists the options");
        if (letter == 'h') {
            help_print();
            exit(0);
        }
    }
    options_complete(runtimes_prepare(libomp_folder, other_runner));
}

static unsigned sections_find(const char *name)
{
    if (strcmp(name, "all") == 0) return ~0U;
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (strcmp(name, sections[i].name) == 0) return 1U << i;
    errx(2, "there is no section \"%s\"; --help lists them", name);
}

int main(int argc, char **argv)
{
    options_parse(argc, argv);
    unsigned chosen = optind == argc ? sections_find("table") : 0;
    if (optind == argc && !options.row_count) chosen |= sections_find("plot");
    for (int i = optind; i < argc; i++) chosen |= sections_find(argv[i]);

    printf("Threads: %d. A ratio above 1 means that Weft is ahead of the best peer.\n", options.threads);
    if (options.quick) puts("This quick run checks results on small cases. Its figures mean nothing.");
    double start = clock_seconds();
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (chosen >> i & 1) sections[i].run();
    printf("\nEvery result was right. The run took %.0f s.\n", clock_seconds() - start);
    return 0;
}
