#include "runtime/wait/help.h"

#include "runtime/base/clock.h"
#include "runtime/exec/run.h"
#include "runtime/workers/signals.h"
#include "runtime/workers/thread.h"

/* A thorough look keeps other threads' queues locked, so it is made once in a while. */
enum { THOROUGH_AFTER_NS = 2000 };
/* An outside event may depend on any task, through another process. */
enum { ANY_TASK_AFTER_NS = 10000 };

static bool expects_event(void)
{
    return engine.guests ? engine.guests->expects_event() : progress_is_due();
}

static bool takes_any(const struct waiter *waiter)
{
    return !waiter->selection && !waiter->only_own && !waiter->end_order &&
           waiter->here->context == &top.context;
}

static bool admits(const weft_filter *filter, const weft_job *job)
{
    const struct waiter *waiter = container_of(filter, struct waiter, filter);
    const struct context *context = waiter->here->context;
    const struct task *task = task_of(job);
    if (waiter->only_brief && !task_is_brief(task)) return false;
    if (takes_any(waiter)) return true;
    if (engine.guests && task->context != context) return engine.guests->is_needed(context, task);
    while (task && task->job.depth > context->depth) task = load_acquire(&task->context->ancestor);
    if (!task || task->context != context) return false;
    bool is_late = waiter->end_order && task->job.order >= waiter->end_order && !task->commutes;
    if ((is_late || waiter->only_own) && task->submitter != waiter->here->submitter) return false;
    return !waiter->selection || marks_hold(&waiter->marks, task) ||
           (waiter->marks.commutes && task->commutes);
}

static bool find_slot(struct submit_context *here)
{
    if (here->worker) return true;
    guard_enter(here->caller);
    bool taken = submit_context_take_slot(here);
    guard_leave(here->caller);
    struct sleeper *lender = taken ? NULL : parking_borrow();
    if (lender) here->worker = container_of(lender, struct worker, sleeper);
    return taken || lender;
}

/* That calls the next candidate. */
static void leave_slot(struct waiter *waiter)
{
    if (waiter->here->worker) waiter->has_turn = false;
    submit_context_leave_slot(waiter->here);
}

static struct task *find_task(struct waiter *waiter)
{
    struct submit_context *here = waiter->here;
    if (!find_slot(here)) return NULL;
    if (waiter->selection && !waiter->marks.is_made) {
        submit_context_lock(here);
        marks_make(&waiter->marks, here->context, waiter->selection);
        submit_context_unlock(here);
    }
    waiter->only_brief = waiter->prefers_brief;
    bool unrestricted = !waiter->only_brief && takes_any(waiter);
    struct task *task = ready_take(here->worker, unrestricted ? NULL : &waiter->filter);
    if (task || !waiter->only_brief || waiter->patience_ns || parking_has_idle_worker()) return task;
    waiter->only_brief = false;
    return ready_take(here->worker, &waiter->filter);
}

/* In a trace, an application thread that has no slot counts as worker 0. */
static void trace_waiter(const struct waiter *waiter, enum trace_state state)
{
    TRACE(state, state, waiter->here->caller ? 0 : waiter->here->worker->id);
}

static void sleep_until_target_ends(struct waiter *waiter, struct eventcount *wakeup, unsigned token)
{
    if (waiter->choose_target && !waiter->choose_target(waiter)) return;
    struct watcher watcher = {.task = waiter->target, .wakeup = wakeup};
    watcher_list(&watcher);
    if (waiter->target ? task_mark(waiter->target, waiter->target_ref, STATE_WATCHED)
                       : !waiter->is_over(waiter)) {
        trace_waiter(waiter, TRACE_STATE_SLEEPING);
        signals_note();
        eventcount_wait(wakeup, token, waiter->timeout_ns);
    }
    watcher_unlist(&watcher);
}

static struct task *sleep_in_task(struct waiter *waiter)
{
    struct worker *worker = waiter->here->worker;
    store_relaxed(&worker->parent_depth, waiter->here->context->depth);
    unsigned token = eventcount_prepare(&worker->parent_wakeup);
    struct task *task = find_task(waiter);
    if (!task) sleep_until_target_ends(waiter, &worker->parent_wakeup, token);
    /* The work that woke it may be another's, with more to come. */
    if (!task && !waiter->timeout_ns && !engine_is_oversubscribed()) waiter->spin = (struct spin){0};
    return task;
}

/* The slot is given up first, so that another thread can use it. With none, it asks for one. */
static struct task *sleep_at_top(struct waiter *waiter)
{
    struct submit_context *here = waiter->here;
    struct candidate *candidate = &here->caller->candidate;
    struct task *task = NULL;
    bool looks = find_slot(here);
    unsigned token = eventcount_prepare_lightly(&candidate->wakeup);
    candidate_list(candidate, looks);
    if (looks) fence_heavy(); /* with wakeup_may_be_due */
    if (looks ? !(task = find_task(waiter)) : !find_slot(here)) {
        leave_slot(waiter);
        sleep_until_target_ends(waiter, &candidate->wakeup, token);
    }
    waiter->has_turn = candidate_unlist(candidate);
    return task;
}

/* So that the time of a parent leaves out its wait. */
static void end_idleness(struct waiter *waiter)
{
    struct worker *worker = waiter->here->worker;
    if (!waiter->idle_since || waiter->here->caller) return;
    worker->clock_read_at = clock_ticks();
    worker->idle_ticks += worker->clock_read_at - waiter->idle_since;
    waiter->idle_since = 0;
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
    while (!over) {
        struct task *task = find_task(waiter);
        if (!task) {
            if (!waiter->spin.spinning) trace_waiter(waiter, TRACE_STATE_SEARCHING);
            if (!waiter->idle_since) waiter->idle_since = clock_ticks();
            int64_t waited = progress_pause(&waiter->spin);
            if (waiter->patience_ns && waited > waiter->patience_ns) break;
            if (waited > ANY_TASK_AFTER_NS && !waiter->patience_ns && expects_event() &&
                !parking_has_idle_worker()) {
                waiter->selection = NULL;
                waiter->end_order = 0;
            }
            bool sleepy = waited >= SPIN_BEFORE_SLEEP_NS;
            waiter->filter.thorough = sleepy || (waited > THOROUGH_AFTER_NS && !looked_thoroughly);
            looked_thoroughly |= waiter->filter.thorough;
            if (sleepy) task = waiter->here->caller ? sleep_at_top(waiter) : sleep_in_task(waiter);
        }
        if (task) {
            end_idleness(waiter);
            waiter->spin = (struct spin){0};
            looked_thoroughly = false;
        }
        over = task ? run_chain(waiter, task) : waiter->is_over(waiter);
    }
    end_idleness(waiter);
    return over;
}

static void *help_elsewhere(void *waiter)
{
    signals_block();
    return help_here(waiter) ? waiter : NULL;
}

/* Deep in a nest of waiting parents, a new thread takes over the slot, for the sake of its stack. */
static bool help_on_enough_stack(struct waiter *waiter)
{
    pthread_t thread;
    if (waiter->here->caller || likely(thread_stack_is_ample()) || engine.guests ||
        thread_stack_room() < STACK_LOW ||
        thread_start(&thread, "worker", waiter->here->worker->id, help_elsewhere, waiter) != 0)
        return help_here(waiter);
    return thread_join(thread) != NULL;
}

static void stop_helping(void *data)
{
    struct waiter *waiter = data;
    leave_slot(waiter);
    if (waiter->has_turn) wakeup_for_slot();
    borrowing_end(&waiter->borrowing);
    marks_clear(&waiter->marks);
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
    if (waiter->here->caller && !waiter->patience_ns) borrowing_begin(&waiter->borrowing, takes_any(waiter));
    bool over = help_on_enough_stack(waiter);
    cleanup_pop(&on_escape);
    stop_helping(waiter);
    return over;
}
