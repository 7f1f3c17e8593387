/* What each kind of wait is waiting for. help.c does the waiting. */
#include "runtime/wait/await.h"

#include "runtime/wait/help.h"

/* A look at every task in the window is dear, so it is made only if the oldest has stalled this long. */
enum { COMPACT_AFTER_NS = 100000, CATCH_UP_PATIENCE_NS = 5000 };

/* Which tasks a wait is about. All zeros is every task. */
struct selection {
    const struct scope *scope;
    const struct submitter *submitter;
    const struct task *task;
    bool deferred;
    task_ref last; /* with a scope or a task: the newest that it holds */
};

static bool is_charged_to(const struct task *task, const struct submitter *submitter)
{
    return submitter == &top.departed ? task->submitter->departed : task->submitter == submitter;
}

static bool selects(const struct selection *selection, const struct task *task)
{
    if (selection->scope) return task->scope == selection->scope || task->in_every_scope;
    if (selection->deferred) return load_relaxed(&task->defers);
    if (selection->submitter) return is_charged_to(task, selection->submitter);
    return !selection->task || task == selection->task;
}

/* Limits the waiter to the selected tasks and all that they depend on, which it marks newest first. */
static void mark_wanted(struct waiter *waiter, const struct selection *selection)
{
    struct context *context = waiter->here->context;
    uint32_t mark = waiter->here->submitter->mark;
    for (size_t i = context->issued.count; i-- > context->reaped;) {
        struct task *task = context_task(context, context->issued.at[i]);
        uint64_t state = load_acquire(&task->state);
        bool live = !(state & STATE_DONE), wanted = live && selects(selection, task) &&
                                                    (selection->submitter || selection->deferred ||
                                                     !ref_is_before(selection->last, context->issued.at[i]));
        struct successor_cursor cursor = {0};
        for (struct task *successor;
             live && !wanted && (successor = task_next_successor(task, state, &cursor));)
            wanted = load_relaxed(&successor->wanted) & mark;
        store_relaxed(&task->wanted, (load_relaxed(&task->wanted) & ~mark) | (wanted ? mark : 0));
        waiter->needs_token |= wanted && task->commutes;
    }
}

void await_mark_deferred(struct waiter *waiter)
{
    mark_wanted(waiter, &(struct selection){.deferred = true});
}

/* ---- Waiting for chosen tasks, one at a time from the newest, which tends to finish last ---- */

struct finish_waiter {
    struct waiter waiter;
    struct selection selection;
    struct task *target; /* its slot lasts as long as the context, so it can be watched unlocked */
    task_ref ref;
};

static void choose_earlier_target(struct finish_waiter *self)
{
    struct context *context = self->waiter.here->context;
    for (size_t i = context_position(context, self->ref); !self->selection.task && i-- > context->reaped;) {
        self->ref = context->issued.at[i];
        self->target = context_task(context, self->ref);
        if (task_is_live(self->target, self->ref) && selects(&self->selection, self->target)) return;
    }
    self->target = NULL;
    context_reap(context);
}

static bool all_are_finished(struct waiter *waiter)
{
    struct finish_waiter *self = container_of(waiter, struct finish_waiter, waiter);
    if (self->target && !task_is_live(self->target, self->ref)) {
        submit_context_lock(waiter->here);
        choose_earlier_target(self);
        submit_context_unlock(waiter->here);
    }
    return !self->target;
}

static bool watch_target(struct waiter *waiter)
{
    struct finish_waiter *self = container_of(waiter, struct finish_waiter, waiter);
    return task_mark(self->target, self->ref, STATE_WATCHED);
}

static void mark_selection(struct waiter *waiter)
{
    mark_wanted(waiter, &container_of(waiter, struct finish_waiter, waiter)->selection);
}

static void await_selection(struct finish_waiter *self, struct submit_context *here)
{
    self->waiter.here = here;
    self->waiter.watch = watch_target;
    if (!self->waiter.is_over) self->waiter.is_over = all_are_finished;
    if (!self->target) choose_earlier_target(self);
    self->selection.last = self->ref;
    if (self->selection.scope || self->selection.task) self->waiter.mark = mark_selection;
    submit_context_unlock(here);
    if (self->target) help_until_over(&self->waiter);
}

void await_all(struct submit_context *here, const struct scope *scope)
{
    submit_context_lock(here);
    struct finish_waiter self = {.selection.scope = scope, .ref = here->context->next_order << REF_SHIFT};
    await_selection(&self, here);
}

struct wary_waiter {
    struct finish_waiter finish;
    uint64_t began_at;
};

static bool are_finished_or_overdue(struct waiter *waiter)
{
    struct wary_waiter *self = container_of(waiter, struct wary_waiter, finish.waiter);
    return all_are_finished(waiter) ||
           (progress_is_due() && clock_ns_since(self->began_at) > waiter->timeout_ns);
}

bool await_all_unless_deferred(struct submit_context *here, int64_t patience_ns)
{
    submit_context_lock(here);
    struct wary_waiter self = {{.waiter = {.is_over = are_finished_or_overdue, .timeout_ns = patience_ns},
                                .ref = here->context->next_order << REF_SHIFT},
                               clock_ticks()};
    await_selection(&self.finish, here);
    return !self.finish.target;
}

void await_task(struct submit_context *here, task_ref ref)
{
    struct task *task = context_task(here->context, ref);
    struct finish_waiter self = {.selection.task = task, .target = task, .ref = ref};
    await_selection(&self, here);
}

/* ---- Waiting for the window ---- */

enum { SPARSE_WATCH_NS = 5000000, TASKS_PER_CLOCK_READING = 8 };

struct room_waiter {
    struct waiter waiter;
    uint64_t stalled_at; /* when the oldest task was first seen to hold up the rest, or 0 */
    uint64_t moved_at;   /* when the load last fell, or the allowance grew */
    size_t load;
    unsigned looks;
};

/* Deferred tasks may be waiting for what the submitter has yet to submit, or only for a late peer. So a stall
 * earns it more room, but ever more slowly: the allowance grows as the cube root of the time. */
enum { ALLOWANCE_STEP = 1024, FIRST_STALL_NS = 500000, STALL_NS_PER_STEP_SQUARED = 20000 };
/* Those that wait to write have a buffer each, which bounds them, so up to this many need no allowance. */
enum { MAX_AWAITED = 1 << 18 };

static size_t room_of(const struct submitter *submitter)
{
    return engine.window + submitter->allowance + size_min(load_relaxed(&progress.awaited), MAX_AWAITED);
}

static void relieve_stall(struct room_waiter *self, struct submitter *submitter)
{
    int64_t steps = (int64_t)(submitter->allowance / ALLOWANCE_STEP);
    self->waiter.timeout_ns = FIRST_STALL_NS + STALL_NS_PER_STEP_SQUARED * steps * steps;
    bool stalled = submitter->load == self->load && self->waiter.spin.spinning && progress_is_due();
    if (stalled && clock_ns_since(self->moved_at) < self->waiter.timeout_ns) return;
    if (stalled) submitter->allowance += size_max(ALLOWANCE_STEP, engine.window / 2);
    self->load = submitter->load;
    self->moved_at = clock_ticks();
}

/* While locked. */
static void recount(const struct submit_context *here, bool gather)
{
    if (unlikely(here->submitter == &top.departed)) top_count_departed(gather);
}

/* One task may open more reductions than the window holds, and only a later call closes them. */
static bool is_well_inside(const struct submit_context *here)
{
    /* A lone worker runs nothing while it submits, so a long batch would hold up the sends. */
    size_t batch = engine.window / (engine.worker_count == 1 && progress_is_due() ? 64 : 4);
    return here->submitter->load <=
           size_max(room_of(here->submitter) - batch, here->context->reductions.all.count);
}

static bool has_room(struct waiter *waiter)
{
    struct submit_context *here = waiter->here;
    struct context *context = here->context;
    submit_context_lock(here);
    struct room_waiter *self = container_of(waiter, struct room_waiter, waiter);
    if (context_reap(context)) {
        self->stalled_at = 0;
    } else if (!self->stalled_at) {
        self->stalled_at = clock_ticks();
    } else if ((waiter->spin.spinning || ++self->looks % TASKS_PER_CLOCK_READING == 0) &&
               clock_ns_since(self->stalled_at) > COMPACT_AFTER_NS) {
        context_compact(context);
        self->stalled_at = 0;
    }
    recount(here, false);
    if (unlikely(load_relaxed(&progress.used))) relieve_stall(self, here->submitter);
    bool room = is_well_inside(here);
    submit_context_unlock(here);
    return room;
}

static bool watch_own_tasks(struct waiter *waiter)
{
    struct submit_context *here = waiter->here;
    struct context *context = here->context;
    submit_context_lock(here);
    /* The window is wide then, and a look at all of it after each task would take a core. So only the task
     * that should make room is watched, and a timer covers other orders of finishing. */
    bool sparse = engine.window == LARGEST_WINDOW && context_needs(context, ATTENTION_DEVICES);
    size_t first = context->reaped, end = context->issued.count;
    if (sparse && first < end) {
        first += (end - first) / 4;
        end = first + 1;
    }
    /* More threads may end meanwhile, and nobody else need come to run their tasks. */
    bool grows = here->submitter == &top.departed && waiter->mark;
    if (grows) waiter->is_marked = false;
    if (sparse || grows) waiter->timeout_ns = SPARSE_WATCH_NS;
    for (size_t i = first; i < end; i++) {
        struct task *task = context_task(context, context->issued.at[i]);
        if (is_charged_to(task, here->submitter)) task_mark(task, context->issued.at[i], STATE_WATCHED);
    }
    context_compact(context);
    recount(here, false);
    bool full = !is_well_inside(here);
    submit_context_unlock(here);
    return full;
}

static void mark_own_tasks(struct waiter *waiter)
{
    mark_wanted(waiter, &(struct selection){.submitter = waiter->here->submitter});
}

static void make_room(struct submit_context *here)
{
    struct room_waiter self = {.waiter = {.here = here,
                                          .is_over = has_room,
                                          .watch = watch_own_tasks,
                                          .prefers_short = true,
                                          .can_nap = true}};
    submit_context_lock(here);
    struct submitter *submitter = here->submitter;
    recount(here, true);
    submitter->allowance = size_min(submitter->allowance, size_max(submitter->load, engine.window) -
                                                              engine.window + ALLOWANCE_STEP);
    if (submitter->load <= room_of(submitter)) {
        submit_context_unlock(here);
        return;
    }
    submitter->allowance -= size_min(submitter->allowance, engine.window / 8);
    context_reap(here->context);
    recount(here, false);
    if (submitter->load != here->context->load || submitter == &top.departed) {
        self.waiter.mark = mark_own_tasks;
    } else {
        self.waiter.end_order = here->context->next_order;
    }
    submit_context_unlock(here);
    TRACE(wait, TRACE_CALL_THROTTLE);
    help_until_over(&self.waiter);
    TRACE(resume);
}

void await_room(struct submit_context *here)
{
    if (unlikely(here->submitter->is_new)) {
        here->submitter->is_new = false;
        make_room(&(struct submit_context){here->context, &top.departed, here->caller, NULL});
    }
    make_room(here);
}

/* ---- Catching up ---- */

static bool has_caught_up(struct waiter *waiter)
{
    struct submit_context *here = waiter->here;
    submit_context_lock(here);
    if (context_reap(here->context)) waiter->spin = (struct spin){0};
    bool caught_up = here->submitter->load <= here->context->reductions.all.count;
    waiter->only_own = here->submitter->load != here->context->load;
    submit_context_unlock(here);
    return caught_up;
}

bool await_catching_up(struct submit_context *here)
{
    struct waiter waiter = {
        .here = here, .is_over = has_caught_up, .prefers_short = true, .patience_ns = CATCH_UP_PATIENCE_NS};
    return help_until_over(&waiter);
}
