#include "signature.h"

#include "../source/rewrite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 1024 };

static const struct scalar {
    const char *name;
    size_t size;
    enum weft_type kind;
} scalars[] = {
    {"char", 1, WEFT_TYPE_SIGNED},     {"uchar", 1, WEFT_TYPE_UNSIGNED}, {"short", 2, WEFT_TYPE_SIGNED},
    {"ushort", 2, WEFT_TYPE_UNSIGNED}, {"int", 4, WEFT_TYPE_SIGNED},     {"uint", 4, WEFT_TYPE_UNSIGNED},
    {"long", 8, WEFT_TYPE_SIGNED},     {"ulong", 8, WEFT_TYPE_UNSIGNED}, {"half", 2, WEFT_TYPE_FLOAT},
    {"float", 4, WEFT_TYPE_FLOAT},     {"double", 8, WEFT_TYPE_FLOAT},   {"void", 1, WEFT_TYPE_OTHER},
};

/* How many components' room a built-in type with that suffix takes, or 0. */
static size_t suffix_width(const char *suffix)
{
    static const struct {
        const char *suffix;
        size_t width;
    } widths[] = {{"", 1}, {"2", 2}, {"3", 4}, {"4", 4}, {"8", 8}, {"16", 16}};
    for (size_t i = 0; i < sizeof widths / sizeof *widths; i++)
        if (strcmp(suffix, widths[i].suffix) == 0) return widths[i].width;
    return 0;
}

static void type_parse(ocl_type *type, const char *spelling)
{
    size_t length = strlen(spelling);
    while (length && strchr("* ", spelling[length - 1])) length--;
    snprintf(type->name, sizeof type->name, "%.*s", (int)length, spelling);
    for (const struct scalar *s = scalars; s < scalars + sizeof scalars / sizeof *scalars; s++) {
        size_t stem = strlen(s->name);
        size_t width = strncmp(type->name, s->name, stem) == 0 ? suffix_width(type->name + stem) : 0;
        if (!width) continue;
        type->size = type->alignment = s->size * width;
        type->component_size = s->size;
        type->kind = s->kind;
    }
}

static enum ocl_space space_of(cl_kernel_arg_address_qualifier address, cl_kernel_arg_access_qualifier access,
                               const char *type)
{
    bool pointer = strchr(type, '*');
    if (!pointer && (access != CL_KERNEL_ARG_ACCESS_NONE || strcmp(type, "sampler_t") == 0))
        return OCL_OPAQUE;
    if (address == CL_KERNEL_ARG_ADDRESS_GLOBAL) return OCL_GLOBAL;
    if (address == CL_KERNEL_ARG_ADDRESS_CONSTANT) return OCL_CONSTANT;
    return address == CL_KERNEL_ARG_ADDRESS_LOCAL ? OCL_LOCAL : OCL_VALUE;
}

#define ARGUMENT_READ(what, into) clGetKernelArgInfo(kernel, index, what, sizeof(into), &(into), NULL)

static int parameter_read(ocl_device *device, cl_kernel kernel, cl_uint index, ocl_parameter *parameter)
{
    char name[LONGEST_NAME], type[LONGEST_NAME];
    cl_kernel_arg_address_qualifier address;
    cl_kernel_arg_access_qualifier access;
    cl_kernel_arg_type_qualifier qualifiers;
    cl_int code = ARGUMENT_READ(CL_KERNEL_ARG_NAME, name);
    if (!code) code = ARGUMENT_READ(CL_KERNEL_ARG_TYPE_NAME, type);
    if (!code) code = ARGUMENT_READ(CL_KERNEL_ARG_ADDRESS_QUALIFIER, address);
    if (!code) code = ARGUMENT_READ(CL_KERNEL_ARG_ACCESS_QUALIFIER, access);
    if (!code) code = ARGUMENT_READ(CL_KERNEL_ARG_TYPE_QUALIFIER, qualifiers);
    if (code) return ocl_fail_call(device, "clGetKernelArgInfo", code);

    snprintf(parameter->name, sizeof parameter->name, "%.*s", (int)sizeof parameter->name - 1, name);
    type_parse(&parameter->type, type);
    parameter->space = space_of(address, access, type);
    parameter->read_only = parameter->space == OCL_CONSTANT || (qualifiers & CL_KERNEL_ARG_TYPE_CONST);
    return WEFT_OK;
}

static int parameters_read(ocl_device *device, cl_kernel kernel, ocl_signature *signature,
                           ocl_text *parameters)
{
    cl_uint count;
    int status = OCL_CALL(device, clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    signature->first = OCL_COUNT(parameters, ocl_parameter);
    for (cl_uint index = 0; !status && index < count; index++) {
        ocl_parameter parameter;
        memset(&parameter, 0, sizeof parameter);
        status = parameter_read(device, kernel, index, &parameter);
        if (signature->count && strncmp(parameter.name, OCL_OFFSET_PREFIX, strlen(OCL_OFFSET_PREFIX)) == 0) {
            OCL_ITEMS(parameters, ocl_parameter)[signature->first + signature->count - 1].shifted = true;
            continue;
        }
        ocl_text_add(parameters, &parameter, sizeof parameter);
        if (parameters->failed) return ocl_fail_memory(device);
        signature->count++;
    }
    return status;
}

static int signature_read(ocl_device *device, cl_kernel kernel, ocl_signatures *all)
{
    ocl_signature signature;
    memset(&signature, 0, sizeof signature);
    char name[LONGEST_NAME];
    cl_ulong local_bytes;
    int status = OCL_CALL(device, clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    if (!status)
        status =
            OCL_CALL(device, clGetKernelWorkGroupInfo, kernel, device->id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                     sizeof signature.required_group, signature.required_group, NULL);
    if (!status)
        status = OCL_CALL(device, clGetKernelWorkGroupInfo, kernel, device->id, CL_KERNEL_LOCAL_MEM_SIZE,
                          sizeof local_bytes, &local_bytes, NULL);
    if (!status) status = parameters_read(device, kernel, &signature, &all->parameters);
    if (status) return status;
    snprintf(signature.name, sizeof signature.name, "%.*s", (int)sizeof signature.name - 1, name);
    signature.local_bytes = (size_t)local_bytes;
    ocl_text_add(&all->kernels, &signature, sizeof signature);
    return all->kernels.failed ? ocl_fail_memory(device) : WEFT_OK;
}

int ocl_signatures_read(ocl_device *device, cl_program program, ocl_signatures *all)
{
    size_t count;
    int status =
        OCL_CALL(device, clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS, sizeof count, &count, NULL);
    if (status || !count) return status;
    cl_kernel *kernels = calloc(count, sizeof(cl_kernel));
    if (!kernels) return ocl_fail_memory(device);
    status = OCL_CALL(device, clCreateKernelsInProgram, program, (cl_uint)count, kernels, NULL);
    size_t created = status ? 0 : count;
    for (size_t i = 0; i < created; i++) {
        if (!status) status = signature_read(device, kernels[i], all);
        clReleaseKernel(kernels[i]);
    }
    free(kernels);
    return status;
}

void ocl_signatures_free(ocl_signatures *all)
{
    ocl_text_free(&all->kernels);
    ocl_text_free(&all->parameters);
}
