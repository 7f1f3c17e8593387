/* Copies of the bytes that a kernel cannot take where they lie: it has no offset for them, they are not
 * aligned for its vectors, or their buffer is too large for a `constant` pointer. */
#ifndef WEFT_OPENCL_TEMPORARY_H
#define WEFT_OPENCL_TEMPORARY_H

#include "buffer.h"
#include "program/program.h"

static inline bool ocl_offset_suits(const ocl_parameter *parameter, size_t offset)
{
    size_t alignment = parameter->type.alignment;
    return !offset || (parameter->shifted && (!alignment || (offset & (alignment - 1)) == 0));
}

static inline bool ocl_temporary_is_needed(const ocl_device *device, const weft_argument *argument,
                                           const ocl_parameter *parameter)
{
    const ocl_buffer *buffer = argument->buffer;
    if (argument->kind != WEFT_ARGUMENT_BUFFER || !buffer) return false;
    return !ocl_offset_suits(parameter, argument->offset) ||
           (parameter->space == OCL_CONSTANT && buffer->size > device->limits.constant_buffer);
}

/* Edits `moved`, a copy of the launch's arguments, to name temporaries where they are needed. */
int ocl_temporaries_fill(ocl_device *device, const weft_launch *launch, const ocl_entry *entry,
                         weft_argument *moved);
int ocl_temporaries_write_back(ocl_device *device, const weft_launch *launch, const weft_argument *moved);
void ocl_temporaries_release(ocl_device *device, const weft_launch *launch, const weft_argument *moved);

#endif
