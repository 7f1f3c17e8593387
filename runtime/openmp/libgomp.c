#include "runtime/openmp/libgomp.h"

#include "runtime/base/error.h"
#include "runtime/openmp/objects.h"
#include <dlfcn.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Atomic(const struct libgomp *) libgomp_global;

void openmp_abandon(const char *format, ...)
{
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    error_log("the OpenMP program cannot go on: %s", cause);
    exit(EXIT_FAILURE);
}

void *openmp_allocate(size_t alignment, size_t bytes)
{
    void *memory;
    if (posix_memalign(&memory, size_max(alignment, sizeof(void *)), bytes) != 0)
        openmp_abandon(OUT_OF_MEMORY);
    return memory;
}

bool libgomp_is_interposed(const char *name)
{
#define CALL(type, name, ...) #name,
    static const char *const names[] = {INTERPOSED_CALLS};
#undef CALL
    if (strncmp(name, "GOMP_", 5) != 0 && strncmp(name, "omp_", 4) != 0) return false;
    for (size_t i = 0; i < array_length(names); i++)
        if (strcmp(name, names[i]) == 0) return true;
    return false;
}

/* The loader's calls take its own lock, so they are never made under this one. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The copy that has this function. It stays loaded from now on. */
static const struct libgomp *copy_of(void *function)
{
    static struct libgomp *copies;
    Dl_info info;
    void *library = dladdr(function, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!library) openmp_abandon("libgomp cannot be opened again: %s", dlerror());
    struct libgomp found = {.is_imitation = dlsym(library, "__kmpc_fork_call") != NULL};
#define CALL(type, name, ...) found.name = (__typeof__(found.name))dlsym(library, #name);
    INTERPOSED_CALLS
    OTHER_CALLS
#undef CALL
    dlerror();
    found.may_cancel = found.omp_get_cancellation();

    pthread_mutex_lock(&lock);
    struct libgomp *copy = copies;
    while (copy && copy->GOMP_barrier != found.GOMP_barrier) copy = copy->next;
    if (!copy) {
        found.next = copies;
        copy = copies = memcpy(openmp_allocate(CACHE_LINE, sizeof found), &found, sizeof found);
    }
    pthread_mutex_unlock(&lock);
    return copy;
}

/* Only libgomp has this, so a search never ends at this library. */
#define LANDMARK "GOMP_critical_start"

/* A linker drops libgomp from a program whose every call is one of this library's. */
static void *landmark_near(const struct object *object)
{
    void *library = object->path && *object->path ? dlopen(object->path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *landmark = library ? dlsym(library, LANDMARK) : NULL;
    if (!landmark && (library = dlopen("libgomp.so.1", RTLD_LAZY))) landmark = dlsym(library, LANDMARK);
    if (!landmark) openmp_abandon("libgomp cannot be loaded: %s", dlerror());
    return landmark;
}

/* Never removed, so that readers need no lock. Its object is kept loaded for that. */
struct caller_object {
    struct object object;
    const struct libgomp *libgomp;
    const struct caller_object *next;
};

static _Atomic(const struct caller_object *) callers;

static const struct caller_object *caller_holding(uintptr_t code)
{
    const struct caller_object *caller = load_acquire(&callers);
    while (caller && (code < caller->object.start || code >= caller->object.end)) caller = caller->next;
    return caller;
}

static bool is_new_caller(const struct object *object)
{
    return !caller_holding(object->start);
}

static const struct caller_object *caller_add(struct object object)
{
    struct caller_object *caller = openmp_allocate(1, sizeof *caller);
    bool is_own = object.start == object_holding((const void *)libgomp_find).start;
    *caller = (struct caller_object){object, is_own ? NULL : copy_of(landmark_near(&object)),
                                     load_relaxed(&callers)};
    while (!atomic_compare_exchange_weak(&callers, &caller->next, caller)) continue;
    return caller;
}

const struct libgomp *libgomp_find(const void *code)
{
    const struct caller_object *caller = caller_holding((uintptr_t)code);
    if (caller) return caller->libgomp;
    void *global = callers ? NULL : dlsym(RTLD_DEFAULT, LANDMARK);
    if (global) {
        const struct libgomp *copy = copy_of(global);
        store_release(&libgomp_global, copy);
        return copy;
    }
    caller = caller_add(object_holding(code));
    /* In a library's constructor this thread holds the loader's lock, which the rest of its team would wait
     * for in vain. So it looks up whatever they may call from, which includes libgomp after a tail call. */
    if (caller->libgomp && !caller_holding((uintptr_t)caller->libgomp->GOMP_barrier))
        caller_add(object_holding((const void *)caller->libgomp->GOMP_barrier));
    for (struct object object; objects_find_client(is_new_caller, &object);) caller_add(object);
    return caller->libgomp;
}
