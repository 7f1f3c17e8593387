/* Loading a policy from a shared object. */
#ifndef WEFT_BASE_PLUGIN_H
#define WEFT_BASE_PLUGIN_H

#include <weft/scheduler.h>

/* The policy stays loaded for good. If it is NULL, weft_error() says what is wrong with the file. */
const weft_policy *plugin_load(const char *path);

#endif
