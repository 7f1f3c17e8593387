#include "runtime/exec/pool.h"

#include "runtime/base/error.h"
#include "runtime/check/watch.h"
#include "runtime/exec/borrowing.h"
#include "runtime/exec/family.h"
#include "runtime/exec/ready.h"
#include "runtime/exec/run.h"
#include "runtime/workers/heartbeat.h"
#include "runtime/workers/signals.h"
#include "runtime/workers/thread.h"
#include <string.h>

enum { WINDOW_PER_WORKER = 256, SMALLEST_WINDOW = 1024 };

/* Threads that a task starts inherit its worker's affinity, so by default a worker is bound only while it
 * sleeps. It then wakes on a core of its own, and the kernel has no reason to move it. With fewer workers
 * than cores, others probably use the machine too, and the kernel knows best which cores are free. */
static bool sleeps_bound(void)
{
    return engine.settings.binding == BIND_AUTO && engine.topology.workers == engine.topology.cores;
}

/* A home is a core, named by the worker that had it first. This one is left to the program's threads. */
static atomic_int spare_home;

/* A mask that someone else has set since, with `taskset -p` for example, stays. */
static void sleep_at_home(struct worker *worker, int *home)
{
    const struct topology *topology = &engine.topology;
    bool binds = sleeps_bound() && topology_is_bound(topology, WEFT_NO_WORKER);
    if (binds) {
        /* If the kernel has moved it to the spare core, the program has probably moved to its own. */
        int spare = load_relaxed(&spare_home);
        if (topology_is_on_core_of(topology, spare) &&
            atomic_compare_exchange_strong(&spare_home, &spare, *home))
            *home = spare;
        topology_bind(topology, *home);
    }
    signals_sleep();
    parking_sleep(&worker->sleeper);
    if (binds && topology_is_bound(topology, *home)) topology_bind(topology, WEFT_NO_WORKER);
}

/* NULL when the runtime stops. */
static struct task *search(struct worker *worker, int *home)
{
    bool has_slept = false;
    for (struct spin spin = {0}; !load_relaxed(&engine.stopping);) {
        if (!spin.spinning) TRACE(state, TRACE_STATE_SEARCHING, worker->id);
        signals_rest();
        bool sleepy = !has_slept && (parking_dozes() || progress_pause(&spin) >= SPIN_BEFORE_SLEEP_NS);
        if (sleepy) parking_prepare(&worker->sleeper);
        struct task *task = ready_take(worker, NULL);
        /* One that wakes to work wakes the next, or two if it has more, so that many start in a few steps. */
        if (task && has_slept && parking_wake_one() && worker_backlog(worker, NULL) != 0) parking_wake_one();
        has_slept = sleepy;
        if (sleepy && (task || atomic_load(&engine.stopping))) {
            parking_cancel(&worker->sleeper);
        } else if (sleepy) {
            TRACE(state, TRACE_STATE_SLEEPING, worker->id);
            sleep_at_home(worker, home);
            spin = (struct spin){0};
        }
        if (task) return task;
    }
    return NULL;
}

static void *worker_main(void *data)
{
    struct worker *worker = data;
    int home = worker->id;
    signals_block();
    if (engine.settings.binding == BIND_ALWAYS || sleeps_bound()) topology_bind(&engine.topology, home);
    if (engine.settings.binding != BIND_ALWAYS) topology_bind(&engine.topology, WEFT_NO_WORKER);
    for (struct task *task; (task = search(worker, &home)); parking_begin_search()) {
        if (parking_end_search()) wakeup_for_any_work();
        while (task) {
            task = run_queued(worker, task);
            progress_tick();
            if (!task) task = ready_take(worker, NULL);
        }
    }
    return NULL;
}

static int create_workers(weft_machine (*describe)(void))
{
    size_t count = (size_t)engine.topology.workers;
    engine.workers = aligned_alloc(_Alignof(struct worker), count * sizeof *engine.workers);
    if (!engine.workers) return error_no_memory();
    memset(engine.workers, 0, count * sizeof *engine.workers);
    engine.worker_count = (int)count;
    for (int i = 0; i < engine.worker_count; i++) engine.workers[i].id = i;
    engine.window = size_min(size_max(WINDOW_PER_WORKER * count, SMALLEST_WINDOW), LARGEST_WINDOW);

    engine.started_at = clock_ticks();
    const weft_machine machine = describe();
    engine.policy = *engine.settings.policy;
    if (watch_is_on) { /* then no task runs inline, and each is seen */
        engine.policy.timed = NULL;
        engine.policy.route = NULL;
    }
    engine.policy_state = engine.policy.create(&machine);
    if (!engine.policy_state) return error_no_memory();

    /* Guests leave too often to interrupt every core for it. */
    fence_choose(engine.guests ? MAX_WORKERS : engine.worker_count);
    heartbeat_setup();
    wakeup_setup();
    borrowing_setup();
    parking_setup(engine.guests ? 0 : engine.worker_count - 1);
    if (engine.guests) return 0;
    store_relaxed(&spare_home, 0);
    thread_size_stacks(engine.worker_count);
    for (int i = 1; i < engine.worker_count; i++) {
        int status = thread_start(&engine.workers[i].thread, "worker", i, worker_main, &engine.workers[i]);
        if (status) return status;
        engine.started_workers = i;
    }
    return 0;
}

int pool_start(weft_machine (*describe)(void))
{
    signals_setup();
    engine.workers = NULL;
    engine.policy_state = NULL;
    engine.worker_count = engine.started_workers = 0;
    store_relaxed(&engine.stopping, false);
    int status = topology_load(&engine.topology, engine.settings.workers);
    topology_close(&engine.topology);
    if (status == 0) status = create_workers(describe);
    if (status) pool_stop();
    return status;
}

void pool_dismiss(void)
{
    atomic_store(&engine.stopping, true);
    if (engine.started_workers) parking_wake_all();
    for (int i = 1; i <= engine.started_workers; i++) thread_join(engine.workers[i].thread);
    engine.started_workers = 0;
}

void pool_stop(void)
{
    pool_dismiss();
    for (int i = 0; i < engine.worker_count; i++) {
        family_free_spares(&engine.workers[i]);
        run_drop_scratch(&engine.workers[i]);
    }
    if (engine.policy_state) engine.policy.destroy(engine.policy_state);
    free(engine.workers);
    topology_free(&engine.topology);
}
