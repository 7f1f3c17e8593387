#include "supplement.h"

#include <stdlib.h>
#include <string.h>

/* What the probe writes for each parameter. The classes are those of __builtin_classify_type. */
typedef struct measure {
    cl_ulong size, alignment, type_class;
} measure;

enum { CLASS_INTEGER = 1, CLASS_ENUMERATION = 3, CLASS_REAL = 8 };

static bool parameter_needs_probe(const ocl_parameter *parameter)
{
    return !parameter->type.size && parameter->space != OCL_LOCAL && parameter->space != OCL_OPAQUE &&
           !strpbrk(parameter->type.name, "([*");
}

static void probe_write(const ocl_signatures *all, ocl_text *out)
{
    size_t count = 0;
    for (size_t i = 0; i < OCL_COUNT(&all->parameters, ocl_parameter); i++) {
        const ocl_parameter *parameter = &OCL_ITEMS(&all->parameters, ocl_parameter)[i];
        if (!parameter_needs_probe(parameter)) continue;
        if (!count++) ocl_text_print(out, "\n__kernel void weft_probe(__global ulong *weft_out) {\n");
        ocl_text_print(out,
                       "{ typedef %s weft_type; struct weft_pair { char weft_a; weft_type weft_b; };\n"
                       "weft_out[0] = sizeof(weft_type);\n"
                       "weft_out[1] = sizeof(struct weft_pair) - sizeof(weft_type);\n"
                       "#ifdef __clang__\n"
                       "weft_out[2] = __builtin_classify_type(*(__global weft_type *)weft_out);\n"
                       "#else\n"
                       "weft_out[2] = 0;\n"
                       "#endif\n"
                       "weft_out += 3; }\n",
                       parameter->type.name);
    }
    if (count) ocl_text_print(out, "}\n");
}

static int probe_run(ocl_device *device, cl_program program, measure *measures, size_t count)
{
    cl_int code;
    cl_kernel kernel = clCreateKernel(program, "weft_probe", &code);
    if (code) return ocl_fail_call(device, "clCreateKernel", code);
    size_t one = 1, bytes = count * sizeof *measures;
    cl_mem mem = clCreateBuffer(device->context, CL_MEM_WRITE_ONLY, bytes, NULL, &code);
    int status = ocl_check(device, "clCreateBuffer", code);
    if (!status) status = OCL_CALL(device, clSetKernelArg, kernel, 0, sizeof(cl_mem), &mem);
    cl_event event = NULL;
    if (!status)
        status = OCL_CALL(device, clEnqueueNDRangeKernel, device->service, kernel, 1, NULL, &one, &one, 0,
                          NULL, &event);
    /* Waited for apart, since a read behind a failed kernel might never end. */
    if (!status) status = OCL_CALL(device, clWaitForEvents, 1, &event);
    if (!status)
        status = OCL_CALL(device, clEnqueueReadBuffer, device->service, mem, CL_TRUE, 0, bytes, measures, 0,
                          NULL, NULL);
    if (status && event) ocl_device_renew_service(device);
    if (event) clReleaseEvent(event);
    if (mem) clReleaseMemObject(mem);
    clReleaseKernel(kernel);
    return status;
}

static void type_complete(ocl_type *type, const measure *m)
{
    type->size = type->component_size = (size_t)m->size;
    type->alignment = (size_t)m->alignment;
    if (m->type_class == CLASS_REAL) type->kind = WEFT_TYPE_FLOAT;
    if (m->type_class >= CLASS_INTEGER && m->type_class <= CLASS_ENUMERATION) type->kind = WEFT_TYPE_SIGNED;
}

static int probe_apply(ocl_device *device, cl_program program, ocl_signatures *all)
{
    ocl_parameter *parameters = OCL_ITEMS(&all->parameters, ocl_parameter);
    size_t total = OCL_COUNT(&all->parameters, ocl_parameter), count = 0;
    for (size_t i = 0; i < total; i++) count += parameter_needs_probe(&parameters[i]);
    if (!count) return WEFT_OK;
    measure *measures = calloc(count, sizeof *measures);
    if (!measures) return ocl_fail_memory(device);
    int status = probe_run(device, program, measures, count);
    for (size_t i = 0, next = 0; !status && i < total; i++)
        if (parameter_needs_probe(&parameters[i])) type_complete(&parameters[i].type, &measures[next++]);
    free(measures);
    return status;
}

/* Calling a kernel that has local variables is implementation-defined. */
static bool kernel_needs_wrapper(const ocl_signatures *all, const ocl_signature *signature)
{
    if (signature->local_bytes) return false;
    const ocl_parameter *parameters = ocl_signature_parameters(all, signature);
    bool needed = false;
    for (size_t i = 0; i < signature->count; i++) {
        if (parameters[i].space == OCL_OPAQUE) return false;
        needed |= ocl_parameter_is_buffer(&parameters[i]) && !parameters[i].shifted;
    }
    return needed;
}

static const char *space_spelling(const ocl_parameter *parameter)
{
    return parameter->space == OCL_CONSTANT ? "__constant" : "__global";
}

static void wrapper_write(const ocl_signature *signature, const ocl_parameter *parameters, ocl_text *out)
{
    const size_t *group = signature->required_group;
    ocl_text_print(out, "\n__kernel ");
    if (group[0])
        ocl_text_print(out, "__attribute__((reqd_work_group_size(%zu, %zu, %zu))) ", group[0], group[1],
                       group[2]);
    ocl_text_print(out, "void " OCL_WRAPPER_NAME, signature->name);
    for (size_t i = 0; i < signature->count; i++) {
        const ocl_parameter *p = &parameters[i];
        ocl_text_print(out, i ? ", " : "(");
        if (ocl_parameter_is_buffer(p))
            ocl_text_print(out, "%s %schar *weft_%zu, ulong weft_at_%zu", space_spelling(p),
                           p->read_only ? "const " : "", i, i);
        else
            ocl_text_print(out, p->space == OCL_LOCAL ? "__local %s *weft_%zu" : "%s weft_%zu", p->type.name,
                           i);
    }
    ocl_text_print(out, ")\n{ %s", signature->name);
    for (size_t i = 0; i < signature->count; i++) {
        const ocl_parameter *p = &parameters[i];
        ocl_text_print(out, i ? ", " : "(");
        if (ocl_parameter_is_buffer(p))
            ocl_text_print(out, "(%s void *)(weft_%zu + weft_at_%zu)", space_spelling(p), i, i);
        else
            ocl_text_print(out, "weft_%zu", i);
        if (p->shifted) ocl_text_print(out, ", 0");
    }
    ocl_text_print(out, "); }\n");
}

void ocl_supplement_write(const ocl_signatures *all, ocl_text *supplement)
{
    probe_write(all, supplement);
    for (size_t i = 0; i < OCL_COUNT(&all->kernels, ocl_signature); i++) {
        const ocl_signature *signature = &OCL_ITEMS(&all->kernels, ocl_signature)[i];
        if (kernel_needs_wrapper(all, signature))
            wrapper_write(signature, ocl_signature_parameters(all, signature), supplement);
    }
}

int ocl_supplement_apply(ocl_device *device, cl_program program, ocl_signatures *all)
{
    for (size_t i = 0; i < OCL_COUNT(&all->kernels, ocl_signature); i++) {
        ocl_signature *signature = &OCL_ITEMS(&all->kernels, ocl_signature)[i];
        signature->wrapped = kernel_needs_wrapper(all, signature);
        ocl_parameter *parameters = ocl_signature_parameters(all, signature);
        for (size_t j = 0; signature->wrapped && j < signature->count; j++)
            parameters[j].shifted = ocl_parameter_is_buffer(&parameters[j]);
    }
    return probe_apply(device, program, all);
}
