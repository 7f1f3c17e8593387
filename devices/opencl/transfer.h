/* Copies as the driver makes them, each on the lane that its ends call for. */
#ifndef WEFT_OPENCL_TRANSFER_H
#define WEFT_OPENCL_TRANSFER_H

#include "buffer.h"

enum ocl_lane ocl_transfer_lane(const weft_copy *box);

/* Enqueues a result of ocl_box_piece as one command, after `after` and whatever its buffers require. */
int ocl_transfer_piece(ocl_device *device, const weft_copy *piece, ocl_marks after);

/* Enqueues any box. If it fails, the driver has finished with the box's host memory. */
int ocl_transfer_box(ocl_device *device, const weft_copy *box, ocl_marks after);

#endif
