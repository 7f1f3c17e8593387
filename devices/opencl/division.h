/* In OpenCL, an integer division by zero gives some value and no exception. A driver that runs kernels on the
 * host's cores needs a handler of SIGFPE for that, which would hide the program's own divisions. So the
 * handler is in place only while commands are in flight, and is called only on the driver's threads. */
#ifndef WEFT_OPENCL_DIVISION_H
#define WEFT_OPENCL_DIVISION_H

#include "device.h"

#include <signal.h>

/* A driver's threads inherit a mask that has this signal and not SIGFPE, which tells them from others. */
enum { OCL_DRIVER_MARK = SIGSYS };

/* A driver has installed this, and it has been taken out again. */
void ocl_division_adopt(const struct sigaction *action);
/* Before a launch, and once the device's kernels have ended. Both may be repeated. */
void ocl_division_cover(ocl_device *device);
void ocl_division_uncover(ocl_device *device);

#endif
