#include "runtime/deferred/progress.h"

#include "runtime/base/clock.h"
#include "runtime/base/error.h"
#include "runtime/check/watch.h"
#include "runtime/deferred/standin.h"
#include "runtime/exec/run.h"
#include "runtime/graph/failure.h"
#include "runtime/memory/coherence.h"
#include "runtime/workers/signals.h"
#include "runtime/workers/thread.h"

enum {
    BUSY_POLL_NS = 5000,
    /* An idle thread polls for this long after the last event, and then leaves it to the sentry. */
    VIGIL_NS = 20000000,
    LEASE_NS = 50000,
    /* Each of the sentry's looks interrupts a worker, so they thin out while they find nothing. */
    SHORTEST_NAP_NS = 125000,
    LONGEST_NAP_NS = 1000000,
    NAPS_BEFORE_PARKING = 10,
    /* The sentry stays with a stream this long for a first sign that it moves, and then for each next one. */
    STREAM_TRIAL_NS = 30000,
    STREAM_PATIENCE_NS = 300000,
    /* A poll that copies a fragment takes at least this much longer than one that finds nothing. */
    FRAGMENT_NS = 2000,
};

static struct {
    _Alignas(2 * CACHE_LINE) _Atomic(struct task *) inbox; /* to start or to finish, newest first */
    _Atomic uint64_t polled_at, news_at, leased_at;
    _Atomic(const struct spin *) keeper; /* the idle thread that stays awake, until its lease runs out */
    atomic_bool taken;                   /* by the one thread that polls */
    atomic_uint completing;              /* threads inside weft_complete, which may outlast their tasks */
} polling;

static struct {
    pthread_mutex_t lock;
    struct eventcount needed, silent;
    pthread_t thread;
    atomic_bool stopping;
} sentry;

/* The runtime's own copy of a poller, which it can still look at when the poller's library has been unloaded.
 */
struct hook {
    int (*poll)(void);
    atomic_size_t tasks;
    struct hook *next;
};

/* It only grows, under the sentry's lock, and outlives the runtime. */
static _Atomic(struct hook *) hooks;

void progress_setup(void)
{
    progress = (struct progress){0};
    polling = (__typeof__(polling)){.taken = false};
    sentry = (__typeof__(sentry)){.lock = PTHREAD_MUTEX_INITIALIZER};
    for (struct hook *hook = hooks; hook; hook = hook->next) hook->tasks = 0;
    standin_setup();
}

void progress_post(struct task *task)
{
    struct task *newest = load_relaxed(&polling.inbox);
    do {
        task_set_next(task, newest);
    } while (!atomic_compare_exchange_weak(&polling.inbox, &newest, task));
}

static bool writes(const struct task *task)
{
    for (uint32_t i = 0; i < task->access_count; i++)
        if (access_writes(&task->accesses[i])) return true;
    return false;
}

/* Even one that is skipped gets its bytes, so that it can pass on what a later reader would find there. */
static void start(struct task *task)
{
    run_admit(task, NULL);
    if (context_needs(task->context, ATTENTION_DEVICES) && coherence_claim_host(task) == START_PARKED) return;
    if (task->flags & TASK_WATCHED) watch_start(task, WATCH_DEFERRED, 0);
    if (writes(task)) atomic_fetch_add(&progress.awaited, 1);
    const char *failure = task->flags & TASK_FAILED ? failure_text(task->failure) : NULL;
    task->deferred->internal.task = task;
    if (unlikely(trace_is_on)) task->deferred->internal.started = clock_ticks();
    signals_admit();
    task->deferred->start(task->deferred, failure);
}

static void finish(struct task *task)
{
    if (writes(task)) atomic_fetch_sub(&progress.awaited, 1);
    atomic_fetch_sub(&progress.live, 1);
    run_finish(task, NULL);
}

static bool empty_inbox(void)
{
    bool any = false;
    for (; load_relaxed(&polling.inbox); any = true) {
        struct task *oldest = NULL;
        for (struct task *task = atomic_exchange(&polling.inbox, NULL), *older; task; task = older) {
            older = task_next(task);
            task_set_next(task, oldest);
            oldest = task;
        }
        for (struct task *task = oldest, *newer; task; task = newer) {
            newer = task_next(task);
            (task->flags & TASK_RAN ? finish : start)(task);
        }
    }
    return any;
}

static bool polling_take(void)
{
    return !load_relaxed(&polling.taken) &&
           !atomic_exchange_explicit(&polling.taken, true, memory_order_acquire);
}

enum finding { FOUND_NOTHING, FOUND_STREAM, FOUND_NEWS };

static enum finding poll_once(void)
{
    if (!polling_take()) return FOUND_NOTHING;
    NO_CANCELLATION;
    SHIELD(SHIELD_ACCESSES);
    bool news = empty_inbox(), streaming = false;
    for (struct hook *hook = load_acquire(&hooks); hook; hook = hook->next) {
        int result = load_relaxed(&hook->tasks) ? hook->poll() : 0;
        streaming |= result == WEFT_POLL_STREAMING;
        news |= result != 0 && result != WEFT_POLL_STREAMING;
    }
    news |= empty_inbox();
    uint64_t now = clock_ticks();
    store_relaxed(&polling.polled_at, now);
    if (news || streaming) store_relaxed(&polling.news_at, now);
    store_release(&polling.taken, false);
    return news ? FOUND_NEWS : streaming ? FOUND_STREAM : FOUND_NOTHING;
}

static bool is_older(_Atomic uint64_t *time, int64_t ns)
{
    return clock_ns_since(load_relaxed(time)) > ns;
}

void progress_step(void)
{
    standin_note_visit();
    if (load_relaxed(&polling.inbox) || is_older(&polling.polled_at, BUSY_POLL_NS)) poll_once();
}

/* An event that a thread of its own reports needs nobody to look for it. */
static bool needs_polling(void)
{
    for (struct hook *hook = load_acquire(&hooks); hook; hook = hook->next)
        if (load_relaxed(&hook->tasks)) return true;
    return false;
}

int64_t progress_pause_polling(struct spin *spin)
{
    standin_note_visit();
    if (poll_once() == FOUND_NEWS) return 0;
    int64_t waited = spin_pause(spin);
    if (waited < SPIN_BEFORE_SLEEP_NS || !needs_polling() || is_older(&polling.news_at, VIGIL_NS) ||
        (load_relaxed(&polling.keeper) != spin && !is_older(&polling.leased_at, LEASE_NS)))
        return waited;
    store_relaxed(&polling.keeper, spin);
    store_relaxed(&polling.leased_at, clock_ticks());
    return SPIN_BEFORE_SLEEP_NS - 1;
}

/* A pipelined transfer moves a few fragments for each poll, and nothing but the time of a poll shows that it
 * has. The sentry takes a worker's core, so it leaves a stream that stands still. */
static void stream_follow(void)
{
    int64_t quickest = INT32_MAX, patience = STREAM_TRIAL_NS;
    for (uint64_t moved_at = clock_ticks(); !time_base && clock_ns_since(moved_at) < patience;) {
        uint64_t began = clock_ticks();
        if (poll_once() == FOUND_NOTHING) return;
        int64_t took = clock_ns_since(began);
        if (took < quickest) quickest = took;
        if (took < 2 * quickest + FRAGMENT_NS) continue;
        moved_at = clock_ticks();
        patience = STREAM_PATIENCE_NS;
    }
}

/* Returns once nothing has been live for a while, so that a steady exchange never has to wake it. */
static void stand_watch(void)
{
    long nap = LONGEST_NAP_NS;
    for (int idle_naps = 0; idle_naps < NAPS_BEFORE_PARKING && !sentry.stopping;) {
        eventcount_wait(&sentry.silent, 0, nap);
        idle_naps = progress_is_due() ? 0 : idle_naps + 1;
        bool is_due = idle_naps == 0 && is_older(&polling.polled_at, SHORTEST_NAP_NS / 2);
        enum finding found = is_due ? poll_once() : FOUND_NOTHING;
        if (found == FOUND_STREAM) stream_follow();
        signals_block();
        if (needs_polling()) standin_consider();
        nap = found != FOUND_NOTHING ? SHORTEST_NAP_NS : (long)size_min(2 * (size_t)nap, LONGEST_NAP_NS);
    }
}

static void *sentry_main(void *unused)
{
    topology_bind(&engine.topology, WEFT_NO_WORKER);
    signals_block();
    while (!sentry.stopping) {
        stand_watch();
        unsigned token = eventcount_prepare(&sentry.needed);
        if (!progress_is_due() && !sentry.stopping) eventcount_wait(&sentry.needed, token, NO_TIMEOUT);
        eventcount_wake_all(&sentry.needed);
    }
    return unused;
}

static int sentry_start(void)
{
    pthread_mutex_lock(&sentry.lock);
    int status = progress.used ? 0 : thread_start(&sentry.thread, "progress", 0, sentry_main, NULL);
    progress.used = status == 0;
    pthread_mutex_unlock(&sentry.lock);
    return status;
}

void progress_stop(void)
{
    if (!progress.used) return;
    sentry.stopping = true;
    eventcount_notify(&sentry.needed);
    thread_join(sentry.thread);
    standin_stop();
    /* The thread that completed the last task may still be polling, or about to. */
    for (struct spin spin = {0}; load_acquire(&polling.completing) || !polling_take();) spin_pause(&spin);
}

static struct hook *hook_of(weft_poller *poller)
{
    return __atomic_load_n(&poller->internal, __ATOMIC_ACQUIRE);
}

static int hook_add(weft_poller *poller)
{
    pthread_mutex_lock(&sentry.lock);
    struct hook *hook = hook_of(poller);
    if (!hook && (hook = malloc(sizeof *hook))) {
        *hook = (struct hook){.poll = poller->poll, .next = load_relaxed(&hooks)};
        store_release(&hooks, hook);
        __atomic_store_n(&poller->internal, hook, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&sentry.lock);
    return hook ? 0 : error_no_memory();
}

static void poller_count(weft_poller *poller, int change)
{
    if (poller) atomic_fetch_add_explicit(&hook_of(poller)->tasks, (size_t)change, memory_order_relaxed);
}

int progress_admit(weft_deferred *deferred)
{
    weft_poller *poller = deferred->poller;
    int status = progress.used ? 0 : sentry_start();
    if (status == 0 && poller && !hook_of(poller)) status = hook_add(poller);
    if (status) return status;
    signals_note_task(true);
    poller_count(poller, 1);
    atomic_fetch_add(&progress.live, 1);
    eventcount_notify(&sentry.needed);
    return 0;
}

void progress_retract(weft_deferred *deferred)
{
    poller_count(deferred->poller, -1);
    atomic_fetch_sub(&progress.live, 1);
}

void weft_complete(weft_deferred *deferred, const char *failure)
{
    struct task *task = deferred->internal.task;
    TRACE(deferred, task_trace_id(task), deferred);
    WATCH_CALL;
    if (task->flags & TASK_WATCHED) sanitizer_release(&task->watch->inner);
    poller_count(deferred->poller, -1);
    if (failure && !(task->flags & TASK_FAILED)) failure_set(task, error_set(WEFT_ETASK, "%s", failure));
    task->flags |= TASK_RAN;
    atomic_fetch_add_explicit(&polling.completing, 1, memory_order_relaxed); /* published by the post */
    progress_post(task);
    poll_once();
    atomic_fetch_sub_explicit(&polling.completing, 1, memory_order_release);
}
