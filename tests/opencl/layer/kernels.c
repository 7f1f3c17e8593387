/* Programs, kernels and launches. */
#include "state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DESCRIBE_OPTION "-cl-kernel-arg-info"

static cl_program CL_API_CALL program_from_source(cl_context handle, cl_uint count, const char **strings,
                                                  const size_t *sizes, cl_int *wanted)
{
    LOCKED;
    object *context;
    cl_int code = object_admit(handle, KIND_CONTEXT, &context);
    cl_program made = code ? NULL : driver->clCreateProgramWithSource(handle, count, strings, sizes, &code);
    if (made) object_add(made, KIND_PROGRAM, context);
    return creation_end(made, code, wanted);
}

static cl_program CL_API_CALL program_from_binary(cl_context handle, cl_uint count, const cl_device_id *ids,
                                                  const size_t *sizes, const unsigned char **binaries,
                                                  cl_int *results, cl_int *wanted)
{
    LOCKED;
    object *context;
    cl_int code = object_admit(handle, KIND_CONTEXT, &context);
    cl_program made =
        code ? NULL : driver->clCreateProgramWithBinary(handle, count, ids, sizes, binaries, results, &code);
    if (made) object_add(made, KIND_PROGRAM, context)->as_code.from_binary = true;
    return creation_end(made, code, wanted);
}

static cl_int build_admit(cl_program handle, const char *options)
{
    LOCKED;
    object *program;
    cl_int code = callback_forbid("clBuildProgram");
    if (!code) code = object_admit(handle, KIND_PROGRAM, &program);
    if (code) return code;
    *(program->as_code.from_binary ? &counts.binary_builds : &counts.builds) += 1;
    program->as_code.describes_arguments = !program->as_code.from_binary && strstr(options, DESCRIBE_OPTION);
    return CL_SUCCESS;
}

/* The layer always asks for the arguments' descriptions, for its own use. */
static cl_int CL_API_CALL program_build(cl_program handle, cl_uint count, const cl_device_id *ids,
                                        const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                                        void *data)
{
    if (!options) options = "";
    cl_int code = build_admit(handle, options);
    if (code) return code;
    char *extended;
    if (asprintf(&extended, "%s %s", options, strstr(options, DESCRIBE_OPTION) ? "" : DESCRIBE_OPTION) < 0)
        return CL_OUT_OF_HOST_MEMORY;
    code = driver->clBuildProgram(handle, count, ids, extended, notify, data);
    free(extended);
    return code;
}

static cl_int CL_API_CALL program_describe(cl_program handle, cl_program_info name, size_t size, void *value,
                                           size_t *needed)
{
    object *program;
    return object_admit(handle, KIND_PROGRAM, &program)
               ?: driver->clGetProgramInfo(handle, name, size, value, needed);
}

static cl_int CL_API_CALL build_describe(cl_program handle, cl_device_id id, cl_program_build_info name,
                                         size_t size, void *value, size_t *needed)
{
    object *program;
    return object_admit(handle, KIND_PROGRAM, &program)
               ?: driver->clGetProgramBuildInfo(handle, id, name, size, value, needed);
}

static void kernel_add(cl_kernel handle, const object *program)
{
    object *kernel = object_add(handle, KIND_KERNEL, program->context);
    kernel->as_code.describes_arguments = program->as_code.describes_arguments;
    kernel->as_code.arguments = memory_need(MOST_ARGUMENTS * sizeof *kernel->as_code.arguments);
}

static cl_kernel CL_API_CALL kernel_create(cl_program handle, const char *name, cl_int *wanted)
{
    LOCKED;
    object *program;
    cl_int code = object_admit(handle, KIND_PROGRAM, &program);
    cl_kernel made = code ? NULL : driver->clCreateKernel(handle, name, &code);
    if (made) kernel_add(made, program);
    return creation_end(made, code, wanted);
}

static cl_int CL_API_CALL kernels_create(cl_program handle, cl_uint room, cl_kernel *made, cl_uint *count)
{
    LOCKED;
    object *program;
    cl_uint total = 0;
    cl_int code = object_admit(handle, KIND_PROGRAM, &program);
    if (!code) code = driver->clCreateKernelsInProgram(handle, room, made, &total);
    for (cl_uint i = 0; !code && made && i < total; i++) kernel_add(made[i], program);
    if (count) *count = total;
    return code;
}

static cl_int CL_API_CALL kernel_describe(cl_kernel handle, cl_kernel_info name, size_t size, void *value,
                                          size_t *needed)
{
    object *kernel;
    return object_admit(handle, KIND_KERNEL, &kernel)
               ?: driver->clGetKernelInfo(handle, name, size, value, needed);
}

static cl_int CL_API_CALL argument_describe(cl_kernel handle, cl_uint index, cl_kernel_arg_info name,
                                            size_t size, void *value, size_t *needed)
{
    LOCKED;
    object *kernel;
    cl_int code = object_admit(handle, KIND_KERNEL, &kernel);
    if (!code && !kernel->as_code.describes_arguments) code = CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
    return code ?: driver->clGetKernelArgInfo(handle, index, name, size, value, needed);
}

static cl_int CL_API_CALL group_describe(cl_kernel handle, cl_device_id id, cl_kernel_work_group_info name,
                                         size_t size, void *value, size_t *needed)
{
    LOCKED;
    object *kernel;
    cl_int code = object_admit(handle, KIND_KERNEL, &kernel);
    if (!code) code = driver->clGetKernelWorkGroupInfo(handle, id, name, size, value, needed);
    if (!code && value && name == CL_KERNEL_WORK_GROUP_SIZE) *(size_t *)value = settings.largest_group;
    return code;
}

/* Where the driver cannot describe an argument, a value that is a buffer's handle counts as read. */
static struct kernel_argument argument_classify(cl_kernel handle, cl_uint index, size_t size,
                                                const void *value)
{
    cl_mem buffer = NULL;
    if (value && size == sizeof(cl_mem)) memcpy(&buffer, value, size);
    cl_kernel_arg_address_qualifier address = CL_KERNEL_ARG_ADDRESS_GLOBAL;
    cl_kernel_arg_type_qualifier type = CL_KERNEL_ARG_TYPE_CONST;
    if (!buffer || !object_peek(buffer, KIND_BUFFER)) return (struct kernel_argument){0};
    driver->clGetKernelArgInfo(handle, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof address, &address,
                               NULL);
    driver->clGetKernelArgInfo(handle, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof type, &type, NULL);
    if (address == CL_KERNEL_ARG_ADDRESS_PRIVATE) return (struct kernel_argument){0};
    bool constant = address == CL_KERNEL_ARG_ADDRESS_CONSTANT;
    return (struct kernel_argument){buffer, !constant && !(type & CL_KERNEL_ARG_TYPE_CONST), constant};
}

static cl_int CL_API_CALL argument_set(cl_kernel handle, cl_uint index, size_t size, const void *value)
{
    LOCKED;
    object *kernel;
    cl_int code = object_admit(handle, KIND_KERNEL, &kernel);
    if (!code)
        code = index < MOST_ARGUMENTS ? driver->clSetKernelArg(handle, index, size, value)
                                      : CL_INVALID_ARG_INDEX;
    if (code) return code;
    counts.arguments_set++;
    kernel->as_code.arguments[index] = argument_classify(handle, index, size, value);
    return CL_SUCCESS;
}

static cl_int geometry_check(cl_uint dimensions, const size_t *grid, const size_t *group)
{
    size_t items = 1;
    for (cl_uint d = 0; d < dimensions; d++) {
        if (!grid[d]) return rule_break(CL_INVALID_GLOBAL_WORK_SIZE, "the grid is empty");
        if (!group) continue;
        if (!group[d] || grid[d] % group[d])
            return rule_break(CL_INVALID_WORK_GROUP_SIZE, "a work-group of %zu does not divide a grid of %zu",
                              group[d], grid[d]);
        items *= group[d];
    }
    if (items <= settings.largest_group) return CL_SUCCESS;
    return rule_break(CL_INVALID_WORK_GROUP_SIZE, "a work-group of %zu is too large", items);
}

static cl_int launch_check(cl_kernel handle, buffer_use *uses, size_t *use_count)
{
    object *kernel;
    cl_int code = object_find(handle, KIND_KERNEL, &kernel);
    if (code) return code;
    cl_ulong local = 0;
    driver->clGetKernelWorkGroupInfo(handle, kernel->context->as_context.device->id, CL_KERNEL_LOCAL_MEM_SIZE,
                                     sizeof local, &local, NULL);
    if (local > LOCAL_BYTES) return rule_break(CL_OUT_OF_RESOURCES, "a kernel has too much local memory");
    for (size_t i = 0; i < MOST_ARGUMENTS; i++) {
        const struct kernel_argument *argument = &kernel->as_code.arguments[i];
        if (!argument->buffer) continue;
        const object *buffer = object_peek(argument->buffer, KIND_BUFFER);
        if (buffer && argument->constant && buffer->as_buffer.size > CONSTANT_BYTES)
            return rule_break(CL_OUT_OF_RESOURCES, "a constant buffer is too large");
        uses[(*use_count)++] = (buffer_use){argument->buffer, argument->writes};
    }
    return CL_SUCCESS;
}

static cl_int CL_API_CALL kernel_launch(cl_command_queue queue, cl_kernel handle, cl_uint dimensions,
                                        const size_t *offset, const size_t *grid, const size_t *group,
                                        WAIT_PARAMETERS)
{
    LOCKED;
    buffer_use uses[MOST_ARGUMENTS];
    command c = COMMAND(.engine = ENGINE_KERNEL, .uses = uses, .counter = &counts.launches, .amount = 1);
    cl_int code = geometry_check(dimensions, grid, group) ?: launch_check(handle, uses, &c.use_count);
    return code ?: COMMAND_RUN(c, clEnqueueNDRangeKernel, handle, dimensions, offset, grid, group);
}

static cl_int CL_API_CALL task_launch(cl_command_queue queue, cl_kernel handle, WAIT_PARAMETERS)
{
    const size_t one = 1;
    return kernel_launch(queue, handle, 1, NULL, &one, &one, wait_count, waits, event);
}

static cl_int CL_API_CALL native_launch(cl_command_queue queue, void(CL_CALLBACK *function)(void *),
                                        void *data, size_t size, cl_uint count, const cl_mem *buffers,
                                        const void **places, WAIT_PARAMETERS)
{
    command c = COMMAND(.engine = ENGINE_KERNEL, .counter = &counts.launches, .amount = 1);
    return COMMAND_RUN(c, clEnqueueNativeKernel, function, data, size, count, buffers, places);
}

void kernels_hook(cl_icd_dispatch *table)
{
    table->clCreateProgramWithSource = program_from_source;
    table->clCreateProgramWithBinary = program_from_binary;
    table->clBuildProgram = program_build;
    table->clGetProgramInfo = program_describe;
    table->clGetProgramBuildInfo = build_describe;
    table->clCreateKernel = kernel_create;
    table->clCreateKernelsInProgram = kernels_create;
    table->clGetKernelInfo = kernel_describe;
    table->clGetKernelArgInfo = argument_describe;
    table->clGetKernelWorkGroupInfo = group_describe;
    table->clSetKernelArg = argument_set;
    table->clEnqueueNDRangeKernel = kernel_launch;
    table->clEnqueueTask = task_launch;
    table->clEnqueueNativeKernel = native_launch;
}
