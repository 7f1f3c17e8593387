#include "tools/weft/report/page.h"

enum { MOST_KERNELS = 256, MOST_CROSSINGS = 8, MOST_CHARACTERS = 160 };

/* page/page.html, with the style and the scripts in it. */
static const unsigned char template[] = {
#include "report_page.h"
    0};
#define DATA_MARK "@DATA@"

static json_t *text_pack(const char *text)
{
    return json_stringn(
        text, (size_t)(g_utf8_offset_to_pointer(text, MIN(g_utf8_strlen(text, -1), MOST_CHARACTERS)) - text));
}

static int kernel_compare(const void *a, const void *b, void *data)
{
    const struct kernel_usage *kernels = data;
    return ORDER_OF(kernels[*(const uint32_t *)b].all.ns, kernels[*(const uint32_t *)a].all.ns);
}

/* Counts each kernel's tasks on each lane. `rank_of` is 1 + a kernel's place in the table, or 0. */
static void processors_pack(json_t *kernels, const struct trace *trace, index_array rank_of)
{
    index_array order = trace_lanes_in_order(trace);
    array_each (index, order) {
        const struct trace_lane *lane = &array_at(trace->lanes, *index);
        struct tally tallies[1 + MOST_KERNELS] = {0};
        array_each (slice, lane->slices) {
            const struct trace_step *task =
                slice->activity == TRACE_IN_TASK ? &array_at(trace->steps, slice->what) : NULL;
            if (!task) continue;
            struct tally *tally = &tallies[array_at(rank_of, step_kernel(trace, task))];
            tally->tasks += slice->start == task->start;
            tally->ns += slice->end - slice->start;
        }
        for (size_t i = 0; i < json_array_size(kernels); i++)
            if (tallies[i + 1].ns)
                json_array_append_new(json_object_get(json_array_get(kernels, i), "processors"),
                                      json_pack("{s:s, s:b, s:I, s:I}", "name", lane->name, "device",
                                                lane->kind == TRACE_LANE_DEVICE, "tasks",
                                                (json_int_t)tallies[i + 1].tasks, "ns",
                                                (json_int_t)tallies[i + 1].ns));
    }
    array_free(order);
}

static void kernels_pack(json_t *data, const struct analysis *analysis)
{
    const struct trace *trace = analysis->trace;
    index_array order, rank_of;
    array_init(order);
    array_init(rank_of);
    array_resize(rank_of, array_count(trace->kernels));
    for (uint32_t i = 0; i < array_count(trace->kernels); i++)
        if (array_at(analysis->kernels, i).all.tasks) array_push(order, i);
    g_array_sort_with_data(order.array, kernel_compare, analysis->kernels.array->data);

    json_t *kernels = json_array(), *sites = json_array();
    for (uint32_t i = 0; i < MIN(array_count(order), MOST_KERNELS); i++) {
        uint32_t kernel = array_at(order, i);
        const struct tally *all = &array_at(analysis->kernels, kernel).all;
        array_at(rank_of, kernel) = i + 1;
        json_array_append_new(
            kernels,
            json_pack("{s:o, s:I, s:I, s:I, s:I, s:[]}", "name",
                      text_pack(array_at(trace->kernels, kernel).name), "tasks", (json_int_t)all->tasks, "ns",
                      (json_int_t)all->ns, "longest", (json_int_t)all->longest, "critical",
                      (json_int_t)array_at(analysis->graph->critical_by_kernel, kernel), "processors"));
    }
    processors_pack(kernels, trace, rank_of);
    for (uint32_t i = 0; i < MIN(array_count(trace->sites), PAGE_MAX_SITES); i++) {
        const struct trace_site *site = &array_at(trace->sites, i);
        json_array_append_new(sites, json_pack("{s:o, s:o, s:I, s:i}", "name",
                                               text_pack(array_at(trace->kernels, site->kernel).name), "file",
                                               text_pack(site->file), "line", (json_int_t)site->line,
                                               "kernel", (int)array_at(rank_of, site->kernel) - 1));
    }
    json_object_set_new(data, "kernels", kernels);
    json_object_set_new(data, "moreKernels",
                        json_integer((json_int_t)(array_count(order) - json_array_size(kernels))));
    json_object_set_new(data, "sites", sites);
    arrays_free(order.array, rank_of.array, NULL);
}

static json_t *links_pack(const struct analysis *analysis)
{
    json_t *links = json_array();
    uint64_t evictions[WEFT_MAX_DEVICES] = {0};
    array_each (eviction, analysis->trace->evictions) evictions[eviction->device]++;
    for (int device = 0; device < WEFT_MAX_DEVICES; device++) {
        g_autofree char *name = g_strdup_printf("device %d", device);
        for (int engine = TRACE_UPLOADS; engine < TRACE_ENGINES; engine++) {
            const struct link_usage *link = &analysis->links[device][engine];
            if (link->count)
                json_array_append_new(
                    links, json_pack("{s:s, s:s, s:f, s:f, s:f, s:f}", "from",
                                     engine == TRACE_UPLOADS ? "host" : name, "to",
                                     engine == TRACE_DOWNLOADS ? "host" : name, "count", (double)link->count,
                                     "bytes", (double)link->bytes, "ns", (double)link->ns, "evictions",
                                     engine == TRACE_UPLOADS ? (double)evictions[device] : 0));
        }
    }
    return links;
}

static int crossing_compare(const void *a, const void *b)
{
    return ORDER_OF(((const struct crossing *)b)->ns, ((const struct crossing *)a)->ns);
}

static json_t *crossings_pack(const struct analysis *analysis)
{
    const struct trace *trace = analysis->trace;
    json_t *list = json_array();
    ARRAY(struct crossing) sorted = {g_array_copy(analysis->crossings.array)};
    array_sort(sorted, crossing_compare);
    array_each (crossing, sorted) {
        if (!crossing_repeats(crossing) || json_array_size(list) == MOST_CROSSINGS) continue;
        json_array_append_new(
            list, json_pack("{s:o, s:o, s:f, s:f, s:f, s:f}", "address",
                            json_sprintf("%#" G_GINT64_MODIFIER "x", crossing->address), "kernel",
                            text_pack(crossing->task == TRACE_NONE
                                          ? ""
                                          : step_name(trace, &array_at(trace->steps, crossing->task))),
                            "bytes", (double)crossing->bytes, "uploads", (double)crossing->uploads,
                            "downloads", (double)crossing->downloads, "ns", (double)crossing->ns));
    }
    array_free(sorted);
    return list;
}

static void findings_pack(json_t *data, const struct findings *findings)
{
    json_t *list = json_array(), *notes = json_array(), *reasons = json_array();
    array_each (finding, findings->list)
        json_array_append_new(list, json_pack("{s:s, s:s, s:s, s:s, s:f}", "kind", finding->kind, "claim",
                                              finding->claim, "evidence", finding->evidence, "advice",
                                              finding->advice, "share", finding->share));
    array_each (note, findings->notes) json_array_append_new(notes, json_string(*note));
    for (unsigned reason = 0; reason == 0 || trace_reason_name(reason) != trace_reason_name(0); reason++)
        json_array_append_new(reasons, json_string(trace_reason_name(reason)));
    json_object_update_new(data, json_pack("{s:s, s:o, s:o, s:o}", "overview", findings->overview, "findings",
                                           list, "notes", notes, "reasons", reasons));
}

/* Inside a script element, a "<" could end it. JSON has that character only in strings, where it can be
 * escaped. */
static int json_embed(const char *text, size_t length, void *out)
{
    for (const char *end = text + length, *stop; text < end; text = stop + 1) {
        stop = memchr(text, '<', (size_t)(end - text));
        fwrite(text, 1, (size_t)((stop ? stop : end) - text), out);
        if (!stop) break;
        fputs("\\u003c", out);
    }
    return 0;
}

void page_write(FILE *out, const struct analysis *analysis, const struct findings *findings)
{
    const struct trace *trace = analysis->trace;
    json_auto_t *data = json_pack(
        "{s:s, s:s, s:s, s:s, s:f, s:I, s:I, s:I, s:I, s:I, s:I, s:f, s:f, s:f, s:I, s:I, s:o, s:o}",
        "program", trace->program, "host", trace->host, "processor", trace->processor, "policy",
        trace->policy, "date", (double)trace->origin / 1e6, "rank", (json_int_t)trace->rank, "ranks",
        (json_int_t)trace->ranks, "workers", (json_int_t)analysis->workers, "devices",
        (json_int_t)analysis->devices, "tasks", (json_int_t)(trace->task_count - analysis->parts), "ns",
        (json_int_t)(trace->end - trace->start), "inTasks", analysis->in_tasks, "inProgram",
        analysis->in_program, "inRuntime", analysis->in_runtime, "critical",
        (json_int_t)analysis->graph->critical_ns, "criticalTasks",
        (json_int_t)analysis->graph->critical_tasks, "links", links_pack(analysis), "crossings",
        crossings_pack(analysis));
    json_object_set_new(data, "openmp", json_boolean(trace->is_openmp));
    findings_pack(data, findings);
    kernels_pack(data, analysis);
    timeline_pack(data, analysis);

    const char *page = (const char *)template, *mark = strstr(page, DATA_MARK);
    fwrite(page, 1, (size_t)(mark - page), out);
    json_dump_callback(data, json_embed, out, JSON_COMPACT);
    fputs(mark + strlen(DATA_MARK), out);
}
