/* When each of a device's commands ran. A device that does not tell is taken to start a command as soon as it
 * is queued, its engine is free and its data is there, and to end it when that is noticed. */
#include "tools/weft/trace/reader.h"

/* Commands end nearly in order. */
enum { MAX_OVERTAKEN = 128 };

static void command_queue(struct engine_queue *queue, struct command command)
{
    g_queue_push_tail(&queue->commands, g_memdup2(&command, sizeof command));
}

void launch_read(struct reader *reader, struct stream *stream, uint32_t task)
{
    uint8_t reason = (uint8_t)stream_field(stream);
    uint64_t device = stream_field(stream), batch = stream_field(stream);
    if (device >= WEFT_MAX_DEVICES || task == TRACE_NONE) return;
    struct trace_step *step = &array_at(reader->trace->steps, task);
    step->reason = reason;
    step->version = (uint16_t)stream_field(stream);

    struct engine_queue *queues = reader->queues[device];
    for (GList *link = queues[TRACE_UPLOADS].commands.tail; link; link = link->prev) {
        struct command *upload = link->data;
        if (upload->batch != batch || upload->task != TRACE_NONE) break;
        upload->task = task;
    }
    command_queue(&queues[TRACE_KERNELS], (struct command){batch, task, {.queued = reader->now}, 0});
}

void copy_read(struct reader *reader, struct stream *stream)
{
    uint64_t device = stream_field(stream), batch = stream_field(stream), engine = stream_field(stream);
    if (device >= WEFT_MAX_DEVICES || engine == TRACE_KERNELS || engine >= TRACE_ENGINES) return;
    const struct command *kernel = g_queue_peek_tail(&reader->queues[device][TRACE_KERNELS].commands);
    struct command command = {batch,
                              kernel && kernel->batch == batch ? kernel->task : TRACE_NONE,
                              {.queued = reader->now, .device = (uint8_t)device, .engine = (uint8_t)engine},
                              0};
    command.transfer.address = stream_field(stream);
    command.transfer.bytes = stream_field(stream);
    command_queue(&reader->queues[device][engine], command);
}

static GList *command_find(const struct engine_queue *queue, uint64_t batch)
{
    GList *link = queue->commands.head;
    for (int i = 0; link && i < MAX_OVERTAKEN; link = link->next, i++)
        if (((struct command *)link->data)->batch == batch) return link;
    return NULL;
}

static bool task_writes(const struct trace *trace, const struct trace_step *task, uint64_t address)
{
    for (uint32_t i = 0; i < task->access_count; i++) {
        const struct trace_access *access = &array_at(trace->accesses, task->first_access + i);
        struct shape written = shape_normal(array_at(trace->regions, access->region).box);
        if (access->mode != WEFT_IN && address < shape_end(&written) &&
            shape_overlaps(&written, &(struct shape){address, 1, 1, 0, 1, 0}))
            return true;
    }
    return false;
}

static void downloads_feed(struct reader *reader, struct engine_queue *downloads,
                           const struct command *kernel, int64_t end)
{
    const struct trace_step *task = &array_at(reader->trace->steps, kernel->task);
    GList *link = downloads->commands.head;
    for (int i = 0; link && i < MAX_OVERTAKEN; link = link->next, i++) {
        struct command *download = link->data;
        if (download->batch == kernel->batch ||
            (download->batch > kernel->batch && task_writes(reader->trace, task, download->transfer.address)))
            download->fed_at = end;
    }
}

void done_read(struct reader *reader, struct stream *stream)
{
    struct trace *trace = reader->trace;
    uint64_t device = stream_field(stream), batch = stream_field(stream), engine = stream_field(stream);
    if (device >= WEFT_MAX_DEVICES || engine >= TRACE_ENGINES) return;
    struct engine_queue *queue = &reader->queues[device][engine];
    GList *link = command_find(queue, batch);
    if (!link) return;
    g_autofree struct command *command = link->data;
    g_queue_delete_link(&queue->commands, link);

    int64_t ran = (int64_t)size_min(stream_field(stream), READER_MAX_NS);
    int64_t end = reader->now - (int64_t)size_min(stream_field(stream), READER_MAX_NS);
    int64_t start = MAX(ran ? end - ran : command->transfer.queued, MAX(command->fed_at, queue->free_at));
    if (engine == TRACE_KERNELS) start = MAX(start, array_at(trace->steps, command->task).called);
    if (ran) end = MIN(start + ran, reader->now);
    queue->free_at = end = MAX(start, end);
    if (engine == TRACE_KERNELS) {
        downloads_feed(reader, &reader->queues[device][TRACE_DOWNLOADS], command, end);
    } else if (engine != TRACE_DOWNLOADS &&
               (link = command_find(&reader->queues[device][TRACE_KERNELS], batch))) {
        ((struct command *)link->data)->fed_at = end;
    }

    uint32_t lane = lane_find(reader, TRACE_LANE_DEVICE + engine, (uint32_t)device);
    if (engine == TRACE_KERNELS) {
        struct trace_step *task = &array_at(trace->steps, command->task);
        task->start = start;
        task->end = end;
        task->own = end - start;
        task->lane = lane;
        lane_add_slice(trace, lane, (struct trace_slice){start, end, command->task, TRACE_IN_TASK});
    } else {
        command->transfer.start = start;
        command->transfer.end = end;
        command->transfer.task = command->task;
        lane_add_slice(trace, lane,
                       (struct trace_slice){start, end, array_count(trace->transfers), TRACE_IN_TRANSFER});
        array_push(trace->transfers, command->transfer);
    }
    trace->end = MAX(trace->end, end);
}

void eviction_read(struct reader *reader, struct stream *stream)
{
    uint64_t device = stream_field(stream), address = stream_field(stream);
    if (device < array_count(reader->trace->devices))
        array_push(reader->trace->evictions, {reader->now, address, stream_field(stream), (uint8_t)device});
}

void commands_clear(struct reader *reader)
{
    for (int device = 0; device < WEFT_MAX_DEVICES; device++)
        for (int engine = 0; engine < TRACE_ENGINES; engine++)
            g_queue_clear_full(&reader->queues[device][engine].commands, g_free);
}
