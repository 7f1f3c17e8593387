#include "cpu/cpu.h"
#include "opencl/opencl.h"

const weft_backend *const builtin_host_backend = &cpu_backend;
const weft_backend *builtin_device_backend = &opencl_backend;
