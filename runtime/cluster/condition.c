#include "condition.h"

#include <sched.h>
#include <time.h>

enum { QUICK_POLLS = 1000, NAP_NS = 200000 };

/* A task that ends when its condition holds. */
struct watcher {
    struct operation operation;
    condition_test *holds;
    const void *subject;
    bool *has_ended; /* on the caller's stack */
};

static struct queue watchers;

static void watcher_proceed(struct operation *self)
{
    queue_append(&watchers, self);
}

bool conditions_poll(void)
{
    bool any = false;
    struct queue waiting = watchers;
    watchers.first = NULL;
    for (struct watcher *watcher; (watcher = (struct watcher *)queue_take(&waiting));) {
        bool holds = *watcher->has_ended = watcher->holds(watcher->subject);
        (holds ? operation_end : watcher_proceed)(&watcher->operation);
        any |= holds;
    }
    return any;
}

void condition_poll_for(condition_test *holds, const void *subject)
{
    for (unsigned polls = 0;; polls++) {
        traffic_lock();
        bool is_over = holds(subject);
        traffic_unlock();
        if (is_over) return;
        if (traffic_poll()) continue;
        if (polls < QUICK_POLLS)
            sched_yield();
        else
            nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    }
}

bool condition_flag_is_set(const void *flag)
{
    return *(const bool *)flag;
}

void condition_await(weft_kernel *kernel, condition_test *holds, const void *subject)
{
    traffic_lock();
    bool has_ended = holds(subject);
    struct watcher *watcher = has_ended || weft_recording() ? NULL : operation_create(sizeof *watcher);
    traffic_unlock();
    if (!watcher) {
        if (!has_ended) condition_poll_for(holds, subject);
        return;
    }
    char token = 0;
    const weft_item items[] = {weft_out(&token, 1), weft_here()};
    *watcher = (struct watcher){{.proceed = watcher_proceed}, holds, subject, &has_ended};
    operation_submit(&watcher->operation, kernel, items, 2, 0);
    weft_wait_on(items[0]);
    /* A task that was refused cannot be waited for. */
    condition_poll_for(condition_flag_is_set, &has_ended);
}
