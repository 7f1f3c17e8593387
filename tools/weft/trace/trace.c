#include "tools/weft/trace/progress.h"
#include "tools/weft/trace/reader.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

struct trace *trace_create(void)
{
    struct trace *trace = g_new0(struct trace, 1);
    trace->policy = trace->processor = trace->host = trace->program = "";
    trace->texts = g_string_chunk_new(4096);
    array_init(trace->workers);
    array_init(trace->devices);
    array_init(trace->steps);
    array_init(trace->kernels);
    array_init(trace->sites);
    array_init(trace->options);
    array_init(trace->accesses);
    array_init(trace->regions);
    array_init(trace->transfers);
    array_init(trace->evictions);
    array_init(trace->deferrals);
    array_init(trace->lanes);
    array_push(trace->options, {.device = -1});
    return trace;
}

void trace_free(struct trace *trace)
{
    if (!trace) return;
    array_each (lane, trace->lanes) array_free(lane->slices);
    arrays_free(trace->workers.array, trace->devices.array, trace->steps.array, trace->kernels.array,
                trace->sites.array, trace->options.array, trace->accesses.array, trace->regions.array,
                trace->transfers.array, trace->evictions.array, trace->deferrals.array, trace->lanes.array,
                NULL);
    g_string_chunk_free(trace->texts);
    g_free(trace);
}

char *trace_explain_ending(const struct trace *trace)
{
    if (trace->ending == TRACE_WHOLE) return NULL;
    if (trace->ending == TRACE_UNCLOSED && trace->signal)
        return g_strdup_printf("the program died of signal %d (%s)", trace->signal,
                               g_strsignal(trace->signal));
    if (trace->ending == TRACE_UNCLOSED)
        return g_strdup("the trace was not closed and may lack the last 0.1 s, since the program crashed, "
                        "was killed, called _exit or exec, or still runs");
    return g_strdup_printf("the trace is %s after byte %zu of %zu",
                           trace->ending == TRACE_CUT ? "cut short or damaged" : "damaged", trace->bytes_read,
                           trace->bytes);
}

/* It is read, not mapped, because another run may truncate it meanwhile. */
struct trace *trace_load_from(const char *path, uint32_t first_phase)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *data = NULL;
    gsize bytes = 0;
    struct stat status;
    const char *problem = stat(path, &status) != 0  ? g_strerror(errno)
                          : S_ISDIR(status.st_mode) ? "it is a folder"
                          : S_ISCHR(status.st_mode) ? "it is a device, not a file"
                                                    : NULL;
    struct trace *trace = !problem && g_file_get_contents(path, &data, &bytes, &error)
                              ? trace_parse(data, bytes, first_phase, &error)
                              : NULL;
    progress_end();
    if (!trace) {
        fprintf(stderr, "weft: cannot read \"%s\": %s\n", path, error ? error->message : problem);
        return NULL;
    }
    g_autofree char *ending = trace_explain_ending(trace);
    if (ending)
        fprintf(stderr, "weft: warning: %s; going on with the %u tasks that it holds\n", ending,
                trace->task_count);
    return trace;
}

struct trace *trace_load(const char *path)
{
    return trace_load_from(path, 0);
}

static uint64_t lane_rank(const struct trace_lane *lane)
{
    uint64_t group = MIN(lane->kind, TRACE_LANE_DEVICE);
    return group << 48 | (uint64_t)lane->number << 8 | lane->kind;
}

static int lane_compare(const void *a, const void *b, void *data)
{
    const struct trace *trace = data;
    return ORDER_OF(lane_rank(&array_at(trace->lanes, *(const uint32_t *)a)),
                    lane_rank(&array_at(trace->lanes, *(const uint32_t *)b)));
}

index_array trace_lanes_in_order(const struct trace *trace)
{
    index_array order;
    array_init(order);
    for (uint32_t i = 0; i < array_count(trace->lanes); i++) array_push(order, i);
    g_array_sort_with_data(order.array, lane_compare, (void *)trace);
    return order;
}

const char *trace_call_name(const struct trace *trace, const struct trace_step *step)
{
    static const char *const names[] = {
        [TRACE_CALL_SUBMIT] = "weft_submit",           [TRACE_CALL_WAIT] = "weft_wait",
        [TRACE_CALL_WAIT_ON] = "weft_wait_on",         [TRACE_CALL_DRAIN] = "weft_drain",
        [TRACE_CALL_SCOPE_BEGIN] = "weft_scope_begin", [TRACE_CALL_SCOPE_END] = "weft_scope_end",
        [TRACE_CALL_THROTTLE] = "held back",
    };
    static const char *const directives[array_length(names)] = {
        [TRACE_CALL_WAIT] = "taskwait",
        [TRACE_CALL_WAIT_ON] = "wait for dependences",
        [TRACE_CALL_SCOPE_BEGIN] = "taskgroup",
        [TRACE_CALL_SCOPE_END] = "end of taskgroup",
    };
    if (step->call >= array_length(names)) return "unknown call";
    if (!trace->is_openmp || !directives[step->call]) return names[step->call];
    return step->parent == TRACE_NONE && step->call == TRACE_CALL_WAIT ? "until the barrier"
                                                                       : directives[step->call];
}

const char *trace_reason_name(unsigned reason)
{
    static const char *const names[] = {
        [WEFT_REASON_UNKNOWN] = "unknown",
        [WEFT_REASON_SUBMITTER] = "run in its submission",
        [WEFT_REASON_SUCCESSOR] = "follows its predecessor",
        [WEFT_REASON_CHAINED] = "queued behind its predecessors",
        [WEFT_REASON_OWN_QUEUE] = "made ready here",
        [WEFT_REASON_STOLEN] = "stolen",
        [WEFT_REASON_FIRST_FREE] = "first free processor",
        [WEFT_REASON_ONLY_PLACE] = "only place allowed",
        [WEFT_REASON_PRIORITY] = "priority",
        [WEFT_REASON_LOCALITY] = "locality",
        [WEFT_REASON_AFFINITY] = "affinity",
        [WEFT_REASON_FASTEST] = "fastest version",
        [WEFT_REASON_EXPLORING] = "exploring",
    };
    return names[reason < array_length(names) ? reason : WEFT_REASON_UNKNOWN];
}

const char *trace_activity_name(enum trace_activity activity)
{
    static const char *const names[] = {
        [TRACE_IN_TASK] = "task",
        [TRACE_IN_PROGRAM] = "program",
        [TRACE_IN_RUNTIME] = "runtime",
        [TRACE_IN_SEARCH] = "searching",
        [TRACE_IN_SLEEP] = "sleeping",
        [TRACE_IN_TRANSFER] = "transfer",
        [TRACE_IN_PREPARATION] = "preparing",
    };
    return names[activity];
}
