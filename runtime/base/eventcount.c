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
    if (!time_base) fence_heavy();
    return token;
}

void eventcount_wait(struct eventcount *wakeup, unsigned token, int64_t timeout_ns)
{
    if (time_base) {
        if (load_relaxed(&wakeup->rings) == token) time_base->sleep(wakeup, timeout_ns);
        return;
    }
    struct timespec timeout = {timeout_ns / 1000000000, timeout_ns % 1000000000};
    syscall(SYS_futex, &wakeup->rings, FUTEX_WAIT_PRIVATE, token, timeout_ns ? &timeout : NULL, NULL, 0);
}

void eventcount_wake_all(struct eventcount *wakeup)
{
    unsigned armed = load_relaxed(&wakeup->rings);
    /* If the exchange fails, another ringer has just disarmed it, and wakes the sleepers. */
    if (!(armed & 1) || !atomic_compare_exchange_strong(&wakeup->rings, &armed, armed + 1)) return;
    if (time_base) {
        time_base->wake(wakeup);
    } else {
        syscall(SYS_futex, &wakeup->rings, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
    }
}
