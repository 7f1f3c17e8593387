#include "runtime/openmp/task.h"

#include "runtime/api/submit.h"
#include "runtime/base/error.h"
#include "runtime/exec/timing.h"
#include "runtime/graph/insert.h"
#include "runtime/openmp/attendance.h"
#include "runtime/openmp/children.h"
#include "runtime/openmp/depend.h"
#include "runtime/openmp/event.h"
#include "runtime/openmp/functions.h"
#include "runtime/openmp/lending.h"
#include "runtime/openmp/stack.h"
#include "runtime/openmp/taskgroup.h"
#include "runtime/wait/await.h"
#include "runtime/wait/window.h"

/* A task's first argument is a word with its taskgroup and these. The second is its data, or a pointer to
 * that, and the third its control variables, if it has any. */
enum {
    HEADER_FINAL = 1 << 0,
    HEADER_COUNTED = 1 << 1, /* in its taskgroup */
    HEADER_OWNS_DATA = 1 << 2,
    HEADER_HAS_ICVS = 1 << 3,
    HEADER_MUST_RUN = 1 << 4, /* even if it is cancelled: it may have destructors, or an event to fulfil */
    HEADER_FLAGS = (1 << 5) - 1,
};
static_assert(_Alignof(struct taskgroup) > HEADER_FLAGS, "the flags fit beside the pointer");

/* libgomp queues every task until this many are ready for each thread, and then runs ready ones at once.
 * Programs count on the first when a team's worth of tasks wait for each other, and on the second when each
 * holds a buffer or a file. */
enum { TASKS_PER_THREAD = 64 };

static uint32_t always_queued(void)
{
    return TASKS_PER_THREAD * (uint32_t)team.size;
}

static struct taskgroup *group_of(uintptr_t header)
{
    return (struct taskgroup *)(header & ~(uintptr_t)HEADER_FLAGS);
}

struct taskgroup *task_group(const struct task *task)
{
    return group_of(*(const uintptr_t *)task->arg[0]);
}

/* ---- Running ---- */

/* What a frame that has no record passes in place of arguments. */
struct inline_call {
    struct omp_task *creator;
    void *data;
    bool is_final;
};

/* A nest lock belongs to the task of libgomp's that sets it. */
static atomic_bool has_nest_locks;

struct body {
    void *data;
    bool has_run;
};

static void body_run(void *data)
{
    struct body *body = data;
    body->has_run = true;
    current_task->function->fn(body->data);
}

/* libgomp discards its task if the team is cancelled, which may happen at any moment. */
static NOINLINE void call_with_identity(void *data)
{
    struct body body = {data, false};
    if (load_relaxed(&has_nest_locks))
        team.libgomp->GOMP_task(body_run, &body, NULL, 0, 1, false, 0, NULL, 0, NULL);
    if (!body.has_run) body_run(&body);
}

/* `icvs` are those to run with, or NULL for the thread's own. */
ALWAYS_INLINE void task_call(struct omp_task *self, void *data, const struct icvs *icvs)
{
    struct omp_task *below = current_task;
    struct icvs saved;
    bool has_saved = icvs_vary();
    if (unlikely(has_saved)) icvs_capture(&saved);
    if (unlikely(has_saved) && icvs) icvs_apply(icvs);
    current_task = self;
    if (unlikely(!thread_stack_is_ample())) {
        stack_call(self->member, call_with_identity, data);
    } else if (unlikely(load_relaxed(&has_nest_locks))) {
        call_with_identity(data);
    } else {
        self->function->fn(data);
    }
    current_task = below;
    if (unlikely(icvs_vary())) icvs_apply(has_saved ? &saved : &icvs_of_region);
    if (self->children) children_close(self);
}

static NOINLINE void run_queued_body(const struct frame *frame, void *const *arg)
{
    uintptr_t header = weft_arg(arg, 0, uintptr_t);
    void *data = header & HEADER_OWNS_DATA ? weft_arg(arg, 1, void *) : arg[1];
    struct taskgroup *group = group_of(header);
    struct omp_task self = {.member = &team.members[frame->worker->id],
                            .function = container_of(frame->kernel, struct function, kernel),
                            .outer = children_of(frame->task->context),
                            .group = group,
                            .depth = frame->depth,
                            .is_final = header & HEADER_FINAL};
    if (likely(!team.may_cancel) || (header & HEADER_MUST_RUN) || !taskgroup_is_cancelled(group))
        task_call(&self, data, header & HEADER_HAS_ICVS ? arg[2] : &icvs_of_region);
    if (header & HEADER_OWNS_DATA) free(data);
    if (header & HEADER_COUNTED) taskgroup_count_down(group);
}

void task_cpu(void *const *arg)
{
    const struct frame *frame = current_frame;
    if (frame->task) {
        run_queued_body(frame, arg);
        return;
    }
    const struct inline_call *call = (const struct inline_call *)arg;
    const struct omp_task *creator = call->creator;
    struct omp_task self = {.member = creator->member,
                            .function = container_of(frame->kernel, struct function, kernel),
                            .outer = creator->outer,
                            .group = creator->group,
                            .depth = frame->depth,
                            .is_final = call->is_final};
    task_call(&self, call->data, NULL);
}

static void *data_copy(const struct task_spec *spec)
{
    void *data = openmp_allocate(spec->alignment, spec->size + 1);
    if (spec->copy) {
        spec->copy(data, spec->data);
    } else if (spec->size) {
        memcpy(data, spec->data, spec->size);
    }
    if (spec->bounds) memcpy(data, spec->bounds, 2 * sizeof *spec->bounds);
    return data;
}

/* It ends before its next sibling is created, so it needs no record. The items are only for a trace. */
ALWAYS_INLINE void run_inline(struct omp_task *creator, struct function *function,
                              const struct task_spec *spec, const weft_item *items, size_t count)
{
    struct inline_call call = {creator, spec->copy ? data_copy(spec) : spec->data,
                               spec->is_final || creator->is_final};
    struct frame frame;
    frame.task = NULL;
    frame.children = NULL;
    frame.depth = creator->depth + 1;
    frame.size_class = 0;
    frame.worker = creator->member->worker;
    frame.kernel = &function->kernel;
    frame.outer = current_frame;
    frame.items = items;
    frame.count = count;
    current_frame = &frame;
    TRACE_AT(0, undeferred, spec->is_undeferred, creator->is_final);
    timing_call_inline(&frame, (void *const *)&call);
    /* No thread is there to count the heartbeat. */
    if (creator->burst > TASKS_PER_THREAD) timing_check_overrun(&frame);
    current_frame = frame.outer;
    if (spec->copy) free(call.data);
}

/* ---- Creating ---- */

struct submit_context task_submit_context(struct omp_task *task)
{
    if (unlikely(!task->children)) children_open(task);
    struct context *context = &task->children->context;
    return (struct submit_context){context, &context->parent_submitter, NULL, task->member->worker};
}

/* The parents in a recursion are taken to wait for nothing but their children. */
ALWAYS_INLINE bool is_recursive(const struct omp_task *creator, const struct function *function)
{
    return creator->function && load_relaxed(&function->is_recursive);
}

/* A parent is taken to be in a recursion once tasks have created it at two depths. */
static NOINLINE void look_for_recursion(const struct omp_task *creator, struct function *function)
{
    uint32_t depth = load_relaxed(&function->depth);
    if (depth == 0) store_relaxed(&function->depth, creator->depth);
    if (depth != 0 && depth != creator->depth) store_relaxed(&function->is_recursive, true);
}

/* Counting reads every thread's line, so it is done only when the room that was last found is used up. */
static bool team_has_enough(struct omp_task *creator)
{
    if (creator->room == 0)
        creator->room = always_queued() - (uint32_t)size_min(attendance_count_queued(), always_queued());
    if (creator->room == 0) return true;
    creator->room--;
    return false;
}

static enum weft_route choose_route(struct omp_task *creator, struct function *function, int priority)
{
    struct worker *worker = creator->member->worker;
    const weft_profile *profile = kernel_profile(&function->kernel, 0);
    if (!is_recursive(creator, function) && creator->burst < always_queued() &&
        worker_backlog(worker, NULL) < always_queued())
        return WEFT_ROUTE_QUEUE;
    if (!thread_stack_is_ample() && (thread_stack_room(), !thread_stack_is_ample())) return WEFT_ROUTE_QUEUE;
    /* The policy holds brief tasks to less than that. */
    if (creator->burst >= always_queued() && (priority || !kernel_is_brief(&function->kernel, 0)) &&
        team_has_enough(creator))
        return WEFT_ROUTE_INLINE;
    if (!engine.policy.route)
        return !priority && submit_profile_inlines(profile, worker) ? WEFT_ROUTE_INLINE : WEFT_ROUTE_QUEUE;
    weft_submission submission = {
        .profile = profile, .priority = priority, .depth = creator->depth, .cpu_only = true};
    struct context *context = creator->children ? &creator->children->context : NULL;
    if (context) {
        if (!context_is_idle(context) && context->inline_routes++ % REAP_EVERY == 0) context_reap(context);
        submission.live = context_unreaped(context);
        submission.misses = context->inline_misses;
    }
    return engine.policy.route(engine.policy_state, worker->id, &submission);
}

static void await_consulted(struct submit_context *here, const struct request *request)
{
    struct context *context = here->context;
    if (context->predecessors.count == 0) return;
    if (!context_join(context, here->submitter, 0)) openmp_abandon(OUT_OF_MEMORY);
    TRACE(wait_on, request->items, request->count);
    await_task(here, context->predecessors.at[0]);
    TRACE(resume);
}

/* Puts the values in front of the dependences. */
static void request_add_values(struct request *request, struct omp_task *creator,
                               const struct task_spec *spec, struct icvs *icvs)
{
    bool owns_data = spec->copy != NULL;
    uintptr_t header = (uintptr_t)creator->group | (spec->is_final ? HEADER_FINAL : 0) |
                       (owns_data ? HEADER_OWNS_DATA | HEADER_MUST_RUN : 0) |
                       (spec->is_internal || spec->event ? HEADER_MUST_RUN : 0) |
                       (taskgroup_count_up(creator) ? HEADER_COUNTED : 0);
    weft_item *item = (weft_item *)request->items;
    if (unlikely(icvs_vary())) {
        icvs_capture(icvs);
        header |= HEADER_HAS_ICVS;
        *--item = weft_value_(icvs, sizeof *icvs, _Alignof(struct icvs), WEFT_TYPE_OTHER);
    }
    void *copy = owns_data ? data_copy(spec) : NULL;
    *--item = owns_data ? weft_value(copy)
                        : weft_value_(spec->data ?: &copy, spec->size, spec->alignment, WEFT_TYPE_OTHER);
    *--item = weft_value(header);
    for (const weft_item *value = item; value != request->items; value++) {
        request->args++;
        request->count++;
        request->value_bytes += item_value_bytes(value);
    }
    request->items = item;
}

static void queue(struct omp_task *creator, struct submit_context *here, struct request *request)
{
    bool ready = false;
    taskgroup_enter(creator);
    struct task *task = graph_insert(here->context, here->submitter, request, &ready);
    if (unlikely(!task)) openmp_abandon(OUT_OF_MEMORY);
    if (unlikely(!creator->function && !creator->member->is_producer))
        attendance_add_producer(creator->member);
    if (ready) ready_push(task, here->worker);
}

/* A creator that waits for room runs its older children, and one of those may spin until it goes on. So, as
 * in libgomp, a child with no dependences runs at once instead. */
static NOINLINE bool make_room_for_independent(struct submit_context *here)
{
    context_reap(here->context);
    if (submit_context_is_full(here) && worker_backlog(here->worker, NULL) < always_queued())
        context_compact(here->context);
    return !submit_context_is_full(here);
}

static NOINLINE void create_with_record(struct omp_task *creator, struct function *function,
                                        const struct task_spec *spec, enum weft_route route)
{
    struct submit_context here = task_submit_context(creator);
    struct dependences dependences;
    struct request request;
    struct icvs icvs;
    bool is_independent = !spec->depend && !spec->event;
    bool is_undeferred =
        spec->is_undeferred || creator->is_final ||
        (unlikely(submit_context_is_full(&here)) && is_independent && !make_room_for_independent(&here));
    dependences_read(&dependences, spec->depend, spec->event, &request);
    request.kernel = &function->kernel;
    request.priority = spec->priority;
    if (is_undeferred) {
        request.running = true;
        dependences_consult(&dependences, &here, &request);
        await_consulted(&here, &request);
        run_inline(creator, function, spec, request.items, request.count);
    } else {
        dependences_consult(&dependences, &here, &request);
        bool misses = route != WEFT_ROUTE_QUEUE && here.context->predecessors.count;
        here.context->inline_misses = misses ? here.context->inline_misses + 1 : 0;
        if (route != WEFT_ROUTE_QUEUE && !misses && !request.flags) {
            run_inline(creator, function, spec, request.items, request.count);
        } else {
            request_add_values(&request, creator, spec, &icvs);
            /* The copy function is the program's, and may have created tasks. */
            if (spec->copy) dependences_consult(&dependences, &here, &request);
            queue(creator, &here, &request);
            if (route == WEFT_ROUTE_CATCH_UP && misses) window_catch_up(&here);
        }
    }
    dependences_free(&dependences);
    if (unlikely(spec->event)) event_submit(spec->event, creator, spec->depend, is_undeferred);
    if (unlikely(submit_context_is_full(&here)) && !is_independent) window_await_room(&here);
}

ALWAYS_INLINE void create(struct omp_task *creator, const struct task_spec *spec)
{
    struct function *function =
        function_of(spec->fn, spec->is_internal ? FUNCTION_OF_RUNTIME : FUNCTION_OF_TASK);
    if (creator->function) function_note(&creator->function->has_children);
    bool is_in_recursion = is_recursive(creator, function);
    if (!is_in_recursion && creator->function && load_relaxed(&function->has_children))
        look_for_recursion(creator, function);
    enum weft_route route = WEFT_ROUTE_INLINE;
    if (!spec->is_undeferred && !creator->is_final) {
        if (!is_in_recursion || spec->priority || !thread_stack_is_ample() ||
            !submit_profile_inlines(kernel_profile(&function->kernel, 0), creator->member->worker))
            route = choose_route(creator, function, spec->priority);
        creator->burst += creator->burst < UINT32_MAX;
    }
    if (route != WEFT_ROUTE_QUEUE && !spec->event &&
        (!spec->depend || (!creator->children && !trace_is_on))) {
        run_inline(creator, function, spec, NULL, 0);
    } else {
        create_with_record(creator, function, spec, route);
    }
}

void task_create(struct omp_task *creator, const struct task_spec *spec)
{
    create(creator, spec);
}

/* Programs cut off their recursions with such tasks. No policy has a say in them, so they are not even timed.
 */
ALWAYS_INLINE void call_undeferred(struct omp_task *creator, outlined *fn, void *data, bool is_final)
{
    if (creator->function) function_note(&creator->function->has_children);
    struct omp_task self = {.member = creator->member,
                            .function = function_of(fn, FUNCTION_OF_TASK),
                            .outer = creator->outer,
                            .group = creator->group,
                            .depth = creator->depth + 1,
                            .is_final = is_final || creator->is_final};
    task_call(&self, data, NULL);
}

void GOMP_task(TASK_PARAMETERS, bool may_defer, unsigned flags, void **depend, int priority, void *detach)
{
    const struct libgomp *libgomp = CALLERS_LIBGOMP;
    struct omp_task *creator = team_task(libgomp);
    if (unlikely(!creator)) {
        may_defer = may_defer && !lending_isolates(libgomp);
        libgomp->GOMP_task(fn, data, copy, size, alignment, may_defer, flags, depend, priority, detach);
        return;
    }
    if (unlikely(team.may_cancel) && taskgroup_is_cancelled(creator->group)) return;
    if ((!may_defer || creator->is_final) && !copy && !(flags & (GOMP_TASK_DEPEND | GOMP_TASK_DETACH)) &&
        !engine.settings.times_all)
        return call_undeferred(creator, fn, data, flags & GOMP_TASK_FINAL);
    /* An older compiler passes fewer arguments, and then sets none of their flags. */
    const struct task_spec spec = {.fn = fn,
                                   .data = data,
                                   .copy = copy,
                                   .size = (size_t)size,
                                   .alignment = (size_t)alignment,
                                   .depend = flags & GOMP_TASK_DEPEND ? depend : NULL,
                                   .priority = flags & GOMP_TASK_PRIORITY ? team_clamp_priority(priority) : 0,
                                   .is_undeferred = !may_defer,
                                   .is_final = flags & GOMP_TASK_FINAL,
                                   .event = flags & GOMP_TASK_DETACH ? event_create(detach, data) : NULL};
    create(creator, &spec);
}

/* ---- Waiting ---- */

void task_note_wait(struct omp_task *task)
{
    if (task->function) function_note(&task->function->waits);
    task->burst = task->room = 0;
}

void task_await_predecessors(struct omp_task *task, void **depend)
{
    task->burst = task->room = 0;
    if (!task->children) return;
    struct submit_context here = task_submit_context(task);
    struct dependences dependences;
    struct request request;
    dependences_read(&dependences, depend, NULL, &request);
    request.running = true;
    dependences_consult(&dependences, &here, &request);
    await_consulted(&here, &request);
    dependences_free(&dependences);
}

static NOINLINE void await_own_children(struct omp_task *task)
{
    struct submit_context here = task_submit_context(task);
    task->children->awaited = AWAITS_CHILDREN;
    TRACE(wait, TRACE_CALL_WAIT);
    await_all(&here, NULL);
    TRACE(resume);
    task->children->awaited = AWAITS_SOME;
}

void GOMP_taskwait(void)
{
    const struct libgomp *libgomp = CALLERS_LIBGOMP;
    struct omp_task *task = team_task(libgomp);
    if (unlikely(!task)) {
        libgomp->GOMP_taskwait();
        return;
    }
    task_note_wait(task);
    if (task->children) {
        await_own_children(task);
    } else {
        TRACE(pass, TRACE_CALL_WAIT);
    }
}

void GOMP_taskwait_depend(void **depend)
{
    const struct libgomp *libgomp = CALLERS_LIBGOMP;
    struct omp_task *task = team_task(libgomp);
    if (task) {
        task_await_predecessors(task, depend);
    } else {
        libgomp->GOMP_taskwait_depend(depend);
    }
}

static void do_nothing(void *unused)
{
    (void)unused;
}

void GOMP_taskwait_depend_nowait(void **depend)
{
    const struct libgomp *libgomp = CALLERS_LIBGOMP;
    struct omp_task *task = team_task(libgomp);
    if (task) {
        task_create(task, &(struct task_spec){
                              .fn = do_nothing, .alignment = 1, .depend = depend, .is_internal = true});
    } else {
        libgomp->GOMP_taskwait_depend_nowait(depend);
    }
}

/* ---- What libgomp would answer wrongly ---- */

#define TASK_QUERY(name, answer)                                                     \
    int name(void)                                                                   \
    {                                                                                \
        const struct libgomp *libgomp = CALLERS_LIBGOMP;                             \
        return current_task && libgomp == team.libgomp ? (answer) : libgomp->name(); \
    }

TASK_QUERY(omp_in_final, current_task->is_final)
TASK_QUERY(omp_in_final_, current_task->is_final)
TASK_QUERY(omp_in_explicit_task, true)
TASK_QUERY(omp_in_explicit_task_, true)

void omp_init_nest_lock(void *lock)
{
    store_relaxed(&has_nest_locks, true);
    CALLERS_LIBGOMP->omp_init_nest_lock(lock);
}

void omp_init_nest_lock_(void *lock)
{
    store_relaxed(&has_nest_locks, true);
    CALLERS_LIBGOMP->omp_init_nest_lock_(lock);
}
