/* Runs each irregular program on Weft and on OpenMP, each time in a new process, and prints a table. */
#include <err.h>
#include <ftw.h>
#include <glib.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "irregular/harness.h"
#include "support.h"

#define ALLOWED_RATIO 1.1
#define ALLOWED_PRELOADED 1.03
#define UNCONSTRAINED "KMP_ENABLE_TASK_THROTTLING=0 KMP_TASK_STEALING_CONSTRAINT=0"

/* AGAIN submits a program after as many passes as RECORDED has had. PRELOADED and PLAIN run LIBGOMP's binary
 * with no settings, with libweft-omp.so and without. */
enum { WEFT, RECORDED, AGAIN, PRELOADED, LIBGOMP, LIBOMP, PLAIN, RUNTIME_COUNT };
enum { MOST_SETTINGS = 4, PAIRS_AFTER_MISS = 4 };

/* A runtime's time is that of its best setting. */
static struct runtime {
    const char *name, *settings[MOST_SETTINGS + 1];
    char *runner, *preload;
} runtimes[RUNTIME_COUNT] = {
    [WEFT] = {.name = "weft", .settings = {""}},
    [RECORDED] = {.name = "weft", .settings = {"IRREGULAR_WAY=recorded"}},
    [AGAIN] = {.name = "weft", .settings = {"IRREGULAR_WAY=again"}},
    [PRELOADED] = {.name = "libgomp", .settings = {"BENCH_SERVER=libweft-omp"}},
    [PLAIN] = {.name = "libgomp", .settings = {"BENCH_SERVER=libgomp"}},
    [LIBGOMP] = {.name = "libgomp", .settings = {"OMP_WAIT_POLICY=passive", "OMP_WAIT_POLICY=active"}},
    [LIBOMP] = {.name = "libomp",
                .settings = {"OMP_WAIT_POLICY=passive " UNCONSTRAINED,
                             "OMP_WAIT_POLICY=active " UNCONSTRAINED, "OMP_WAIT_POLICY=passive",
                             "OMP_WAIT_POLICY=active"}},
};

static struct {
    char *pattern, *workers;
    int repetitions, limit_seconds;
    gboolean check, verbose, no_peers, only_preloaded;
} options = {.repetitions = 1, .limit_seconds = 2};

struct row {
    char *program, *workers;
    double longest_ms, work_ms; /* NAN until a run has finished */
};

static int file_remove(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int kind,
                       G_GNUC_UNUSED struct FTW *place)
{
    return remove(path);
}

static GStrv environment_new(const struct runtime *runtime, const char *setting, const char *cache)
{
    g_autofree char *top_priority = g_strdup_printf("%d", TOP_PRIORITY);
    GStrv environment = g_environ_setenv(g_get_environ(), "WEFT_CACHE", cache, TRUE);
    environment = g_environ_setenv(environment, "OMP_MAX_TASK_PRIORITY", top_priority, TRUE);
    environment = g_environ_unsetenv(environment, "IRREGULAR_WAY");
    if (runtime->preload) environment = g_environ_setenv(environment, "LD_PRELOAD", runtime->preload, TRUE);
    g_auto(GStrv) words = g_strsplit_set(setting, " =", -1);
    for (char **word = words; *word; word += 2)
        environment = g_environ_setenv(environment, word[0], word[1], TRUE);
    return environment;
}

static double number_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    if (!found) errx(1, "a runner did not print its %s", label);
    return g_ascii_strtod(found + strlen(label), NULL);
}

/* In ms, with no learned costs. It is INFINITY past the limit, and for a peer that fails. It is NAN for a
 * program that cannot be recorded. */
static double run_time(const struct runtime *runtime, const char *setting, struct row *row)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *cache = g_dir_make_tmp("weft-irregular-XXXXXX", &error), *output = NULL;
    if (!cache) errx(1, "%s", error->message);
    g_auto(GStrv) environment = environment_new(runtime, setting, cache);
    g_autofree char *limit = g_strdup_printf("%d", options.check ? 0 : options.limit_seconds);
    char *arguments[] = {
        runtime->runner, row->program, row->workers, limit, options.check ? "0.1" : "1", NULL};
    int status;
    bool ran = g_spawn_sync(NULL, arguments, environment, 0, NULL, NULL, &output, NULL, &status, &error);
    nftw(cache, file_remove, 8, FTW_DEPTH | FTW_PHYS);
    if (!ran) errx(1, "%s", error->message);
    if (options.verbose)
        fprintf(stderr, "%s %s %s %s: %s", setting, runtime->runner, row->program, row->workers,
                status == 0 ? output : "unfinished\n");

    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) return INFINITY;
    if (WIFEXITED(status) && WEXITSTATUS(status) == CANNOT_RECORD) return NAN;
    if (!g_spawn_check_wait_status(status, &error)) {
        warnx("%s on %s with %s workers: %s %s", row->program, runtime->name, row->workers, error->message,
              setting);
        if (runtime < &runtimes[LIBGOMP]) exit(1);
        return INFINITY;
    }
    row->longest_ms = number_after(output, "longest task");
    row->work_ms = number_after(output, "work");
    return g_ascii_strtod(output, NULL);
}

static bool runtime_is_built(const struct runtime *runtime)
{
    return g_file_test(runtime->runner, G_FILE_TEST_IS_EXECUTABLE);
}

/* Tries each setting once, and returns the median of the repetitions of the best. */
static double runtime_time(const struct runtime *runtime, struct row *row)
{
    if (options.no_peers && runtime >= &runtimes[LIBGOMP]) return NAN;
    if (options.only_preloaded || !runtime_is_built(runtime)) return NAN;
    g_autofree double *samples = g_new(double, options.repetitions);
    const char *best = runtime->settings[0];
    samples[0] = INFINITY;
    for (const char *const *setting = runtime->settings; *setting; setting++) {
        double ms = run_time(runtime, *setting, row);
        if (ms >= samples[0]) continue;
        samples[0] = ms;
        best = *setting;
    }
    for (int i = 1; i < options.repetitions; i++) samples[i] = run_time(runtime, best, row);
    return samples_median(samples, options.repetitions);
}

/* Sets the medians of PLAIN and PRELOADED, which take turns, and returns the noise: the range of PLAIN's
 * times. A miss gets more runs, since few of them show little noise. */
static double pairs_time(struct row *row, double ms[RUNTIME_COUNT])
{
    ms[PLAIN] = ms[PRELOADED] = NAN;
    if (options.no_peers || !runtime_is_built(&runtimes[PLAIN])) return NAN;
    int count = options.repetitions;
    double *plain = g_new(double, count + PAIRS_AFTER_MISS);
    double *preloaded = g_new(double, count + PAIRS_AFTER_MISS);
    for (int i = 0; i < count; i++) {
        plain[i] = run_time(&runtimes[PLAIN], runtimes[PLAIN].settings[0], row);
        preloaded[i] = run_time(&runtimes[PRELOADED], runtimes[PRELOADED].settings[0], row);
        ms[PLAIN] = samples_median(plain, i + 1);
        ms[PRELOADED] = samples_median(preloaded, i + 1);
        if (i + 1 == options.repetitions && ms[PRELOADED] > ALLOWED_PRELOADED * ms[PLAIN])
            count += PAIRS_AFTER_MISS;
    }
    while (count > 1 && isinf(plain[count - 1])) count--;
    double spread = count > 1 ? plain[count - 1] - plain[0] : 0;
    g_free(plain);
    g_free(preloaded);
    return spread;
}

static void time_print(double ms)
{
    if (isfinite(ms)) {
        printf(" %8.0f |", ms);
    } else {
        printf(" %8s |", isnan(ms) ? "-" : "stopped");
    }
}

struct score {
    int rows, within;
};

/* Prints whether `ms` is within the allowance, unless either was not measured. */
static void verdict_print(double ms, double allowed_ms, struct score *score)
{
    bool is_measured = !isnan(ms) && !isnan(allowed_ms);
    bool is_within = isfinite(ms) && ms <= allowed_ms;
    printf(" %-6s |", !is_measured ? "-" : is_within ? "yes" : "NO");
    score->rows += is_measured;
    score->within += is_within;
}

static void score_print(const char *subject, const struct score *score)
{
    if (score->rows)
        printf("\n%s within the allowance in %d of %d rows.\n", subject, score->within, score->rows);
}

static void row_print(struct row *row, struct score scores[RUNTIME_COUNT])
{
    double ms[RUNTIME_COUNT];
    for (int i = 0; i < RUNTIME_COUNT; i++)
        if (i != PRELOADED && i != PLAIN)
            ms[i] = i == AGAIN && isnan(ms[RECORDED]) ? NAN : runtime_time(&runtimes[i], row);
    double noise_ms = pairs_time(row, ms);
    printf("| %-20s | %7s |", row->program, row->workers);
    time_print(row->work_ms / g_ascii_strtod(row->workers, NULL));
    time_print(ms[WEFT]);
    time_print(ms[LIBGOMP]);
    time_print(ms[LIBOMP]);
    time_print(row->longest_ms);
    verdict_print(ms[WEFT], ALLOWED_RATIO * fmin(ms[LIBGOMP], ms[LIBOMP]) + row->longest_ms, &scores[WEFT]);
    time_print(ms[AGAIN]);
    time_print(ms[RECORDED]);
    verdict_print(ms[RECORDED], ALLOWED_RATIO * ms[AGAIN] + row->longest_ms, &scores[RECORDED]);
    time_print(ms[PLAIN]);
    time_print(ms[PRELOADED]);
    verdict_print(ms[PRELOADED], ALLOWED_PRELOADED * ms[PLAIN] + noise_ms, &scores[PRELOADED]);
    putchar('\n');
    fflush(stdout);
}

static void head_print(void)
{
    printf(
        "Times in ms. `even` is the work over the workers, and `longest` is the longest task. Weft is "
        "`within` if\n"
        "it takes at most %.1f times the better peer, plus that task. A run is stopped after %d s.\n"
        "`again` is Weft's third pass in one process, and `recorded` is that pass from recorded graphs,\n"
        "with the same allowance over `again`. Programs with threads of their own are not recorded.\n"
        "`plain` is libgomp with no settings, and `weft-omp` is that binary with libweft-omp.so preloaded.\n"
        "It may take %.2f times as long, plus the range of the plain runs' times.\n\n"
        "| program              | workers |     even |     Weft |  libgomp |   libomp |  longest | within "
        "|    again | recorded | within |    plain | weft-omp | within |\n"
        "|----------------------|--------:|---------:|---------:|---------:|---------:|---------:|--------"
        "|---------:|---------:|--------|---------:|---------:|--------|\n",
        ALLOWED_RATIO, options.limit_seconds, ALLOWED_PRELOADED);
}

static void options_parse(int argc, char **argv)
{
    const GOptionEntry entries[] = {
        {"program", 0, 0, G_OPTION_ARG_STRING, &options.pattern, "Only the programs that match", "GLOB"},
        {"workers", 0, 0, G_OPTION_ARG_STRING, &options.workers, "Worker counts (2,16,64,128)", "LIST"},
        {"repetitions", 0, 0, G_OPTION_ARG_INT, &options.repetitions, "Take the median of N runs (1)", "N"},
        {"limit", 0, 0, G_OPTION_ARG_INT, &options.limit_seconds, "Stop a run after this long (2)",
         "SECONDS"},
        {"libweft", 0, 0, G_OPTION_ARG_FILENAME, &runtimes[WEFT].preload, "Use another libweft.so", "FILE"},
        {"libomp", 0, 0, G_OPTION_ARG_FILENAME, &runtimes[LIBOMP].preload, "Use another libomp.so", "FILE"},
        {"no-peers", 0, 0, G_OPTION_ARG_NONE, &options.no_peers, "Leave out libgomp and libomp", NULL},
        {"preloaded", 0, 0, G_OPTION_ARG_NONE, &options.only_preloaded, "Only libgomp, with and without Weft",
         NULL},
        {"check", 0, 0, G_OPTION_ARG_NONE, &options.check, "Only check Weft's results, with short sleeps",
         NULL},
        {"verbose", 0, 0, G_OPTION_ARG_NONE, &options.verbose, "Print each run's command and time", NULL},
        {0},
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = g_option_context_new("- time irregular programs on Weft and OpenMP");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, &error)) errx(2, "%s", error->message);
    if (argc > 1) errx(2, "\"%s\" is not an option", argv[1]);
    if (options.repetitions < 1 || options.limit_seconds < 1)
        errx(2, "repetitions and the limit must be positive");

    runtimes[RECORDED].preload = runtimes[AGAIN].preload = runtimes[WEFT].preload;
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self);
    runtimes[PRELOADED].preload = g_canonicalize_filename("../../../libweft-omp.so", folder);
    for (struct runtime *runtime = runtimes; runtime < runtimes + RUNTIME_COUNT; runtime++) {
        runtime->runner = g_strconcat(self, "-", runtime->name, NULL);
        /* The loader would skip a bad path. */
        if (runtime->preload && !g_file_test(runtime->preload, G_FILE_TEST_IS_REGULAR))
            errx(2, "%s is not a file", runtime->preload);
    }
}

static GStrv programs_list(void)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *output = NULL;
    char *arguments[] = {runtimes[WEFT].runner, NULL};
    g_auto(GStrv) environment = environment_new(&runtimes[WEFT], "", "");
    int status;
    if (!g_spawn_sync(NULL, arguments, environment, 0, NULL, NULL, &output, NULL, &status, &error) ||
        !g_spawn_check_wait_status(status, &error))
        errx(1, "%s", error->message);
    return g_strsplit(g_strchomp(output), "\n", -1);
}

int main(int argc, char **argv)
{
    options_parse(argc, argv);
    g_auto(GStrv) programs = programs_list();
    g_auto(GStrv) counts = g_strsplit(options.workers ? options.workers : "2,16,64,128", ",", -1);
    int rows = 0;
    struct score scores[RUNTIME_COUNT] = {0};
    for (char **program = programs; *program; program++) {
        if (options.pattern && !g_pattern_match_simple(options.pattern, *program)) continue;
        for (char **workers = counts; *workers; workers++, rows++) {
            struct row row = {*program, *workers, NAN, NAN};
            if (options.check) {
                for (int i = WEFT; i <= RECORDED; i++) run_time(&runtimes[i], runtimes[i].settings[0], &row);
                if (runtime_is_built(&runtimes[PRELOADED]))
                    run_time(&runtimes[PRELOADED], runtimes[PRELOADED].settings[0], &row);
                continue;
            }
            if (rows == 0) head_print();
            row_print(&row, scores);
        }
    }
    if (rows == 0) errx(2, "the options leave nothing to run");
    if (options.check) {
        printf("%d rows gave the sequential result.\n", rows);
    } else {
        score_print("Weft is", &scores[WEFT]);
        score_print("Recorded graphs are", &scores[RECORDED]);
        score_print("Preloaded Weft is", &scores[PRELOADED]);
    }
    return 0;
}
