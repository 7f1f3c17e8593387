/* Whether a task fits a kernel's signature, or else WEFT_EINVAL, and the device's limits, or else
 * WEFT_ELIMIT. */
#ifndef WEFT_OPENCL_FIT_H
#define WEFT_OPENCL_FIT_H

#include "version.h"

/* As clEnqueueNDRangeKernel takes it. */
typedef struct ocl_geometry {
    cl_uint dimensions;
    size_t grid[3];
    size_t group[3]; /* zeros leave it to the driver */
    bool empty;
} ocl_geometry;

int ocl_fit_arguments(ocl_device *device, const weft_launch *launch, const ocl_version *version);
/* Local memory, and the room for arguments. */
int ocl_fit_memory(ocl_device *device, const weft_launch *launch, const ocl_entry *entry);
int ocl_fit_geometry(ocl_device *device, const weft_launch *launch, const ocl_version *version,
                     ocl_geometry *geometry);

static inline bool ocl_grid_is_empty(const size_t grid[3])
{
    return !grid[0] || !grid[1] || !grid[2];
}

#endif
