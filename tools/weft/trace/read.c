/* Merging the streams by time, and handing each record to its reader. */
#include "tools/weft/trace/merge.h"
#include "tools/weft/trace/progress.h"
#include "tools/weft/trace/reader.h"
#include "tools/weft/trace/symbols.h"

/* A task cannot start before it is submitted, though the clocks of two cores may say so. If that submission
 * is yet to come, the record is put off until after its stream's next one, and this returns false. */
static bool task_read(struct reader *reader, struct stream *stream, uint32_t *task)
{
    struct bytes fields = stream->fields;
    uint64_t serial = stream->started + trace_unfold(stream_field(stream)), number = stream_field(stream);
    const struct stream *submitter = number < reader->streams->len ? reader->streams->pdata[number] : NULL;
    bool known = submitter && serial < array_count(submitter->tasks);
    stream->postponed =
        !known && submitter && submitter != stream && !submitter->ended && !submitter->postponed;
    if (stream->postponed) {
        stream->fields = fields;
        stream->time = submitter->time + 1;
        return false;
    }
    stream->started = serial;
    *task = known && serial >= submitter->forgotten ? array_at(submitter->tasks, serial) : TRACE_NONE;
    return true;
}

static void record_read(struct reader *reader, struct stream *stream)
{
    uint32_t task;
    reader->now = MAX(reader->now, stream->time);
    switch (stream->type) {
    case TRACE_MACHINE:
        machine_read(reader, stream);
        break;
    case TRACE_WORKER:
        worker_read(reader, stream);
        break;
    case TRACE_DEVICE:
        device_read(reader, stream);
        break;
    case TRACE_SITE:
        site_read(reader, stream);
        break;
    case TRACE_ACCESS:
        access_read(reader, stream);
        break;
    case TRACE_OPTION:
        option_read(stream);
        break;
    case TRACE_SUBMIT:
        submit_read(reader, stream);
        break;
    case TRACE_BEGIN:
        if (!task_read(reader, stream, &task)) return;
        begin_read(reader, stream, task);
        break;
    case TRACE_END:
    case TRACE_RESUME:
        level_close(reader, stream);
        break;
    case TRACE_WAIT:
    case TRACE_PASS:
        wait_read(reader, stream);
        break;
    case TRACE_STATE:
        state_read(reader, stream);
        break;
    case TRACE_LAUNCH:
        if (!task_read(reader, stream, &task)) return;
        thread_account(reader, stream, task);
        launch_read(reader, stream, task);
        break;
    case TRACE_COPY:
        copy_read(reader, stream);
        break;
    case TRACE_DONE:
        done_read(reader, stream);
        break;
    case TRACE_EVICT:
        eviction_read(reader, stream);
        break;
    case TRACE_DEFERRED:
        if (!task_read(reader, stream, &task)) return;
        deferral_read(reader, stream, task);
        break;
    default: /* from a later version */
        break;
    }
    stream_advance(reader, stream);
}

static void streams_read(struct reader *reader)
{
    merge sources;
    array_init(sources);
    for (guint i = 0; i < reader->streams->len; i++) {
        struct stream *stream = reader->streams->pdata[i];
        if (stream) stream_advance(reader, stream);
        if (stream && !stream->ended) array_push(sources, {stream->time, i});
    }
    merge_begin(sources);
    for (size_t records = 0, bytes = 0; array_count(sources);) {
        struct stream *stream = reader->streams->pdata[array_at(sources, 0).source];
        if (records++ % 0x10000 == 0) progress_show("reading the trace", bytes, reader->trace->bytes_read);
        bytes += (size_t)(stream->fields.end - stream->fields.at) + 3;
        record_read(reader, stream);
        merge_advance(sources, stream->ended, stream->time);
    }
    array_free(sources);
    if (reader->trace->is_openmp) openmp_run_extend(reader);
    for (guint i = 0; i < reader->streams->len; i++)
        if (reader->streams->pdata[i]) thread_close(reader, reader->streams->pdata[i]);
}

struct trace *trace_parse(const void *data, size_t bytes, uint32_t first_phase, GError **error)
{
    g_autoptr(GPtrArray) streams = g_ptr_array_new_with_free_func(stream_free);
    g_autoptr(GHashTable) kernels = g_hash_table_new(NULL, NULL), sites = g_hash_table_new(NULL, NULL),
                          regions = g_hash_table_new(NULL, NULL), lanes = g_hash_table_new(NULL, NULL),
                          binaries = symbols_create();
    struct reader reader = {.trace = trace_create(),
                            .first_phase = first_phase,
                            .phase_is_over = true,
                            .streams = streams,
                            .kernels = kernels,
                            .sites = sites,
                            .regions = regions,
                            .lanes = lanes,
                            .binaries = binaries};
    bool ok = blocks_read(&reader, data, bytes, error);
    if (ok) streams_read(&reader);
    commands_clear(&reader);
    for (uint32_t i = 0; i < array_count(reader.trace->workers); i++)
        lane_find(&reader, TRACE_LANE_WORKER, i);
    if (ok && array_count(reader.trace->workers)) return reader.trace;

    g_autofree char *ending = trace_explain_ending(reader.trace);
    if (ok)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "nothing in it can be read: %s",
                    ending ? ending : "it has no records");
    trace_free(reader.trace);
    return NULL;
}
