/* What a version that weftcc has generated asks of the back end. <weft/device.h> lists its needs. */
#ifndef WEFT_OPENCL_GENERATED_H
#define WEFT_OPENCL_GENERATED_H

#include "device.h"

/* All zeros for a version written by hand. */
typedef struct ocl_needs {
    bool is_generated, keeps_groups;
    unsigned abilities;   /* enum ocl_ability */
    size_t partial_bytes; /* for each work-group; 0 if there is no finishing kernel */
} ocl_needs;

enum { OCL_PARTIALS_PARAMETERS = 2 };

/* Sets `device->abilities`. */
int ocl_generated_open(ocl_device *device);
void ocl_generated_close(ocl_device *device);

/* `source` may be NULL. */
ocl_needs ocl_needs_read(const char *source);
/* WEFT_ELIMIT if the device lacks one of the abilities. */
int ocl_needs_check(ocl_device *device, const ocl_needs *needs);
void ocl_needs_print_options(const ocl_device *device, const ocl_needs *needs, ocl_text *options);

/* Makes `device->partials` at least that large. Only the kernel queue uses it, and that runs in order, so one
 * buffer serves all launches. */
int ocl_partials_reserve(ocl_device *device, size_t bytes);

#endif
