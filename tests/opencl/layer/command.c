/* What every enqueue call goes through: its place in the order of commands, and the rules about that. */
#include "state.h"

enum { MIB = 1 << 20, MICROSECOND = 1000 };

static cl_int waits_join(const command *c)
{
    object *event = c->record;
    for (cl_uint i = 0; i < c->wait_count; i++) {
        object *earlier;
        cl_int code = object_find(c->waits[i], KIND_EVENT, &earlier);
        if (code) return code;
        if (earlier->context != event->context)
            return rule_break(CL_INVALID_CONTEXT, "a wait list has an event of another context");
        if (!earlier->as_event.flushed && earlier->as_event.queue != event->as_event.queue)
            rule_break(0, "a command waits for another queue that has not been flushed");
        clock_join(&event->as_event.clock, &earlier->as_event.clock);
        if (event->as_event.end < earlier->as_event.end) event->as_event.end = earlier->as_event.end;
        event->as_event.stuck |= earlier->as_event.failed || earlier->as_event.stuck;
    }
    return CL_SUCCESS;
}

static object *buffer_root(cl_mem handle)
{
    object *buffer;
    if (object_find(handle, KIND_BUFFER, &buffer)) return NULL;
    return buffer->as_buffer.parent ? buffer->as_buffer.parent : buffer;
}

static cl_int buffer_make_resident(object *buffer)
{
    posed_device *device = buffer->context->as_context.device;
    if (buffer->as_buffer.resident || buffer->as_buffer.pinned ||
        (buffer->as_buffer.wrapped && settings.unified))
        return CL_SUCCESS;
    if (device->memory_used + buffer->as_buffer.size > settings.memory)
        return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    buffer->as_buffer.resident = true;
    device->memory_used += buffer->as_buffer.size;
    counts.memory_used += buffer->as_buffer.size;
    if (counts.peak_memory < device->memory_used) counts.peak_memory = device->memory_used;
    return CL_SUCCESS;
}

static cl_int use_check(const command *c, const buffer_use *use)
{
    object *buffer = buffer_root(use->buffer);
    if (!buffer) return CL_INVALID_MEM_OBJECT;
    const vector_clock *needed = use->writes ? &buffer->as_buffer.used : &buffer->as_buffer.written;
    for (int i = 0; i < MOST_QUEUES; i++)
        if (needed->on[i] > c->record->as_event.clock.on[i])
            rule_break(0, use->writes ? "a buffer is changed while another queue may use it"
                                      : "a buffer is read while another queue may change it");
    return buffer_make_resident(buffer);
}

cl_int command_begin(command *c)
{
    layer_lock();
    object *queue;
    cl_int code = c->blocking ? callback_forbid("a blocking call") : CL_SUCCESS;
    if (!code) code = object_admit(c->queue, KIND_QUEUE, &queue);
    static uint64_t attempts;
    if (!code && settings.refuse_every && ++attempts % settings.refuse_every == 0) code = CL_OUT_OF_RESOURCES;
    if (!code) {
        object *event = c->record = object_add(NULL, KIND_EVENT, queue->context);
        event->as_event.queue = object_hold(queue);
        event->as_event.engine = c->engine;
        event->as_event.stuck = queue->as_queue.failed;
        event->as_event.clock = queue->as_queue.clock;
        event->as_event.clock.on[queue->as_queue.index]++;
        clock_join(&event->as_event.clock, &queue->context->as_context.host);
        code = waits_join(c);
    }
    for (size_t i = 0; !code && i < c->use_count; i++) code = use_check(c, &c->uses[i]);
    if (!code) return CL_SUCCESS;
    object_drop(c->record);
    layer_unlock();
    return code;
}

static uint64_t command_duration(const command *c)
{
    if (c->counter == &counts.launches) return settings.kernel_us * MICROSECOND;
    bool transfers = c->engine == ENGINE_UPLOAD || c->engine == ENGINE_DOWNLOAD;
    return transfers
               ? (uint64_t)((double)c->amount / MIB * (double)settings.transfer_us_per_mib * MICROSECOND)
               : 0;
}

static void command_record(const command *c)
{
    object *event = c->record, *queue = event->as_event.queue;
    int index = queue->as_queue.index;
    counts.commands++;
    counts.events_awaited += c->wait_count;
    if (c->counter) *c->counter += c->amount;
    if (c->pageable) counts.pageable += c->amount;

    for (size_t i = 0; i < c->use_count; i++) {
        object *buffer = buffer_root(c->uses[i].buffer);
        buffer->as_buffer.used.on[index] = event->as_event.clock.on[index];
        if (c->uses[i].writes) buffer->as_buffer.written.on[index] = event->as_event.clock.on[index];
    }
    event->handle = c->event;
    event->as_event.duration = command_duration(c);
    event->as_event.failed = counts.commands == settings.fail_command ||
                             (settings.fail_every && counts.commands % settings.fail_every == 0);
    queue->as_queue.clock = event->as_event.clock;
    queue->as_queue.failed = event->as_event.failed || event->as_event.stuck;
    *(queue->as_queue.unflushed ? &queue->as_queue.last_unflushed->as_event.next_unflushed
                                : &queue->as_queue.unflushed) = object_hold(event);
    queue->as_queue.last_unflushed = event;
    /* A command that is said never to run must not touch memory later. */
    if (event->as_event.stuck) driver->clFinish(c->queue);
}

cl_int command_end(command *c, cl_int code)
{
    if (!code) command_record(c);
    if (!code && c->blocking) {
        object_hold(c->record);
        layer_unlock();
        code = event_await(c->record);
        layer_lock();
    }
    if (!code && c->wanted_event) {
        object_publish(c->record, c->event);
        *c->wanted_event = c->event;
    } else {
        if (c->event) driver->clReleaseEvent(c->event);
        object_drop(c->record);
    }
    layer_unlock();
    return code;
}
