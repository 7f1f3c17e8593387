#include "generated.h"

#include <stdlib.h>
#include <string.h>

static const struct ability {
    enum ocl_ability bit;
    const char *word, *description;
} abilities[] = {
    {OCL_DOUBLES, " doubles ", "doubles"},
    {OCL_FLOATS, " floats ", "floats with subnormal numbers, infinities and rounding to nearest"},
    {OCL_FLOAT_DIVISION, " float-division ", "correctly rounded division and square roots of floats"},
    {OCL_WIDE_ATOMICS, " wide-atomics ", "cl_khr_int64_base_atomics"},
};

int ocl_generated_open(ocl_device *device)
{
    cl_device_fp_config floats, exact = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
    size_t size;
    int status = OCL_CALL(device, clGetDeviceInfo, device->id, CL_DEVICE_SINGLE_FP_CONFIG, sizeof floats,
                          &floats, NULL);
    if (!status) status = OCL_CALL(device, clGetDeviceInfo, device->id, CL_DEVICE_EXTENSIONS, 0, NULL, &size);
    if (status) return status;
    char *extensions = calloc(1, size + 1);
    if (!extensions) return ocl_fail_memory(device);
    status = OCL_CALL(device, clGetDeviceInfo, device->id, CL_DEVICE_EXTENSIONS, size, extensions, NULL);
    /* A device that has doubles at all must round them as IEEE 754 says. */
    device->abilities = (strstr(extensions, "cl_khr_fp64") ? OCL_DOUBLES : 0) |
                        (strstr(extensions, "cl_khr_int64_base_atomics") ? OCL_WIDE_ATOMICS : 0) |
                        ((floats & exact) == exact ? OCL_FLOATS : 0) |
                        (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT ? OCL_FLOAT_DIVISION : 0);
    free(extensions);
    return status;
}

void ocl_generated_close(ocl_device *device)
{
    if (device->partials) clReleaseMemObject(device->partials);
}

static const char *line_find(const char *line, const char *word)
{
    return memmem(line, strcspn(line, "\n"), word, strlen(word));
}

ocl_needs ocl_needs_read(const char *source)
{
    if (!source || strncmp(source, WEFT_GENERATED_MARK, strlen(WEFT_GENERATED_MARK)) != 0)
        return (ocl_needs){0};
    const char *line = source + strlen(WEFT_GENERATED_MARK), *partials = line_find(line, " partials=");
    ocl_needs needs = {.is_generated = true, .keeps_groups = line_find(line, " groups ") != NULL};
    if (partials) needs.partial_bytes = strtoul(strchr(partials, '=') + 1, NULL, 10);
    for (size_t i = 0; i < sizeof abilities / sizeof *abilities; i++)
        if (line_find(line, abilities[i].word)) needs.abilities |= abilities[i].bit;
    return needs;
}

int ocl_needs_check(ocl_device *device, const ocl_needs *needs)
{
    /* A quotient or a root of floats that is found in double rounds to the right float. */
    unsigned offered = device->abilities | (device->abilities & OCL_DOUBLES ? OCL_FLOAT_DIVISION : 0);
    for (size_t i = 0; i < sizeof abilities / sizeof *abilities; i++)
        if (needs->abilities & ~offered & abilities[i].bit)
            return ocl_fail(device, WEFT_ELIMIT, "its generated kernel needs %s, which the device lacks",
                            abilities[i].description);
    return WEFT_OK;
}

void ocl_needs_print_options(const ocl_device *device, const ocl_needs *needs, ocl_text *options)
{
    if (needs->is_generated) ocl_text_print(options, " -DWEFT_LOCAL_BYTES=%zu", device->limits.local_memory);
    if (needs->abilities & OCL_FLOAT_DIVISION)
        ocl_text_print(options, device->abilities & OCL_FLOAT_DIVISION
                                    ? " -DWEFT_QUOTIENT=float -cl-fp32-correctly-rounded-divide-sqrt"
                                    : " -DWEFT_QUOTIENT=double");
}

int ocl_partials_reserve(ocl_device *device, size_t bytes)
{
    if (bytes <= device->partial_bytes) return WEFT_OK;
    cl_int code;
    cl_mem larger = clCreateBuffer(device->context, CL_MEM_READ_WRITE, bytes, NULL, &code);
    if (code) return ocl_fail_call(device, "clCreateBuffer", code);
    if (device->partials) clReleaseMemObject(device->partials);
    device->partials = larger;
    device->partial_bytes = bytes;
    return WEFT_OK;
}
