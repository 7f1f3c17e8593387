/* The task graph for Graphviz. Joins are points, a dashed edge leads to a child, and the critical path is
 * red. */
#include "tools/weft/export/formats.h"
#include "tools/weft/trace/progress.h"

/* Labels have HTML's entities as well as their own escapes. */
static char *dot_quote(const char *text)
{
    GString *label = g_string_new(text);
    g_string_replace(label, "\\", "\\\\", 0);
    g_string_replace(label, "\"", "\\\"", 0);
    g_string_replace(label, "&", "&amp;", 0);
    return g_string_free(label, FALSE);
}

static void name_write(FILE *out, const struct trace *trace, uint32_t node)
{
    uint32_t steps = array_count(trace->steps);
    fprintf(out, " %c%u", node < steps ? 't' : 'j',
            node < steps ? array_at(trace->steps, node).number : node - steps);
}

static void task_write(FILE *out, const struct trace *trace, const struct trace_step *task, const char *label,
                       bool critical)
{
    fprintf(out, " t%u [label=\"%s\\n#%u, ", task->number, label, task->number);
    if (step_has_run(task)) {
        fprintf(out, "%.1f µs on %s", (double)task->own / 1e3, array_at(trace->lanes, task->lane).name);
    } else {
        fputs("did not run", out);
    }
    fprintf(out, "\"%s];\n", critical ? ", color=red, penwidth=2" : "");
    if (task->parent != TRACE_NONE)
        fprintf(out, " t%u -> t%u [style=dashed];\n", array_at(trace->steps, task->parent).number,
                task->number);
}

void dot_export(FILE *out, const struct trace *trace, const struct graph *graph)
{
    struct quoter labels = {dot_quote, NULL};
    fputs("digraph tasks {\n node [shape=box, fontname=\"sans-serif\"];\n", out);
    for (uint32_t node = 0; node < array_count(graph->nodes); node++) {
        progress_step("writing", node, array_count(graph->nodes));
        if (node < array_count(trace->steps)) {
            const struct trace_step *step = &array_at(trace->steps, node);
            if (!step_is_task(step)) continue;
            task_write(out, trace, step, quoted(&labels, step_name(trace, step)),
                       array_at(graph->nodes, node).critical);
        } else {
            name_write(out, trace, node);
            fputs(" [shape=point];\n", out);
        }
        graph_each_edge (from, graph, node) {
            name_write(out, trace, from);
            fputs(" ->", out);
            name_write(out, trace, node);
            fputs(";\n", out);
        }
    }
    fputs("}\n", out);
    quoter_clear(&labels);
}
