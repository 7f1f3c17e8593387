/* Buffers, and the commands that move their bytes. */
#include "state.h"

#include <unistd.h>

enum { MOST_MAPPINGS = 256 };

/* Of pinned buffers only. */
static struct mapping {
    cl_mem buffer;
    uintptr_t start, end;
} mappings[MOST_MAPPINGS];
static size_t mapping_count;

void mappings_forget(cl_mem buffer, const void *address)
{
    LOCKED;
    for (size_t i = mapping_count; i--;)
        if (mappings[i].buffer == buffer && (!address || mappings[i].start == (uintptr_t)address))
            mappings[i] = mappings[--mapping_count];
}

static bool address_is_pageable(const void *address)
{
    LOCKED;
    for (size_t i = 0; i < mapping_count; i++)
        if (mappings[i].start <= (uintptr_t)address && (uintptr_t)address < mappings[i].end) return false;
    return true;
}

static const object *newest_wrapper;

static void wrapper_check(object *o)
{
    if (o->kind != KIND_BUFFER || o == newest_wrapper || !o->as_buffer.wrapped) return;
    if (o->as_buffer.wrapped < newest_wrapper->as_buffer.wrapped + newest_wrapper->as_buffer.size &&
        newest_wrapper->as_buffer.wrapped < o->as_buffer.wrapped + o->as_buffer.size)
        rule_break(0, "two buffers wrap the same host memory");
}

/* On a device that shares the host's memory, such a transfer moves nothing. */
static bool is_in_place(cl_mem handle, size_t offset, const void *host)
{
    LOCKED;
    const object *buffer = object_peek(handle, KIND_BUFFER);
    return settings.unified && buffer && buffer->as_buffer.wrapped + offset == (uintptr_t)host;
}

static cl_mem CL_API_CALL buffer_create(cl_context handle, cl_mem_flags flags, size_t size, void *host,
                                        cl_int *wanted)
{
    bool wraps = flags & CL_MEM_USE_HOST_PTR;
    uint64_t delay_us = wraps ? gpu_layer_get().wrap_us : 0;
    if (delay_us) usleep(delay_us);
    LOCKED;
    object *context;
    cl_int code = object_admit(handle, KIND_CONTEXT, &context);
    if (!code && size > device_largest_buffer()) code = CL_INVALID_BUFFER_SIZE;
    if (wraps) flags ^= CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
    cl_mem made = code ? NULL : driver->clCreateBuffer(handle, flags, size, host, &code);
    if (made) {
        object *buffer = object_add(made, KIND_BUFFER, context);
        buffer->as_buffer.size = size;
        buffer->as_buffer.pinned = (flags & CL_MEM_ALLOC_HOST_PTR) != 0;
        if ((flags & CL_MEM_COPY_HOST_PTR) && !(wraps && settings.unified)) counts.uploaded += size;
        if (wraps) {
            buffer->as_buffer.wrapped = (uintptr_t)host;
            newest_wrapper = buffer;
            objects_visit(wrapper_check);
        }
    }
    return creation_end(made, code, wanted);
}

static cl_mem CL_API_CALL sub_buffer_create(cl_mem handle, cl_mem_flags flags, cl_buffer_create_type type,
                                            const void *info, cl_int *wanted)
{
    LOCKED;
    const cl_buffer_region *region = info;
    object *parent;
    cl_int code = object_admit(handle, KIND_BUFFER, &parent);
    if (!code && region->origin % settings.alignment)
        code =
            rule_break(CL_MISALIGNED_SUB_BUFFER_OFFSET, "a sub-buffer is misaligned, at %zu", region->origin);
    cl_mem made = code ? NULL : driver->clCreateSubBuffer(handle, flags, type, info, &code);
    if (made) {
        object *buffer = object_add(made, KIND_BUFFER, parent->context);
        buffer->as_buffer.size = region->size;
        buffer->as_buffer.parent = object_hold(parent);
    }
    return creation_end(made, code, wanted);
}

#define USES(...)                              \
    .uses = (const buffer_use[]){__VA_ARGS__}, \
    .use_count = sizeof((buffer_use[]){__VA_ARGS__}) / sizeof(buffer_use)
#define TRANSFER(direction, total, writes, bytes)                                                          \
    COMMAND(.blocking = blocking, .engine = (direction), USES({buffer, writes}), .counter = &counts.total, \
            .amount = (bytes), .pageable = address_is_pageable(host))
#define UPLOAD(bytes) TRANSFER(ENGINE_UPLOAD, uploaded, true, bytes)
#define DOWNLOAD(bytes) TRANSFER(ENGINE_DOWNLOAD, downloaded, false, bytes)
#define COPY(bytes)                                                                              \
    COMMAND(.engine = ENGINE_KERNEL, USES({from, false}, {to, true}), .counter = &counts.copied, \
            .amount = (bytes))

static cl_int CL_API_CALL run_write(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                                    size_t size, const void *host, WAIT_PARAMETERS)
{
    command c = UPLOAD(is_in_place(buffer, offset, host) ? 0 : size);
    return COMMAND_RUN(c, clEnqueueWriteBuffer, buffer, CL_FALSE, offset, size, host);
}

static cl_int CL_API_CALL run_read(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                                   size_t size, void *host, WAIT_PARAMETERS)
{
    command c = DOWNLOAD(is_in_place(buffer, offset, host) ? 0 : size);
    return COMMAND_RUN(c, clEnqueueReadBuffer, buffer, CL_FALSE, offset, size, host);
}

static cl_int CL_API_CALL run_copy(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                                   size_t to_offset, size_t size, WAIT_PARAMETERS)
{
    command c = COPY(size);
    return COMMAND_RUN(c, clEnqueueCopyBuffer, from, to, from_offset, to_offset, size);
}

static cl_int pitch_check(const size_t *region, size_t row, size_t slice)
{
    if (!row) row = region[0];
    if (!row || !slice || (slice % row == 0 && slice >= row * region[1])) return CL_SUCCESS;
    return rule_break(CL_INVALID_VALUE, "a slice pitch of %zu does not suit %zu rows of pitch %zu", slice,
                      region[1], row);
}

/* All three calls name one end first and then the other. */
#define RECTANGLE_PARAMETERS                                                                            \
    const size_t *a_origin, const size_t *b_origin, const size_t *region, size_t a_row, size_t a_slice, \
        size_t b_row, size_t b_slice
#define RECTANGLE a_origin, b_origin, region, a_row, a_slice, b_row, b_slice
#define RECTANGLE_BYTES (region[0] * region[1] * region[2])
#define RECTANGLE_CHECK (pitch_check(region, a_row, a_slice) ?: pitch_check(region, b_row, b_slice))

static cl_int CL_API_CALL rectangle_write(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                          RECTANGLE_PARAMETERS, const void *host, WAIT_PARAMETERS)
{
    command c = UPLOAD(RECTANGLE_BYTES);
    return RECTANGLE_CHECK ?: COMMAND_RUN(c, clEnqueueWriteBufferRect, buffer, CL_FALSE, RECTANGLE, host);
}

static cl_int CL_API_CALL rectangle_read(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                         RECTANGLE_PARAMETERS, void *host, WAIT_PARAMETERS)
{
    command c = DOWNLOAD(RECTANGLE_BYTES);
    return RECTANGLE_CHECK ?: COMMAND_RUN(c, clEnqueueReadBufferRect, buffer, CL_FALSE, RECTANGLE, host);
}

static cl_int CL_API_CALL rectangle_copy(cl_command_queue queue, cl_mem from, cl_mem to, RECTANGLE_PARAMETERS,
                                         WAIT_PARAMETERS)
{
    command c = COPY(RECTANGLE_BYTES);
    return RECTANGLE_CHECK ?: COMMAND_RUN(c, clEnqueueCopyBufferRect, from, to, RECTANGLE);
}

static cl_int CL_API_CALL buffer_fill(cl_command_queue queue, cl_mem buffer, const void *pattern,
                                      size_t pattern_size, size_t offset, size_t size, WAIT_PARAMETERS)
{
    command c = COMMAND(.engine = ENGINE_KERNEL, USES({buffer, true}));
    return COMMAND_RUN(c, clEnqueueFillBuffer, buffer, pattern, pattern_size, offset, size);
}

static cl_int CL_API_CALL buffers_migrate(cl_command_queue queue, cl_uint count, const cl_mem *buffers,
                                          cl_mem_migration_flags flags, WAIT_PARAMETERS)
{
    buffer_use uses[MOST_ARGUMENTS];
    if (count > MOST_ARGUMENTS) return CL_OUT_OF_RESOURCES;
    for (cl_uint i = 0; i < count; i++) uses[i] = (buffer_use){buffers[i], true};
    command c = COMMAND(.engine = ENGINE_NONE, .uses = uses, .use_count = count);
    return COMMAND_RUN(c, clEnqueueMigrateMemObjects, count, buffers, flags);
}

static void *CL_API_CALL buffer_map(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                    cl_map_flags flags, size_t offset, size_t size, WAIT_PARAMETERS,
                                    cl_int *wanted)
{
    command c = COMMAND(.blocking = blocking, .engine = ENGINE_NONE, USES({buffer, flags != CL_MAP_READ}));
    cl_int code = command_begin(&c);
    if (code) return creation_end(NULL, code, wanted);
    void *address = driver->clEnqueueMapBuffer(queue, buffer, CL_FALSE, flags, offset, size, wait_count,
                                               waits, &c.event, &code);
    if (!code && object_peek(buffer, KIND_BUFFER)->as_buffer.pinned && mapping_count < MOST_MAPPINGS)
        mappings[mapping_count++] = (struct mapping){buffer, (uintptr_t)address, (uintptr_t)address + size};
    code = command_end(&c, code);
    return creation_end(code ? NULL : address, code, wanted);
}

static cl_int CL_API_CALL buffer_unmap(cl_command_queue queue, cl_mem buffer, void *address, WAIT_PARAMETERS)
{
    mappings_forget(buffer, address);
    command c = COMMAND(.engine = ENGINE_NONE, USES({buffer, false}));
    return COMMAND_RUN(c, clEnqueueUnmapMemObject, buffer, address);
}

void buffers_hook(cl_icd_dispatch *table)
{
    table->clCreateBuffer = buffer_create;
    table->clCreateSubBuffer = sub_buffer_create;
    table->clEnqueueWriteBuffer = run_write;
    table->clEnqueueReadBuffer = run_read;
    table->clEnqueueCopyBuffer = run_copy;
    table->clEnqueueWriteBufferRect = rectangle_write;
    table->clEnqueueReadBufferRect = rectangle_read;
    table->clEnqueueCopyBufferRect = rectangle_copy;
    table->clEnqueueFillBuffer = buffer_fill;
    table->clEnqueueMigrateMemObjects = buffers_migrate;
    table->clEnqueueMapBuffer = buffer_map;
    table->clEnqueueUnmapMemObject = buffer_unmap;
}
