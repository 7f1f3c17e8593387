#include "launch.h"

#include "fit.h"
#include "loss.h"
#include "pinned.h"
#include "preserve.h"
#include "temporary.h"
#include "version.h"

#include <stdlib.h>
#include <string.h>

static ocl_buffer *argument_buffer(const weft_argument *argument)
{
    return argument->kind == WEFT_ARGUMENT_BUFFER ? argument->buffer : NULL;
}

/* A driver must assume that a kernel changes whatever it has a non-const pointer to. */
static bool argument_changes(const weft_launch *launch, const ocl_entry *entry, size_t index)
{
    return entry ? !entry->parameters[index].read_only : launch->arguments[index].writes;
}

static int launch_begin(ocl_device *device, const weft_launch *launch, const ocl_entry *entry,
                        ocl_start *start)
{
    start->lane = OCL_KERNEL;
    start->after = (ocl_marks){0};
    for (size_t i = 0; i < launch->count; i++) {
        const ocl_buffer *buffer = argument_buffer(&launch->arguments[i]);
        if (!buffer) continue;
        bool changes = argument_changes(launch, entry, i);
        int status = changes && buffer->downloads ? ocl_pinned_finish_reading(device, buffer) : WEFT_OK;
        if (status) return status;
        ocl_buffer_order(buffer, changes, &start->after);
    }
    return ocl_queue_begin(device, start);
}

static void launch_note(const ocl_device *device, const weft_launch *launch, const ocl_entry *entry)
{
    for (size_t i = 0; i < launch->count; i++) {
        ocl_buffer *buffer = argument_buffer(&launch->arguments[i]);
        if (!buffer) continue;
        ocl_buffer_note(device, buffer, OCL_KERNEL, argument_changes(launch, entry, i));
        if (buffer->borrowed) ocl_queue_newest(device, OCL_KERNEL)->host_use = OCL_HOST_DIRECT;
    }
}

/* Sets an argument to `value`, unless it is there already: `key` stands for the value in that test. */
static int slot_bind(ocl_device *device, ocl_entry *entry, cl_uint slot, const void *key, size_t key_size,
                     const void *value, size_t size)
{
    ocl_binding *binding = &entry->bindings[slot];
    if (binding->size && binding->size == key_size && memcmp(binding->words, key, key_size) == 0)
        return WEFT_OK;
    binding->size = 0;
    int status = OCL_CALL(device, clSetKernelArg, entry->handle, slot, size, value);
    if (!status && key_size <= sizeof binding->words) {
        memcpy(binding->words, key, key_size);
        binding->size = key_size;
    }
    return status;
}

/* Each new buffer of partial results is larger than the last, so its size tells it apart. */
static int partials_bind(ocl_device *device, ocl_entry *entry, cl_uint slot, bool shifted, cl_ulong groups)
{
    const cl_ulong offset = 0;
    int status = slot_bind(device, entry, slot++, &device->partial_bytes, sizeof device->partial_bytes,
                           &device->partials, sizeof(cl_mem));
    if (!status && shifted)
        status = slot_bind(device, entry, slot++, &offset, sizeof offset, &offset, sizeof offset);
    return status ? status : slot_bind(device, entry, slot, &groups, sizeof groups, &groups, sizeof groups);
}

/* `groups` is 0 unless the kernel has partial results. */
static int arguments_bind(ocl_device *device, const weft_launch *launch, ocl_entry *entry, size_t groups)
{
    int status = WEFT_OK;
    cl_uint slot = 0;
    for (size_t i = 0; !status && i < launch->count; i++) {
        const weft_argument *argument = &launch->arguments[i];
        const ocl_buffer *buffer = argument_buffer(argument);
        size_t size = argument->size;
        if (argument->kind == WEFT_ARGUMENT_VALUE) {
            status = slot_bind(device, entry, slot++, launch->arg[i], size, launch->arg[i], size);
        } else if (argument->kind == WEFT_ARGUMENT_LOCAL) {
            status = slot_bind(device, entry, slot++, &size, sizeof size, NULL, size ? size : 1);
        } else {
            uint64_t id = buffer ? buffer->id : 0;
            status = slot_bind(device, entry, slot++, &id, sizeof id, buffer ? &buffer->mem : NULL,
                               sizeof(cl_mem));
        }
        cl_ulong offset = buffer ? argument->offset : 0;
        if (!status && entry->parameters[i].shifted)
            status = slot_bind(device, entry, slot++, &offset, sizeof offset, &offset, sizeof offset);
    }
    if (status || !groups) return status;
    return partials_bind(device, entry, slot, entry->parameters[launch->count].shifted, groups);
}

static int entry_enqueue(ocl_device *device, const weft_launch *launch, const ocl_entry *entry,
                         const ocl_geometry *geometry)
{
    ocl_start start;
    int status = launch_begin(device, launch, entry, &start);
    if (!status)
        status = OCL_ENQUEUE(device, &start, clEnqueueNDRangeKernel, entry->handle, geometry->dimensions,
                             NULL, geometry->grid, geometry->group[0] ? geometry->group : NULL);
    if (!status) launch_note(device, launch, entry);
    return status;
}

static int kernel_enqueue(ocl_device *device, const weft_launch *launch, const ocl_version *version)
{
    static const ocl_geometry one_item = {.dimensions = 1, .grid = {1, 1, 1}, .group = {1, 1, 1}};
    ocl_geometry geometry;
    size_t groups = 0;
    int status = ocl_fit_geometry(device, launch, version, &geometry);
    if (!status && version->finish && geometry.group[0]) {
        groups = 1;
        for (int d = 0; d < 3; d++) groups *= geometry.grid[d] / geometry.group[d];
        status = ocl_partials_reserve(device, groups * version->needs.partial_bytes);
        if (!status) status = arguments_bind(device, launch, version->finish, groups);
    }
    if (!status) status = arguments_bind(device, launch, version->entry, groups);
    if (!status) status = entry_enqueue(device, launch, version->entry, &geometry);
    for (int failures = 0; !status && groups && entry_enqueue(device, launch, version->finish, &one_item);)
        if (!ocl_loss_insist(device, &failures)) break;
    return status;
}

static int kernel_enqueue_on_temporaries(ocl_device *device, const weft_launch *launch,
                                         const ocl_version *version)
{
    weft_argument *moved = malloc(launch->count * sizeof *moved);
    if (!moved) return ocl_fail_memory(device);
    memcpy(moved, launch->arguments, launch->count * sizeof *moved);
    weft_launch on_temporaries = *launch;
    on_temporaries.arguments = moved;
    int status = ocl_temporaries_fill(device, launch, version->entry, moved);
    if (!status) status = kernel_enqueue(device, &on_temporaries, version);
    for (int failures = 0; !status && ocl_temporaries_write_back(device, launch, moved);)
        if (!ocl_loss_insist(device, &failures)) break;
    ocl_temporaries_release(device, launch, moved);
    free(moved);
    return status;
}

/* A driver may cache borrowed memory. Reading a buffer onto the memory that it wraps brings that up to date,
 * and is free if there is no cache. */
static int borrowed_publish(ocl_device *device, const ocl_buffer *buffer)
{
    ocl_start start = {.lane = OCL_KERNEL};
    int status = ocl_queue_begin(device, &start);
    if (!status)
        status = OCL_ENQUEUE(device, &start, clEnqueueReadBuffer, buffer->mem, CL_FALSE, 0, buffer->size,
                             buffer->borrowed);
    if (!status) ocl_queue_newest(device, OCL_KERNEL)->host_use = OCL_HOST_DIRECT;
    return status;
}

static int source_launch(ocl_device *device, const weft_launch *launch, const ocl_version *version)
{
    bool moves = false;
    for (size_t i = 0; i < launch->count; i++)
        moves |= ocl_temporary_is_needed(device, &launch->arguments[i], &version->entry->parameters[i]);
    int status = (moves ? kernel_enqueue_on_temporaries : kernel_enqueue)(device, launch, version);
    for (size_t i = 0; !status && i < launch->count; i++) {
        const ocl_buffer *buffer = argument_buffer(&launch->arguments[i]);
        if (!buffer || !buffer->borrowed || !launch->arguments[i].writes) continue;
        for (int failures = 0; borrowed_publish(device, buffer);)
            if (!ocl_loss_insist(device, &failures)) return WEFT_OK;
    }
    return status;
}

/* The list for a user's function, valid until the next. Local memory arrives as its size. */
static void **function_arguments(ocl_device *device, const weft_launch *launch)
{
    ocl_text_clear(&device->enqueue_arguments);
    void **arg =
        ocl_text_extend(&device->enqueue_arguments, launch->count * (sizeof *arg + sizeof(weft_cl_buffer)));
    for (size_t i = 0; arg && i < launch->count; i++) {
        const weft_argument *argument = &launch->arguments[i];
        const ocl_buffer *buffer = argument_buffer(argument);
        weft_cl_buffer *place = (weft_cl_buffer *)(arg + launch->count) + i;
        *place = buffer ? (weft_cl_buffer){buffer->mem, argument->offset} : (weft_cl_buffer){NULL, 0};
        arg[i] = argument->kind == WEFT_ARGUMENT_BUFFER  ? place
                 : argument->kind == WEFT_ARGUMENT_LOCAL ? (void *)&argument->size
                                                         : launch->arg[i];
    }
    return arg;
}

/* The function's commands have no events of ours, so a barrier goes before them and a marker after. */
static int function_launch(ocl_device *device, const weft_launch *launch, const ocl_version *version)
{
    void **arg = function_arguments(device, launch);
    if (!arg) return ocl_fail_memory(device);
    ocl_start start;
    int status = launch_begin(device, launch, NULL, &start);
    if (!status && start.wait_count) {
        status = OCL_ENQUEUE(device, &start, clEnqueueBarrierWithWaitList);
        if (!status) status = ocl_queue_begin(device, &start);
    }
    if (status) return status;

    int result = device->host.call_enqueue(version->given.enqueue, start.handle, arg);
    for (int failures = 0; OCL_ENQUEUE(device, &start, clEnqueueMarkerWithWaitList);)
        if (!ocl_loss_insist(device, &failures)) return WEFT_OK;
    launch_note(device, launch, NULL);
    return result ? ocl_fail(device, WEFT_ETASK, "its enqueue function returned %d", result) : WEFT_OK;
}

static int version_launch(ocl_device *device, const weft_launch *launch, const ocl_version *version)
{
    return (version->entry ? source_launch : function_launch)(device, launch, version);
}

/* A driver may put off compiling until now, and an .enqueue function may build programs of its own. */
static int version_launch_first(ocl_device *device, const weft_launch *launch, const ocl_version *version)
{
    OCL_PRESERVE;
    return version_launch(device, launch, version);
}

/* Once a kernel is queued it may take effect, so a refusal would let the runtime apply it twice. What goes
 * wrong from then on loses the device, which the next poll reports. */
int ocl_launch_start(ocl_device *device, const weft_launch *launch, void *tag)
{
    ocl_version *version = &((ocl_versions *)*launch->memo)->at[launch->version];
    int status = (version->launched ? version_launch : version_launch_first)(device, launch, version);
    version->launched = true;
    if ((status && status != WEFT_ETASK) || device->lost) return status;
    ocl_queue_tag(device, OCL_KERNEL, tag);
    if (device->host.blocking_kernels &&
        ocl_queue_wait(device, OCL_KERNEL, device->queues[OCL_KERNEL].started))
        return WEFT_OK;
    return status;
}
