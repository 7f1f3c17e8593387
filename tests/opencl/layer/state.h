/* What the layer's files share. One recursive lock guards all of it, and is let go for waits and builds. */
#ifndef GPU_LAYER_STATE_H
#define GPU_LAYER_STATE_H

#include "gpu_layer.h"

#include <CL/cl_layer.h>

enum { MOST_DEVICES = 16, MOST_QUEUES = 16, MOST_ARGUMENTS = 256 };
enum { LOCAL_BYTES = 48 << 10, CONSTANT_BYTES = 64 << 10 };

enum engine { ENGINE_UPLOAD, ENGINE_KERNEL, ENGINE_DOWNLOAD, ENGINE_NONE };
enum kind { KIND_CONTEXT, KIND_QUEUE, KIND_BUFFER, KIND_PROGRAM, KIND_KERNEL, KIND_EVENT };

/* For each queue of a context, how many of its commands are known to be over. */
typedef struct vector_clock {
    uint64_t on[MOST_QUEUES];
} vector_clock;

/* Times are nanoseconds of CLOCK_MONOTONIC. */
typedef struct posed_device {
    cl_device_id id;
    uint64_t engine_free[ENGINE_NONE];
    uint64_t memory_used;
    bool lost;
} posed_device;

/* The layer's record of an OpenCL object. It outlives the handle while other records hold it. */
typedef struct object {
    struct object *next;
    void *handle;
    enum kind kind;
    int references, holds;
    struct object *context; /* a context's own is itself */
    union {
        struct {
            posed_device *device;
            vector_clock host; /* what the host has waited for */
            int queue_count;
            bool lost;
        } as_context;
        struct {
            int index;
            vector_clock clock;
            uint64_t end;
            struct object *unflushed, *last_unflushed;
            bool failed; /* it has a command that failed or is stuck */
        } as_queue;
        struct {
            struct object *parent;
            size_t size;
            uintptr_t wrapped; /* the host address, for CL_MEM_USE_HOST_PTR */
            bool pinned, resident;
            vector_clock used, written;
        } as_buffer;
        struct {
            bool from_binary, describes_arguments;
            struct kernel_argument {
                cl_mem buffer;
                bool writes, constant;
            } * arguments; /* for a kernel */
        } as_code;
        struct {
            struct object *queue, *next_unflushed; /* `queue` is NULL for a user event */
            vector_clock clock;
            enum engine engine;
            uint64_t duration, end; /* until it is flushed, `end` is the earliest start */
            bool flushed, failed, stuck, seen_complete;
        } as_event;
    };
} object;

extern const cl_icd_dispatch *driver;
extern gpu_layer_settings settings;
extern gpu_layer_counts counts;

/* ---- control.c ---- */

void layer_lock(void);
void layer_unlock(void);
static inline void layer_unlock_scope(const int *unused)
{
    (void)unused;
    layer_unlock();
}
/* Holds the lock until the enclosing block ends. */
#define LOCKED __attribute__((cleanup(layer_unlock_scope), unused)) const int locked = (layer_lock(), 0)

/* Aborts, or if lenient returns `code`. */
cl_int rule_break(cl_int code, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Counts a call, and returns the error that it must fail with, if any. `on` may be NULL. */
cl_int call_admit(const object *on);
void *memory_need(size_t bytes);
/* Returns `made`, and passes `code` on if the caller asked for it. */
void *creation_end(void *made, cl_int code, cl_int *wanted);

/* ---- devices.c ---- */

extern posed_device devices[MOST_DEVICES];
posed_device *device_find(cl_device_id id);
uint64_t device_largest_buffer(void);
void devices_hook(cl_icd_dispatch *table);

/* ---- objects.c ---- */

/* A record starts with one hold. Once it has a handle, that hold stands for the program's references. */
object *object_add(void *handle, enum kind kind, object *context);
void object_publish(object *o, void *handle);
object *object_peek(const void *handle, enum kind kind);
/* Unlike a peek, breaks a rule if there is no such object. */
cl_int object_find(const void *handle, enum kind kind, object **found);
/* Finds the object of a call and admits the call. */
cl_int object_admit(const void *handle, enum kind kind, object **found);
object *object_hold(object *o);
void object_drop(object *o);
void objects_visit(void (*visit)(object *o));
void objects_hook(cl_icd_dispatch *table);

/* ---- timeline.c ---- */

uint64_t time_now(void);
void time_sleep(uint64_t nanoseconds);
void clock_join(vector_clock *into, const vector_clock *from);
void queue_flush(object *queue);
/* The execution status that the program is to see. */
cl_int event_status(const object *event);
void event_check_release(const object *event);
/* Takes over a hold on the record. The lock is not held. */
cl_int event_await(object *event);
void timeline_hook(cl_icd_dispatch *table);

/* ---- callbacks.c ---- */

cl_int callback_forbid(const char *call);
void callbacks_hook(cl_icd_dispatch *table);

/* ---- command.c ---- */

typedef struct buffer_use {
    cl_mem buffer;
    bool writes;
} buffer_use;

/* An enqueue call. Its hook fills in the fields down to `pageable`. */
typedef struct command {
    cl_command_queue queue;
    cl_uint wait_count;
    const cl_event *waits;
    cl_event *wanted_event;
    bool blocking;
    enum engine engine;
    const buffer_use *uses;
    size_t use_count;
    uint64_t *counter, amount; /* what it adds to the counts */
    bool pageable;

    object *record;
    cl_event event;
} command;

/* On success the lock is held until command_end. */
cl_int command_begin(command *c);
cl_int command_end(command *c, cl_int code);

#define WAIT_PARAMETERS cl_uint wait_count, const cl_event *waits, cl_event *event
#define COMMAND(...)                                                                                 \
    {                                                                                                \
        .queue = queue, .wait_count = wait_count, .waits = waits, .wanted_event = event, __VA_ARGS__ \
    }
#define COMMAND_RUN(c, function, ...) \
    (command_begin(&(c))              \
         ?: command_end(&(c),         \
                        driver->function((c).queue, ##__VA_ARGS__, (c).wait_count, (c).waits, &(c).event)))

/* ---- buffers.c and kernels.c ---- */

/* Of the one at `address`, or of all if that is NULL. */
void mappings_forget(cl_mem buffer, const void *address);
void buffers_hook(cl_icd_dispatch *table);
void kernels_hook(cl_icd_dispatch *table);

#endif
