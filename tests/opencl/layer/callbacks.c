/* Event callbacks, which a thread of the layer's calls when the simulated command ends. */
#include "state.h"

#include <pthread.h>
#include <stdlib.h>

enum { CHECK_INTERVAL = 50000 };

typedef void(CL_CALLBACK *callback_function)(cl_event, cl_int, void *);

typedef struct callback {
    struct callback *next;
    object *event;
    cl_int trigger;
    callback_function function;
    void *data;
    uint64_t due; /* 0 until the command has reached the trigger */
} callback;

static callback *waiting;
static bool thread_runs;
static _Thread_local bool in_callback;

cl_int callback_forbid(const char *call)
{
    return in_callback ? rule_break(CL_INVALID_OPERATION, "%s is made in a callback", call) : CL_SUCCESS;
}

/* Unlinks a callback that is due, or that never will be. */
static callback *callback_take(void)
{
    for (callback **link = &waiting; *link; link = &(*link)->next) {
        callback *c = *link;
        cl_int status = c->due ? CL_COMPLETE : event_status(c->event);
        if (!c->due && status >= 0 && status <= c->trigger)
            c->due = time_now() + settings.callback_delay_us * 1000;
        if (status < 0 || c->event->as_event.stuck || (c->due && c->due <= time_now())) {
            *link = c->next;
            return c;
        }
    }
    return NULL;
}

static void *callbacks_serve(void *unused)
{
    in_callback = true;
    layer_lock();
    while (waiting) {
        callback *c = callback_take();
        layer_unlock();
        if (!c) time_sleep(CHECK_INTERVAL);
        if (c && c->due) c->function(c->event->handle, c->trigger, c->data);
        layer_lock();
        if (!c) continue;
        driver->clReleaseEvent(c->event->handle);
        object_drop(c->event);
        free(c);
    }
    thread_runs = false;
    layer_unlock();
    return unused;
}

static cl_int CL_API_CALL callback_set(cl_event handle, cl_int trigger, callback_function function,
                                       void *data)
{
    LOCKED;
    object *event;
    cl_int code = object_admit(handle, KIND_EVENT, &event);
    if (code) return code;
    pthread_t thread;
    if (!thread_runs) {
        if (pthread_create(&thread, NULL, callbacks_serve, NULL) != 0) return CL_OUT_OF_HOST_MEMORY;
        pthread_detach(thread);
        thread_runs = true;
    }
    callback *c = memory_need(sizeof *c);
    *c = (callback){waiting, object_hold(event), trigger, function, data, 0};
    waiting = c;
    counts.callbacks++;
    return driver->clRetainEvent(handle);
}

void callbacks_hook(cl_icd_dispatch *table)
{
    table->clSetEventCallback = callback_set;
}
