/* Ranking the findings, and what is said around them. */
#include "tools/weft/report/writer.h"

/* What costs less is not worth a change. */
#define LEAST_SHARE 0.02
enum { MOST_UNFINISHED = 8 };

const char *share_of(const struct writer *writer, double cost)
{
    return SAY("%.0f%% of %s time", 100 * cost / writer->analysis->capacity,
               writer->analysis->devices ? "processor" : "worker");
}

struct finding *finding_add(const struct writer *writer, const char *kind, double cost)
{
    double share = MIN(cost / writer->analysis->capacity, 1);
    if (!(share >= LEAST_SHARE)) return NULL;
    array_push(writer->findings->list, {.kind = kind, .share = share, .rank = share});
    return &array_last(writer->findings->list);
}

struct finding *charges_find(const struct writer *writer, const char *kind, kernel_filter *passes,
                             enum charge first, enum charge last, const struct kernel_usage **worst,
                             double *total)
{
    double most = 0;
    *total = 0;
    *worst = NULL;
    array_each (usage, writer->analysis->kernels) {
        if (!usage->all.tasks || !passes(writer, usage)) continue;
        double cost = 0;
        for (enum charge charge = first; charge <= last; charge++) cost += usage->charges[charge];
        *total += cost;
        if (cost <= most) continue;
        most = cost;
        *worst = usage;
    }
    return *worst ? finding_add(writer, kind, *total) : NULL;
}

const char *site_of(const struct writer *writer, uint32_t index)
{
    const struct trace_site *site = &array_at(writer->trace->sites, index);
    const struct trace_kernel *kernel = &array_at(writer->trace->kernels, site->kernel);
    const char *slash = strrchr(site->file, '/');
    if (!*site->file || kernel->kind != TRACE_WEFT_KERNEL) return kernel->name;
    return SAY("%s (%s:%u)", kernel->name, slash ? slash + 1 : site->file, site->line);
}

static int finding_compare(const void *a, const void *b)
{
    return ORDER_OF(((const struct finding *)b)->rank, ((const struct finding *)a)->rank);
}

/* Names each lane's innermost task. If the last records are lost, nothing is known of how a task ended. */
static void unfinished_note(const struct writer *writer)
{
    const struct trace *trace = writer->trace;
    bool is_complete = trace->ending == TRACE_WHOLE || (trace->ending == TRACE_UNCLOSED && trace->signal);
    const struct trace_step **innermost = g_new0(const struct trace_step *, array_count(trace->lanes));
    array_each (step, trace->steps)
        if (step_has_run(step) && step->unfinished &&
            (!innermost[step->lane] || step->start >= innermost[step->lane]->start))
            innermost[step->lane] = step;
    for (uint32_t lane = 0, said = 0; lane < array_count(trace->lanes); lane++)
        if (innermost[lane] && said++ < MOST_UNFINISHED)
            array_push(writer->findings->notes,
                       SAY(is_complete ? "At the end of the trace, %s was running %s."
                                       : "The trace last shows %s in %s, which may have finished since.",
                           array_at(trace->lanes, lane).name, site_of(writer, innermost[lane]->site)));
    g_free(innermost);
    if (writer->analysis->unrun && is_complete)
        array_push(writer->findings->notes,
                   SAY("%s did not run: skipped after a failure, or still waiting at the end.",
                       COUNT(writer->analysis->unrun, "task")));
}

/* Equal texts have one address. */
static void missing_lines_note(const struct writer *writer)
{
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    const char *binaries = NULL;
    array_each (kernel, writer->trace->kernels)
        if (kernel->kind != TRACE_WEFT_KERNEL && !*kernel->file &&
            g_hash_table_add(named, (void *)kernel->binary))
            binaries = binaries ? SAY("%s, %s", binaries, kernel->binary) : kernel->binary;
    if (binaries)
        array_push(writer->findings->notes, SAY("There are no source lines for %s. They need a binary that "
                                                "was built with -g, and not stripped.",
                                                binaries));
}

static void notes_write(const struct writer *writer)
{
    const struct trace *trace = writer->trace;
    struct findings *findings = writer->findings;
    g_autofree char *ending = trace_explain_ending(trace);
    if (ending) array_push(findings->notes, SAY("This is only part of the run: %s.", ending));
    if (trace->first_phase)
        array_push(findings->notes,
                   SAY("This starts at phase %u of %u; each %s ends one.", trace->first_phase + 1,
                       trace->phases, ADVISE("weft_wait", "barrier")));
    unfinished_note(writer);
    if (writer->analysis->graph->partial)
        array_push(findings->notes, "The critical path may be longer: " GRAPH_IS_PARTIAL ".");
    if (writer->analysis->workers > trace->cores && trace->cores)
        array_push(findings->notes,
                   SAY("%s share %s, so times include waits for a core.",
                       COUNT(writer->analysis->workers, "worker"), COUNT(trace->cores, "core")));
    array_each (device, trace->devices)
        if (device->on_host_cores && writer->analysis->devices)
            array_push(findings->notes,
                       SAY("Device %td runs on the host's cores, and competes with the workers.",
                           device - &array_at(trace->devices, 0)));
    missing_lines_note(writer);
    if (trace->is_openmp)
        array_push(findings->notes, "Waiting for critical, ordered, a lock or memory counts as work here, "
                                    "and so does all of a nested region.");
    if (trace->simulated) array_push(findings->notes, "The times are simulated.");
}

static void overview_write(const struct writer *writer)
{
    const struct analysis *analysis = writer->analysis;
    const struct trace *trace = writer->trace;
    const char *work = COUNT(trace->task_count - analysis->parts, "task");
    uint64_t rounds = 0;
    array_each (usage, analysis->kernels)
        rounds += kernel_of(writer, usage)->kind == TRACE_OPENMP_REGION ? usage->rounds : 0;
    if (trace->is_openmp) work = SAY("%s and %s", work, COUNT(rounds, "barrier"));
    writer->findings->overview =
        trace->task_count == 0
            ? "The program submitted no tasks."
            : SAY("%s in %s on %s%s. %s fill %s. The critical path takes %s.%s", work,
                  TIME(trace->end - trace->start), COUNT(analysis->workers, "worker"),
                  analysis->devices ? SAY(" and %s", COUNT(analysis->devices, "device")) : "",
                  ADVISE("Tasks", "Parallel regions and their tasks"), share_of(writer, analysis->in_tasks),
                  TIME(analysis->graph->critical_ns),
                  array_count(writer->findings->list)
                      ? ""
                      : SAY(" No single cause loses as much as %.0f%%.", 100 * LEAST_SHARE));
}

/* Data that goes back and forth does so along a chain, and is the easier of the two to cure. Start-up comes
 * last, since a longer run would not have it in front. */
static void findings_rank(struct findings *findings)
{
    const struct finding *chain = NULL;
    array_each (finding, findings->list)
        if (strcmp(finding->kind, "Serial chain") == 0) chain = finding;
    array_each (finding, findings->list) {
        if (chain && strcmp(finding->kind, "Data ping-pong") == 0 && finding->share > chain->share / 8)
            finding->rank += chain->share;
        if (strcmp(finding->kind, "Start-up") == 0) finding->rank = MIN(finding->share, LEAST_SHARE);
    }
    array_sort(findings->list, finding_compare);
}

struct findings findings_draw(const struct analysis *analysis)
{
    struct findings findings = {.texts = g_string_chunk_new(4096)};
    array_init(findings.list);
    array_init(findings.notes);
    const struct writer writer = {analysis, analysis->trace, &findings};
    causes_find(&writer);
    findings_rank(&findings);
    notes_write(&writer);
    overview_write(&writer);
    return findings;
}

void findings_print(FILE *out, const struct findings *findings)
{
    fprintf(out, "%s\n", findings->overview);
    array_each (note, findings->notes) fprintf(out, "Note: %s\n", *note);
    int number = 0;
    array_each (finding, findings->list)
        fprintf(out, "\n%d. %s: %s\n   %s\n   Try: %s\n", ++number, finding->kind, finding->claim,
                finding->evidence, finding->advice);
}

void findings_clear(struct findings *findings)
{
    arrays_free(findings->list.array, findings->notes.array, NULL);
    g_string_chunk_free(findings->texts);
}
