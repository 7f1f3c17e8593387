#include "runtime/base/eventcount.h"

#include "runtime/base/time_base.h"
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

unsigned eventcount_prepare(struct eventcount *wakeup)
{
    unsigned token = eventcount_prepare_lightly(wakeup);
    fence_heavy();
    return token;
}

void eventcount_wait(struct eventcount *wakeup, unsigned token, int64_t timeout_ns)
{
    if (time_base) {
        if (load_relaxed(&wakeup->epoch) == token) time_base->sleep(wakeup, timeout_ns);
        return;
    }
    struct timespec timeout = {timeout_ns / 1000000000, timeout_ns % 1000000000};
    syscall(SYS_futex, &wakeup->epoch, FUTEX_WAIT_PRIVATE, token, timeout_ns ? &timeout : NULL, NULL, 0);
}

void eventcount_wake_all(struct eventcount *wakeup)
{
    unsigned seen = atomic_load(&wakeup->epoch);
    /* If the exchange fails, another notifier has just moved the epoch on, and wakes the waiters. */
    if (!(seen & 1) || !atomic_compare_exchange_strong(&wakeup->epoch, &seen, seen + 1)) return;
    if (time_base) {
        time_base->wake(wakeup);
    } else {
        syscall(SYS_futex, &wakeup->epoch, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
    }
}
