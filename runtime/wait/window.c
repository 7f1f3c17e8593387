#include "runtime/wait/window.h"

#include "runtime/base/clock.h"
#include "runtime/wait/help.h"

/* A look at every task in the window is dear, so it is made only if the oldest has stalled this long. */
enum { COMPACT_AFTER_NS = 100000, CATCH_UP_PATIENCE_NS = 5000 };
/* Looking for room takes the oldest task's record from the worker that runs it. */
enum { BRIEF_TASKS_PER_LOOK = 16 };
/* A sleeper watches the one task whose end should make room. This covers other orders of finishing. */
enum { LOOK_AGAIN_NS = 4000000 };

struct room_waiter {
    struct waiter waiter;
    struct selection own;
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

static void widen(struct submitter *submitter)
{
    submitter->allowance += size_max(ALLOWANCE_STEP, engine.window / 2);
}

static void relieve_stall(struct room_waiter *self, struct submitter *submitter)
{
    int64_t steps = (int64_t)(submitter->allowance / ALLOWANCE_STEP);
    int64_t patience_ns = FIRST_STALL_NS + STALL_NS_PER_STEP_SQUARED * steps * steps;
    self->waiter.timeout_ns = patience_ns < LOOK_AGAIN_NS ? patience_ns : LOOK_AGAIN_NS;
    bool stalled = submitter->load == self->load && self->waiter.spin.spinning && progress_is_due();
    if (stalled && clock_ns_since(self->moved_at) < patience_ns) return;
    if (stalled) widen(submitter);
    self->load = submitter->load;
    self->moved_at = clock_ticks();
}

/* While locked. */
static void recount(const struct submit_context *here, bool gather)
{
    if (unlikely(here->submitter == &top.departed)) top_count_departed(gather);
}

/* The load at which the submitter goes on. One task may open more reductions than the window holds, and only
 * a later call closes them. */
static size_t resuming_load(const struct submit_context *here)
{
    /* A lone worker runs nothing while it submits, so a long batch would hold up the sends. */
    size_t batch = engine.window / (engine.worker_count == 1 && progress_is_due() ? 64 : 4);
    return size_max(room_of(here->submitter) - batch, here->context->reductions.all.count);
}

static bool has_room(struct waiter *waiter)
{
    struct submit_context *here = waiter->here;
    struct context *context = here->context;
    struct room_waiter *self = container_of(waiter, struct room_waiter, waiter);
    if (waiter->only_brief && !waiter->spin.spinning && ++self->looks % BRIEF_TASKS_PER_LOOK) return false;
    submit_context_lock(here);
    if (context_reap(context)) {
        self->stalled_at = 0;
    } else if (!self->stalled_at) {
        self->stalled_at = clock_ticks();
    } else if (clock_ns_since(self->stalled_at) > COMPACT_AFTER_NS) {
        context_compact(context);
        self->stalled_at = 0;
    }
    recount(here, false);
    if (unlikely(load_relaxed(&progress.used))) relieve_stall(self, here->submitter);
    bool room = here->submitter->load <= resuming_load(here);
    submit_context_unlock(here);
    return room;
}

/* While locked, for a submitter that has found nothing to run. If a worker slot is idle, a later task may be
 * ready for it. One task often submits all the rest, as a graph's run does. Each level below it gets half as
 * much, since there may be many parents. */
static void widen_for_idle_slot(const struct submit_context *here)
{
    enum { MOST_LOAD = 2 * LARGEST_WINDOW, DEEPEST = 16 };
    struct context *context = here->context;
    size_t halvings = context->depth ? size_min(context->depth - 1, DEEPEST) : 0;
    if (context->load < (size_t)MOST_LOAD >> halvings && !context_needs(context, ATTENTION_DEVICES) &&
        here->submitter != &top.departed && (submit_context_slot(here) || parking_has_idle_worker()))
        widen(here->submitter);
}

static bool choose_task_that_makes_room(struct waiter *waiter)
{
    struct submit_context *here = waiter->here;
    struct context *context = here->context;
    const struct selection *own = &container_of(waiter, struct room_waiter, waiter)->own;
    submit_context_lock(here);
    context_compact(context);
    recount(here, false);
    if (here->submitter->load > resuming_load(here)) widen_for_idle_slot(here);
    size_t load = here->submitter->load, goal = resuming_load(here);
    waiter->target = NULL;
    for (size_t i = context->reaped; i < context->issued.count && load > goal; i++) {
        struct task *task = context_task(context, context->issued.at[i]);
        if (!selection_holds(own, task)) continue;
        waiter->target = task;
        waiter->target_ref = context->issued.at[i];
        load -= task->weight;
    }
    submit_context_unlock(here);
    /* More threads may end meanwhile, and nobody else need come to run their tasks. */
    if (own->departed) marks_clear(&waiter->marks);
    return waiter->target != NULL;
}

static void make_room(struct submit_context *here)
{
    struct room_waiter self = {
        .waiter = {.here = here,
                   .is_over = has_room,
                   .choose_target = choose_task_that_makes_room,
                   .prefers_brief = true,
                   .timeout_ns = LOOK_AGAIN_NS},
        .own = {.submitter = here->submitter, .departed = here->submitter == &top.departed}};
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
        self.waiter.selection = &self.own;
    } else {
        self.waiter.end_order = here->context->next_order;
    }
    submit_context_unlock(here);
    TRACE(wait, TRACE_CALL_THROTTLE);
    help_until_over(&self.waiter);
    TRACE(resume);
}

void window_await_room(struct submit_context *here)
{
    if (unlikely(here->submitter->is_new)) {
        here->submitter->is_new = false;
        make_room(&(struct submit_context){here->context, &top.departed, here->caller, NULL});
    }
    make_room(here);
}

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

void window_catch_up(struct submit_context *here)
{
    struct waiter waiter = {
        .here = here, .is_over = has_caught_up, .prefers_brief = true, .patience_ns = CATCH_UP_PATIENCE_NS};
    TRACE(wait, TRACE_CALL_THROTTLE);
    help_until_over(&waiter);
    TRACE(resume);
}
