/* A row for each task. */
#include "tools/weft/export/formats.h"
#include "tools/weft/trace/progress.h"
#include <csv.h>
#include <inttypes.h>

/* A spreadsheet takes a cell that starts with one of these for a formula, even in quotes. */
static char *csv_quote(const char *text)
{
    char first = text[strspn(text, " ")];
    g_autofree char *cell = g_strconcat(first && strchr("=+-@", first) ? "'" : "", text, NULL);
    size_t length = csv_write(NULL, 0, cell, strlen(cell));
    char *result = g_malloc0(length + 1);
    csv_write(result, length, cell, strlen(cell));
    return result;
}

static uint64_t bytes_accessed(const struct trace *trace, const struct trace_step *task)
{
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < task->access_count; i++) {
        const struct trace_access *access = &array_at(trace->accesses, task->first_access + i);
        if (!access->after) bytes += shape_bytes(&array_at(trace->regions, access->region).box);
    }
    return bytes;
}

void csv_export(FILE *out, const struct trace *trace, const struct graph *graph)
{
    struct quoter cells = {csv_quote, NULL};
    fputs("task,parent,kernel,file,line,priority,bytes,submitted_ns,ready_ns,start_ns,end_ns,own_ns,"
          "processor,version,reason,critical\n",
          out);
    for (uint32_t i = 0; i < array_count(trace->steps); i++) {
        progress_step("writing", i, array_count(trace->steps));
        const struct trace_step *task = &array_at(trace->steps, i);
        if (!step_is_task(task)) continue;
        const struct trace_site *site = &array_at(trace->sites, task->site);
        const struct graph_node *node = &array_at(graph->nodes, i);
        fprintf(out, "%u,", task->number);
        if (task->parent != TRACE_NONE) fprintf(out, "%u", array_at(trace->steps, task->parent).number);
        fprintf(out, ",%s,%s,%u,%d,%" PRIu64 ",%" PRId64 ",", quoted(&cells, step_name(trace, task)),
                quoted(&cells, site->file), site->line, array_at(trace->options, task->options).priority,
                bytes_accessed(trace, task), task->called);
        if (step_has_run(task)) {
            fprintf(out, "%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%s,%u,%s,%d\n", node->ready,
                    task->start, task->end, task->own, array_at(trace->lanes, task->lane).name, task->version,
                    trace_reason_name(task->reason), node->critical);
        } else {
            fputs(",,,,,,,\n", out);
        }
    }
    quoter_clear(&cells);
}
