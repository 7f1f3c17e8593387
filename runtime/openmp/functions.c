#include "runtime/openmp/functions.h"

#include "runtime/base/error.h"
#include "runtime/openmp/objects.h"
#include "runtime/openmp/task.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

_Atomic(struct function *) function_buckets[FUNCTION_BUCKETS];

/* Readers of a trace clean up its texts, so any byte that they might change is written as in a URL. */
static void path_escape(char *escaped, const char *path)
{
    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        escaped += sprintf(escaped, *at < ' ' || *at > '~' || *at == '%' ? "%%%02X" : "%c", *at);
}

static char *function_name(outlined *fn, enum function_use use)
{
    static const char *const words[] = {
        [FUNCTION_OF_TASK] = "task", [FUNCTION_OF_REGION] = "parallel", [FUNCTION_OF_BARRIER] = "barrier"};
    if (use == FUNCTION_OF_RUNTIME) return strdup("(openmp)");
    struct object object = object_holding((const void *)fn);
    /* This may run on a thread with a small stack. */
    char *path = object.path ? realpath(*object.path ? object.path : "/proc/self/exe", NULL) : NULL;
    char *escaped = openmp_allocate(1, 3 * strlen(path ?: "/?") + 1), *name;
    path_escape(escaped, path ?: "/?");
    int length = asprintf(&name, "%s %s+0x%zx", words[use], escaped, (uintptr_t)fn - object.shift);
    free(escaped);
    free(path);
    return length < 0 ? NULL : name;
}

struct function *function_find(outlined *fn, enum function_use use)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    _Atomic(struct function *) *bucket = function_bucket(fn);
    struct function *function = load_acquire(bucket);
    while (function && function->fn != fn) function = function->next;
    if (!function) {
        int program_errno = errno;
        char *name = function_name(fn, use);
        errno = program_errno;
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
