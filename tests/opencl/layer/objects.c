/* The table from handles to records, and the references that the program holds. */
#include "state.h"

#include <stdlib.h>

enum { BUCKETS = 4093 };

static object *buckets[BUCKETS];
static const char *const kind_names[] = {"context", "queue", "buffer", "program", "kernel", "event"};

static object **link_find(const void *handle)
{
    object **link = &buckets[(uintptr_t)handle % BUCKETS];
    while (*link && (*link)->handle != handle) link = &(*link)->next;
    return link;
}

object *object_add(void *handle, enum kind kind, object *context)
{
    object *o = memory_need(sizeof *o);
    o->handle = handle;
    o->kind = kind;
    o->holds = 1;
    o->context = context ? object_hold(context) : o;
    if (handle) object_publish(o, handle);
    return o;
}

void object_publish(object *o, void *handle)
{
    o->handle = handle;
    o->references = 1;
    *link_find(handle) = o;
    counts.live_objects++;
}

object *object_peek(const void *handle, enum kind kind)
{
    object *o = *link_find(handle);
    return o && o->kind == kind ? o : NULL;
}

cl_int object_find(const void *handle, enum kind kind, object **found)
{
    *found = object_peek(handle, kind);
    if (*found) return CL_SUCCESS;
    rule_break(0, "a released or unknown %s is used", kind_names[kind]);
    return CL_INVALID_VALUE;
}

cl_int object_admit(const void *handle, enum kind kind, object **found)
{
    LOCKED;
    return object_find(handle, kind, found) ?: call_admit(*found);
}

object *object_hold(object *o)
{
    o->holds++;
    return o;
}

void object_drop(object *o)
{
    if (!o || --o->holds) return;
    if (o->kind == KIND_BUFFER && o->as_buffer.resident) {
        o->context->as_context.device->memory_used -= o->as_buffer.size;
        counts.memory_used -= o->as_buffer.size;
    }
    if (o->kind == KIND_BUFFER) object_drop(o->as_buffer.parent);
    if (o->kind == KIND_EVENT) object_drop(o->as_event.queue);
    if (o->kind == KIND_KERNEL) free(o->as_code.arguments);
    if (o->context != o) object_drop(o->context);
    free(o);
}

void objects_visit(void (*visit)(object *o))
{
    for (size_t i = 0; i < BUCKETS; i++)
        for (object *o = buckets[i]; o; o = o->next) visit(o);
}

static cl_int reference_take(const void *handle, enum kind kind)
{
    LOCKED;
    object *o;
    cl_int code = object_find(handle, kind, &o);
    if (!code) o->references++;
    return code;
}

static cl_int reference_give_up(const void *handle, enum kind kind)
{
    LOCKED;
    object *o;
    cl_int code = object_find(handle, kind, &o);
    if (code) return code;
    if (kind == KIND_QUEUE) queue_flush(o);
    if (--o->references) return CL_SUCCESS;
    if (kind == KIND_EVENT) event_check_release(o);
    if (kind == KIND_BUFFER) mappings_forget(o->handle, NULL);
    *link_find(handle) = o->next;
    counts.live_objects--;
    object_drop(o);
    return CL_SUCCESS;
}

#define REFERENCE_HOOKS(Name, type, kind)                                          \
    static cl_int CL_API_CALL retain_##type(type handle)                           \
    {                                                                              \
        return reference_take(handle, kind) ?: driver->clRetain##Name(handle);     \
    }                                                                              \
    static cl_int CL_API_CALL release_##type(type handle)                          \
    {                                                                              \
        return reference_give_up(handle, kind) ?: driver->clRelease##Name(handle); \
    }

#define REFERENCE_ENTRIES(Name, type, kind) \
    table->clRetain##Name = retain_##type;  \
    table->clRelease##Name = release_##type;

#define EACH_KIND(X)                              \
    X(Context, cl_context, KIND_CONTEXT)          \
    X(CommandQueue, cl_command_queue, KIND_QUEUE) \
    X(MemObject, cl_mem, KIND_BUFFER)             \
    X(Program, cl_program, KIND_PROGRAM)          \
    X(Kernel, cl_kernel, KIND_KERNEL)             \
    X(Event, cl_event, KIND_EVENT)

EACH_KIND(REFERENCE_HOOKS)

void objects_hook(cl_icd_dispatch *table)
{
    EACH_KIND(REFERENCE_ENTRIES)
}
