/* Beginning and ending a recording, and what libraries add to one. */
#include "runtime/api/graphs.h"
#include "runtime/api/submit.h"
#include "runtime/base/error.h"
#include "runtime/graph/failure.h"
#include <weft/deferred.h>

/* The unrecorded path must not be taken meanwhile. */
static void set_recording(struct submit_context *here, struct weft_graph *graph)
{
    submit_context_lock(here);
    here->submitter->recording = graph;
    if (!here->caller && graph) context_alert(here->context, ATTENTION_RECORDING);
    if (!here->caller && !graph) atomic_fetch_and(&here->context->attention, ~(unsigned)ATTENTION_RECORDING);
    submit_context_unlock(here);
}

int record_forbid(const char *call)
{
    struct weft_graph *graph = current_recording();
    if (likely(!graph)) return 0;
    error_describe("%s cannot come between weft_graph_begin and weft_graph_end", call);
    return recording_spoil(graph, WEFT_EINVAL);
}

int weft_graph_begin(void)
{
    WATCH_CALL;
    struct submit_context here;
    int status = record_forbid("another weft_graph_begin");
    if (status) return status;
    if ((status = submit_context_open(&here))) return runtime_owe_failure(status);
    struct weft_graph *graph = recording_create();
    if (!graph) return weft_refuse(NULL, 0, WEFT_ENOMEM, OUT_OF_MEMORY " to record a graph");
    set_recording(&here, graph);
    return 0;
}

weft_graph *weft_graph_end(void)
{
    WATCH_CALL;
    struct submit_context here;
    int status = submit_context_open(&here);
    if (status) {
        runtime_owe_failure(status);
        return NULL;
    }
    struct weft_graph *graph = current_recording();
    if (!graph) {
        weft_refuse(NULL, 0, WEFT_EINVAL, "weft_graph_end has no matching weft_graph_begin");
        return NULL;
    }
    set_recording(&here, NULL);
    if (!graph->status && footprint_seal(graph->footprint)) return graph;
    error_describe("a graph could not be recorded: %s", graph->cause ? graph->cause : OUT_OF_MEMORY);
    error_log("%s", weft_error());
    graphs_discard(graph);
    return NULL;
}

void record_abandon(struct submitter *submitter)
{
    graphs_discard(submitter->recording);
    submitter->recording = NULL;
    error_describe("a %s ended after weft_graph_begin, with no weft_graph_end",
                   submitter->context->depth ? "task" : "thread");
    failure_post(submitter, failure_create(WEFT_EINVAL));
}

/* ---- For libraries ---- */

uint64_t weft_recording(void)
{
    const struct weft_graph *graph = current_recording();
    return graph ? graph->number : 0;
}

static int refuse_outside(const char *call)
{
    return weft_refuse(NULL, 0, WEFT_EINVAL, "%s was called with no graph being recorded", call);
}

int weft_record_call(int (*call)(const void *data), const void *data, size_t bytes, const weft_item *items,
                     size_t count)
{
    WATCH_CALL;
    struct weft_graph *graph = current_recording();
    if (!graph) return refuse_outside("weft_record_call");
    struct request request = {.items = items, .count = count};
    int status = call ? request_scan(&request) : error_set(WEFT_EINVAL, "its function is a null pointer");
    if (status == 0) status = recording_add_call(graph, call, data, bytes);
    if (status == 0) return 0;
    if (request.file) {
        error_describe("the call at %s:%u was refused: %s", request.file, request.line, weft_error());
    } else {
        error_describe("a library's call was refused: %s", weft_error());
    }
    return recording_spoil(graph, status);
}

int weft_record_object(void *object, int (*on_run)(void *object), void (*on_free)(void *object))
{
    WATCH_CALL;
    struct weft_graph *graph = current_recording();
    if (!graph) return refuse_outside("weft_record_object");
    return vector_push(&graph->objects, ((struct kept_object){object, on_run, on_free}))
               ? 0
               : recording_spoil(graph, error_no_memory());
}

int weft_release_temporary(weft_item access, void (*fn)(void *), weft_item site)
{
    struct weft_graph *graph = current_recording();
    if (!graph) return weft_release_item(access, fn, site);
    WATCH_CALL;
    struct request request = {.items = &access, .count = 1};
    int status = access.tag.kind == WEFT_ITEM_1D && fn
                     ? request_scan(&request)
                     : error_set(WEFT_EINVAL, "weft_release_temporary takes a 1-D access and a function");
    if (status) return recording_spoil(graph, status);
    if (!item_is_empty(&access)) {
        if ((status = recording_add_temporary(graph, item_shape(&access), fn)) == 0) return 0;
        recording_spoil(graph, status);
    }
    /* No task will ever touch it. */
    fn((void *)access.as.box.p);
    return status;
}
