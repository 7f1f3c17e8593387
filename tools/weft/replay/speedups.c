#include "tools/weft/replay/speedups.h"

#include "tools/weft/replay/machine.h"

struct likeness {
    uint64_t kernel, bytes, work_items;
};

struct total {
    double tasks, ns;
};

struct class
{
    struct likeness likeness; /* first, as its own key */
    struct total on_cores, on_device[];
};

/* What the tasks of the classes that ran on both would take on each. */
struct comparison {
    double core_ns, device_ns;
};

struct speedups {
    const struct trace *trace;
    uint32_t devices, first_alike[WEFT_MAX_DEVICES];
    GHashTable *classes;
    struct comparison *by_kernel; /* and then by device */
};

static guint likeness_hash(const void *key)
{
    const struct likeness *likeness = key;
    const uint64_t mix = 0x9E3779B97F4A7C15;
    return (guint)(((likeness->kernel * mix + likeness->bytes) * mix + likeness->work_items) * mix >> 32);
}

static gboolean likeness_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct likeness)) == 0;
}

static struct likeness likeness_of(const struct trace *trace, const struct trace_step *task)
{
    struct likeness likeness = {step_kernel(trace, task), 0,
                                array_at(trace->options, task->options).work_items};
    for (uint32_t i = 0; i < task->access_count; i++)
        likeness.bytes += shape_bytes(
            &array_at(trace->regions, array_at(trace->accesses, task->first_access + i).region).box);
    return likeness;
}

uint32_t speedups_device_of(const struct speedups *speedups, const struct trace_step *task)
{
    const struct trace_lane *lane = &array_at(speedups->trace->lanes, task->lane);
    return lane->kind == TRACE_LANE_DEVICE ? speedups->first_alike[lane->number] : TRACE_NONE;
}

static void task_count(struct speedups *speedups, const struct trace_step *task)
{
    struct likeness likeness = likeness_of(speedups->trace, task);
    struct class *class = g_hash_table_lookup(speedups->classes, &likeness);
    if (!class) {
        class = g_malloc0(sizeof *class + speedups->devices * sizeof(struct total));
        class->likeness = likeness;
        g_hash_table_add(speedups->classes, class);
    }
    uint32_t device = speedups_device_of(speedups, task);
    struct total *total = device == TRACE_NONE ? &class->on_cores : &class->on_device[device];
    total->tasks++;
    total->ns += (double)task->own;
}

static struct comparison class_compare(const struct class *class, uint32_t device)
{
    const struct total *cores = &class->on_cores, *other = &class->on_device[device];
    if (cores->ns == 0 || other->ns == 0) return (struct comparison){0};
    double tasks = cores->tasks + other->tasks;
    return (struct comparison){tasks * cores->ns / cores->tasks, tasks * other->ns / other->tasks};
}

static void class_add_to_kernel(void *key, G_GNUC_UNUSED void *value, void *data)
{
    const struct class *class = key;
    struct speedups *speedups = data;
    for (uint32_t device = 0; device < speedups->devices; device++) {
        struct comparison *sum = &speedups->by_kernel[class->likeness.kernel * speedups->devices + device];
        struct comparison part = class_compare(class, device);
        sum->core_ns += part.core_ns;
        sum->device_ns += part.device_ns;
    }
}

struct speedups *speedups_measure(const struct trace *trace)
{
    struct speedups *speedups = g_new0(struct speedups, 1);
    speedups->trace = trace;
    speedups->devices = array_count(trace->devices);
    speedups->classes = g_hash_table_new_full(likeness_hash, likeness_equal, g_free, NULL);
    speedups->by_kernel = g_new0(struct comparison, (size_t)array_count(trace->kernels) * speedups->devices);
    if (speedups->devices == 0) return speedups;
    for (uint32_t i = 0; i < speedups->devices; i++)
        speedups->first_alike[i] = trace_find_device(trace, array_at(trace->devices, i).name);
    array_each (step, trace->steps)
        if (step_has_run(step)) task_count(speedups, step);
    g_hash_table_foreach(speedups->classes, class_add_to_kernel, speedups);
    return speedups;
}

void speedups_free(struct speedups *speedups)
{
    g_hash_table_unref(speedups->classes);
    g_free(speedups->by_kernel);
    g_free(speedups);
}

double speedups_find(const struct speedups *speedups, const struct trace_step *task, uint32_t device)
{
    if (device == TRACE_NONE) return 0;
    struct likeness likeness = likeness_of(speedups->trace, task);
    struct comparison comparison = class_compare(g_hash_table_lookup(speedups->classes, &likeness), device);
    if (comparison.device_ns == 0)
        comparison = speedups->by_kernel[likeness.kernel * speedups->devices + device];
    return comparison.device_ns > 0 ? comparison.core_ns / comparison.device_ns : 0;
}
