/* From the bytes of a file to each stream's records. */
#include "tools/weft/trace/reader.h"

#include <signal.h>

static bool sums_equal(struct trace_sum a, struct trace_sum b)
{
    return a.words == b.words && a.sums == b.sums;
}

static bool header_read(struct trace *trace, const uint8_t *data, size_t bytes, GError **error)
{
    struct trace_header header = {0};
    const char *problem = NULL;
    if (bytes) memcpy(&header, data, MIN(bytes, sizeof header));
    if (bytes == 0) {
        problem = "it is empty";
    } else if (memcmp(header.magic, TRACE_MAGIC, MIN(bytes, sizeof header.magic)) != 0) {
        problem = "it is not a Weft trace; run the program with WEFT_TRACE=FILE to get one";
    } else if (bytes < sizeof header) {
        problem = "it is cut short within its header";
    } else if (!sums_equal(header.sum, trace_header_sum(&header))) {
        problem = "its header is damaged";
    } else if (header.version != TRACE_VERSION) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                    "it has format version %u, and this weft reads version %d", header.version,
                    TRACE_VERSION);
        return false;
    }
    if (problem) g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, problem);
    trace->origin = header.origin;
    trace->pid = header.pid;
    trace->rank = header.rank;
    trace->ranks = header.ranks;
    return !problem;
}

static struct stream *stream_find(struct reader *reader, uint32_t number)
{
    if (number >= reader->streams->len) g_ptr_array_set_size(reader->streams, (gint)number + 1);
    struct stream *stream = reader->streams->pdata[number];
    if (stream) return stream;
    stream = g_new(struct stream, 1);
    *stream = (struct stream){.number = number,
                              .lane = TRACE_NONE,
                              .own_lane = TRACE_NONE,
                              .since = TRACE_NEVER,
                              .options.device = -1};
    array_init(stream->blocks);
    array_init(stream->sites);
    array_init(stream->tasks);
    array_init(stream->accesses);
    array_init(stream->levels);
    array_push(stream->levels, {.step = TRACE_NONE});
    return reader->streams->pdata[number] = stream;
}

void stream_free(void *data)
{
    struct stream *stream = data;
    if (!stream) return;
    arrays_free(stream->blocks.array, stream->sites.array, stream->tasks.array, stream->accesses.array,
                stream->levels.array, NULL);
    g_free(stream);
}

/* Each record builds on the ones before it, so nothing after a bad block is of use. */
bool blocks_read(struct reader *reader, const uint8_t *data, size_t bytes, GError **error)
{
    struct trace *trace = reader->trace;
    if (!header_read(trace, data, bytes, error)) return false;
    trace->bytes = bytes;
    trace->ending = TRACE_UNCLOSED;
    reader->ns_per_tick = 1;
    struct trace_block block;
    for (trace->bytes_read = sizeof(struct trace_header); trace->bytes_read < bytes;
         trace->bytes_read += sizeof block + block.bytes) {
        size_t left = bytes - trace->bytes_read;
        trace->ending = TRACE_CUT;
        if (left < sizeof block) break;
        const uint8_t *records = data + trace->bytes_read + sizeof block;
        memcpy(&block, data + trace->bytes_read, sizeof block);
        if (block.bytes > left - sizeof block) break;
        trace->ending = TRACE_DAMAGED;
        if (!sums_equal(block.sum, trace_block_sum(&block, records)) || block.stream >= TRACE_MAX_STREAMS)
            break;

        trace->ending = block.flags & TRACE_BLOCK_CLOSES ? TRACE_WHOLE : TRACE_UNCLOSED;
        trace->simulated = block.ticks == 0;
        if (block.ticks) reader->ns_per_tick = (double)block.ns / (double)block.ticks;
        reader->written_at = block.ticks ? (int64_t)MIN(block.ns, READER_MAX_NS) : 0;
        if (block.bytes == 0) reader->complete_at = reader->written_at;
        /* Other threads go on for a moment after the signal. */
        if (block.signal < NSIG && block.signal) trace->signal = (int)block.signal;
        array_push(stream_find(reader, block.stream)->blocks, {records, records + block.bytes});
    }
    return true;
}

void stream_advance(struct reader *reader, struct stream *stream)
{
    struct bytes *rest = &stream->rest;
    while (unlikely(rest->at == rest->end)) {
        if ((stream->ended = stream->next_block == array_count(stream->blocks))) return;
        *rest = array_at(stream->blocks, stream->next_block++);
    }
    stream->type = *rest->at++;
    uint64_t length = trace_number_take(&rest->at, rest->end);
    stream->fields = (struct bytes){rest->at, rest->at + size_min(length, (size_t)(rest->end - rest->at))};
    rest->at = stream->fields.end;
    uint64_t step = stream_field(stream);
    if (step == 0) return;
    stream->ticks += step;
    double ns = (double)stream->ticks * reader->ns_per_tick;
    int64_t time = ns < (double)READER_MAX_NS ? (int64_t)ns : READER_MAX_NS;
    stream->time = MAX(stream->time, time);
}
