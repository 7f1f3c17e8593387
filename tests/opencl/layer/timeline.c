/* Simulated time. The real driver runs each command as soon as it can, and the layer hides its end until
 * the simulated engine would have got there. So durations are exact, and cost no processor time. */
#include "state.h"

#include <time.h>

enum { SECOND = 1000000000, LONGEST_SLEEP = 5000000 /* so that a sleeper notices gpu_layer_hurry */ };

uint64_t time_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

void time_sleep(uint64_t nanoseconds)
{
    nanosleep(&(struct timespec){.tv_nsec = nanoseconds < LONGEST_SLEEP ? (long)nanoseconds : LONGEST_SLEEP},
              NULL);
}

static uint64_t later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

void clock_join(vector_clock *into, const vector_clock *from)
{
    for (int i = 0; i < MOST_QUEUES; i++) into->on[i] = later(into->on[i], from->on[i]);
}

void queue_flush(object *queue)
{
    posed_device *device = queue->context->as_context.device;
    for (object *event; (event = queue->as_queue.unflushed); object_drop(event)) {
        queue->as_queue.unflushed = event->as_event.next_unflushed;
        uint64_t end = later(time_now(), later(event->as_event.end, queue->as_queue.end));
        if (event->as_event.duration) {
            uint64_t *engine_free = &device->engine_free[event->as_event.engine];
            end = *engine_free = later(end, *engine_free) + event->as_event.duration;
        }
        event->as_event.end = queue->as_queue.end = end;
        event->as_event.flushed = true;
    }
}

static void object_hurry(object *o)
{
    if (o->kind == KIND_QUEUE) {
        o->as_queue.end = 0;
        for (object *e = o->as_queue.unflushed; e; e = e->as_event.next_unflushed)
            e->as_event.end = e->as_event.duration = 0;
    }
    if (o->kind == KIND_EVENT) o->as_event.end = 0;
}

void gpu_layer_hurry(void)
{
    LOCKED;
    objects_visit(object_hurry);
    for (posed_device *device = devices; device < devices + MOST_DEVICES; device++)
        for (int engine = 0; engine < ENGINE_NONE; engine++) device->engine_free[engine] = 0;
}

static bool event_was_awaited(const object *event)
{
    int index = event->as_event.queue->as_queue.index;
    return event->context->as_context.host.on[index] >= event->as_event.clock.on[index];
}

cl_int event_status(const object *event)
{
    if (event->as_event.queue) {
        if (event->context->as_context.lost && !event_was_awaited(event)) return CL_OUT_OF_RESOURCES;
        if (!event->as_event.flushed || event->as_event.stuck) return CL_QUEUED;
        if (time_now() < event->as_event.end) return CL_SUBMITTED;
    }
    cl_int status = CL_INVALID_EVENT;
    driver->clGetEventInfo(event->handle, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return status == CL_COMPLETE && event->as_event.failed ? CL_OUT_OF_RESOURCES : status;
}

void event_check_release(const object *event)
{
    /* A program that has been told of a fault may give its reads up. */
    if (settings.fail_call || settings.fail_from || settings.fail_command || settings.fail_every ||
        settings.refuse_every || settings.lose_at)
        return;
    if (event->as_event.engine == ENGINE_DOWNLOAD && event->as_event.seen_complete &&
        !event_was_awaited(event))
        rule_break(0, "a read was polled to CL_COMPLETE but never waited for");
}

static void time_await(const uint64_t *end)
{
    for (uint64_t now; (now = time_now()) < *end;) {
        uint64_t left = *end - now;
        layer_unlock();
        time_sleep(left);
        layer_lock();
    }
}

cl_int event_await(object *event)
{
    layer_lock();
    counts.waits++;
    if (event->as_event.queue) queue_flush(event->as_event.queue);
    cl_int code = CL_SUCCESS;
    if (event->as_event.stuck)
        code = rule_break(CL_INVALID_EVENT, "a wait behind a failed command would hang");
    if (!code) {
        time_await(&event->as_event.end);
        layer_unlock();
        code = driver->clWaitForEvents(1, (const cl_event *)&event->handle);
        layer_lock();
    }
    if (!code && event_status(event) < 0) code = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    if (!code) clock_join(&event->context->as_context.host, &event->as_event.clock);
    object_drop(event);
    layer_unlock();
    return code;
}

static cl_int CL_API_CALL events_await(cl_uint count, const cl_event *handles)
{
    cl_int code = callback_forbid("clWaitForEvents") ?: call_admit(NULL);
    for (cl_uint i = 0; !code && i < count; i++) {
        object *event;
        layer_lock();
        code = object_find(handles[i], KIND_EVENT, &event);
        if (!code) object_hold(event);
        layer_unlock();
        if (!code) code = event_await(event);
    }
    return code;
}

static cl_int CL_API_CALL event_describe(cl_event handle, cl_event_info name, size_t size, void *value,
                                         size_t *needed)
{
    LOCKED;
    object *event;
    cl_int code = object_find(handle, KIND_EVENT, &event);
    if (!code) code = driver->clGetEventInfo(handle, name, size, value, needed);
    if (code || name != CL_EVENT_COMMAND_EXECUTION_STATUS || !value) return code ?: call_admit(NULL);
    if (!event->as_event.flushed) {
        rule_break(0, "a command is polled before its queue is flushed");
        queue_flush(event->as_event.queue);
    }
    *(cl_int *)value = event_status(event);
    bool all_fail = settings.fail_from && counts.calls >= settings.fail_from;
    if ((*(cl_int *)value <= CL_COMPLETE || all_fail) && (code = call_admit(NULL))) return code;
    event->as_event.seen_complete |= *(cl_int *)value == CL_COMPLETE;
    return CL_SUCCESS;
}

static cl_event CL_API_CALL user_event_create(cl_context handle, cl_int *wanted)
{
    LOCKED;
    object *context;
    cl_int code = object_admit(handle, KIND_CONTEXT, &context);
    cl_event event = code ? NULL : driver->clCreateUserEvent(handle, &code);
    if (event) object_add(event, KIND_EVENT, context)->as_event.flushed = true;
    return creation_end(event, code, wanted);
}

static cl_int CL_API_CALL queue_send(cl_command_queue handle)
{
    LOCKED;
    object *queue;
    cl_int code = object_admit(handle, KIND_QUEUE, &queue);
    if (code) return code;
    counts.flushes++;
    queue_flush(queue);
    return driver->clFlush(handle);
}

static cl_int CL_API_CALL queue_finish(cl_command_queue queue)
{
    command c = {.queue = queue, .blocking = true, .engine = ENGINE_NONE};
    return COMMAND_RUN(c, clEnqueueMarkerWithWaitList);
}

/* On an in-order queue, a barrier is a marker. */
static cl_int CL_API_CALL marker_enqueue(cl_command_queue queue, WAIT_PARAMETERS)
{
    command c = COMMAND(.engine = ENGINE_NONE);
    return COMMAND_RUN(c, clEnqueueMarkerWithWaitList);
}

static cl_int CL_API_CALL old_marker_enqueue(cl_command_queue queue, cl_event *event)
{
    return marker_enqueue(queue, 0, NULL, event);
}

void timeline_hook(cl_icd_dispatch *table)
{
    table->clWaitForEvents = events_await;
    table->clGetEventInfo = event_describe;
    table->clCreateUserEvent = user_event_create;
    table->clFlush = queue_send;
    table->clFinish = queue_finish;
    table->clEnqueueMarkerWithWaitList = marker_enqueue;
    table->clEnqueueBarrierWithWaitList = marker_enqueue;
    table->clEnqueueMarker = old_marker_enqueue;
}
