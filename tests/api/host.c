/* Loads and unloads two libraries that share the runtime. This program is not itself linked with Weft.
 *
 * usage: host GUEST OTHER-GUEST */
#include "guest.h"

#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <stdlib.h>

enum { STEPS = 100, ROUNDS = 20 };

#define require(condition) \
    ((condition) ? (void)0 : errx(EXIT_FAILURE, "line %d: not true: %s", __LINE__, #condition))

struct library {
    const char *path;
    void *handle;
    const struct guest *guest;
};

static void library_load(struct library *library)
{
    library->handle = dlopen(library->path, RTLD_NOW | RTLD_LOCAL);
    if (!library->handle) errx(EXIT_FAILURE, "%s", dlerror());
    library->guest = dlsym(library->handle, "guest");
}

static void library_unload(struct library *library)
{
    require(dlclose(library->handle) == 0);
    require(!dlopen(library->path, RTLD_NOW | RTLD_NOLOAD));
}

static pthread_barrier_t step;

/* Its thread ends after the unloading, which is when Weft's exit hooks run. */
static void *fail_repeatedly(void *data)
{
    const struct library *library = data;
    for (int round = 0; round < ROUNDS; round++) require(library->guest->count(STEPS, true) < 0);
    pthread_barrier_wait(&step);
    pthread_barrier_wait(&step);
    return NULL;
}

static void share_and_unload(struct library *first, struct library *second, int workers)
{
    library_load(first);
    library_load(second);
    require(first->guest->open(workers) == workers);
    require(second->guest->open(workers + 1) == workers);

    pthread_t thread;
    require(pthread_create(&thread, NULL, fail_repeatedly, first) == 0);
    for (int round = 0; round < ROUNDS; round++) require(second->guest->count(STEPS, false) == STEPS);
    pthread_barrier_wait(&step);

    require(first->guest->close() == 0);
    library_unload(first);
    require(second->guest->count(STEPS, false) == STEPS);
    require(second->guest->close() == 0);
    library_unload(second);
    pthread_barrier_wait(&step);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    if (argc != 3) errx(2, "usage: host GUEST OTHER-GUEST");
    require(!dlsym(RTLD_DEFAULT, "weft_init"));
    pthread_barrier_init(&step, NULL, 2);
    struct library one = {.path = argv[1]}, other = {.path = argv[2]};
    share_and_unload(&one, &other, 2);
    share_and_unload(&other, &one, 3);

    /* The workers outlive a library that never stops them. */
    library_load(&one);
    require(one.guest->open(2) == 2 && one.guest->count(STEPS, false) == STEPS);
    library_unload(&one);
    library_load(&one);
    require(one.guest->count(STEPS, false) == STEPS && one.guest->close() == 0);
    return EXIT_SUCCESS;
}
