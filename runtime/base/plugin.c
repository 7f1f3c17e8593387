#include "runtime/base/plugin.h"

#include "runtime/base/error.h"
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

static bool is_usable(const weft_policy *policy)
{
    if (!policy) {
        error_describe("it does not define weft_plugin_policy");
    } else if (policy->abi != WEFT_POLICY_ABI) {
        error_describe("it has ABI %u, and this library has %d; rebuild it", policy->abi, WEFT_POLICY_ABI);
    } else if (!policy->name || !policy->create || !policy->destroy || !policy->push || !policy->pop ||
               !policy->pop_device) {
        error_describe("it lacks one of name, create, destroy, push, pop and pop_device");
    } else {
        return true;
    }
    return false;
}

const weft_policy *plugin_load(const char *path)
{
    /* Without a slash, dlopen would search the system's libraries. */
    char file[PATH_MAX + sizeof "./"];
    snprintf(file, sizeof file, "%s%s", strchr(path, '/') ? "" : "./", path);
    void *object = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!object) {
        error_describe("%s", dlerror());
        return NULL;
    }
    const weft_policy *policy = dlsym(object, "weft_plugin_policy");
    if (is_usable(policy)) return policy;
    dlclose(object);
    return NULL;
}
