#include "runtime/workers/signals.h"

#include "runtime/base/clock.h"
#include <pthread.h>
#include <string.h>

#define BIT(signal) (UINT64_C(1) << ((signal)-1))
#define ALL_BUT_FAULTS \
    (~(BIT(SIGSEGV) | BIT(SIGBUS) | BIT(SIGFPE) | BIT(SIGILL) | BIT(SIGTRAP) | BIT(SIGSYS) | BIT(SIGPROF)))

/* A thread may make a burst of optional system calls, and after that one in each period. */
enum { BURST = 32, PERIOD_NS = 500000, SHORT_TASKS_PER_LOOK = 64 };

_Alignas(CACHE_LINE) _Atomic uint64_t signals_program_mask;
atomic_bool signals_note_is_old;
THREAD_LOCAL uint64_t signals_thread_mask;
THREAD_LOCAL int signals_until_note;

static bool may_call(void)
{
    static THREAD_LOCAL uint64_t looked_at;
    static THREAD_LOCAL int64_t debt_ns;
    uint64_t now = clock_ticks();
    debt_ns -= (int64_t)size_min((size_t)clock_ns_between(looked_at, now), (size_t)debt_ns);
    looked_at = now;
    if (debt_ns > (int64_t)BURST * PERIOD_NS) return false;
    debt_ns += PERIOD_NS;
    return true;
}

/* The first word of a sigset_t is the kernel's mask. */
static void mask_change(int how, uint64_t mask, sigset_t *before)
{
    sigset_t set;
    sigemptyset(&set);
    memcpy(&set, &mask, sizeof mask);
    pthread_sigmask(how, &set, before);
}

void signals_hold(sigset_t *before)
{
    mask_change(SIG_SETMASK, ALL_BUT_FAULTS, before);
}

static void publish_own_mask(void)
{
    sigset_t set;
    uint64_t mask;
    mask_change(SIG_BLOCK, 0, &set);
    memcpy(&mask, &set, sizeof mask);
    mask = (mask & ALL_BUT_FAULTS) | BIT(SIGKILL);
    if (mask != load_relaxed(&signals_program_mask)) store_relaxed(&signals_program_mask, mask);
}

void signals_setup(void)
{
    signals_thread_mask = 0;
    publish_own_mask();
}

void signals_note(void)
{
    signals_until_note = SHORT_TASKS_PER_LOOK;
    if (signals_thread_mask) return;
    if (load_relaxed(&signals_note_is_old)) store_relaxed(&signals_note_is_old, false);
    if (!may_call()) return;
    publish_own_mask();
    signals_until_note = 0;
}

void signals_apply(uint64_t mask)
{
    mask_change(SIG_SETMASK, signals_thread_mask = mask, NULL);
}

void signals_block(void)
{
    if (signals_thread_mask != ALL_BUT_FAULTS) signals_apply(ALL_BUT_FAULTS);
}

void signals_sleep(void)
{
    signals_block();
    if (!load_relaxed(&signals_note_is_old)) store_relaxed(&signals_note_is_old, true);
}

void signals_rest(void)
{
    if (signals_thread_mask && signals_thread_mask != ALL_BUT_FAULTS && may_call()) signals_block();
}
