#ifndef WEFT_DEVICES_CPU_H
#define WEFT_DEVICES_CPU_H

#include <weft/device.h>

extern const weft_backend cpu_backend;

#endif
