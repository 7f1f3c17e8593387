/* weft report: why a traced program was slow. */
#include "tools/weft/commands.h"
#include "tools/weft/report/cluster.h"
#include "tools/weft/report/page.h"
#include "tools/weft/report/report.h"

static const struct help help = {
    .operands = "TRACE",
    .summary =
        "Says where a traced run lost time, and what to try. With -o it writes one HTML page that\n"
        "also has a timeline, the critical path, and time by kernel and processor.\n"
        "If the ranks of a job wrote TRACE.rank0 and so on, it merges them, and says how much of their\n"
        "communication was hidden.",
    .examples = "WEFT_TRACE=run.trace ./solver\n"
                "weft report run.trace -o report.html",
};

bool report_cluster(struct trace_input input, const char *path, enum report_form form)
{
    struct cluster *cluster = cluster_load(input);
    if (!cluster) return false;
    FILE *out = output_open(path);
    (form == REPORT_PAGE ? cluster_page_write : cluster_print)(out, cluster);
    cluster_free(cluster);
    return output_close(out, path);
}

bool report_trace(const struct trace *trace, const char *note, const char *path, enum report_form form)
{
    FILE *out = output_open(path);
    struct graph *graph = graph_derive(trace);
    struct analysis *analysis = analysis_create(trace, graph);
    struct findings findings = findings_draw(analysis);
    if (note) array_push(findings.notes, note);
    if (form == REPORT_PAGE) {
        page_write(out, analysis, &findings);
    } else {
        findings_print(out, &findings);
    }
    findings_clear(&findings);
    analysis_free(analysis);
    graph_free(graph);
    return output_close(out, path);
}

int report_command(int argc, char **argv)
{
    g_autofree char *path = NULL;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "Write the page here, in place of text",
         "FILE.html"},
        {0},
    };
    struct trace_input input = trace_input_parse(argc, argv, &help, entries);
    enum report_form form = path ? REPORT_PAGE : REPORT_TEXT;
    if (cluster_has_traces(input.path)) return !report_cluster(input, path, form);
    struct trace *trace = trace_input_load(input);
    bool ok = trace && report_trace(trace, NULL, path, form);
    trace_free(trace);
    return !ok;
}
