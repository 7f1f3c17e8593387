/* Choosing among a kernel's versions. */
#ifndef WEFT_OPENCL_VERSION_H
#define WEFT_OPENCL_VERSION_H

#include "generated.h"
#include "program/program.h"

typedef struct ocl_version {
    weft_version given; /* with its name filled in */
    ocl_needs needs;
    ocl_entry *finish; /* if it has partial results */
    ocl_entry *entry;  /* once its source is built */
    char *failure;     /* why it never will be */
    bool launched;
} ocl_version;

/* What a launch's memo points to: the kernel's device versions, in the order that they are tried. */
typedef struct ocl_versions {
    struct ocl_versions *next;
    int count;
    ocl_version at[];
} ocl_versions;

bool ocl_versions_support(const weft_kernel *kernel, bool has_grid);
/* The back end's `prepare`. If no version can run, the error is that of the first that another device
 * might take, or else of the first of all. */
int ocl_versions_choose(ocl_device *device, weft_launch *launch);
void ocl_versions_close(ocl_device *device);

#endif
