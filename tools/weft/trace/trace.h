/* A trace in memory. Times are in ns since `origin`. Texts are valid UTF-8 with no control characters. */
#ifndef WEFT_TOOL_TRACE_H
#define WEFT_TOOL_TRACE_H

#include "runtime/shape/shape.h"
#include "runtime/trace/format.h"
#include "tools/weft/trace/array.h"
#include <weft/deferred.h>
#include <weft/scheduler.h>

#define TRACE_NONE UINT32_MAX
#define TRACE_NEVER INT64_C(-1)

enum trace_kernel_kind {
    TRACE_WEFT_KERNEL,
    TRACE_OPENMP_TASK,
    TRACE_OPENMP_REGION, /* each of its tasks is a part: what one thread does up to the next barrier */
};

/* Kernels of one name count as one. */
struct trace_kernel {
    const char *name;
    const char *recorded_name; /* which for OpenMP is an address */
    unsigned processors;       /* of enum weft_processor: those that it has a version for */
    enum trace_kernel_kind kind;
    const char *binary; /* of an OpenMP directive, without its folder */
    const char *file;   /* of an OpenMP directive; empty if unknown */
    uint32_t line;
};

struct trace_site {
    const char *file; /* empty if unknown */
    uint32_t kernel, line;
};

/* As the program gave it, so not in normal form. It is never empty. */
struct trace_region {
    struct shape box;
    uint32_t element, dimensions;
};

struct trace_access {
    uint32_t region;
    uint8_t mode; /* enum weft_mode */
    bool after;
};

struct trace_options {
    int32_t priority, device; /* -1 for any device */
    unsigned processors;      /* of weft_on; 0 for any */
    bool has_grid;
    uint64_t work_items, scratch;
};

/* One call by the program: a submission, and so a task, or a wait. */
struct trace_step {
    int64_t called;
    int64_t gap;        /* the caller's own time since its last step, or since it started */
    int64_t start, end; /* of the body, the kernel or the wait; TRACE_NEVER if it did not run */
    int64_t own;        /* of that time, what was not spent in waits and in other tasks */
    uint32_t number;    /* of a task, among the tasks */
    uint32_t parent;    /* the task that made the call, or TRACE_NONE */
    uint32_t site;      /* TRACE_NONE for a wait */
    uint32_t options;   /* 0 has the defaults */
    uint32_t first_access, access_count;
    uint32_t places; /* as in weft_job */
    uint32_t lane;   /* where it ran */
    uint16_t thread; /* the stream that made the call */
    uint16_t version;
    uint8_t call;    /* enum trace_call */
    uint8_t flags;   /* enum trace_task_flag */
    uint8_t reason;  /* enum weft_reason */
    bool unfinished; /* the trace ends while it runs */
};

enum trace_activity {
    TRACE_IN_TASK,
    TRACE_IN_PROGRAM, /* outside tasks and waits; this includes the work of submitting */
    TRACE_IN_RUNTIME, /* between tasks */
    TRACE_IN_SEARCH,
    TRACE_IN_SLEEP,
    TRACE_IN_TRANSFER,
    TRACE_IN_PREPARATION, /* building a kernel, or in its .enqueue function */
    TRACE_ACTIVITIES,
};

/* A task is cut into several slices by its waits, and by the tasks that run inside it. */
struct trace_slice {
    int64_t start, end;
    uint32_t what; /* a task, a transfer, or else the step that follows; may be TRACE_NONE */
    uint8_t activity;
};

enum trace_lane_kind {
    TRACE_LANE_WORKER, /* that of worker 0 is the first of the application's threads */
    TRACE_LANE_THREAD, /* another of them */
    TRACE_LANE_DEVICE,
    TRACE_LANE_UPLOADS,
    TRACE_LANE_DOWNLOADS,
    TRACE_LANE_MOVES,
    TRACE_LANE_DRIVER, /* the thread that drives a device */
    TRACE_LANE_KINDS,
};

struct trace_lane {
    enum trace_lane_kind kind;
    uint32_t number; /* of the worker, thread or device */
    const char *name;
    ARRAY(struct trace_slice) slices; /* in order, and none overlap */
};

struct trace_transfer {
    int64_t queued, start, end;
    uint64_t address, bytes; /* on the host */
    uint32_t task;           /* the one that it was queued with, or TRACE_NONE */
    uint8_t device, engine;
};

struct trace_eviction {
    int64_t time;
    uint64_t address, bytes;
    uint8_t device;
};

/* A deferred task, such as a message. Its step has an end, but no start and no lane. */
struct trace_deferral {
    int64_t start, end;
    uint64_t channel;
    uint32_t task, peer;
    uint8_t role; /* enum weft_role */
};

struct trace_device {
    const char *name;
    uint64_t memory;
    bool on_host_cores;
};

struct trace_worker {
    uint32_t core, numa_node;
};

enum trace_ending {
    TRACE_WHOLE,
    TRACE_UNCLOSED, /* the program crashed, or still runs */
    TRACE_CUT,      /* in the middle of a block */
    TRACE_DAMAGED,
};

struct trace {
    uint64_t origin; /* in ns since 1970 */
    uint32_t pid, rank, ranks;
    enum trace_ending ending;
    int signal; /* that ended the program, if the trace was written out before; or 0 */
    size_t bytes_read, bytes;
    bool simulated, is_openmp;

    const char *policy, *processor, *host, *program;
    uint32_t cores, numa_nodes, window;
    ARRAY(struct trace_worker) workers;
    ARRAY(struct trace_device) devices;

    /* From the first submission to the end of the last task or transfer. For OpenMP, the whole process. */
    int64_t start, end;
    int64_t code_at_end; /* of that, the time after the last parallel region */
    uint32_t task_count;
    uint32_t first_phase, phases;   /* the earlier ones are left out */
    ARRAY(struct trace_step) steps; /* in the order of the calls */
    ARRAY(struct trace_kernel) kernels;
    ARRAY(struct trace_site) sites;
    ARRAY(struct trace_options) options;
    ARRAY(struct trace_access) accesses;
    ARRAY(struct trace_region) regions;
    ARRAY(struct trace_transfer) transfers;
    ARRAY(struct trace_eviction) evictions;
    ARRAY(struct trace_deferral) deferrals; /* in the order of their ends */
    ARRAY(struct trace_lane) lanes;         /* those that the trace mentions, in no order */
    GStringChunk *texts;
};

/* Phases count from 0. One begins with the first submission after a weft_wait at the top level. */
#define TRACE_LAST_PHASE UINT32_MAX

/* Reads up to the first cut or damage. NULL, with `error` set, if it is no trace or has no readable start. */
struct trace *trace_parse(const void *data, size_t bytes, uint32_t first_phase, GError **error);
/* The same for a file. It explains on stderr why it fails, or why the trace is not whole. */
struct trace *trace_load_from(const char *path, uint32_t first_phase);
struct trace *trace_load(const char *path);
void trace_free(struct trace *trace);

/* Why the trace is not whole, or NULL. The caller frees it. */
char *trace_explain_ending(const struct trace *trace);
/* The lanes from top to bottom: workers, threads, and then each device's. The caller frees it. */
index_array trace_lanes_in_order(const struct trace *trace);

const char *trace_call_name(const struct trace *trace, const struct trace_step *step);
const char *trace_reason_name(unsigned reason);
const char *trace_activity_name(enum trace_activity activity);

static inline bool step_is_task(const struct trace_step *step)
{
    return step->call == TRACE_CALL_SUBMIT;
}

static inline bool step_has_run(const struct trace_step *step)
{
    return step_is_task(step) && step->start != TRACE_NEVER;
}

static inline bool step_is_undeferred(const struct trace_step *step)
{
    return step->flags & (TRACE_TASK_IF_FALSE | TRACE_TASK_IN_FINAL);
}

static inline uint32_t step_kernel(const struct trace *trace, const struct trace_step *step)
{
    return array_at(trace->sites, step->site).kernel;
}

static inline bool step_is_part(const struct trace *trace, const struct trace_step *step)
{
    return step_is_task(step) &&
           array_at(trace->kernels, step_kernel(trace, step)).kind == TRACE_OPENMP_REGION;
}

static inline const char *step_name(const struct trace *trace, const struct trace_step *step)
{
    return array_at(trace->kernels, step_kernel(trace, step)).name;
}

#endif
