/* In place of backends.c, for a copy of the runtime whose tasks have neither devices nor workspaces. */
#include <weft/device.h>

const weft_backend *const builtin_host_backend;
const weft_backend *builtin_device_backend;
