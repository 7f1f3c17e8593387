#include "tools/weft/trace/input.h"

#include "tools/weft/commands.h"
#include <err.h>
#include <glib/gstdio.h>

static uint32_t phase_parse(const char *text)
{
    guint64 number = 1;
    if (text && g_ascii_strcasecmp(text, "last") == 0) return TRACE_LAST_PHASE;
    if (text && !g_ascii_string_to_unsigned(text, 10, 1, INT32_MAX, &number, NULL))
        errx(EXIT_USAGE, "--from is \"%s\", but must be a phase's number, from 1, or last", text);
    return (uint32_t)number - 1;
}

struct trace_input trace_input_parse(int argc, char **argv, const struct help *help,
                                     const GOptionEntry *entries)
{
    g_autofree char *from = NULL;
    const GOptionEntry phases[] = {
        {"from", 0, 0, G_OPTION_ARG_STRING, &from,
         "Leave out earlier phases, such as a warm-up; a weft_wait or a barrier ends one", "N|last"},
        {0},
    };
    g_auto(GStrv) operands = arguments_parse(argc, argv, help, entries, phases);
    if (g_strv_length(operands) != 1)
        errx(EXIT_USAGE, "%s takes one trace, but got %u; see %s --help", argv[0], g_strv_length(operands),
             g_get_prgname());
    return (struct trace_input){g_intern_string(operands[0]), phase_parse(from)};
}

bool cluster_has_traces(const char *path)
{
    g_autofree char *first = g_strconcat(path, ".rank0", NULL);
    GStatBuf alone, ranked;
    return g_stat(first, &ranked) == 0 && (g_stat(path, &alone) != 0 || alone.st_mtime < ranked.st_mtime);
}

struct trace *trace_input_load(struct trace_input input)
{
    struct trace *trace = trace_load_from(input.path, input.first_phase);
    if (!trace || input.first_phase == TRACE_LAST_PHASE || input.first_phase == trace->first_phase)
        return trace;
    warnx("--from is %u, but the last phase of \"%s\" is %u", input.first_phase + 1, input.path,
          trace->first_phase + 1);
    trace_free(trace);
    return NULL;
}
