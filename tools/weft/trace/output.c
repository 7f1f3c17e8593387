#include "tools/weft/trace/output.h"

#include "tools/weft/commands.h"
#include "tools/weft/trace/progress.h"
#include <err.h>
#include <locale.h>

static uint32_t phase_parse(const char *text)
{
    guint64 number = 1;
    if (text && g_ascii_strcasecmp(text, "last") == 0) return TRACE_LAST_PHASE;
    if (text && !g_ascii_string_to_unsigned(text, 10, 1, INT32_MAX, &number, NULL))
        errx(EXIT_USAGE, "--from is \"%s\", but must be a phase's number, from 1, or last", text);
    return (uint32_t)number - 1;
}

struct trace_input trace_command_parse(int argc, char **argv, const GOptionEntry *entries,
                                       const char *summary, const char *examples)
{
    const char *command = argv[0];
    g_autofree char *name = g_strconcat("weft ", command, NULL);
    setlocale(LC_CTYPE, "C.UTF-8");
    g_set_prgname(name);
    g_autoptr(GOptionContext) context = g_option_context_new("TRACE");
    g_autofree char *from = NULL;
    const GOptionEntry common[] = {
        {"from", 0, 0, G_OPTION_ARG_STRING, &from,
         "Leave out earlier phases, such as a warm-up; each weft_wait ends one", "N|last"},
        {0},
    };
    g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_add_main_entries(context, common, NULL);
    g_option_context_set_description(context, examples);
    g_option_context_set_summary(context, summary);
    GError *error = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &error))
        errx(EXIT_USAGE, "%s; see %s --help", error->message, name);
    int first = argc > 1 && strcmp(argv[1], "--") == 0 ? 2 : 1;
    if (argc != first + 1)
        errx(EXIT_USAGE, "%s takes one trace, but got %d; see %s --help", command, argc - first, name);
    return (struct trace_input){argv[first], phase_parse(from)};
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

static bool is_trace(const char *path)
{
    char magic[sizeof TRACE_MAGIC] = "";
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rb") : NULL;
    if (!file) return false;
    bool same = fgets(magic, sizeof magic, file) && strcmp(magic, TRACE_MAGIC) == 0;
    fclose(file);
    return same;
}

FILE *output_open(const char *path)
{
    if (!path || strcmp(path, "-") == 0) return stdout;
    if (is_trace(path))
        errx(EXIT_USAGE, "\"%s\" is a trace, and is not overwritten; give -o another name", path);
    FILE *out = fopen(path, "w");
    if (!out) err(1, "cannot write \"%s\"", path);
    return out;
}

bool output_close(FILE *out, const char *path)
{
    progress_end();
    bool ok = fflush(out) == 0 && !ferror(out);
    if (out != stdout) ok &= fclose(out) == 0;
    if (!ok) warn("cannot write \"%s\"", path ? path : "-");
    return ok;
}
