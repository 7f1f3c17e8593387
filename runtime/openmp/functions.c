#include "runtime/openmp/functions.h"

#include "runtime/base/error.h"
#include "runtime/openmp/objects.h"
#include "runtime/openmp/task.h"
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

_Atomic(struct function *) function_buckets[FUNCTION_BUCKETS];

static char *function_name(outlined *fn, enum function_use use)
{
    if (use == FUNCTION_OF_RUNTIME) return strdup("(openmp)");
    struct object object = object_holding((const void *)fn);
    char path[PATH_MAX], *name;
    if (!object.path || !realpath(*object.path ? object.path : "/proc/self/exe", path)) strcpy(path, "?");
    int length = asprintf(&name, "%s %s+0x%zx", use == FUNCTION_OF_TASK ? "task" : "parallel", path,
                          (uintptr_t)fn - object.shift);
    return length < 0 ? NULL : name;
}

struct function *function_find(outlined *fn, enum function_use use)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    _Atomic(struct function *) *bucket = function_bucket(fn);
    struct function *function = load_acquire(bucket);
    while (function && function->fn != fn) function = function->next;
    if (!function) {
        char *name = function_name(fn, use);
        if (!name) openmp_abandon(OUT_OF_MEMORY);
        pthread_mutex_lock(&lock);
        for (function = load_relaxed(bucket); function && function->fn != fn;) function = function->next;
        if (function) {
            free(name);
        } else {
            function = openmp_allocate(CACHE_LINE, sizeof *function);
            *function = (struct function){
                .fn = fn, .next = load_relaxed(bucket), .kernel = {.name = name, .cpu = task_cpu}};
            store_release(bucket, function);
        }
        pthread_mutex_unlock(&lock);
    }
    if (kernel_has_run_stamp(&function->kernel)) return function;
    if (kernel_register(&function->kernel) != 0) openmp_abandon("%s", weft_error());
    store_relaxed(&kernel_record(&function->kernel)->cpu_only, true);
    return function;
}
