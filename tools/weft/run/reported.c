/* weft run --report: each process traces into one folder, and the report is of the one that worked most. */
#include "tools/weft/run/run.h"

#include "runtime/base/launcher.h"
#include "tools/weft/commands.h"
#include "tools/weft/report/report.h"
#include "tools/weft/run/child.h"
#include <err.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/wait.h>

/* Each rank of a job that runs this command has a report of its own. */
static char *report_name(const char *given)
{
    struct launcher launcher = launcher_read();
    if (!launcher.has_peers || strcmp(given, "-") == 0) return g_strdup(given);
    const char *dot = strrchr(given, '.'), *extension = dot && !strchr(dot, '/') ? dot : "";
    return g_strdup_printf("%.*s.rank%u%s", (int)(strlen(given) - strlen(extension)), given, launcher.rank,
                           extension);
}

/* Before the run, which may be long. An earlier report stays until there is a new one. */
static void report_check(const char *path)
{
    if (strcmp(path, "-") == 0) return;
    GStatBuf status;
    bool exists = g_stat(path, &status) == 0;
    if (file_is_trace(path) || (exists && S_ISREG(status.st_mode) && (status.st_mode & S_IXUSR) &&
                                !g_str_has_suffix(path, ".html") && !g_str_has_suffix(path, ".txt")))
        errx(EXIT_USAGE, "\"%s\" is a %s, and is not overwritten; give --report another name", path,
             file_is_trace(path) ? "trace" : "program");
    if (exists && S_ISDIR(status.st_mode))
        errx(EXIT_OWN_FAILURE, "cannot write \"%s\": it is a folder", path);
    g_autofree char *folder = g_path_get_dirname(path), *inside = g_strconcat(folder, "/", NULL);
    if (g_access(exists ? path : inside, W_OK) != 0) err(EXIT_OWN_FAILURE, "cannot write \"%s\"", path);
}

/* The traces that WEFT_TRACE led to, and that were begun since that time, in ns since 1970. */
static GPtrArray *traces_list(const char *setting, uint64_t since)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    const char *prefix = strrchr(setting, '/') + 1;
    g_autofree char *folder = g_strndup(setting, (size_t)(prefix - setting));
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_strconcat(folder, name, NULL);
        const char *rest = g_str_has_prefix(name, prefix) ? name + strlen(prefix) : NULL;
        struct trace_header header;
        if (rest &&
            (!*prefix || !*rest || g_str_has_prefix(rest, ".pid") || g_str_has_prefix(rest, ".rank")) &&
            file_read_trace_header(path, &header) && header.origin >= since)
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    return paths;
}

/* Those that have only a header. */
static void empty_traces_drop(GPtrArray *paths)
{
    GStatBuf status;
    for (guint i = paths->len; i-- > 0;)
        if (g_stat(paths->pdata[i], &status) == 0 && status.st_size == sizeof(struct trace_header))
            g_ptr_array_remove_index(paths, i);
}

struct choice {
    struct trace *trace;
    const char *path;
    double work;
    bool has_both; /* a process that has both Weft's tasks and OpenMP's has a trace for each */
};

/* One that begins after the other has ended is of the next program, after an exec. */
static bool is_other_half(const struct trace *a, const struct trace *b)
{
    return a->pid == b->pid && a->rank == b->rank && a->is_openmp != b->is_openmp &&
           a->origin < b->origin + (uint64_t)b->end && b->origin < a->origin + (uint64_t)a->end;
}

static struct choice busiest_load(const GPtrArray *paths)
{
    struct choice best = {0};
    ARRAY(struct trace) seen; /* without what they point to */
    array_init(seen);
    for (guint i = 0; i < paths->len; i++) {
        struct choice next = {.trace = trace_load(paths->pdata[i]), .path = paths->pdata[i]};
        if (!next.trace) continue;
        array_push(seen, *next.trace);
        array_each (step, next.trace->steps) next.work += (double)step->own;
        bool is_better = !best.trace || next.work > best.work;
        trace_free(is_better ? best.trace : next.trace);
        if (is_better) best = next;
    }
    array_each (other, seen) best.has_both |= best.trace && is_other_half(other, best.trace);
    array_free(seen);
    return best;
}

static char *others_explain(guint traces, struct choice chosen)
{
    if (traces == 1) return NULL;
    const struct trace *trace = chosen.trace;
    return g_strdup_printf(
        "The run left %u traces, and this is the one with the most work: %s, process %u.%s Set "
        "WEFT_TRACE=FOLDER/ to keep them all.",
        traces, trace->program, trace->pid,
        !chosen.has_both   ? ""
        : trace->is_openmp ? " Its Weft tasks are in another, so they look like serial code here."
                           : " Its OpenMP regions are in another, so they look like serial code here.");
}

static bool traces_report(guint traces, struct choice chosen, const char *report)
{
    enum report_form form =
        strcmp(report, "-") == 0 || g_str_has_suffix(report, ".txt") ? REPORT_TEXT : REPORT_PAGE;
    g_autofree char *rank = g_strdup_printf(".rank%u", chosen.trace->rank),
                    *note = others_explain(traces, chosen);
    bool ok;
    /* Ranks that sent no messages through Weft have nothing to say together. */
    if (array_count(chosen.trace->deferrals) && !chosen.trace->is_openmp && !launcher_read().has_peers &&
        g_str_has_suffix(chosen.path, rank)) {
        g_autofree char *job = g_strndup(chosen.path, strlen(chosen.path) - strlen(rank));
        ok = report_cluster((struct trace_input){job, 0}, report, form);
    } else {
        ok = report_trace(chosen.trace, note, report, form);
    }
    trace_free(chosen.trace);
    return ok;
}

static char *scratch;
static pid_t scratch_owner;

static void scratch_remove(void)
{
    if (!scratch || scratch_owner != getpid()) return;
    g_autoptr(GDir) entries = g_dir_open(scratch, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(scratch, name, NULL);
        g_remove(path);
    }
    g_rmdir(scratch);
    g_clear_pointer(&scratch, g_free);
}

/* Absolute, since the program may change its folder. */
static char *setting_choose(void)
{
    g_autofree char *given = g_strstrip(g_strdup(g_getenv("WEFT_TRACE") ?: "")), *here = g_get_current_dir();
    g_autoptr(GError) error = NULL;
    if (!*given) {
        if (!(scratch = g_dir_make_tmp("weft-run-XXXXXX", &error)))
            errx(EXIT_OWN_FAILURE, "cannot make a folder for the trace: %s", error->message);
        scratch_owner = getpid();
        atexit(scratch_remove);
    }
    const char *path = scratch ?: given;
    return g_build_filename(g_path_is_absolute(path) ? "/" : here, path, scratch ? "/" : NULL, NULL);
}

int program_run_reported(char **words, const char *report)
{
    g_autofree char *path = report_name(report);
    report_check(path);
    g_autofree char *setting = setting_choose();
    g_setenv("WEFT_TRACE", setting, true);
    uint64_t start = scratch ? 0 : (uint64_t)g_get_real_time() * 1000;
    int status = child_run(words);
    signal(SIGPIPE, SIG_IGN); /* which would leave the traces behind */

    g_autoptr(GPtrArray) paths = traces_list(setting, start);
    bool has_run = !WIFEXITED(status) ||
                   (WEXITSTATUS(status) != EXIT_CANNOT_RUN && WEXITSTATUS(status) != EXIT_NOT_FOUND);
    guint traces = paths->len;
    empty_traces_drop(paths);
    struct choice chosen = busiest_load(paths);
    if (paths->len == 0 && traces) {
        warnx("there is no report, since \"%s\" ended before its trace was first written; an overflowing "
              "stack, SIGKILL, _exit and exec lose the last 0.1 s",
              *words);
    } else if (paths->len == 0 && has_run) {
        warnx("there is no report, since \"%s\" left no trace; that takes a Weft task, or a parallel region "
              "that Weft can serve",
              *words);
    }
    if (!chosen.trace && strcmp(path, "-") != 0 && g_file_test(path, G_FILE_TEST_IS_REGULAR))
        warnx("\"%s\" is left as it was, and is not about this run", path);
    bool ok = chosen.trace ? traces_report(traces, chosen, path) : paths->len == 0;
    scratch_remove();
    return status == 0 && !ok ? EXIT_OWN_FAILURE : child_imitate(status);
}
