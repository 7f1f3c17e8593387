#include "runtime/api/graphs.h"

#include "runtime/api/release.h"
#include "runtime/api/submit.h"
#include "runtime/base/error.h"
#include "runtime/graph/failure.h"
#include "runtime/graph/insert.h"
#include "runtime/recorded/repeater.h"
#include "runtime/wait/await.h"
#include "runtime/wait/window.h"
#include "runtime/workers/signals.h"
#include <weft/deferred.h>

atomic_bool tasks_may_defer;

static void graph_drop(struct weft_graph *graph)
{
    if (atomic_fetch_sub(&graph->users, 1) > 1) return;
    repeater_free(graph->repeater);
    recording_free(graph);
}

/* Returns the first refusal. */
static int submit_once(const struct weft_graph *graph)
{
    int first = 0;
    for (size_t i = 0; i < graph->submissions.count; i++) {
        const struct submission *submission = &graph->submissions.at[i];
        int status = submission->kernel
                         ? weft_submit(submission->kernel, submission->data, submission->item_count)
                         : submission->call(submission->data);
        if (first == 0) first = status;
    }
    return first;
}

static void let_go_cpu(void *const *arg)
{
    temporary_drop(*(struct temporary **)arg[1]);
}

/* Ends a run as its calls would have ended: a task for each temporary drops its poison and its copies on
 * devices. It also keeps the temporary alive for the tasks before it. */
static void release_temporaries(const struct weft_graph *graph)
{
    static weft_kernel kernel = {.name = "(release)", .cpu = let_go_cpu};
    for (size_t i = 0; i < graph->temporaries.count; i++) {
        struct temporary *temporary = graph->temporaries.at[i];
        const struct shape *bytes = &temporary->bytes;
        const weft_item items[] = {weft_out((char *)bytes->base, bytes->run), weft_value(temporary)};
        atomic_fetch_add(&temporary->users, 1);
        if (submit_recorded(&kernel, items, array_length(items), TASK_UNSKIPPABLE | TASK_DISCARDS))
            release_refused(items, temporary_drop, temporary);
    }
}

/* ---- A run as one task, whose children are the graph's ---- */

struct run {
    struct weft_graph *graph;
    struct repeater *repeater;
    struct submit_context here;
};

static void run_end(struct run *run)
{
    repeater_give_back(run->graph, run->repeater);
    graph_drop(run->graph);
}

/* The graph's temporaries must outlast its tasks. */
static void run_end_escaped(void *data)
{
    struct run *run = data;
    if (run->here.context) await_all(&run->here, NULL);
    run_end(run);
}

/* False if memory ran out, or behind a deferred task, which may be waiting for one that needs this worker. */
static bool finish_children(struct submit_context *here)
{
    if (context_is_idle(here->context)) return true;
    if (!graph_close_reductions(here->context, NULL) || !await_all_unless_deferring(here)) return false;
    context_compact(here->context);
    return true;
}

static bool run_has_plan(struct run *run)
{
    return !load_relaxed(&tasks_may_defer) && repeater_has_plan(run->repeater, run->graph);
}

static void repeat(struct run *run, size_t times)
{
    struct submit_context *here = &run->here;
    run->repeater = repeater_take(run->graph, times);
    if (context_needs(current_frame->task->context, ATTENTION_FAILURES))
        context_alert(here->context, ATTENTION_FAILURES);
    bool is_planned = false;
    while (times) {
        is_planned = run_has_plan(run) && finish_children(here);
        if (!is_planned) submit_once(run->graph);
        times -= is_planned ? repeater_run(run->repeater, here, times) : 1;
    }
    /* The tasks have been timed now, so the next run need not stop to plan. */
    if (!is_planned && finish_children(here)) run_has_plan(run);
    if (!context_is_idle(here->context) ||
        context_needs(here->context, ATTENTION_FAILURES | ATTENTION_DEVICES))
        release_temporaries(run->graph);
}

static void run_cpu(void *const *arg)
{
    struct run run = {.graph = *(struct weft_graph **)arg[0]};
    cleanup_handler on_escape;
    cleanup_push(&on_escape, run_end_escaped, &run);
    if (submit_context_open(&run.here) == 0) repeat(&run, *(size_t *)arg[1]);
    cleanup_pop(&on_escape);
    run_end(&run);
}

/* A run starts only when all its predecessors have finished. One of those may be a message that only a part
 * of the run would bring about, so it declines to follow anything while deferred tasks are live. False then,
 * and if memory ran out. */
static bool insert_run(struct submit_context *here, struct weft_graph *graph, size_t times)
{
    static weft_kernel kernel = {.name = "(graph)", .cpu = run_cpu};
    const weft_item items[] = {weft_value(graph), weft_value(times)};
    struct request request = {.kernel = &kernel, .items = items, .count = array_length(items)};
    request_scan(&request);
    request.places = WEFT_PLACE_CPU;
    request.flags = TASK_UNSKIPPABLE;
    if (!kernel_has_run_stamp(&kernel) && kernel_register(&kernel)) return false;

    submit_context_lock(here);
    struct context *context = here->context;
    bool consulted = graph_consult_run(context, graph->footprint), ready = false;
    if (consulted && context->predecessors.count && progress_is_due()) {
        submit_context_unlock(here);
        return false;
    }
    signals_note_task(false);
    atomic_fetch_add(&graph->users, 1);
    struct task *task =
        consulted ? graph_insert_run(context, here->submitter, &request, graph->footprint, &ready) : NULL;
    if (!task) atomic_fetch_sub(&graph->users, 1);
    if (task && ready) ready_push(task, submit_context_slot(here));
    bool full = submit_context_is_full(here);
    submit_context_unlock(here);
    if (full) window_await_room(here);
    return task != NULL;
}

/* ---- The calls ---- */

/* Messages match in the order of their calls. Traces and checks are of the tasks as the program made them. A
 * child's reduction takes its turn in its parent's. Only a submission meets the limits on nesting. */
static bool needs_its_caller(const struct submit_context *here, const struct weft_graph *graph)
{
    return graph->has_calls || here->submitter->recording || trace_is_on || watch_is_on ||
           here->context->is_in_reduction || here->context->depth + 1 >= SHALLOW_NESTING ||
           load_relaxed(&tasks_may_defer);
}

int weft_graph_run(weft_graph *graph, size_t times)
{
    WATCH_CALL;
    if (!graph)
        return weft_refuse(NULL, 0, WEFT_EINVAL, "weft_graph_run was refused: the graph is a null pointer");
    struct submit_context here;
    int status = submit_context_open(&here);
    if (status) return runtime_owe_failure(status);
    struct weft_graph *outer = here.submitter->recording;
    if (outer && (status = recording_admit_run(outer, graph, times))) return recording_spoil(outer, status);
    for (size_t i = 0; i < graph->objects.count; i++) {
        const struct kept_object *kept = &graph->objects.at[i];
        if (kept->on_run && (status = kept->on_run(kept->object))) return status;
    }
    if (times == 0 || graph->submissions.count == 0) return 0;
    /* A run that lacks memory is made task by task too, and each task then fails in its own way. */
    if (!needs_its_caller(&here, graph) && insert_run(&here, graph, times)) return 0;
    for (; times; times--) {
        int later = submit_once(graph);
        if (status == 0) status = later;
    }
    if (!outer) release_temporaries(graph);
    return status;
}

void graphs_discard(struct weft_graph *graph)
{
    for (size_t i = 0; i < graph->objects.count; i++)
        if (graph->objects.at[i].on_free) graph->objects.at[i].on_free(graph->objects.at[i].object);
    graph_drop(graph);
}

void weft_graph_free(weft_graph *graph)
{
    WATCH_CALL;
    if (graph) graphs_discard(graph);
}
