#include "runtime/offload/offload.h"

#include "runtime/base/clock.h"
#include "runtime/base/error.h"
#include "runtime/builtins.h"
#include "runtime/check/watch.h"
#include "runtime/exec/ready.h"
#include "runtime/graph/failure.h"
#include "runtime/memory/coherence.h"
#include "runtime/model/costs.h"
#include "runtime/workers/signals.h"
#include "runtime/workers/thread.h"
#include <string.h>

static struct flight *flight_new(struct offload *offload, struct task *task, bool chained)
{
    struct flight *flight = offload->spare_flights;
    if (flight) {
        offload->spare_flights = flight->next;
    } else if (!(flight = calloc(1, sizeof *flight))) {
        return NULL;
    }
    *flight =
        (struct flight){.task = task, .chained = chained, .results = flight->results, .loans = flight->loans};
    return flight;
}

static void flight_recycle(struct offload *offload, struct flight *flight)
{
    assert(flight->loans.count == 0);
    flight->next = offload->spare_flights;
    offload->spare_flights = flight;
}

/* Once for each kernel. A lost device has a warning of its own. */
static void warn_of_recovery(struct offload *offload, const struct task *task, const char *remedy)
{
    if (offload->space.port.lost || atomic_exchange(&kernel_record(task->kernel)->warned, true)) return;
    failure_name_task(task->kernel, task->file, task->line, remedy);
    error_log("warning: %s", weft_error());
}

/* weft_error() says why the device could not run the task. */
static void retry_or_fail(struct offload *offload, struct task *task, int status, bool hopeless)
{
    uint32_t elsewhere = task->job.places & ~space_bit(&offload->space);
    error_describe("on device %d (%s), %s", offload->space.device, offload->info.name, weft_error());
    if (status != WEFT_EINVAL && !hopeless && !(task->flags & TASK_RETRIED)) {
        warn_of_recovery(offload, task, "will be tried again");
        task->flags |= TASK_RETRIED;
        ready_push(task, NULL);
        return;
    }
    if (status == WEFT_EINVAL || !elsewhere) {
        failure_set(task, status == WEFT_ELIMIT ? WEFT_EINVAL : status);
        run_finish(task, NULL);
        return;
    }
    warn_of_recovery(offload, task, "will run elsewhere");
    task->flags &= ~TASK_RETRIED;
    __atomic_store_n(&task->job.places, elsewhere, __ATOMIC_RELAXED); /* a policy may be following it */
    ready_push(task, NULL);
}

/* Uploads that were started for it read host memory, so the task cannot move on before they end. */
static void abort_flight(struct offload *offload, struct flight *flight)
{
    char *cause = strdup(weft_error());
    port_probe(&offload->space.port);
    for (struct spin spin = {0}; flight->batch.outstanding;) space_idle(&offload->space, &spin);
    launch_settle(flight, false);
    error_describe("%s", cause ? cause : OUT_OF_MEMORY);
    free(cause);
}

static void flight_append(struct offload *offload, struct flight *flight)
{
    if (flight->chained) atomic_fetch_add(&flight->task->pending, 1);
    if (engine.settings.stats) flight->started = clock_ticks();
    if (!offload->newest) offload->last_progress = clock_ticks();
    *(offload->newest ? &offload->newest->next : &offload->oldest) = flight;
    offload->newest = flight;
    if (!offload->first_unseen) offload->first_unseen = flight;
    store_relaxed(&offload->in_flight, load_relaxed(&offload->in_flight) + !task_is_join(flight->task));
}

/* A flight with no commands, so that what follows the join can be chained too. */
static void start_join(struct offload *offload, struct task *join)
{
    struct flight *flight = flight_new(offload, join, true);
    if (flight) flight_append(offload, flight);
}

/* A chained task that meets any difficulty is left alone, to become ready in the usual way. */
static void start(struct offload *offload, struct task *task, bool chained)
{
    if (chained && context_needs(task->context, ATTENTION_FAILURES)) return;
    enum start start = run_admit(task, NULL);
    if (start == START_SKIP && !chained) run_finish(task, NULL);
    if (start != START_GO) return;
    if (unlikely(task->flags & TASK_WATCHED)) watch_reach_device(task);

    if (!offload->opened) {
        offload->opened = true;
        TRACE(state, TRACE_STATE_PREPARING, offload->space.device);
        port_open(&offload->space.port, offload->found_as);
    }
    struct flight *flight = flight_new(offload, task, chained);
    int status = flight ? space_check(&offload->space) : error_no_memory();
    start = status ? START_SKIP : launch_task(offload, flight, &status);
    if (start == START_GO) {
        flight_append(offload, flight);
        lookahead_write_back(flight, space_bit(&offload->space));
        return;
    }
    bool hopeless = flight && flight->hopeless;
    if (flight && status) abort_flight(offload, flight);
    if (status && !hopeless && offload->space.port.lost) {
        status = space_check(&offload->space);
        hopeless = true;
    }
    if (flight) {
        zero_copy_end(offload, flight);
        flight_recycle(offload, flight);
    }
    if (chained || start != START_SKIP) return;
    if (status) {
        retry_or_fail(offload, task, status, hopeless);
    } else {
        coherence_note_skipped(task);
        run_finish(task, NULL);
    }
}

/* The time since the device was last seen to be free. */
static void tally(struct offload *offload, const struct flight *flight)
{
    uint64_t since =
        (int64_t)(flight->started - offload->last_finish) > 0 ? flight->started : offload->last_finish;
    kernel_tally(flight->task->kernel, engine.worker_count + offload->space.device, clock_ns_since(since));
    offload->last_finish = clock_ticks();
}

static void finish_oldest(struct offload *offload)
{
    struct flight *flight = offload->oldest;
    struct task *task = flight->task;
    offload->oldest = flight->next;
    if (!offload->oldest) offload->newest = NULL;
    store_relaxed(&offload->in_flight, load_relaxed(&offload->in_flight) - !task_is_join(task));
    chain_uncover(offload, flight);
    if (task_is_join(task)) {
        run_finish(task, NULL);
        flight_recycle(offload, flight);
        return;
    }

    bool lost = flight->batch.abandoned;
    launch_settle(flight, !lost);
    zero_copy_end(offload, flight);
    if (!lost) {
        if (engine.settings.stats) tally(offload, flight);
        lookahead_write_back(flight, space_bit(&offload->space));
        run_finish(task, NULL);
    } else {
        /* Unless the host's copy was kept current, the task may have taken effect in part. */
        if (!engine.settings.resilient || (task->flags & TASK_FAILED))
            __atomic_store_n(&task->job.places, 0, __ATOMIC_RELAXED);
        int status = space_check(&offload->space);
        if (!engine.settings.resilient)
            error_describe("%s; with WEFT_RESILIENT=1 the task would run again", weft_error());
        retry_or_fail(offload, task, status, true);
    }
    flight_recycle(offload, flight);
}

static bool can_finish(const struct offload *offload)
{
    return offload->oldest && offload->oldest->batch.outstanding == 0;
}

static bool is_full(const struct offload *offload)
{
    return load_relaxed(&offload->in_flight) >= WEFT_MAX_IN_FLIGHT;
}

static struct task *take(struct offload *offload)
{
    struct task *task = offload->taken;
    offload->taken = NULL;
    if (task || is_full(offload)) return task;
    return task_of(engine.policy.pop_device(engine.policy_state, offload->space.device,
                                            load_relaxed(&offload->in_flight)));
}

static bool start_one(struct offload *offload)
{
    struct task *task = take(offload);
    bool chained = !task && engine.policy.chains && !engine.settings.resilient && !is_full(offload);
    if (chained) task = chain_next(offload);
    if (!task) return false;
    if (task_is_join(task)) {
        start_join(offload, task);
    } else {
        start(offload, task, chained);
    }
    return true;
}

static bool has_work(void *data)
{
    struct offload *offload = data;
    return atomic_load(&offload->stopping) || directory_wants_download(offload->space.device) ||
           can_finish(offload) || (offload->taken = take(offload));
}

/* Starts a few tasks, but stops after a long upload, so that finished ones are not kept waiting. */
static int start_some(struct offload *offload)
{
    enum { STARTS_PER_POLL = 64, BYTES_PER_POLL = 256 << 10 };
    const struct port *port = &offload->space.port;
    uint64_t uploaded = load_relaxed(&port->bytes_up);
    int count = 0;
    while (count < STARTS_PER_POLL && load_relaxed(&port->bytes_up) - uploaded < BYTES_PER_POLL &&
           !directory_wants_download(offload->space.device) && start_one(offload))
        count++;
    return count;
}

/* Kernels that are seen to end together share the time by their bytes. */
static void learn_times(const struct offload *offload)
{
    double ns = 0, bytes = 0;
    const struct flight *end = offload->oldest;
    for (; end && end->batch.outstanding == 0; end = end->next) {
        ns += (double)end->batch.reading.kernel_ns;
        if (!task_is_join(end->task)) bytes += (double)end->task->touched_bytes + 1;
    }
    for (const struct flight *flight = offload->oldest; flight != end; flight = flight->next) {
        const struct task *task = flight->task;
        if (flight->batch.reading.kernel_ns && !(task->flags & TASK_FAILED))
            costs_learn_on_device(task->kernel, 1 + offload->space.device, flight->version,
                                  task->touched_bytes,
                                  (int64_t)(ns * (((double)task->touched_bytes + 1) / bytes)));
    }
}

static int finish_some(struct offload *offload)
{
    if (load_relaxed(&costs_are_wanted)) learn_times(offload);
    int count = 0;
    for (; can_finish(offload); count++) finish_oldest(offload);
    if (count == 0) return 0;
    uint64_t now = clock_ticks();
    offload->ns_per_flight = clock_ns_between(offload->last_progress, now) / count;
    offload->last_progress = now;
    return count;
}

static void *offload_main(void *data)
{
    struct offload *offload = data;
    SHIELD(SHIELD_ACCESSES);
    topology_bind(&engine.topology, WEFT_NO_WORKER);
    signals_block();
    for (struct spin spin = {0}; !atomic_load(&offload->stopping);) {
        int steps = start_some(offload);
        space_progress(&offload->space);
        progress_tick();
        steps += finish_some(offload);
        if (steps) {
            spin = (struct spin){0};
        } else {
            signals_block();
            port_idle(&offload->space.port, &spin, false, has_work, offload);
        }
    }
    space_free(&offload->space);
    return NULL;
}

static void on_landing(struct task_list *ready)
{
    ready_push_all(ready, NULL);
    coherence_notify_landing();
}

int offload_start(struct offload **created, int device, int found_as, const weft_device_info *info,
                  size_t memory_limit)
{
    struct offload *offload = calloc(1, sizeof *offload);
    if (!offload) return error_no_memory();
    offload->info = *info;
    offload->found_as = found_as;
    struct space *space = &offload->space;
    space->device = space->port.number = device;
    TRACE(device, device, info);
    costs_name_place(1 + device, info->name);
    space->limit = memory_limit;
    space->largest_buffer = info->largest_buffer;
    space->on_landing = on_landing;
    space->port.backend = builtin_device_backend;
    space->port.host.cache = engine.settings.cache[0] ? engine.settings.cache : NULL;
    space->port.host.memory_limit = engine.settings.device_memory;
    space->port.host.blocking_kernels = engine.settings.blocking_kernels;
    space->port.host.call_enqueue = launch_call_enqueue;
    space_keep_anew(space, 0);
    *created = offload; /* the thread's questions to the policy look for it there */
    int status = thread_start(&offload->thread, "device", device, offload_main, offload);
    if (status) free(offload);
    return status;
}

void offload_stop(struct offload *offload)
{
    atomic_store(&offload->stopping, true);
    eventcount_notify(&offload->space.port.wakeup);
    thread_join(offload->thread);
    for (struct flight *flight; (flight = offload->spare_flights); free(flight)) {
        offload->spare_flights = flight->next;
        vector_free(&flight->results);
        vector_free(&flight->loans);
    }
    vector_free(&offload->arguments);
    vector_free(&offload->placements);
    vector_free(&offload->pitches);
    vector_free(&offload->arg);
    vector_free(&offload->missing);
}
