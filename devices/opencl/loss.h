/* Giving a device up. A failed command may take its whole context with it, so any one loses the device. */
#ifndef WEFT_OPENCL_LOSS_H
#define WEFT_OPENCL_LOSS_H

#include "device.h"

/* Loses the device, with its current error as the reason, and returns as ocl_loss_error once the driver
 * has stopped touching the user's memory. */
int ocl_loss_declare(ocl_device *device);

/* Sets the error to the reason for the loss, and returns WEFT_EDEVICE. */
int ocl_loss_error(ocl_device *device);

/* Returns the status of a call, unless its failure turns out to be the loss of the device. */
int ocl_loss_diagnose(ocl_device *device, int status);
/* For a failed step of a command that it is too late to refuse: whether to try it again. If not, the device
 * is lost. `failures` starts at 0. */
bool ocl_loss_insist(ocl_device *device, int *failures);

#endif
