/* The only way from the runtime to policies and back ends. scheduler/ and devices/ define these. */
#ifndef WEFT_BUILTINS_H
#define WEFT_BUILTINS_H

#include <weft/device.h>
#include <weft/scheduler.h>

/* Ends with NULL. The first is the default. */
extern const weft_policy *const builtin_policies[];

extern const weft_backend *const builtin_host_backend;
/* A simulation replaces it while the runtime is down. */
extern const weft_backend *builtin_device_backend;

#endif
