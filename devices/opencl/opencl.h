#ifndef WEFT_OPENCL_BACKEND_H
#define WEFT_OPENCL_BACKEND_H

#include <weft/device.h>

extern const weft_backend opencl_backend;

#endif
