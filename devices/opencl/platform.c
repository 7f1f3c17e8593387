#include "platform.h"

#include "preserve.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_PLATFORMS = 32, MOST_DEVICES = 256, LONGEST_STRING = 1024, MOST_DIMENSIONS = 16 };

/* A device that a passing failure left out would shift the others' indices. */
#define TWICE(call) ((call) == CL_SUCCESS ? CL_SUCCESS : (call))
#define DEVICE_READ(id, name, into) TWICE(clGetDeviceInfo(id, name, sizeof(into), &(into), NULL))

static pthread_mutex_t listed_lock = PTHREAD_MUTEX_INITIALIZER;
static cl_device_id listed[MOST_DEVICES];
static int listed_count;

/* A driver's threads do not survive a fork, so a child that called it would hang. */
static bool drivers_belong_to_parent(void)
{
    static _Atomic pid_t starter;
    pid_t seen = 0;
    return !atomic_compare_exchange_strong(&starter, &seen, getpid()) && seen != getpid();
}

static size_t size_clamp(cl_ulong size)
{
    return size < SIZE_MAX ? (size_t)size : SIZE_MAX;
}

static cl_int limits_read(cl_device_id id, ocl_limits *limits)
{
    cl_ulong memory, largest, constant, local;
    cl_uint address_bits;
    cl_bool unified;
    size_t argument_bytes, group[MOST_DIMENSIONS] = {1, 1, 1};
    cl_int code = DEVICE_READ(id, CL_DEVICE_GLOBAL_MEM_SIZE, memory);
    if (!code) code = DEVICE_READ(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, largest);
    if (!code) code = DEVICE_READ(id, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, constant);
    if (!code) code = DEVICE_READ(id, CL_DEVICE_LOCAL_MEM_SIZE, local);
    if (!code) code = DEVICE_READ(id, CL_DEVICE_MAX_PARAMETER_SIZE, argument_bytes);
    if (!code) code = DEVICE_READ(id, CL_DEVICE_ADDRESS_BITS, address_bits);
    if (!code) code = DEVICE_READ(id, CL_DEVICE_HOST_UNIFIED_MEMORY, unified);
    if (!code) code = DEVICE_READ(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, group);
    if (code) return code;
    *limits = (ocl_limits){
        .memory = size_clamp(memory),
        .largest_buffer = size_clamp(largest),
        .constant_buffer = size_clamp(constant),
        .local_memory = size_clamp(local),
        .argument_bytes = argument_bytes,
        .largest_grid = address_bits < 64 ? UINT32_MAX : SIZE_MAX,
        .group = {group[0], group[1], group[2]},
        .shares_memory = unified,
    };
    return CL_SUCCESS;
}

/* Some drivers pad their names with blanks. */
static cl_int name_read(cl_device_id id, cl_device_info what, char *name, size_t capacity)
{
    char whole[LONGEST_STRING];
    cl_int code = DEVICE_READ(id, what, whole);
    if (code) return code;
    const char *start = whole + strspn(whole, " ");
    size_t length = strlen(start);
    while (length && start[length - 1] == ' ') length--;
    snprintf(name, capacity, "%.*s", (int)length, start);
    return CL_SUCCESS;
}

static bool info_read(cl_device_id id, weft_device_info *info)
{
    cl_device_type type;
    ocl_limits limits;
    cl_uint alignment_bits;
    if (DEVICE_READ(id, CL_DEVICE_TYPE, type) ||
        DEVICE_READ(id, CL_DEVICE_MEM_BASE_ADDR_ALIGN, alignment_bits) || limits_read(id, &limits) ||
        name_read(id, CL_DEVICE_NAME, info->name, sizeof info->name) ||
        name_read(id, CL_DRIVER_VERSION, info->driver, sizeof info->driver))
        return false;
    info->on_host_cores = (type & CL_DEVICE_TYPE_CPU) != 0;
    info->type = info->on_host_cores ? "CPU" : type & CL_DEVICE_TYPE_GPU ? "GPU" : "accelerator";
    info->memory = limits.memory;
    info->largest_buffer = limits.largest_buffer;
    info->borrow_alignment = limits.shares_memory ? alignment_bits / 8 : 0;
    return true;
}

static int devices_list(cl_device_id ids[MOST_DEVICES])
{
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count;
    if (OCL_PRESERVING(clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count)) != CL_SUCCESS) return 0;
    cl_uint total = 0;
    for (cl_uint i = 0; i < ocl_least(platform_count, MOST_PLATFORMS) && total < MOST_DEVICES; i++) {
        cl_uint count, room = MOST_DEVICES - total;
        if (!OCL_PRESERVING(
                TWICE(clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, room, ids + total, &count))))
            total += (cl_uint)ocl_least(count, room);
    }
    return (int)total;
}

int ocl_platform_discover(weft_device_info *found, int capacity)
{
    if (drivers_belong_to_parent()) return 0;
    pthread_mutex_lock(&listed_lock);
    int total = devices_list(listed), count = 0;
    for (int i = 0; i < total; i++) {
        weft_device_info info = {0};
        if (!OCL_PRESERVING(info_read(listed[i], &info))) continue;
        if (count < capacity) found[count] = info;
        listed[count++] = listed[i];
    }
    listed_count = count;
    pthread_mutex_unlock(&listed_lock);
    return count < capacity ? count : capacity;
}

static int identity_read(ocl_device *device, cl_platform_id platform)
{
    static const cl_device_info parts[] = {CL_DEVICE_VENDOR, CL_DEVICE_NAME, CL_DRIVER_VERSION};
    char part[LONGEST_STRING];
    int status = OCL_CALL(device, clGetDeviceInfo, device->id, CL_DEVICE_VERSION, sizeof part, part, NULL);
    if (status) return status;
    if (strncmp(part, "OpenCL 1.0", 10) == 0 || strncmp(part, "OpenCL 1.1", 10) == 0)
        return ocl_fail(device, WEFT_EDEVICE, "the device offers %s, and Weft needs OpenCL 1.2", part);
    ocl_text_print(&device->identity, "%s\n", part);

    status = OCL_CALL(device, clGetPlatformInfo, platform, CL_PLATFORM_VERSION, sizeof part, part, NULL);
    ocl_text_print(&device->identity, "%s\n", part);
    for (size_t i = 0; !status && i < sizeof parts / sizeof *parts; i++) {
        status = OCL_CALL(device, clGetDeviceInfo, device->id, parts[i], sizeof part, part, NULL);
        ocl_text_print(&device->identity, "%s\n", part);
    }
    return !status && device->identity.failed ? ocl_fail_memory(device) : status;
}

int ocl_platform_describe(ocl_device *device, int index, cl_platform_id *platform)
{
    if (drivers_belong_to_parent())
        return ocl_fail(device, WEFT_EDEVICE, "OpenCL cannot be used in a process forked after it started");
    pthread_mutex_lock(&listed_lock);
    device->id = index >= 0 && index < listed_count ? listed[index] : NULL;
    pthread_mutex_unlock(&listed_lock);
    if (!device->id) return ocl_fail(device, WEFT_EDEVICE, "there is no OpenCL device %d", index);

    cl_bool little_endian;
    cl_int code = limits_read(device->id, &device->limits);
    if (!code) code = DEVICE_READ(device->id, CL_DEVICE_ENDIAN_LITTLE, little_endian);
    if (!code) code = clGetDeviceInfo(device->id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), platform, NULL);
    if (code) return ocl_fail_call(device, "clGetDeviceInfo", code);
    if (!little_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
        return ocl_fail(device, WEFT_EDEVICE, "the device's byte order is not the host's");
    return identity_read(device, *platform);
}
