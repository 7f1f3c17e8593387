/* Chrome's trace event format. A trace may have too many events to hold as JSON values, so only texts are. */
#include "tools/weft/export/formats.h"
#include "tools/weft/trace/progress.h"
#include <inttypes.h>
#include <jansson.h>

#define US "%" PRId64 ".%03d"
#define US_OF(ns) (ns) / 1000, (int)((ns) % 1000)

struct writer {
    FILE *out;
    const struct trace *trace;
    const struct graph *graph;
    struct quoter json;
    index_array last_of_join; /* 1 + the task before it that ends last */
    uint64_t flows;
};

static char *json_quote(const char *text)
{
    json_auto_t *string = json_string(text);
    return json_dumps(string, JSON_ENCODE_ANY);
}

/* Leaves the event open. */
static void event_begin(struct writer *writer, char phase, const char *category, const char *name,
                        uint32_t lane, int64_t time)
{
    fprintf(writer->out, ",\n{\"ph\":\"%c\",\"cat\":\"%s\",\"name\":%s,\"pid\":%u,\"tid\":%u,\"ts\":" US,
            phase, category, quoted(&writer->json, name), writer->trace->pid, lane + 1, US_OF(time));
}

static void span_begin(struct writer *writer, const char *category, const char *name, uint32_t lane,
                       int64_t start, int64_t end)
{
    event_begin(writer, 'X', category, name, lane, start);
    fprintf(writer->out, ",\"dur\":" US ",\"args\":{", US_OF(end - start));
}

static void lane_write(struct writer *writer, uint32_t index, uint32_t position)
{
    const struct trace_lane *lane = &array_at(writer->trace->lanes, index);
    event_begin(writer, 'M', "__metadata", "thread_name", index, 0);
    fprintf(writer->out, ",\"args\":{\"name\":%s}}", quoted(&writer->json, lane->name));
    event_begin(writer, 'M', "__metadata", "thread_sort_index", index, 0);
    fprintf(writer->out, ",\"args\":{\"sort_index\":%u}}", position);
    array_each (slice, lane->slices) {
        if (slice->activity < TRACE_IN_SEARCH) continue;
        bool moves = slice->activity == TRACE_IN_TRANSFER;
        span_begin(writer, moves ? "transfer" : "state", trace_activity_name(slice->activity), index,
                   slice->start, slice->end);
        const struct trace_transfer *transfer =
            moves ? &array_at(writer->trace->transfers, slice->what) : NULL;
        if (moves)
            fprintf(writer->out, "\"bytes\":%" PRIu64 ",\"address\":\"%#" PRIx64 "\"", transfer->bytes,
                    transfer->address);
        fputs("}}", writer->out);
    }
    array_each (eviction, writer->trace->evictions) {
        if (lane->kind != TRACE_LANE_DRIVER || lane->number != eviction->device) continue;
        event_begin(writer, 'i', "memory", "eviction", index, eviction->time);
        fprintf(writer->out, ",\"s\":\"t\",\"args\":{\"bytes\":%" PRIu64 "}}", eviction->bytes);
    }
}

/* The task that a flow from this node starts at, or NULL. A join stands for the one that ended last. */
static const struct trace_step *source_of(const struct writer *writer, uint32_t node)
{
    uint32_t steps = array_count(writer->trace->steps);
    if (node >= steps) node = array_at(writer->last_of_join, node - steps) - 1;
    return node < steps && step_has_run(&array_at(writer->trace->steps, node))
               ? &array_at(writer->trace->steps, node)
               : NULL;
}

static void joins_resolve(struct writer *writer)
{
    const struct trace_step *first = (void *)writer->trace->steps.array->data;
    for (uint32_t node = array_count(writer->trace->steps); node < array_count(writer->graph->nodes);
         node++) {
        const struct trace_step *last = NULL;
        graph_each_edge (from, writer->graph, node) {
            const struct trace_step *source = source_of(writer, from);
            if (source && (!last || source->end > last->end)) last = source;
        }
        array_push(writer->last_of_join, last ? (uint32_t)(last - first) + 1 : 0);
    }
}

static void task_write(struct writer *writer, uint32_t index, const struct trace_step *task)
{
    const struct trace_site *site = &array_at(writer->trace->sites, task->site);
    span_begin(writer, "task", step_name(writer->trace, task), task->lane, task->start, task->end);
    fprintf(
        writer->out, "\"task\":%u,\"file\":%s,\"line\":%u,\"version\":%u,\"reason\":\"%s\",\"critical\":%s}}",
        task->number, quoted(&writer->json, site->file), site->line, task->version,
        trace_reason_name(task->reason), array_at(writer->graph->nodes, index).critical ? "true" : "false");
    graph_each_edge (from, writer->graph, index) {
        const struct trace_step *source = source_of(writer, from);
        if (!source) continue;
        /* Each end of a flow binds to the slice around its time. */
        event_begin(writer, 's', "dependence", "dependence", source->lane,
                    MAX(source->start, MIN(source->end, task->start) - 1));
        fprintf(writer->out, ",\"id\":%" PRIu64 "}", ++writer->flows);
        event_begin(writer, 'f', "dependence", "dependence", task->lane, task->start);
        fprintf(writer->out, ",\"id\":%" PRIu64 ",\"bp\":\"e\"}", writer->flows);
    }
}

void perfetto_export(FILE *out, const struct trace *trace, const struct graph *graph)
{
    struct writer writer = {out, trace, graph, {json_quote, NULL}, {NULL}, 0};
    array_init(writer.last_of_join);
    joins_resolve(&writer);
    fprintf(out,
            "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%"
            "u,\"args\":{\"name\":%s}}",
            trace->pid, quoted(&writer.json, trace->program));
    index_array lanes = trace_lanes_in_order(trace);
    for (uint32_t i = 0; i < array_count(lanes); i++) lane_write(&writer, array_at(lanes, i), i);
    for (uint32_t i = 0; i < array_count(trace->steps); i++) {
        progress_step("writing", i, array_count(trace->steps));
        const struct trace_step *step = &array_at(trace->steps, i);
        if (step_has_run(step)) {
            task_write(&writer, i, step);
        } else if (step->end > step->start && step->lane != TRACE_NONE) {
            span_begin(&writer, "wait", trace_call_name(trace, step), step->lane, step->start, step->end);
            fputs("}}", out);
        }
    }
    fputs("\n]}\n", out);
    arrays_free(lanes.array, writer.last_of_join.array, NULL);
    quoter_clear(&writer.json);
}
