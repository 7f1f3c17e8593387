/* Prints, for each workload, the cache lines and locks that many threads write. */
#include <err.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <weft.h>

#include "contention/tally.h"
#include "contention/workloads.h"
#include "support.h"

/* In writes to one line per task. */
#define TARGET_RATE 0.05

static struct {
    char *pattern;
    int workers, sleep_us;
    double shown_rate;
} options = {.workers = 128, .sleep_us = 1000, .shown_rate = 0.01};

static int many_threads(void)
{
    return MAX(2, options.workers / 4);
}

static double ratio(long count, long per)
{
    return per ? (double)count / (double)per : 0;
}

/* Lines with one site share a row, which has the figures of the most written. Returns how many miss the
 * target. */
static long lines_print(const GArray *lines, long tasks, double *worst_rate)
{
    g_autoptr(GHashTable) sites_seen = g_hash_table_new(NULL, NULL);
    long misses = 0;
    for (guint i = 0; i < lines->len; i++) {
        const struct line *line = &g_array_index(lines, struct line, i);
        double rate = ratio(line->writes, tasks);
        bool is_task = recorder_is_task(line->address);
        if (!is_task) *worst_rate = MAX(*worst_rate, rate);
        misses += !is_task && rate > TARGET_RATE;
        if (rate < options.shown_rate || !g_hash_table_add(sites_seen, (void *)line->site)) continue;

        if (g_hash_table_size(sites_seen) == 1)
            printf("\n| writes |  others | threads | lines | held ns | kind        | written most at |\n"
                   "|-------:|--------:|--------:|------:|--------:|-------------|-----------------|\n");
        int alike = 0;
        for (guint j = i; j < lines->len; j++)
            alike += g_array_index(lines, struct line, j).site == line->site;
        g_autofree char *site = site_describe(line->site);
        printf("| %6.3f | %7.3f | %7ld | %5d | %7.0f | %-11s | %s |\n", rate,
               ratio(line->others_writes, tasks), line->writers, alike, ratio(line->held_ns, tasks),
               is_task       ? "task record"
               : line->holds ? "lock"
                             : "line",
               site);
    }
    return misses;
}

/* The first run is not counted: in it the runtime learns costs, opens the device and grows its pools. */
static void workload_report(const struct workload *workload, GString *summary)
{
    recorder_forget_tasks();
    status_require(weft_init(
        &(weft_config){.workers = options.workers, .devices = workload->uses_device ? "all" : "none"}));
    workload_run(workload, options.workers, options.sleep_us);
    recorder_start();
    double start = clock_seconds();
    struct totals totals = workload_run(workload, options.workers, options.sleep_us);
    double seconds = clock_seconds() - start;
    recorder_stop();
    status_require(weft_shutdown());

    struct recording recording = recorder_result();
    if (recording.write_count == 0)
        errx(1, "this build of the library has no hooks; use tools/dev contention");
    g_autoptr(GArray) lines = lines_tally(&recording, many_threads());
    printf("\n%s: %ld tasks, %.1f atomic writes a task.\n", workload->name, totals.tasks,
           ratio((long)recording.write_count, totals.tasks));
    double worst_rate = 0;
    long misses = lines_print(lines, totals.tasks, &worst_rate), held_ns = 0;
    for (guint i = 0; i < lines->len; i++) held_ns += g_array_index(lines, struct line, i).held_ns;
    fflush(stdout);

    g_string_append_printf(
        summary, "| %-16s | %3.0f%% | %6ld | %6.3f | %7.0f | %6.3f | %10.2f | %5.1f, %3ld | %8.1f |\n",
        workload->name, 100 * totals.slept_seconds / seconds / options.workers, misses, worst_rate,
        ratio(held_ns, totals.tasks), ratio(recording.sleeps, totals.tasks),
        ratio(recording.membarriers, recording.sleeps), ratio(recording.woken, recording.wake_calls),
        recording.most_woken, ratio(recording.wake_ups_in_waits, recording.waits));
}

static void options_parse(int argc, char **argv)
{
    const GOptionEntry entries[] = {
        {"workload", 0, 0, G_OPTION_ARG_STRING, &options.pattern, "Only the workloads that match", "GLOB"},
        {"workers", 0, 0, G_OPTION_ARG_INT, &options.workers, "The worker count (128)", "N"},
        {"sleep", 0, 0, G_OPTION_ARG_INT, &options.sleep_us, "The mean length of a task (1000)", "US"},
        {"show", 0, 0, G_OPTION_ARG_DOUBLE, &options.shown_rate,
         "List lines from this many writes a task (0.01)", "RATE"},
        {0},
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = g_option_context_new("- count writes to what the workers share");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, &error)) errx(2, "%s", error->message);
    if (argc > 1) errx(2, "\"%s\" is not an option", argv[1]);
    if (options.workers < 1) errx(2, "the worker count must be positive");
    if (options.sleep_us < 1 || options.sleep_us > 100000) errx(2, "the sleep must be from 1 to 100000 us");
}

int main(int argc, char **argv)
{
    options_parse(argc, argv);
    prctl(PR_SET_TIMERSLACK, 1000); /* in ns; new threads inherit it */
    g_setenv("OCL_ICD_VENDORS", "pocl.icd", TRUE);
    g_setenv("POCL_DEVICES", "pthread", TRUE);

    printf("Cache lines that at least %d threads write, with %d workers. Figures are per task, for the\n"
           "most written of the `lines` at one place. `others` leaves out a line's most frequent writer.\n"
           "Taking and releasing a lock are two writes, and `held` leaves out holds of over %d us.\n",
           many_threads(), options.workers, LONGEST_HOLD_NS / 1000);
    g_autoptr(GString) summary = g_string_new(NULL);
    for (const struct workload *workload = workloads; workload->name; workload++)
        if (!options.pattern || g_pattern_match_simple(options.pattern, workload->name))
            workload_report(workload, summary);
    if (summary->len == 0) errx(2, "no workload matches \"%s\"", options.pattern);

    printf("\n`misses` counts such lines with over %g writes a task, task records aside. `worst`, `held`\n"
           "and `sleeps` are per task, and `membarrier` per sleep. `woken` is the mean and the most for one\n"
           "futex call, and `wake-ups` is how often an application thread is woken in one wait. Idle\n"
           "workers add writes, so compare runs whose workers were about as `busy`.\n\n"
           "| workload         | busy | misses |  worst | held ns | sleeps | membarrier |      woken |"
           " wake-ups |\n"
           "|------------------|-----:|-------:|-------:|--------:|-------:|-----------:|-----------:|"
           "---------:|\n%s",
           TARGET_RATE, summary->str);
    return 0;
}
