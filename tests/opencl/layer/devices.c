/* What the devices say about themselves, and their contexts and queues. */
#include "state.h"

#include <string.h>

posed_device devices[MOST_DEVICES];

posed_device *device_find(cl_device_id id)
{
    LOCKED;
    posed_device *device = devices;
    while (device < devices + MOST_DEVICES - 1 && device->id && device->id != id) device++;
    device->id = id;
    return device;
}

uint64_t device_largest_buffer(void)
{
    LOCKED;
    return settings.largest_buffer ? settings.largest_buffer : settings.memory / 4;
}

static cl_int CL_API_CALL platform_describe(cl_platform_id platform, cl_platform_info name, size_t size,
                                            void *value, size_t *needed)
{
    return call_admit(NULL) ?: driver->clGetPlatformInfo(platform, name, size, value, needed);
}

static cl_int CL_API_CALL devices_list(cl_platform_id platform, cl_device_type type, cl_uint room,
                                       cl_device_id *ids, cl_uint *count)
{
    cl_int code = call_admit(NULL);
    if (!code && !(type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT))) code = CL_DEVICE_NOT_FOUND;
    cl_uint found = 0;
    if (!code) code = driver->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, room, ids, &found);
    for (cl_uint i = 0; !code && i < found && i < room; i++) device_find(ids[i]);
    if (count) *count = found;
    return code;
}

static cl_int CL_API_CALL device_describe(cl_device_id id, cl_device_info name, size_t size, void *value,
                                          size_t *needed)
{
    cl_int code = call_admit(NULL) ?: driver->clGetDeviceInfo(id, name, size, value, needed);
    if (code || !value) return code;
    LOCKED;
    size_t group = settings.largest_group, sides[3] = {group, group, group < 64 ? group : 64};
    if (name == CL_DEVICE_TYPE) *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    if (name == CL_DEVICE_HOST_UNIFIED_MEMORY) *(cl_bool *)value = settings.unified != 0;
    if (name == CL_DEVICE_GLOBAL_MEM_SIZE) *(cl_ulong *)value = settings.memory;
    if (name == CL_DEVICE_MAX_MEM_ALLOC_SIZE) *(cl_ulong *)value = device_largest_buffer();
    if (name == CL_DEVICE_LOCAL_MEM_SIZE) *(cl_ulong *)value = LOCAL_BYTES;
    if (name == CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE) *(cl_ulong *)value = CONSTANT_BYTES;
    if (name == CL_DEVICE_MEM_BASE_ADDR_ALIGN) *(cl_uint *)value = (cl_uint)(8 * settings.alignment);
    if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE) *(size_t *)value = group;
    if (name == CL_DEVICE_MAX_WORK_ITEM_SIZES) memcpy(value, sides, sizeof sides);
    return CL_SUCCESS;
}

static cl_context CL_API_CALL context_create(
    const cl_context_properties *properties, cl_uint count, const cl_device_id *ids,
    void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *), void *data, cl_int *wanted)
{
    LOCKED;
    cl_int code = call_admit(NULL);
    if (!code && count != 1) code = rule_break(CL_INVALID_VALUE, "a context has %u devices", count);
    if (!code && device_find(ids[0])->lost) code = CL_DEVICE_NOT_AVAILABLE;
    cl_context context = code ? NULL : driver->clCreateContext(properties, count, ids, notify, data, &code);
    if (!code) object_add(context, KIND_CONTEXT, NULL)->as_context.device = device_find(ids[0]);
    return creation_end(context, code, wanted);
}

static cl_command_queue CL_API_CALL queue_create(cl_context handle, cl_device_id id,
                                                 cl_command_queue_properties properties, cl_int *wanted)
{
    LOCKED;
    object *context;
    cl_int code = object_admit(handle, KIND_CONTEXT, &context);
    if (!code && (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)) code = CL_INVALID_QUEUE_PROPERTIES;
    if (!code && context->as_context.queue_count == MOST_QUEUES) code = CL_OUT_OF_RESOURCES;
    cl_command_queue queue = code ? NULL : driver->clCreateCommandQueue(handle, id, properties, &code);
    if (queue) object_add(queue, KIND_QUEUE, context)->as_queue.index = context->as_context.queue_count++;
    return creation_end(queue, code, wanted);
}

void devices_hook(cl_icd_dispatch *table)
{
    table->clGetPlatformInfo = platform_describe;
    table->clGetDeviceIDs = devices_list;
    table->clGetDeviceInfo = device_describe;
    table->clCreateContext = context_create;
    table->clCreateCommandQueue = queue_create;
}
