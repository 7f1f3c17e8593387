#include "tools/weft/console.h"

#include "runtime/trace/format.h"
#include "tools/weft/commands.h"
#include "tools/weft/trace/progress.h"
#include <err.h>
#include <locale.h>

/* help2man wants the synopsis on the line of "Usage:", and indented examples. */
static void help_print(GOptionContext *context, const char *examples)
{
    g_autofree char *plain = g_option_context_get_help(context, true, NULL);
    g_autoptr(GString) text = g_string_new(plain), lines = g_string_new(examples);
    g_string_replace(text, ":\n  ", ": ", 1);
    g_string_replace(text, "Application Options:", "Options:", 1);
    g_string_replace(text, "…", "...", 0);
    g_string_replace(lines, "\n", "\n  ", 0);
    printf("%sExamples:\n  %s\n", text->str, lines->str);
}

char **arguments_parse(int argc, char **argv, const struct help *help, const GOptionEntry *entries,
                       const GOptionEntry *more)
{
    char **operands = NULL;
    gboolean wants_help = false;
    const GOptionEntry common[] = {
        {"help", 'h', 0, G_OPTION_ARG_NONE, &wants_help, "Print this help", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &operands, NULL, NULL},
        {0},
    };
    /* Arguments are UTF-8 whatever the locale, as the names in traces and tables are once read. */
    setlocale(LC_CTYPE, "C.UTF-8");
    char *name = g_strconcat("weft ", argv[0], NULL);
    g_set_prgname(name);
    g_free(name);
    GOptionContext *context = g_option_context_new(help->operands);
    g_option_context_set_help_enabled(context, false);
    g_option_context_set_summary(context, help->summary);
    g_option_context_add_main_entries(context, entries, NULL);
    if (more) g_option_context_add_main_entries(context, more, NULL);
    g_option_context_add_main_entries(context, common, NULL);
    g_autoptr(GError) error = NULL;
    if (g_option_context_parse(context, &argc, &argv, &error) && wants_help)
        help_print(context, help->examples);
    g_option_context_free(context);
    if (error) errx(EXIT_USAGE, "%s; see %s --help", error->message, g_get_prgname());
    if (wants_help) exit(!output_close(stdout, NULL));
    return operands ? operands : g_new0(char *, 1);
}

bool file_read_trace_header(const char *path, struct trace_header *header)
{
    *header = (struct trace_header){0};
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rb") : NULL;
    if (!file) return false;
    size_t bytes = fread(header, 1, sizeof *header, file);
    fclose(file);
    return bytes >= sizeof header->magic && memcmp(header->magic, TRACE_MAGIC, sizeof header->magic) == 0;
}

bool file_is_trace(const char *path)
{
    return file_read_trace_header(path, &(struct trace_header){0});
}

FILE *output_open(const char *path)
{
    if (!path || strcmp(path, "-") == 0) return stdout;
    if (file_is_trace(path))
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
