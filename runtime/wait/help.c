#include "runtime/wait/help.h"

#include "runtime/exec/run.h"
#include "runtime/workers/signals.h"
#include "runtime/workers/thread.h"

/* A thorough look keeps other threads' queues locked, so it is made once in a while. */
enum { THOROUGH_AFTER_NS = 2000 };
/* An outside event may depend on any task, through another process. */
enum { ANY_TASK_AFTER_NS = 10000 };

enum { FIRST_NAP_NS = 200000, LONGEST_NAP_NS = 5000000 };

static bool takes_any(const struct waiter *waiter)
{
    return !waiter->mark && !waiter->only_own && !waiter->end_order && waiter->here->context->depth == 0;
}

static bool admits(const weft_filter *filter, const weft_job *job)
{
    const struct waiter *waiter = container_of(filter, struct waiter, filter);
    const struct context *context = waiter->here->context;
    struct task *task = task_of(job);
    if (waiter->only_short && !kernel_is(task->kernel, GRADE_SHORT, task->size_class)) return false;
    if (takes_any(waiter)) return true;
    while (task->job.depth > context->depth) task = task->context->parent;
    bool is_late = waiter->end_order && task->job.order >= waiter->end_order && !task->commutes;
    if ((is_late || waiter->only_own) && task->submitter != waiter->here->submitter) return false;
    return task->context == context &&
           (!waiter->mark || (load_relaxed(&task->wanted) & waiter->here->submitter->mark) ||
            (waiter->needs_token && task->commutes));
}

/* Only the thread in the seat looks at marks, so any number of threads can share them. */
static void renew_marks(struct waiter *waiter)
{
    struct submit_context *here = waiter->here;
    const void **marker = here->caller ? &top.markers[__builtin_ctz(here->submitter->mark)] : NULL;
    if (waiter->is_marked && (!marker || *marker == waiter)) return;
    if (marker) *marker = waiter;
    waiter->is_marked = true;
    submit_context_lock(here);
    waiter->mark(waiter);
    submit_context_unlock(here);
}

static bool find_seat(struct waiter *waiter)
{
    struct submit_context *here = waiter->here;
    if (!here->worker) {
        guard_enter(here->caller);
        top.seat_wanted |= !submit_context_take_seat(here) && !waiter->can_nap;
        guard_leave(here->caller);
    }
    if (here->worker && waiter->mark) renew_marks(waiter);
    return here->worker != NULL;
}

static struct task *find_task(struct waiter *waiter)
{
    struct submit_context *here = waiter->here;
    if (!find_seat(waiter)) return NULL;
    waiter->only_short = waiter->prefers_short;
    bool unrestricted = !waiter->only_short && takes_any(waiter);
    struct task *task = ready_take(here->worker, unrestricted ? NULL : &waiter->filter);
    if (task || !waiter->only_short || waiter->patience_ns || parking_has_idle_worker()) return task;
    waiter->only_short = false;
    return ready_take(here->worker, &waiter->filter);
}

/* An application thread counts as worker 0, even while it has no seat. */
static int seat_number(const struct waiter *waiter)
{
    return waiter->here->caller ? 0 : waiter->here->worker->id;
}

/* The seat is given up first, so that another of the application's threads can use it. */
static struct task *sleep_unless_found(struct waiter *waiter)
{
    unsigned token = eventcount_prepare(&parking.waiters);
    waiter->filter.thorough = true;
    struct task *task = find_task(waiter);
    if (task) return task;
    submit_context_leave_seat(waiter->here);
    if (!waiter->watch(waiter)) return NULL;
    TRACE(state, TRACE_STATE_SLEEPING, seat_number(waiter));
    signals_note();
    eventcount_wait(&parking.waiters, token, waiter->timeout_ns);
    return NULL;
}

/* Returns whether the wait is over. */
static bool run_chain(struct waiter *waiter, struct task *task)
{
    struct worker *worker = waiter->here->worker;
    for (;;) {
        task = run_queued(worker, task);
        progress_tick();
        bool over = waiter->is_over(waiter);
        if (!task) return over;
        if (over || !admits(&waiter->filter, &task->job)) {
            ready_push(task, worker);
            return over;
        }
    }
}

static bool help_here(struct waiter *waiter)
{
    waiter->filter.admits = admits;
    bool looked_thoroughly = false, over = waiter->is_over(waiter);
    for (int64_t waited = 0, nap_ns = FIRST_NAP_NS; !over;) {
        struct task *task = find_task(waiter);
        if (!task && waiter->can_nap && waiter->here->caller && !waiter->here->worker) {
            TRACE(state, TRACE_STATE_SLEEPING, seat_number(waiter));
            sleep_for(nap_ns);
            nap_ns = (int64_t)size_min(2 * (size_t)nap_ns, LONGEST_NAP_NS);
        } else if (!task) {
            if (!waiter->spin.spinning) TRACE(state, TRACE_STATE_SEARCHING, seat_number(waiter));
            /* Each waiter that finds the seat taken is woken for it, so sleepy ones must seldom meet there.
             */
            if (waiter->spin.spinning && waited >= SPIN_BEFORE_SLEEP_NS)
                submit_context_leave_seat(waiter->here);
            waited = progress_pause(&waiter->spin);
            if (progress_is_due() && !waiter->patience_ns && waited > ANY_TASK_AFTER_NS &&
                !parking_has_idle_worker()) {
                waiter->mark = NULL;
                waiter->end_order = 0;
            }
            if (waiter->patience_ns && waited > waiter->patience_ns) break;
            waiter->filter.thorough = waited > THOROUGH_AFTER_NS && !looked_thoroughly;
            looked_thoroughly |= waiter->filter.thorough;
            if (waited >= SPIN_BEFORE_SLEEP_NS) task = sleep_unless_found(waiter);
        }
        if (task) {
            waiter->spin = (struct spin){0};
            looked_thoroughly = false;
        }
        over = task ? run_chain(waiter, task) : waiter->is_over(waiter);
    }
    return over;
}

static void *help_elsewhere(void *waiter)
{
    signals_block();
    return help_here(waiter) ? waiter : NULL;
}

/* Deep in a nest of waiting parents, a new thread takes over the seat, for the sake of its stack. */
static bool help_on_enough_stack(struct waiter *waiter)
{
    pthread_t thread;
    if (likely(waiter->here->context->depth < SHALLOW_NESTING) || thread_stack_room() < STACK_LOW ||
        thread_start(&thread, "worker", waiter->here->worker->id, help_elsewhere, waiter) != 0)
        return help_here(waiter);
    return thread_join(thread) != NULL;
}

static void stop_helping(void *data)
{
    struct waiter *waiter = data;
    submit_context_leave_seat(waiter->here);
    float_mode_set(waiter->float_mode);
    cancellation_restore(&waiter->cancellation);
}

/* Cancelling the waiter must not harm the tasks that it helps with, which may be any thread's. */
bool help_until_over(struct waiter *waiter)
{
    cleanup_handler on_escape;
    waiter->float_mode = float_mode_save();
    waiter->cancellation = cancellation_disable();
    cleanup_push(&on_escape, stop_helping, waiter);
    bool over = help_on_enough_stack(waiter);
    cleanup_pop(&on_escape);
    stop_helping(waiter);
    return over;
}
