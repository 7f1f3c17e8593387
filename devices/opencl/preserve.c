#include "preserve.h"

#include "division.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

enum { MOST_LIBRARIES = 512 };

/* The loader's lock is never asked for under this one, since a library's constructor may start the devices.
 */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
    int calls;                        /* in progress, on all threads */
    struct sigaction programs[NSIG];  /* as they were before the first of those */
    ElfW(Addr) bases[MOST_LIBRARIES]; /* of the libraries that were loaded during such a call */
    size_t base_count;
} kept;

struct library_walk {
    size_t seen, first_new;
    ElfW(Addr) bases[MOST_LIBRARIES];
};

static int library_visit(struct dl_phdr_info *library, size_t size, void *data)
{
    (void)size;
    struct library_walk *walk = data;
    if (walk->seen >= walk->first_new && walk->seen - walk->first_new < MOST_LIBRARIES)
        walk->bases[walk->seen - walk->first_new] = library->dlpi_addr;
    walk->seen++;
    return 0;
}

/* The loader lists libraries in the order of loading. Those from `first_new` on are noted as a driver's.
 * Returns how many there are in all. */
static size_t libraries_note(size_t first_new)
{
    struct library_walk walk = {.first_new = first_new};
    dl_iterate_phdr(library_visit, &walk);
    pthread_mutex_lock(&lock);
    for (size_t i = first_new; i < walk.seen && kept.base_count < MOST_LIBRARIES; i++)
        kept.bases[kept.base_count++] = walk.bases[i - first_new];
    pthread_mutex_unlock(&lock);
    return walk.seen;
}

static bool library_was_noted(const struct link_map *library)
{
    bool noted = false;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < kept.base_count; i++) noted |= kept.bases[i] == library->l_addr;
    pthread_mutex_unlock(&lock);
    return noted;
}

static struct link_map *library_at(const void *code)
{
    Dl_info info;
    struct link_map *library;
    return dladdr1(code, &info, (void **)&library, RTLD_DL_LINKMAP) ? library : NULL;
}

static bool library_defines(const struct link_map *library, const char *symbol)
{
    void *handle = dlopen(library->l_name, RTLD_LAZY | RTLD_NOLOAD);
    bool defines = handle && library_at(dlsym(handle, symbol)) == library;
    if (handle) dlclose(handle);
    return defines;
}

/* The program may install a handler meanwhile, on another thread, so a handler is judged by where its code
 * is. The program may also have loaded a driver or LLVM before. The executable has no name. */
static bool handler_is_a_drivers(const struct sigaction *action)
{
    struct link_map *library = library_at((const void *)action->sa_handler);
    return library && library->l_name[0] &&
           (library_was_noted(library) || library_defines(library, "clGetExtensionFunctionAddress") ||
            library_defines(library, "LLVMContextCreate"));
}

static void handler_restore(int signal)
{
    struct sigaction found, displaced;
    if (sigaction(signal, NULL, &found) != 0) return;
    pthread_mutex_lock(&lock);
    struct sigaction programs = kept.programs[signal];
    pthread_mutex_unlock(&lock);
    /* A driver that takes an unused real-time signal needs it. */
    if (found.sa_handler == programs.sa_handler || (signal >= SIGRTMIN && programs.sa_handler == SIG_DFL))
        return;

    if (!handler_is_a_drivers(&found)) {
        pthread_mutex_lock(&lock);
        kept.programs[signal] = found;
        pthread_mutex_unlock(&lock);
        return;
    }
    if (signal == SIGFPE) ocl_division_adopt(&found);
    if (sigaction(signal, &programs, &displaced) == 0 && displaced.sa_handler != found.sa_handler)
        sigaction(signal, &displaced, NULL); /* the program was quicker */
}

void ocl_preserve_neutralise(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGPROF};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    fesetenv(FE_DFL_ENV);
}

ocl_preserved ocl_preserve_begin(void)
{
    ocl_preserved before = {.libraries = libraries_note(SIZE_MAX)};
    pthread_sigmask(SIG_BLOCK, NULL, &before.mask);
    sigaltstack(NULL, &before.alternate_stack);
    fegetenv(&before.floating_point);
    pthread_mutex_lock(&lock);
    if (kept.calls++ == 0)
        for (int signal = 1; signal < NSIG; signal++) sigaction(signal, NULL, &kept.programs[signal]);
    pthread_mutex_unlock(&lock);
    return before;
}

void ocl_preserve_end(const ocl_preserved *before)
{
    libraries_note(before->libraries);
    for (int signal = 1; signal < NSIG; signal++) handler_restore(signal);
    pthread_mutex_lock(&lock);
    kept.calls--;
    pthread_mutex_unlock(&lock);

    fesetenv(&before->floating_point);
    sigaltstack(&before->alternate_stack, NULL);
    pthread_sigmask(SIG_SETMASK, &before->mask, NULL);
}
