#include "tools/weft/trace/output.h"

#include "runtime/trace/format.h"
#include "tools/weft/commands.h"
#include "tools/weft/trace/progress.h"
#include <err.h>
#include <locale.h>

const char *trace_command_parse(int argc, char **argv, const GOptionEntry *entries, const char *summary,
                                const char *examples)
{
    const char *command = argv[0];
    g_autofree char *name = g_strconcat("weft ", command, NULL);
    setlocale(LC_CTYPE, "C.UTF-8");
    g_set_prgname(name);
    g_autoptr(GOptionContext) context = g_option_context_new("TRACE");
    g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_set_description(context, examples);
    g_option_context_set_summary(context, summary);
    GError *error = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &error))
        errx(EXIT_USAGE, "%s; see %s --help", error->message, name);
    int first = argc > 1 && strcmp(argv[1], "--") == 0 ? 2 : 1;
    if (argc != first + 1)
        errx(EXIT_USAGE, "%s takes one trace, but got %d; see %s --help", command, argc - first, name);
    return argv[first];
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
