#include "runtime/deferred/standin.h"

#include "runtime/base/clock.h"
#include "runtime/wait/help.h"
#include "runtime/workers/signals.h"
#include "runtime/workers/thread.h"

enum { ABSENCE_NS = 20000000, IDLE_NS = 20000 };

atomic_bool program_is_away;

static struct {
    uint64_t away_since; /* the sentry's, like `thread` and `exists` */
    pthread_t thread;
    bool exists;
    struct eventcount wakeup;
    atomic_bool called, stopping;
} standin;

static THREAD_LOCAL bool is_standin;

void standin_setup(void)
{
    standin = (__typeof__(standin)){.exists = false};
    program_is_away = false;
}

void standin_note_caller(void)
{
    if (current_caller && !is_standin) store_relaxed(&program_is_away, false);
}

static bool is_relieved(struct waiter *waiter)
{
    (void)waiter;
    return !load_relaxed(&program_is_away) || !progress_is_due() || standin.stopping;
}

/* It runs what is ready, and does not wait for more. */
static void *standin_main(void *unused)
{
    is_standin = true;
    topology_bind(&engine.topology, WEFT_NO_WORKER);
    while (!standin.stopping) {
        if (atomic_exchange(&standin.called, false) && (current_caller || caller_attach())) {
            struct submit_context here = submit_context_at_top(current_caller);
            help_until_over(&(struct waiter){.here = &here,
                                             .is_over = is_relieved,
                                             .selection = &(struct selection){.deferred = true},
                                             .patience_ns = IDLE_NS});
        }
        signals_block();
        unsigned token = eventcount_prepare(&standin.wakeup);
        if (!standin.called && !standin.stopping) eventcount_wait(&standin.wakeup, token, NO_TIMEOUT);
    }
    return unused;
}

/* If the thread cannot start, the next call tries again. */
void standin_consider(void)
{
    if (engine.worker_count > 1 || time_base) return;
    if (!atomic_exchange(&program_is_away, true)) standin.away_since = clock_ticks();
    if (clock_ns_since(standin.away_since) < ABSENCE_NS) return;
    standin.away_since = clock_ticks();
    standin.called = true;
    if (!standin.exists) standin.exists = thread_start(&standin.thread, "worker", 0, standin_main, NULL) == 0;
    eventcount_notify(&standin.wakeup);
}

void standin_stop(void)
{
    if (!standin.exists) return;
    standin.stopping = true;
    eventcount_notify(&standin.wakeup);
    thread_join(standin.thread);
}
