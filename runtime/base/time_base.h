/* What stands in for the clock and the kernel's scheduler when the runtime runs in virtual time.
 *
 * Only one thread runs at a time, and another takes over only inside `pause`, `sleep` and `join`. So no lock
 * may be held across spin_pause, eventcount_wait or thread_join, and every loop that waits must call one of
 * them.
 */
#ifndef WEFT_BASE_TIME_BASE_H
#define WEFT_BASE_TIME_BASE_H

#include "runtime/base/compiler.h"
#include <pthread.h>

struct time_base {
    uint64_t (*now)(void); /* in ns */
    void (*pause)(void);
    /* Until `wake` names the same channel, or until the timeout unless that is 0. */
    void (*sleep)(const void *channel, int64_t timeout_ns);
    void (*wake)(const void *channel);
    int (*start)(pthread_t *thread, const pthread_attr_t *attributes, void *(*main)(void *), void *data);
    int (*join)(pthread_t thread, void **result);
};

/* NULL in real time. It changes only through clock_use, while the runtime is down. */
extern INTERNAL const struct time_base *time_base;

#endif
