#include "runtime/recorded/repetition.h"

#include "runtime/exec/run.h"
#include "runtime/wait/help.h"

static uint64_t earlier(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* Whoever brings a counter to 0 acquires from all its predecessors, and has the strand in hand. */
static inline void count_down(struct plan *plan, size_t number, uint64_t repetition, struct task_list *due)
{
    if (atomic_fetch_sub_explicit(plan_counter(plan, number, repetition), 1, memory_order_acq_rel) != 1)
        return;
    struct task *task = &plan->strands[number].task;
    if (unlikely(task->context != plan->context || task->job.depth != plan->context->depth)) {
        task->context = plan->context;
        task->job.depth = plan->context->depth;
        task->submitter = &plan->context->parent_submitter;
        task->scope = &task->submitter->outermost;
    }
    task_list_append(due, task);
}

static void open_gates(struct plan *plan, struct task_list roots, struct task_list *due)
{
    for (struct task *root; (root = task_list_take(&roots));)
        count_down(plan, (size_t)(strand_of(root) - plan->strands), strand_of(root)->repetition, due);
}

/* ---- Epochs ---- */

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
    /* The plan's lock orders this before the counter's next use, which is two epochs away. */
    store_relaxed(plan_counter(plan, number, repetition), strand->predecessors);

    const uint32_t *next = strand->successors, *own = next + strand->carried_count,
                   *end = next + strand->successor_count;
    bool is_root = strand->is_root, is_sink = own == end;
    bool ends_epoch =
        ((repetition + 1 - plan->start) & (plan->epoch_length - 1)) == 0 || repetition + 1 == plan->end;
    for (; next != own; next++) count_down(plan, *next, repetition + 1, due);
    if (ends_epoch && (is_root || is_sink)) {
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
    release_successors(strand, &due);
    dispatch(&due, worker, depth_first, ready);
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
