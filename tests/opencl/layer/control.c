/* The layer's entry points, settings and faults. */
#include "state.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "GPU_LAYER_"

typedef struct field {
    const char *name;
    uint64_t *value;
} field;

// clang-format off
#define SETTING(name) {#name, &settings.name}
#define COUNT(name) {#name, &counts.name}
// clang-format on

const cl_icd_dispatch *driver;
gpu_layer_settings settings = {.memory = 4ULL << 30, .largest_group = 256, .alignment = 512};
gpu_layer_counts counts;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static char violation[256];
static pid_t starter;

static void variable_read(const char *assignment)
{
    static const field fields[] = {
        SETTING(memory),
        SETTING(largest_buffer),
        SETTING(largest_group),
        SETTING(alignment),
        SETTING(unified),
        SETTING(kernel_us),
        SETTING(lenient),
        SETTING(transfer_us_per_mib),
        SETTING(callback_delay_us),
        SETTING(wrap_us),
        SETTING(fail_call),
        SETTING(fail_from),
        SETTING(fail_command),
        SETTING(fail_every),
        SETTING(refuse_every),
        SETTING(lose_at),
        SETTING(lose_device),
        SETTING(check_leaks),
        SETTING(report),
    };
    const char *name = assignment + strlen(PREFIX);
    for (const field *f = fields; f < fields + sizeof fields / sizeof *fields; f++) {
        size_t size = strlen(f->name);
        if (strncasecmp(name, f->name, size) != 0 || name[size] != '=') continue;
        char *end;
        *f->value = strtoull(name + size + 1, &end, 10);
        for (int power = 0; power < 3; power++)
            if (end[0] == "KMG"[power] && !end[1]) {
                *f->value <<= 10 * (power + 1);
                return;
            }
        if (!*end) return;
    }
    fprintf(stderr, "gpu layer: cannot understand %s\n", assignment);
    abort();
}

static void environment_read(void)
{
    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, PREFIX, strlen(PREFIX)) == 0) variable_read(*variable);
}

void layer_lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, environment_read);
    pthread_mutex_lock(&lock);
}

void layer_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

cl_int rule_break(cl_int code, const char *format, ...)
{
    LOCKED;
    va_list list;
    va_start(list, format);
    vsnprintf(violation, sizeof violation, format, list);
    va_end(list);
    counts.violations++;
    if (settings.lenient) return code;
    fprintf(stderr, "gpu layer: %s\n", violation);
    abort();
}

void *memory_need(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory) abort();
    return memory;
}

void *creation_end(void *made, cl_int code, cl_int *wanted)
{
    if (wanted) *wanted = code;
    return made;
}

/* A device that has stopped touches no memory, so the real one must finish first. */
static void queue_settle(object *o)
{
    if (o->kind == KIND_QUEUE) driver->clFinish(o->handle);
}

static void context_inherit_loss(object *o)
{
    if (o->context->as_context.device->lost) o->context->as_context.lost = true;
}

cl_int call_admit(const object *on)
{
    LOCKED;
    if (getpid() != starter) return rule_break(CL_OUT_OF_RESOURCES, "OpenCL is used in a forked child");
    uint64_t number = ++counts.calls;
    if (number == settings.fail_from || number == settings.lose_at) objects_visit(queue_settle);
    if (number == settings.lose_at && settings.lose_device < MOST_DEVICES) {
        devices[settings.lose_device].lost = true;
        objects_visit(context_inherit_loss);
    }
    bool fails = number == settings.fail_call || (settings.fail_from && number >= settings.fail_from);
    return fails || (on && on->context->as_context.lost) ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
}

bool gpu_layer_is_active(void)
{
    LOCKED;
    return driver != NULL;
}

gpu_layer_settings gpu_layer_get(void)
{
    LOCKED;
    return settings;
}

void gpu_layer_set(const gpu_layer_settings *changed)
{
    LOCKED;
    settings = *changed;
    for (int i = 0; i < MOST_DEVICES; i++) devices[i].lost = false;
}

gpu_layer_counts gpu_layer_count(void)
{
    LOCKED;
    return counts;
}

const char *gpu_layer_violation(void)
{
    return violation;
}

__attribute__((destructor)) static void layer_end(void)
{
    static const field fields[] = {
        COUNT(calls),         COUNT(commands),      COUNT(uploaded),    COUNT(downloaded),
        COUNT(copied),        COUNT(pageable),      COUNT(launches),    COUNT(builds),
        COUNT(binary_builds), COUNT(arguments_set), COUNT(flushes),     COUNT(events_awaited),
        COUNT(callbacks),     COUNT(live_objects),  COUNT(peak_memory), COUNT(violations),
        COUNT(waits),
    };
    if (getpid() != starter) return;
    LOCKED;
    if (settings.report) {
        fprintf(stderr, "gpu layer:");
        for (const field *f = fields; f < fields + sizeof fields / sizeof *fields; f++)
            fprintf(stderr, " %s=%llu", f->name, (unsigned long long)*f->value);
        fprintf(stderr, "\n");
    }
    if (settings.check_leaks && counts.live_objects)
        rule_break(0, "%llu objects were never released", (unsigned long long)counts.live_objects);
}

GPU_LAYER_API cl_int CL_API_CALL clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                                void *param_value, size_t *param_value_size_ret)
{
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name != CL_LAYER_API_VERSION || (param_value && param_value_size < sizeof version))
        return CL_INVALID_VALUE;
    if (param_value) memcpy(param_value, &version, sizeof version);
    if (param_value_size_ret) *param_value_size_ret = sizeof version;
    return CL_SUCCESS;
}

/* The loader passes calls whose entries are NULL straight on. */
GPU_LAYER_API cl_int CL_API_CALL clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                                             cl_uint *num_entries_ret,
                                             const cl_icd_dispatch **layer_dispatch_ret)
{
    static cl_icd_dispatch table;
    const cl_uint entries = offsetof(cl_icd_dispatch, clCreateFromGLTexture) / sizeof(void *);
    if (num_entries < entries) return CL_INVALID_VALUE;
    LOCKED;
    driver = target_dispatch;
    starter = getpid();
    devices_hook(&table);
    objects_hook(&table);
    timeline_hook(&table);
    callbacks_hook(&table);
    buffers_hook(&table);
    kernels_hook(&table);
    *num_entries_ret = entries;
    *layer_dispatch_ret = &table;
    return CL_SUCCESS;
}
