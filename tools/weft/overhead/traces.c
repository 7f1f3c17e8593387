#include "traces.h"

#include <err.h>

#include "account.h"

static struct trace *trace_load_whole(const char *path)
{
    struct trace *trace = trace_load(path);
    if (!trace) errx(1, "give either traces or one table; to time a command, use --run");
    if (trace->ending != TRACE_WHOLE) errx(1, "%s does not hold a whole run, so its time is unknown", path);
    if (trace->end <= trace->start || array_count(trace->workers) == 0) errx(1, "%s has no tasks", path);
    if (array_count(trace->transfers)) warnx("%s: devices took part, but only CPU workers are counted", path);
    return trace;
}

struct runs traces_read(char **paths)
{
    g_autoptr(GArray) accounts = g_array_new(false, false, sizeof(struct account));
    g_autofree char *program = NULL;
    for (char **path = paths; *path; path++) {
        struct trace *trace = trace_load_whole(*path);
        if (!program) program = g_strdup(trace->program);
        if (g_strcmp0(program, trace->program) != 0)
            warnx("%s is a trace of %s, but %s is one of %s", *path, trace->program, *paths, program);
        struct graph *graph = graph_derive(trace);
        struct account account = account_make(trace, graph);
        g_array_append_val(accounts, account);
        graph_free(graph);
        trace_free(trace);
    }
    return accounts_compare((const struct account *)accounts->data, (int)accounts->len);
}
