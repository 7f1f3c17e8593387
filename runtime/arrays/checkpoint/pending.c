#include "pending.h"

#include "store.h"
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static struct pending *newest;
static bool is_registered;
static _Atomic pid_t saver; /* the process that added the newest */

/* Only the saves and what they need are waited for: later tasks may need memory or ranks that are gone. */
static void pending_await(void)
{
    is_registered = false; /* a later exit handler may save again */
    while (saver == getpid()) {
        store_lock();
        struct pending *save = newest && newest->process == saver ? newest : NULL;
        if (save) newest = save->next;
        store_unlock();
        if (!save) return;
        weft_wait_on(weft_after(weft_inout(save, 1)));
    }
}

/* The handler is registered after MPI's, and so runs before it. */
void pending_add(struct pending *self)
{
    if (!is_registered) is_registered = atexit(pending_await) == 0;
    store_lock();
    *self = (struct pending){newest, getpid()};
    saver = self->process;
    newest = self;
    store_unlock();
}

void pending_remove(struct pending *self)
{
    store_lock();
    struct pending **link = &newest;
    while (*link && *link != self) link = &(*link)->next;
    if (*link) *link = self->next;
    store_unlock();
}

bool stack_holds(const void *data)
{
    pthread_attr_t attributes;
    void *base;
    size_t size;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return true;
    bool holds =
        pthread_attr_getstack(&attributes, &base, &size) != 0 || (uintptr_t)data - (uintptr_t)base < size;
    pthread_attr_destroy(&attributes);
    return holds;
}
