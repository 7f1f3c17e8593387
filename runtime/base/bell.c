#include "runtime/base/bell.h"

#include "runtime/base/time_base.h"
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

unsigned bell_arm(struct bell *bell)
{
    unsigned token = bell_arm_lightly(bell);
    if (!time_base) fence_heavy();
    return token;
}

void bell_sleep(struct bell *bell, unsigned token, int64_t timeout_ns)
{
    if (time_base) {
        if (load_relaxed(&bell->rings) == token) time_base->sleep(bell, timeout_ns);
        return;
    }
    struct timespec timeout = {timeout_ns / 1000000000, timeout_ns % 1000000000};
    syscall(SYS_futex, &bell->rings, FUTEX_WAIT_PRIVATE, token, timeout_ns ? &timeout : NULL, NULL, 0);
}

void bell_wake_all(struct bell *bell)
{
    unsigned armed = load_relaxed(&bell->rings);
    /* If the exchange fails, another ringer has just disarmed it, and wakes the sleepers. */
    if (!(armed & 1) || !atomic_compare_exchange_strong(&bell->rings, &armed, armed + 1)) return;
    if (time_base) {
        time_base->wake(bell);
    } else {
        syscall(SYS_futex, &bell->rings, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
    }
}
