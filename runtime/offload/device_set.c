#include "runtime/offload/device_set.h"

#include "runtime/base/error.h"
#include "runtime/builtins.h"
#include "runtime/offload/offload.h"

static struct device_set {
    pthread_mutex_t lock;
    atomic_bool started; /* publishes the rest */
    int count;
    bool last_resort;
    struct offload *devices[WEFT_MAX_DEVICES];
} device_set;

/* Both last for the life of the process. */
static bool drivers_started, drivers_inherited;

static int choose_listed(struct device_set_choice *choice, const struct settings *settings)
{
    for (int i = 0; i < settings->listed_count; i++) {
        if (settings->listed[i] >= choice->found_count)
            return error_set(WEFT_ECONFIG,
                             "WEFT_DEVICES names device %d, but `weft info` shows %d; it must be all, none, "
                             "or a list of those indices",
                             settings->listed[i], choice->found_count);
        choice->used[choice->used_count++] = settings->listed[i];
    }
    return 0;
}

/* Each rank of a node takes a run of the devices, or if there are too few, a part of one's memory. */
static void share_among_ranks(struct device_set_choice *choice, const struct settings *settings)
{
    struct launcher launcher = launcher_read();
    int count = choice->used_count, rank = (int)launcher.local_rank, ranks = (int)launcher.locals;
    if (count == 0 || launcher.own_devices) return;
    int first = rank * count / ranks;
    choice->used_count = count < ranks ? 1 : (rank + 1) * count / ranks - first;
    for (int i = 0; i < choice->used_count; i++) choice->used[i] = choice->used[first + i];
    if (!settings->device_memory)
        choice->found[choice->used[0]].memory /= (size_t)((ranks + count - 1) / count);
}

int device_set_choose(struct device_set_choice *choice, const struct settings *settings)
{
    choice->used_count = 0;
    choice->last_resort = settings->devices == DEVICES_DEFAULT;
    if (settings->devices == DEVICES_LISTED) return choose_listed(choice, settings);
    for (int i = 0; i < choice->found_count; i++) choice->last_resort &= choice->found[i].on_host_cores;
    for (int i = 0; i < choice->found_count && choice->used_count < WEFT_MAX_DEVICES &&
                    settings->devices != DEVICES_NONE;
         i++)
        if (settings->devices == DEVICES_ALL || choice->last_resort || !choice->found[i].on_host_cores)
            choice->used[choice->used_count++] = i;
    if (settings->devices == DEVICES_DEFAULT) share_among_ranks(choice, settings);
    return 0;
}

size_t device_set_memory_limit(const weft_device_info *info, const struct settings *settings)
{
    /* The driver and libraries such as CLBlast need some too. */
    return settings->device_memory ? size_min(settings->device_memory, info->memory)
                                   : info->memory - info->memory / 8;
}

static void wake_device(int device)
{
    eventcount_notify(&device_set.devices[device]->space.port.wakeup);
}

void device_set_setup(void)
{
    device_set = (struct device_set){.lock = PTHREAD_MUTEX_INITIALIZER};
    directory_setup(wake_device);
    loans_setup();
}

void device_set_abandon(void)
{
    drivers_inherited = drivers_started;
}

static void stop_devices(void)
{
    for (int i = 0; i < device_set.count; i++) offload_stop(device_set.devices[i]);
    for (int i = 0; i < device_set.count; i++) free(device_set.devices[i]);
    device_set.count = 0;
}

void device_set_stop(void)
{
    stop_devices();
    directory_free();
    loans_free();
}

/* A driver counts the caller's cores, and its threads inherit them. */
static int discover(weft_device_info *found)
{
    struct affinity before = affinity_save();
    topology_bind(&engine.topology, WEFT_NO_WORKER);
    int count = builtin_device_backend->discover(found, MAX_DEVICES_FOUND);
    affinity_restore(&before);
    return count;
}

static int start_devices(void)
{
    if (engine.settings.devices == DEVICES_NONE || drivers_inherited) return 0;
    struct device_set_choice *choice = malloc(sizeof *choice);
    if (!choice) return error_no_memory();
    drivers_started = true;
    choice->found_count = discover(choice->found);
    int status = device_set_choose(choice, &engine.settings);
    device_set.last_resort = choice->last_resort;
    for (int i = 0; i < choice->used_count && status == 0; i++) {
        const weft_device_info *info = &choice->found[choice->used[i]];
        status = offload_start(&device_set.devices[i], i, choice->used[i], info,
                               device_set_memory_limit(info, &engine.settings));
        device_set.count += status == 0;
    }
    if (status) stop_devices();
    free(choice);
    return status;
}

int device_set_start(void)
{
    if (likely(load_acquire(&device_set.started))) return device_set.count;
    NO_CANCELLATION;
    pthread_mutex_lock(&device_set.lock);
    int status = load_relaxed(&device_set.started) ? 0 : start_devices();
    store_release(&device_set.started, status == 0);
    pthread_mutex_unlock(&device_set.lock);
    return status ? status : device_set.count;
}

int device_set_size(void)
{
    return load_acquire(&device_set.started) ? device_set.count : 0;
}

struct offload *device_set_device(int device)
{
    return device_set.devices[device];
}

static int explain_no_version(const struct request *request, bool wants_device)
{
    const weft_backend *backend = builtin_device_backend;
    if (wants_device && backend->supports(request->kernel, true))
        return error_set(WEFT_EINVAL, "its %s version needs a grid, and the task has no weft_grid",
                         backend->name);
    if (request->processors == WEFT_CPU && request->device != ANY_DEVICE)
        return error_set(WEFT_EINVAL, "it has both weft_on(WEFT_CPU) and weft_on_device");
    if (request->processors == WEFT_CPU)
        return error_set(WEFT_EINVAL, "it must run on the CPU, but the kernel has no CPU version");
    if (request->kernel->cpu)
        return error_set(WEFT_EINVAL, "it must run on a device, but the kernel has no %s version",
                         backend->name);
    return error_set(WEFT_EINVAL, "the kernel has no version to run");
}

static int explain_no_device(const struct request *request, int count)
{
    const char *name = builtin_device_backend->name;
    if (count)
        return error_set(WEFT_EINVAL, "it asks for device %d, but only %d %s in use", request->device, count,
                         count == 1 ? "is" : "are");
    return error_set(WEFT_EDEVICE, "it needs an %s device, but %s", name,
                     engine.settings.devices == DEVICES_NONE ? "WEFT_DEVICES is none"
                     : drivers_inherited                     ? "drivers do not work in a forked child"
                                                             : "none was found");
}

int device_set_find_places(struct request *request)
{
    bool wants_cpu =
        request->processors != builtin_device_backend->processor && request->device == ANY_DEVICE;
    bool wants_device = request->processors != WEFT_CPU;
    bool on_cpu = wants_cpu && builtin_host_backend->supports(request->kernel, request->has_grid);
    bool on_device = wants_device && builtin_device_backend->supports(request->kernel, request->has_grid);
    request->places = WEFT_PLACE_CPU;
    if (!on_device) return on_cpu ? 0 : explain_no_version(request, wants_device);

    int count = device_set_start();
    if (count < 0) return count;
    if (on_cpu && (count == 0 || device_set.last_resort)) return 0;
    if (request->device >= count || count == 0) return explain_no_device(request, count);
    request->places = request->device == ANY_DEVICE ? (WEFT_PLACE_DEVICE(count - 1) << 1) - 2
                                                    : WEFT_PLACE_DEVICE(request->device);
    request->places |= on_cpu ? WEFT_PLACE_CPU : 0;
    /* To reuse data that does not all fit, a device has to see far ahead. */
    if (unlikely(load_relaxed(&engine.window) != LARGEST_WINDOW))
        store_relaxed(&engine.window, LARGEST_WINDOW);
    return 0;
}

void device_set_wake(uint32_t places)
{
    for (places >>= 1; places; places &= places - 1) wake_device(__builtin_ctz(places));
}

void device_set_wake_busy(uint32_t places)
{
    for (places >>= 1; places; places &= places - 1)
        if (load_relaxed(&device_set.devices[__builtin_ctz(places)]->in_flight))
            wake_device(__builtin_ctz(places));
}
