#include "runtime/workers/thread.h"

#include "runtime/base/error.h"
#include "runtime/base/sanitizer.h"
#include "runtime/base/time_base.h"
#include "runtime/base/unwind.h"
#include "runtime/workers/signals.h"
#include "runtime/workers/stack_size.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STACK_MARGIN ((size_t)256 << 10)

THREAD_LOCAL bool thread_is_the_runtimes;
THREAD_LOCAL uintptr_t thread_stack_quarter_at, thread_stack_quarter_bytes;
static size_t unlimited_stack_bytes;

struct entry {
    void *(*main)(void *);
    void *data;
};

static void *enter(void *data)
{
    thread_is_the_runtimes = true;
    cancellation_disable(); /* so that no task can end it */
    SHIELD(SHIELD_ALL);
    struct entry entry = *(struct entry *)data;
    free(data);
    return entry.main(entry.data);
}

static int create(pthread_t *thread, const pthread_attr_t *attributes, void *(*main)(void *), void *data)
{
    struct entry *entry = malloc(sizeof *entry);
    if (!entry) return ENOMEM;
    *entry = (struct entry){main, data};
    int error = (time_base ? time_base->start : pthread_create)(thread, attributes, enter, entry);
    if (error) free(entry);
    return error;
}

void thread_size_stacks(int workers)
{
    enum { OTHER_THREADS = 2 };
    unlimited_stack_bytes = stack_size_for_unlimited((size_t)workers + OTHER_THREADS);
}

static size_t least_stack_bytes(void)
{
    pthread_attr_t attributes;
    size_t bytes = 0;
    pthread_attr_init(&attributes);
    pthread_attr_getstacksize(&attributes, &bytes);
    pthread_attr_destroy(&attributes);
    return size_max(bytes, USUAL_STACK_BYTES);
}

size_t thread_worker_stack_bytes(void)
{
    return size_max(unlimited_stack_bytes, least_stack_bytes());
}

int thread_start(pthread_t *thread, const char *name, int number, void *(*main)(void *), void *data)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    size_t least = least_stack_bytes();

    sigset_t before;
    signals_hold(&before);
    int error;
    for (size_t bytes = thread_worker_stack_bytes();; bytes = size_max(bytes / 2, least)) {
        pthread_attr_setstacksize(&attributes, bytes);
        error = create(thread, &attributes, main, data);
        if (error != EAGAIN || bytes == least) break;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    if (error)
        return error_set(WEFT_ESYSTEM, "could not start the thread for %s %d: %s", name, number,
                         strerror(error));

    char title[16];
    snprintf(title, sizeof title, "weft %s%d", name, number);
    pthread_setname_np(*thread, title);
    return 0;
}

void *thread_join(pthread_t thread)
{
    void *result = NULL;
    (time_base ? time_base->join : pthread_join)(thread, &result);
    return result;
}

enum stack_room thread_stack_room(void)
{
    static THREAD_LOCAL void *bottom;
    static THREAD_LOCAL size_t bytes;
    static THREAD_LOCAL int error = ENOMEM; /* the only one that is worth another try */
    pthread_attr_t attributes;
    if (unlikely(error == ENOMEM) && (error = pthread_getattr_np(pthread_self(), &attributes)) == 0) {
        pthread_attr_getstack(&attributes, &bottom, &bytes);
        pthread_attr_destroy(&attributes);
        thread_stack_quarter_bytes = bytes / 4;
        thread_stack_quarter_at = (uintptr_t)bottom + bytes - bytes / 4;
    }
    size_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)bottom;
    if (left > bytes) return STACK_ENOUGH; /* a coroutine's stack, of unknown size */
    size_t margin = size_min(STACK_MARGIN, bytes / 4);
    if (left < 2 * margin) return left < margin ? STACK_SPENT : STACK_LOW;
    return left < bytes / 2 ? STACK_TIGHT : STACK_ENOUGH;
}
