#include "tools/weft/report/analysis.h"

#include "tools/weft/trace/progress.h"

enum { MAX_KERNELS_PER_LEVEL = 16 };

static void kernels_tally(struct analysis *analysis)
{
    const struct trace *trace = analysis->trace;
    uint32_t devices = 0;
    array_each (task, trace->steps) {
        analysis->unrun += step_is_task(task) && !step_has_run(task) && task->end == TRACE_NEVER;
        analysis->parts += step_is_part(trace, task);
        if (!step_has_run(task)) continue;
        struct kernel_usage *usage = &array_at(analysis->kernels, step_kernel(trace, task));
        if (usage->all.tasks == 0) usage->site = task->site;
        tally_add(&usage->all, task->own);
        usage->tiny_tasks += task->own < TINY_TASK_NS;
        usage->undeferred_tasks += step_is_undeferred(task);
        bool commutes = false;
        for (uint32_t i = 0; i < task->access_count; i++)
            commutes |= array_at(trace->accesses, task->first_access + i).mode == WEFT_COMMUTE;
        usage->commuting_tasks += commutes;
        analysis->in_tasks += (double)task->own;
        const struct trace_lane *lane = &array_at(trace->lanes, task->lane);
        if (lane->kind == TRACE_LANE_DEVICE) devices |= 1U << lane->number;
    }
    analysis->devices = (uint32_t)__builtin_popcount(devices);
}

/* `first` is 1 + the newest cohort of the task's level. */
static uint32_t cohort_find(struct analysis *analysis, uint32_t *first, uint32_t kernel)
{
    uint32_t link = *first;
    for (int i = 0; link && i < MAX_KERNELS_PER_LEVEL; i++, link = array_at(analysis->cohorts, link - 1).next)
        if (array_at(analysis->cohorts, link - 1).kernel == kernel) return link - 1;
    array_push(analysis->cohorts, {.kernel = kernel, .next = *first});
    return (*first = array_count(analysis->cohorts)) - 1;
}

static void cohorts_form(struct analysis *analysis)
{
    const struct trace *trace = analysis->trace;
    index_array levels;
    array_init(levels);
    for (uint32_t family = 0, done = 0; done < array_count(trace->steps); family++) {
        if (array_count(levels)) array_resize(levels, 0);
        graph_each_member (index, analysis->graph, family) {
            progress_step("comparing tasks", done++, array_count(trace->steps));
            const struct trace_step *task = &array_at(trace->steps, index);
            uint32_t level = array_at(analysis->graph->nodes, index).level;
            if (!step_has_run(task)) continue;
            if (level >= array_count(levels)) array_resize(levels, level + 1);
            uint32_t cohort = cohort_find(analysis, &array_at(levels, level), step_kernel(trace, task));
            array_at(analysis->cohort_of, index) = cohort;
            if (!step_is_undeferred(task)) tally_add(&array_at(analysis->cohorts, cohort).tally, task->own);
        }
    }
    array_free(levels);
    array_each (cohort, analysis->cohorts) array_at(analysis->kernels, cohort->kernel).rounds++;
}

/* Transfers that start at one address are taken to be of the same bytes. */
static void crossings_count(struct analysis *analysis)
{
    g_autoptr(GHashTable) by_address = g_hash_table_new(g_int64_hash, g_int64_equal);
    array_each (transfer, analysis->trace->transfers) {
        struct link_usage *link = &analysis->links[transfer->device][transfer->engine];
        *link = (struct link_usage){link->count + 1, link->bytes + transfer->bytes,
                                    link->ns + transfer->end - transfer->start};
        uint32_t found = GPOINTER_TO_UINT(g_hash_table_lookup(by_address, &transfer->address));
        if (!found && transfer->engine != TRACE_MOVES) {
            array_push(analysis->crossings, {.address = transfer->address, .task = TRACE_NONE});
            g_hash_table_insert(by_address, &transfer->address,
                                GUINT_TO_POINTER(found = array_count(analysis->crossings)));
        }
        array_push(analysis->crossing_of, transfer->engine == TRACE_MOVES ? TRACE_NONE : found - 1);
        if (transfer->engine == TRACE_MOVES) continue;
        struct crossing *crossing = &array_at(analysis->crossings, found - 1);
        crossing->bytes = MAX(crossing->bytes, transfer->bytes);
        crossing->ns += transfer->end - transfer->start;
        crossing->uploads += transfer->engine == TRACE_UPLOADS;
        crossing->downloads += transfer->engine == TRACE_DOWNLOADS;
        if (transfer->task != TRACE_NONE) crossing->task = transfer->task;
    }
    array_each (eviction, analysis->trace->evictions) {
        uint32_t found = GPOINTER_TO_UINT(g_hash_table_lookup(by_address, &eviction->address));
        if (found) array_at(analysis->crossings, found - 1).evictions++;
    }
}

struct analysis *analysis_create(const struct trace *trace, const struct graph *graph)
{
    struct analysis *analysis = g_new(struct analysis, 1);
    *analysis = (struct analysis){.trace = trace, .graph = graph, .workers = array_count(trace->workers)};
    array_init(analysis->kernels);
    array_init(analysis->cohorts);
    array_init(analysis->cohort_of);
    array_init(analysis->crossings);
    array_init(analysis->crossing_of);
    array_init(analysis->ready);
    array_resize(analysis->kernels, array_count(trace->kernels));
    array_resize(analysis->cohort_of, array_count(trace->steps));
    kernels_tally(analysis);
    cohorts_form(analysis);
    crossings_count(analysis);
    analysis->capacity =
        (double)(analysis->workers + analysis->devices) * (double)MAX(trace->end - trace->start, 1);
    analysis_blame(analysis);
    progress_end();
    return analysis;
}

void analysis_free(struct analysis *analysis)
{
    arrays_free(analysis->kernels.array, analysis->cohorts.array, analysis->cohort_of.array,
                analysis->crossings.array, analysis->crossing_of.array, analysis->ready.array, NULL);
    g_free(analysis);
}
