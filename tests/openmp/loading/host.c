/* A program with no OpenMP, which loads a library that has some. */
#include "../cases.h"

#include <dlfcn.h>

static void *plugin_open(int scope)
{
    void *plugin = dlopen(PLUGIN, RTLD_LAZY | scope);
    require(plugin);
    return plugin;
}

static int call(void *plugin, const char *name)
{
    return ((int (*)(void))dlsym(plugin, name))();
}

CASE(a_private_library)
{
    void *plugin = plugin_open(RTLD_LOCAL);
    require(!dlsym(RTLD_DEFAULT, "omp_get_thread_num"));
    require(call(plugin, "plugin_count") == 2);
    ((void (*)(int))dlsym(plugin, "plugin_set_threads"))(3);
    require(call(plugin, "omp_get_max_threads") == 3);
}

CASE(a_global_library)
{
    require(call(plugin_open(RTLD_GLOBAL), "plugin_count") == 2);
}

CASE(a_library_that_is_closed_and_opened_again)
{
    void *plugin = plugin_open(RTLD_LOCAL);
    require(call(plugin, "plugin_count") == 2);
    require(call(plugin, "plugin_end_threads") == 0 && dlclose(plugin) == 0);
}

/* The loader's lock is held all the while. */
CASE(a_library_whose_constructor_has_tasks)
{
    setenv("COUNT_AT_LOAD", "1", 1);
    require(call(plugin_open(RTLD_LOCAL), "plugin_count_at_load") == 2);
}
