#include "runtime/recorded/recording.h"

#include "runtime/base/error.h"
#include "runtime/memory/coherence.h"
#include "runtime/offload/device_set.h"

struct weft_graph *recording_create(void)
{
    static _Atomic uint64_t last_number;
    struct weft_graph *graph = malloc(sizeof *graph);
    if (!graph) return NULL;
    *graph = (struct weft_graph){.users = 1, .number = ++last_number, .footprint = footprint_create()};
    if (graph->footprint) return graph;
    free(graph);
    return NULL;
}

void temporary_drop(void *temporary)
{
    struct temporary *self = temporary;
    if (atomic_fetch_sub(&self->users, 1) > 1) return;
    if (device_set_size()) coherence_discard(&self->bytes);
    self->release((void *)self->bytes.base);
    free(self);
}

void recording_free(struct weft_graph *graph)
{
    for (size_t i = 0; i < graph->temporaries.count; i++) temporary_drop(graph->temporaries.at[i]);
    for (size_t i = 0; i < graph->submissions.count; i++) free(graph->submissions.at[i].data);
    vector_free(&graph->temporaries);
    vector_free(&graph->submissions);
    vector_free(&graph->objects);
    footprint_drop(graph->footprint);
    free(graph->cause);
    free(graph);
}

static int recording_check_room(const struct weft_graph *graph, size_t count, size_t times)
{
    size_t more;
    if (!__builtin_mul_overflow(count, times, &more) && more <= MAX_RECORDED - graph->submissions.count)
        return 0;
    return error_set(WEFT_ELIMIT, "a graph holds at most %d submissions", MAX_RECORDED);
}

/* Returns its data, or NULL. */
static void *submission_add(struct weft_graph *graph, struct submission submission, size_t bytes)
{
    if (!vector_reserve(&graph->submissions, graph->submissions.count + 1)) return NULL;
    if ((submission.data = malloc(bytes + 1))) vector_push_reserved(&graph->submissions, submission);
    return submission.data;
}

static bool is_large_value(const weft_item *item)
{
    return item->tag.kind == WEFT_ITEM_VALUE && item->size > WEFT_HELD_BYTES_;
}

int recording_add_task(struct weft_graph *graph, const struct request *request)
{
    int status = recording_check_room(graph, 1, 1);
    if (status) return status;
    size_t count = request->count, bytes = count * sizeof(weft_item);
    for (const weft_item *item = request->items; item != request->items + count; item++) {
        if (is_large_value(item)) bytes += item->size;
        if (!item_is_access(item) || item_is_empty(item)) continue;
        struct shape shape = item_shape(item);
        if (!footprint_add(graph->footprint, &shape, item->tag.mode != WEFT_IN)) return error_no_memory();
    }
    weft_item *items = submission_add(graph,
                                      (struct submission){.kernel = request->kernel,
                                                          .item_count = count,
                                                          .touched_bytes = request->touched_bytes},
                                      bytes);
    if (!items) return error_no_memory();
    char *values = (char *)(items + count);
    for (size_t i = 0; i < count; i++) {
        items[i] = request->items[i];
        if (!is_large_value(&items[i])) continue;
        items[i].as.large = memcpy(values, items[i].as.large, items[i].size);
        values += items[i].size;
    }
    graph->uses_devices |= request->places != WEFT_PLACE_CPU;
    return 0;
}

int recording_add_call(struct weft_graph *graph, int (*call)(const void *data), const void *data,
                       size_t bytes)
{
    int status = recording_check_room(graph, 1, 1);
    if (status) return status;
    void *copy = submission_add(graph, (struct submission){.call = call}, bytes);
    if (!copy) return error_no_memory();
    if (bytes) memcpy(copy, data, bytes);
    graph->has_calls = true;
    return 0;
}

/* The end of each run counts as a write. */
static bool temporary_keep(struct weft_graph *graph, struct temporary *temporary)
{
    if (!footprint_add(graph->footprint, &temporary->bytes, true) ||
        !vector_push(&graph->temporaries, temporary))
        return false;
    atomic_fetch_add(&temporary->users, 1);
    return true;
}

int recording_add_temporary(struct weft_graph *graph, struct shape bytes, void (*release)(void *))
{
    struct temporary *temporary = malloc(sizeof *temporary);
    if (temporary) *temporary = (struct temporary){.bytes = bytes, .release = release};
    if (temporary && temporary_keep(graph, temporary)) return 0;
    free(temporary);
    return error_no_memory();
}

int recording_admit_run(struct weft_graph *graph, const struct weft_graph *inner, size_t times)
{
    int status = recording_check_room(graph, inner->submissions.count, times);
    if (status || times == 0 || inner->submissions.count == 0) return status;
    for (size_t i = 0; i < inner->temporaries.count; i++)
        if (!temporary_keep(graph, inner->temporaries.at[i])) return error_no_memory();
    return 0;
}

int recording_spoil(struct weft_graph *graph, int status)
{
    if (graph->status) return status;
    graph->status = status;
    graph->cause = strdup(weft_error());
    return status;
}
