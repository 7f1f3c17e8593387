#include "runtime/check/stall.h"

#include "runtime/base/clock.h"
#include "runtime/base/error.h"
#include "runtime/base/eventcount.h"
#include "runtime/check/watch.h"
#include "runtime/workers/thread.h"
#include <errno.h>
#include <signal.h>
#include <unistd.h>

enum { LOOKS_PER_PERIOD = 8 };

static struct {
    int64_t after_ns;
    int signal;
    struct sigaction displaced;
    pthread_t thread;
    bool running;
    atomic_bool asked, stopping;
    struct eventcount wakeup;
} stall;

static void on_signal(int signal)
{
    (void)signal;
    int saved = errno;
    atomic_store(&stall.asked, true);
    eventcount_notify(&stall.wakeup);
    errno = saved;
}

/* Returns the time of the last progress that it has reported on. */
static uint64_t look(bool asked, uint64_t reported)
{
    char *text = NULL;
    size_t length;
    pthread_mutex_lock(&live_tasks.lock);
    uint64_t now = clock_system_ns(), still_ns = now - live_tasks.changed_at;
    bool stalled = stall.after_ns && live_tasks.oldest && still_ns >= (uint64_t)stall.after_ns &&
                   live_tasks.changed_at != reported;
    if (stalled) reported = live_tasks.changed_at;
    FILE *out = asked || stalled ? open_memstream(&text, &length) : NULL;
    if (out) {
        fprintf(out, "stall report of process %d: %zu of %zu tasks have finished", (int)getpid(),
                (size_t)live_tasks.finished, (size_t)live_tasks.submitted);
        if (live_tasks.oldest)
            fprintf(out, ", and none has started or finished for %.1f s", 1e-9 * (double)still_ns);
        census_write(out, now);
        fclose(out);
    }
    pthread_mutex_unlock(&live_tasks.lock);
    if (text) error_log("%s", text);
    free(text);
    return reported;
}

static void *stall_main(void *unused)
{
    for (uint64_t reported = 0; !atomic_load(&stall.stopping);) {
        unsigned token = eventcount_prepare(&stall.wakeup);
        if (!atomic_load(&stall.asked) && !atomic_load(&stall.stopping))
            eventcount_wait(&stall.wakeup, token,
                            stall.after_ns ? stall.after_ns / LOOKS_PER_PERIOD : NO_TIMEOUT);
        reported = look(atomic_exchange(&stall.asked, false), reported);
    }
    return unused;
}

/* A handler that the program has set since then stays. */
static void restore_signal(void)
{
    struct sigaction current;
    if (stall.signal && sigaction(stall.signal, NULL, &current) == 0 && current.sa_handler == on_signal)
        sigaction(stall.signal, &stall.displaced, NULL);
    stall.signal = 0;
}

int stall_start(int64_t after_ns, int signal)
{
    restore_signal();
    stall = (__typeof__(stall)){.after_ns = after_ns};
    if (!after_ns && !signal) return 0;
    int status = thread_start(&stall.thread, "stall", 0, stall_main, NULL);
    stall.running = status == 0;
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    if (stall.running && signal && sigaction(signal, &action, &stall.displaced) == 0) stall.signal = signal;
    return status;
}

void stall_stop(void)
{
    restore_signal();
    if (!stall.running) return;
    atomic_store(&stall.stopping, true);
    eventcount_notify(&stall.wakeup);
    thread_join(stall.thread);
    stall.running = false;
}
