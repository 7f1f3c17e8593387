/* What a kernel takes, by the compiler's account. The records hold no pointers: the cache keeps them as
 * they are, since a program made from a binary need not be able to tell. */
#ifndef WEFT_OPENCL_SIGNATURE_H
#define WEFT_OPENCL_SIGNATURE_H

#include "../device.h"

enum ocl_space { OCL_VALUE, OCL_GLOBAL, OCL_CONSTANT, OCL_LOCAL, OCL_OPAQUE /* an image or a sampler */ };

/* Of a value, or of what a pointer points to. */
typedef struct ocl_type {
    char name[96];
    size_t size; /* 0 if unknown */
    size_t alignment;
    enum weft_type kind; /* of a scalar, or of a vector's components */
    size_t component_size;
} ocl_type;

typedef struct ocl_parameter {
    char name[64];
    ocl_type type;
    enum ocl_space space;
    bool read_only;
    bool shifted; /* an offset follows it, which has no record of its own */
} ocl_parameter;

typedef struct ocl_signature {
    char name[256];
    size_t first, count;      /* in the program's parameters */
    size_t required_group[3]; /* zeros if it takes any */
    size_t local_bytes;       /* of its own variables */
    bool wrapped;             /* it is launched through OCL_WRAPPER_NAME */
} ocl_signature;

#define OCL_WRAPPER_NAME "weft_entry_%s"

/* All the kernels of a program. */
typedef struct ocl_signatures {
    ocl_text kernels, parameters;
} ocl_signatures;

static inline bool ocl_parameter_is_buffer(const ocl_parameter *parameter)
{
    return parameter->space == OCL_GLOBAL || parameter->space == OCL_CONSTANT;
}

static inline ocl_parameter *ocl_signature_parameters(const ocl_signatures *all,
                                                      const ocl_signature *signature)
{
    return signature->count ? OCL_ITEMS(&all->parameters, ocl_parameter) + signature->first : NULL;
}

/* The program was built from source, with -cl-kernel-arg-info. Only built-in types get their sizes. */
int ocl_signatures_read(ocl_device *device, cl_program program, ocl_signatures *all);
void ocl_signatures_free(ocl_signatures *all);

#endif
