#include "launch.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <weft.h>

#include "runtime/workers/topology.h"

static GArray *counts_choose(const GArray *given)
{
    GArray *counts = g_array_copy((GArray *)given);
    struct topology topology = {0};
    if (topology_load(&topology, 0)) errx(1, "%s", weft_error());
    int cores = topology.workers;
    topology_free(&topology);
    for (int n = 1; given->len == 0 && n < 2 * cores; n = cores <= 4 ? n + 1 : 2 * n) {
        double count = MIN(n, cores);
        g_array_append_val(counts, count);
        if (n >= cores) break;
    }
    double least = INFINITY, most = 0;
    for (guint i = 0; i < counts->len; i++) {
        least = fmin(least, g_array_index(counts, double, i));
        most = fmax(most, g_array_index(counts, double, i));
    }
    if (least == most)
        errx(1, "runs at two or more counts are needed, not only at %.0f; list them with --workers", most);
    if (most > cores)
        warnx("there are %d cores to use, so the times at more workers show those sharing them", cores);
    return counts;
}

/* Every run gets the same empty input, and its output stays out of the result on stdout. */
static double command_time(char **command, double n)
{
    g_autofree char *count = g_strdup_printf("%.0f", n);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "WEFT_WORKERS", count, true);
    g_auto(GStrv) words = g_strdupv(command);
    for (char **word = words; *word; word++) {
        GString *filled = g_string_new(*word);
        g_string_replace(filled, "{n}", count, 0);
        g_free(*word);
        *word = g_string_free(filled, false);
    }
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&streams, STDERR_FILENO, STDOUT_FILENO);

    pid_t child;
    int status;
    gint64 start = g_get_monotonic_time();
    errno = posix_spawnp(&child, *words ?: "", &streams, NULL, words, environment);
    if (errno || waitpid(child, &status, 0) < 0) err(1, "cannot run %s", words[0]);
    double seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    posix_spawn_file_actions_destroy(&streams);
    if (WIFSIGNALED(status)) errx(1, "%s died at count %s: %s", words[0], count, strsignal(WTERMSIG(status)));
    if (status) errx(1, "%s failed at count %s, with status %d", words[0], count, WEXITSTATUS(status));
    return seconds;
}

struct runs launch_measure(const struct launch *launch)
{
    g_autoptr(GArray) counts = counts_choose(launch->counts);
    struct runs runs = runs_of_workers();
    if (launch->table) fputs("workers,seconds\n", launch->table);
    /* Round by round, so that a drift in the machine's speed falls on all counts alike. */
    for (int round = 1; round <= launch->repeats; round++) {
        for (guint i = 0; i < counts->len; i++) {
            double n = g_array_index(counts, double, i);
            struct run run = {n, command_time(launch->command, n), NAN};
            g_array_append_val(runs.list, run);
            warnx("round %d of %d, count %.0f: %.3f s", round, launch->repeats, n, run.time);
            if (!launch->table) continue;
            fprintf(launch->table, "%.0f,%.6f\n", n, run.time);
            fflush(launch->table);
        }
    }
    return runs;
}
