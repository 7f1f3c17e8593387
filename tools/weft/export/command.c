/* weft export: a trace in another tool's format. */
#include "tools/weft/commands.h"
#include "tools/weft/export/formats.h"
#include "tools/weft/trace/input.h"
#include <err.h>

static const struct format {
    const char *name, *extension;
    format_writer *write;
} formats[] = {
    {"perfetto", ".json", perfetto_export},
    {"paje", ".paje", paje_export},
    {"dot", ".dot", dot_export},
    {"csv", ".csv", csv_export},
};

static const struct help help = {
    .operands = "TRACE",
    .summary = "Converts a trace for other tools. The formats are:\n\n"
               "  perfetto  the timeline with dependences as flows, for Perfetto and chrome://tracing\n"
               "  paje      the timeline, for ViTE and pj_dump\n"
               "  dot       the task graph, for Graphviz\n"
               "  csv       a row for each task",
    .examples = "WEFT_TRACE=run.trace ./solver\n"
                "weft export run.trace --to perfetto -o run.json",
};

static const struct format *format_choose(const char *name, const char *path)
{
    const char *extension = path ? strrchr(path, '.') : NULL;
    for (size_t i = 0; i < array_length(formats); i++)
        if (name ? g_ascii_strcasecmp(name, formats[i].name) == 0
                 : extension && g_ascii_strcasecmp(extension, formats[i].extension) == 0)
            return &formats[i];
    if (name) errx(EXIT_USAGE, "--to is \"%s\", but must be perfetto, paje, dot or csv", name);
    errx(EXIT_USAGE, "export needs --to perfetto, paje, dot or csv");
}

int export_command(int argc, char **argv)
{
    g_autofree char *name = NULL, *path = NULL;
    const GOptionEntry entries[] = {
        {"to", 't', 0, G_OPTION_ARG_STRING, &name, "The format (default: by the extension of FILE)",
         "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "Where to write (default: standard output)", "FILE"},
        {0},
    };
    struct trace_input input = trace_input_parse(argc, argv, &help, entries);
    const struct format *format = format_choose(name, path);
    struct trace *trace = trace_input_load(input);
    if (!trace) return 1;
    FILE *out = output_open(path);
    struct graph *graph = graph_derive(trace);
    if (graph->partial) warnx("warning: " GRAPH_IS_PARTIAL);
    format->write(out, trace, graph);
    graph_free(graph);
    trace_free(trace);
    return !output_close(out, path);
}
