/* A device's programs, each built at most once, and the kernels in them. */
#ifndef WEFT_OPENCL_PROGRAM_H
#define WEFT_OPENCL_PROGRAM_H

#include "signature.h"

/* What an argument of a cl_kernel was last set to, so that it is not set again. */
typedef struct ocl_binding {
    uint64_t words[4];
    size_t size; /* 0 if unknown */
} ocl_binding;

/* A kernel that can be launched. It lives as long as the device. */
typedef struct ocl_entry {
    struct ocl_entry *next;
    cl_kernel handle;
    const ocl_signature *signature;
    const ocl_parameter *parameters;
    size_t largest_group;
    ocl_binding bindings[]; /* one for each parameter and offset */
} ocl_entry;

/* Finds the entry point of a version that has a name, and source or a file. */
int ocl_programs_find(ocl_device *device, const weft_version *version, ocl_entry **entry);
void ocl_programs_close(ocl_device *device);

#endif
