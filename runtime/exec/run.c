#include "runtime/exec/run.h"

#include "runtime/base/error.h"
#include "runtime/base/sanitizer.h"
#include "runtime/builtins.h"
#include "runtime/check/watch.h"
#include "runtime/exec/family.h"
#include "runtime/exec/ready.h"
#include "runtime/exec/strand.h"
#include "runtime/exec/timing.h"
#include "runtime/graph/failure.h"
#include "runtime/graph/reduction.h"
#include "runtime/graph/tokens.h"
#include "runtime/memory/coherence.h"
#include "runtime/workers/signals.h"

enum start run_admit(struct task *task, struct worker *worker)
{
    struct context *context = task->context;
    if (task->flags & TASK_NEEDS_TOKENS) {
        struct task_list woken = {0};
        bool acquired = tokens_acquire(task, &woken);
        ready_push_all(&woken, worker);
        if (!acquired) return START_PARKED;
    }
    if (likely(!(task->flags & TASK_FAILED) && !context_needs(context, ATTENTION_FAILURES))) return START_GO;
    if ((task->flags & TASK_FAILED) || failure_skips(task)) {
        if (context_needs(context, ATTENTION_DEVICES)) coherence_note_skipped(task);
        return START_SKIP;
    }
    failure_heal(task);
    return START_GO;
}

/* Each worker keeps the scratch memory that it used last, since the next task tends to want the same. */
static void *scratch_take(struct worker *worker, size_t bytes)
{
    void *scratch = worker->scratch;
    if (scratch && worker->scratch_bytes == bytes) {
        worker->scratch = NULL;
        return scratch;
    }
    return builtin_host_backend->allocate(NULL, bytes, &scratch) == 0 ? scratch : NULL;
}

void run_drop_scratch(struct worker *worker)
{
    if (worker->scratch) builtin_host_backend->release(NULL, worker->scratch, worker->scratch_bytes);
    worker->scratch = NULL;
}

static void scratch_give_back(struct worker *worker, void *scratch, size_t bytes)
{
    enum { MOST_KEPT_BYTES = 4 << 20 };
    /* To a program's ThreadSanitizer, two tasks that had the same memory would seem to race. */
    if (!worker || bytes > MOST_KEPT_BYTES || sanitizer_is_present) {
        builtin_host_backend->release(NULL, scratch, bytes);
        return;
    }
    run_drop_scratch(worker);
    worker->scratch = scratch;
    worker->scratch_bytes = bytes;
}

static void release_workspaces(struct task *task, uint32_t count, struct worker *worker)
{
    for (const struct access *access = task->accesses; access != task->accesses + count; access++) {
        if (!access_is_workspace(access)) continue;
        if (access->mode == MODE_SCRATCH) {
            scratch_give_back(worker, task->arg[access->arg], access->scratch_bytes);
        } else {
            reduction_give_back(access->reduction, worker_id(worker), task->arg[access->arg]);
        }
    }
}

static bool acquire_workspaces(struct task *task, struct worker *worker)
{
    for (uint32_t i = 0; i < task->access_count; i++) {
        const struct access *access = &task->accesses[i];
        if (!access_is_workspace(access)) continue;
        bool scratch = access->mode == MODE_SCRATCH;
        task->arg[access->arg] =
            scratch ? scratch_take(worker, access->scratch_bytes) : reduction_borrow(access, worker->id);
        if (task->arg[access->arg]) continue;
        release_workspaces(task, i, worker);
        failure_set(task, error_set(WEFT_ENOMEM, OUT_OF_MEMORY " for a workspace of %zu bytes",
                                    scratch ? access->scratch_bytes : access->shape->run));
        return false;
    }
    task->flags |= TASK_HOLDS_WORKSPACE;
    return true;
}

/* Such bytes stay where they are, so the children must look for them. */
static bool leaves_bytes_to_children(const struct task *task)
{
    for (uint32_t i = 0; i < task->access_count; i++)
        if (access_is_left_to_children(&task->accesses[i])) return true;
    return false;
}

static NOINLINE enum start prepare_on_host(struct task *task, struct worker *worker)
{
    if ((task->flags & TASK_STRAND) && task->kernel == &reduction_combiner) reduction_rearm(task);
    enum start start = run_admit(task, worker);
    if (start == START_GO && context_needs(task->context, ATTENTION_DEVICES)) {
        start = coherence_claim_host(task);
        if (start == START_GO && leaves_bytes_to_children(task)) {
            struct context *children = family_open(worker, task->job.depth + 1, task, NULL);
            if (!children) {
                failure_set(task, error_no_memory());
                return START_SKIP;
            }
            family_link(children, task);
            context_alert(children, ATTENTION_DEVICES);
        }
    }
    if (start == START_GO && (task->flags & TASK_NEEDS_WORKSPACE) && !acquire_workspaces(task, worker))
        return START_SKIP;
    return start;
}

static inline void prefetch_successors(struct task *task)
{
    size_t count = size_min(load_acquire(&task->state) & STATE_SUCCESSOR_COUNT, INLINE_SUCCESSORS);
    for (size_t i = 0; i < count; i++) __builtin_prefetch(&task->successors[i]->state, 1);
    if (count == 0) return;
    __builtin_prefetch(task->successors[0], 1);
    __builtin_prefetch(task->successors[0]->payload);
}

static bool is_last(struct task *task, struct worker *worker)
{
    return !(load_relaxed(&task->state) & STATE_SUCCESSOR_COUNT) && worker_backlog(worker, NULL) <= 0;
}

/* It may be on another thread than the worker's. */
static void call_watched(void *data)
{
    struct frame *frame = data, *outer = current_frame;
    struct task *task = frame->task;
    current_frame = frame;
    float_mode_set(task_float_mode(task));
    timing_call_exposed(frame, task->arg);
    current_frame = outer;
}

/* A workspace goes when the parent finishes, so what children made of it on devices must be back. */
static NOINLINE bool children_are_done(struct frame *frame)
{
    struct task *task = frame->task;
    bool any_live = family_end_submissions(frame->children, frame->worker);
    if (unlikely(context_needs(frame->children, ATTENTION_DEVICES)) && (task->flags & TASK_NEEDS_WORKSPACE)) {
        engine.up.await_children(frame);
        return true;
    }
    return !any_live || family_detach(task);
}

static inline struct task *end_frame(struct frame *frame)
{
    return unlikely(frame->children) && !children_are_done(frame) ? NULL
                                                                  : run_finish(frame->task, frame->worker);
}

void run_end_and_push(struct frame *frame)
{
    struct task *successor = end_frame(frame);
    if (successor) ready_push(successor, frame->worker);
}

void run_settle_frame(struct frame *frame)
{
    if (frame->broken && frame_record(frame)) failure_set(frame->task, error_no_memory());
    struct context *children = frame->children;
    if (frame->task || !children) return;
    if (family_end_submissions(children, frame->worker) || load_relaxed(&children->attention)) {
        if (frame_record(frame)) return;
        engine.up.await_children(frame);
    }
    family_close(children, frame->worker);
    frame->children = NULL;
}

void run_await_unwinding(void)
{
    struct frame *frame = current_frame;
    if (!frame || !frame->children) return;
    family_end_submissions(frame->children, frame->worker);
    engine.up.await_children(frame);
}

void run_escape(struct frame *frame)
{
    current_frame = frame;
    error_describe("it was left by longjmp, pthread_exit or cancellation");
    frame_fail(frame);
    run_await_unwinding();
    /* A task that an outer handler waits for may jump too, and must not meet this handler again. */
    cleanup_pop(&frame->on_escape);
}

static void end_escaped(void *data)
{
    struct frame *frame = data;
    run_escape(frame);
    current_frame = frame->outer;
    run_end_and_push(frame);
}

ALWAYS_INLINE void call_body(struct frame *frame, struct task *task, struct worker *worker, bool is_timed)
{
    if (timing_sample_is_due(worker) || is_timed || task->job.followed || !task_is_brief(task)) {
        timing_call(frame, task->arg);
        /* Before a wait can return, and the program block a signal. */
        if (!frame->outer && signals_thread_mask && is_last(task, worker)) signals_rest();
    } else {
        frame_call(frame, task->arg);
    }
}

/* Steps share a frame for as long as none needs anything but its call. */
static NOINLINE void call_steps(struct frame *frame, struct strand *strand)
{
    struct task *task = &strand->task;
    struct worker *worker = frame->worker;
    bool is_timed = strand->repetition < strand->timed_repetitions;
    for (const struct step *next = strand->step + 1;; strand_bind(strand, next++)) {
        bool goes_on = next != strand->end && next->flags == TASK_STRAND;
        if (goes_on) args_prefetch(next->arg, next->read_args, next->written_args);
        frame->kernel = task->kernel;
        frame->size_class = task->size_class;
        frame->open_scopes = 0;
        signals_admit();
        call_body(frame, task, worker, is_timed);
        if (!goes_on || task->flags != TASK_STRAND) return;
    }
}

struct task *run_task(struct worker *worker, struct task *task)
{
    struct frame frame;
    frame.children = NULL;
    signals_admit();
    unsigned attention = load_relaxed(&task->context->attention);
    if (unlikely((task->flags & ~TASK_STRAND) | attention)) {
        enum start start = prepare_on_host(task, worker);
        if (start != START_GO) return start == START_SKIP ? run_finish(task, worker) : NULL;
        if (task->flags & TASK_HAS_CHILDREN) frame.children = task->children;
    }
    task_prefetch_data(task);
    prefetch_successors(task);

    frame.task = frame.lowest_recorded = task;
    frame.size_class = task->size_class;
    frame.open_scopes = 0;
    frame.worker = worker;
    frame.kernel = task->kernel;
    frame.depth = task->job.depth + 1;
    frame.broken = false;
    frame.outer = current_frame;
    current_frame = &frame;
    cleanup_push(&frame.on_escape, end_escaped, &frame);
    if (unlikely(task->flags & TASK_WATCHED)) {
        worker->calls++;
        watch_run(task, worker->id, call_watched, &frame);
    } else if (unlikely(task->flags == TASK_STRAND) && !attention) {
        call_steps(&frame, strand_of(task));
    } else {
        call_body(&frame, task, worker, false);
    }
    cleanup_pop(&frame.on_escape);
    current_frame = frame.outer;
    return end_frame(&frame);
}

NOINLINE void run_wind_up(struct task *task, struct worker *worker, struct task_list *ready)
{
    if (task->flags & TASK_HAS_CHILDREN) family_close(task->children, worker);
    if (task->flags & TASK_WATCHED) watch_finish(task);
    if (task->flags & TASK_HOLDS_WORKSPACE) release_workspaces(task, task->access_count, worker);
    if (task->flags & TASK_FAILED) failure_commit(task);
    if (task->flags & TASK_HOLDS_TOKENS) tokens_release(task, ready);
}

static inline void retire(struct task *task, struct worker *worker, struct task_list *ready)
{
    if (unlikely(task->job.followed)) engine.policy.finished(engine.policy_state, &task->job);
    if (unlikely(task->flags)) {
        if (task->flags & TASK_STRAND) {
            engine.up.end_step(task, worker, ready);
            return;
        }
        run_wind_up(task, worker, ready);
    }
    uint64_t state = task_release(task, ready);
    if (unlikely(state & STATE_WATCHED)) wakeup_watchers(task);
    if (unlikely(state & STATE_HOLDS_PARENT)) {
        struct task *parent = task->context->parent;
        if (task_count_down(parent, 1)) task_list_append(ready, parent);
    }
}

struct task *run_finish(struct task *task, struct worker *worker)
{
    struct task_list ready = {0};
    struct task *next = NULL;
    bool outranked = false;
    retire(task, worker, &ready);
    while ((task = task_list_take(&ready))) {
        if (unlikely(load_relaxed(&task->urgent))) task_raise(task);
        if (unlikely(task->flags & TASK_RAN)) {
            retire(task, worker, &ready);
        } else if (!next && worker && task->job.places == WEFT_PLACE_CPU && task->job.priority == 0 &&
                   worker_backlog(worker, &task->job) >= 0) {
            next = task;
            next->job.reason = WEFT_REASON_SUCCESSOR;
        } else {
            outranked |= task->job.priority > 0 && (task->job.places & WEFT_PLACE_CPU);
            ready_push(task, worker);
        }
    }
    if (likely(!outranked) || !next) return next;
    ready_push(next, worker);
    return NULL;
}
