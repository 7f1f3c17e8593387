#include "runtime/recorded/repetition.h"

#include "runtime/base/clock.h"
#include "runtime/exec/run.h"
#include "runtime/wait/help.h"

enum { PREFETCHED_COUNTERS = 4 };

static uint64_t earlier(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static unsigned lap_of(const struct plan *plan, uint64_t repetition)
{
    return repetition >> plan->ring_log & 1 ? COUNTER_LAP : 0;
}

/* For a strand whose counter has reached 0. The plan's lock orders this before the counter's next use, which
 * is two epochs away. */
static inline void claim(struct plan *plan, size_t number, uint64_t repetition, struct task_list *due)
{
    struct strand *strand = &plan->strands[number];
    store_relaxed(plan_counter(plan, number, repetition),
                  strand->predecessors | (lap_of(plan, repetition) ^ COUNTER_LAP));
    struct task *task = &strand->task;
    if (unlikely(task->context != plan->context || task->job.depth != plan->context->depth)) {
        task->context = plan->context;
        task->job.depth = plan->context->depth;
        task->submitter = &plan->context->parent_submitter;
        task->scope = &task->submitter->outermost;
    }
    task_list_append(due, task);
}

/* Whoever brings a counter to 0 acquires from all its predecessors, and has the strand in hand, unless a
 * worker awaits it. */
static inline void count_down(struct plan *plan, size_t number, uint64_t repetition, struct task_list *due)
{
    unsigned before =
        atomic_fetch_sub_explicit(plan_counter(plan, number, repetition), 1, memory_order_acq_rel);
    if ((before & ~COUNTER_LAP) == 1) claim(plan, number, repetition, due);
}

static void open_gates(struct plan *plan, struct task_list roots, struct task_list *due)
{
    for (struct task *root; (root = task_list_take(&roots));)
        count_down(plan, (size_t)(strand_of(root) - plan->strands), strand_of(root)->repetition, due);
}

/* ---- Epochs ---- */

static bool ends_epoch(const struct plan *plan, uint64_t repetition)
{
    return ((repetition + 1 - plan->start) & (plan->epoch_length - 1)) == 0 || repetition + 1 == plan->end;
}

static size_t *sinks_left_in(struct plan *plan, uint64_t repetition)
{
    return &plan->sinks_left[(repetition - plan->start) / plan->epoch_length % 2];
}

/* Under the lock. Returns the roots that may go on. */
static struct task_list pass_finished_epochs(struct plan *plan)
{
    uint64_t horizon = plan->horizon;
    while (plan->finished < plan->horizon && *sinks_left_in(plan, plan->finished) == 0) {
        *sinks_left_in(plan, plan->finished) = plan->sink_count;
        plan->finished = earlier(plan->finished + plan->epoch_length, plan->end);
        if (plan->horizon == plan->end || plan->is_stopping) continue;
        plan->is_stopping = engine.policy.repeats(engine.policy_state, plan->outline) != WEFT_REPEAT_BY_PLAN;
        if (!plan->is_stopping) plan->horizon = earlier(plan->horizon + plan->epoch_length, plan->end);
    }
    struct task_list roots = {0};
    if (plan->horizon == horizon) return roots;
    roots = plan->at_horizon;
    plan->at_horizon = (struct task_list){0};
    return roots;
}

/* A root is not yet free to start again, so its record is still the caller's. */
static NOINLINE void end_epoch(struct strand *strand, uint64_t repetition, bool is_sink,
                               struct task_list *due)
{
    struct plan *plan = strand->plan;
    struct task_list own_gate = {0}, gates = {0}, none = {0};
    pthread_mutex_lock(&plan->lock);
    if (strand->is_root)
        task_list_append(repetition + 1 < plan->horizon ? &own_gate : &plan->at_horizon, &strand->task);
    if (is_sink && --*sinks_left_in(plan, repetition) == 0) gates = pass_finished_epochs(plan);
    bool is_over = plan->finished == plan->horizon;
    pthread_mutex_unlock(&plan->lock);
    open_gates(plan, own_gate, due);
    open_gates(plan, gates, due);
    if (is_over && (task_release(&plan->ending, &none) & STATE_WATCHED)) wakeup_watchers(&plan->ending);
}

/* ---- The end of a strand ---- */

/* The run may end, and its plan be freed, once the strand has been counted by its last successor or as a
 * sink. So that comes last. Its own next repetition may start from the first count on. */
static void release_successors(struct strand *strand, struct task_list *due)
{
    struct plan *plan = strand->plan;
    size_t number = (size_t)(strand - plan->strands);
    uint64_t repetition = strand->repetition++;
    strand->task.job.order = strand->repetition * plan->strand_count + number;
    strand_rewind(strand);

    const uint32_t *next = strand->successors, *own = next + strand->carried_count,
                   *end = next + strand->successor_count;
    bool is_root = strand->is_root, is_sink = own == end;
    bool is_last = ends_epoch(plan, repetition);
    for (; next != own; next++) count_down(plan, *next, repetition + 1, due);
    if (is_last && (is_root || is_sink)) {
        end_epoch(strand, repetition, is_sink, due);
    } else if (is_root) {
        count_down(plan, number, repetition + 1, due);
    }
    for (; next != end; next++) count_down(plan, *next, repetition, due);
}

/* Sends strands to their homes, but lists the worker's earliest if that is its next anyway. */
static void dispatch(struct task_list *due, struct worker *worker, bool depth_first, struct task_list *ready)
{
    struct task *own = NULL;
    for (struct task *task; (task = task_list_take(due));) {
        if (task->flags & TASK_RAN) {
            task_list_append(ready, task);
            continue;
        }
        if (worker && strand_of(task)->first_turn.home == worker->id && task->job.priority == 0 &&
            (!own || task->job.order < own->job.order)) {
            struct task *later = own;
            own = task;
            task = later;
        }
        if (task) ready_push_home(task, strand_of(task)->first_turn);
    }
    if (!own) return;
    if (depth_first || worker_backlog(worker, NULL) == 0) {
        task_list_append(ready, own);
    } else {
        ready_push_home(own, strand_of(own)->first_turn);
    }
}

/* ---- Awaiting a strand ---- */

/* While the worker's bit is in the counter, the run cannot end. */
struct awaiting {
    struct strand *strand; /* or NULL */
    uint64_t repetition;
    atomic_uint *counter;
};

/* Call before the strand's release. Only a repetition of the current epoch is sure to be made in this run. */
static struct awaiting awaiting_begin(struct strand *strand, struct worker *worker)
{
    struct plan *plan = strand->plan;
    struct strand *next = strand->awaited;
    if (!next || strand->first_turn.home != worker_id(worker) ||
        (next <= strand && ends_epoch(plan, strand->repetition)) || engine_is_oversubscribed() || time_base)
        return (struct awaiting){0};
    uint64_t repetition = strand->repetition + (next <= strand);
    atomic_uint *counter = plan_counter(plan, (size_t)(next - plan->strands), repetition);
    /* These lines travel together. */
    __builtin_prefetch(counter, 1);
    for (uint32_t i = 0; i < strand->successor_count && i < PREFETCHED_COUNTERS; i++)
        __builtin_prefetch(
            plan_counter(plan, strand->successors[i], strand->repetition + (i < strand->carried_count)), 1);
    if (worker_backlog(worker, NULL) != 0) return (struct awaiting){0};
    unsigned seen = load_relaxed(counter);
    while ((seen & COUNTER_LEFT) && (seen & ~COUNTER_LEFT) == lap_of(plan, repetition))
        if (atomic_compare_exchange_weak(counter, &seen, seen | COUNTER_AWAITED))
            return (struct awaiting){next, repetition, counter};
    return (struct awaiting){0};
}

/* Lists the strand if it has become ready. */
static void awaiting_end(struct awaiting awaiting, struct worker *worker, bool spins, struct task_list *due)
{
    struct plan *plan = awaiting.strand->plan;
    int64_t patience_ns = spins ? awaiting.strand->first_turn.await_ns : 0;
    unsigned seen;
    for (uint64_t start = clock_ticks(); (seen = load_acquire(awaiting.counter)) & COUNTER_LEFT; cpu_relax())
        if ((clock_ns_since(start) >= patience_ns || worker_backlog(worker, NULL) != 0) &&
            atomic_compare_exchange_weak(awaiting.counter, &seen, seen & ~COUNTER_AWAITED))
            return;
    claim(plan, (size_t)(awaiting.strand - plan->strands), awaiting.repetition, due);
}

/* ---- The end of a step ---- */

/* Failures are told in the order of their tasks, which is not that of the strands. */
static NOINLINE void wind_up_step(struct strand *strand, struct worker *worker, struct task_list *ready)
{
    const struct plan *plan = strand->plan;
    uint64_t order = strand->task.job.order;
    strand->task.job.order = plan->context->next_order +
                             (strand->repetition - plan->start) * plan->node_count + strand->step->node;
    run_wind_up(&strand->task, worker, ready);
    strand->task.job.order = order;
}

void repetition_end_step(struct task *task, struct worker *worker, struct task_list *ready)
{
    struct strand *strand = strand_of(task);
    if (unlikely(task->note)) task->note = 0;
    if (strand->first != strand->end) {
        if (task->flags != TASK_STRAND) wind_up_step(strand, worker, ready);
        if (strand->step + 1 != strand->end) {
            strand_bind(strand, strand->step + 1);
            task_list_append(ready, task);
            return;
        }
    }
    struct task_list due = {0};
    bool depth_first = strand->plan->depth_first;
    struct awaiting awaiting = awaiting_begin(strand, worker);
    release_successors(strand, &due);
    dispatch(&due, worker, depth_first, ready);
    if (!awaiting.strand) return;
    awaiting_end(awaiting, worker, !ready->first, &due);
    if (due.first && ready->first) ready_push_home(task_list_take(&due), awaiting.strand->first_turn);
    if (due.first) task_list_append(ready, due.first);
}

/* ---- A run ---- */

struct run {
    struct plan *plan;
    struct submit_context *here;
};

static bool has_ended(struct waiter *waiter)
{
    return !task_is_live(waiter->target, waiter->target_ref);
}

static void await_ending(const struct run *run)
{
    help_until_over(&(struct waiter){.here = run->here, .is_over = has_ended, .target = &run->plan->ending});
}

/* A task that the run was helping with has left by a jump. */
static void end_escaped(void *data)
{
    const struct run *run = data;
    pthread_mutex_lock(&run->plan->lock);
    run->plan->is_stopping = true;
    pthread_mutex_unlock(&run->plan->lock);
    await_ending(run);
}

uint64_t repetitions_run(struct plan *plan, struct submit_context *here, const weft_outline *outline,
                         uint64_t times)
{
    plan->context = here->context;
    plan->outline = outline;
    plan->start = plan->finished;
    plan->end = plan->start + earlier(times, UINT32_MAX);
    plan->horizon = earlier(plan->start + 2 * plan->epoch_length, plan->end);
    plan->sinks_left[0] = plan->sinks_left[1] = plan->sink_count;
    plan->is_stopping = false;
    store_relaxed(&plan->ending.state, 0);

    struct task_list roots = plan->at_horizon, due = {0}, joins = {0};
    plan->at_horizon = (struct task_list){0};
    open_gates(plan, roots, &due);
    dispatch(&due, NULL, false, &joins);
    for (struct task *join; (join = task_list_take(&joins));) run_finish(join, NULL);

    struct run run = {plan, here};
    cleanup_handler on_escape;
    cleanup_push(&on_escape, end_escaped, &run);
    await_ending(&run);
    cleanup_pop(&on_escape);
    uint64_t count = plan->finished - plan->start;
    context_skip_orders(here->context, count * plan->node_count);
    return count;
}
