#include "runtime/api/submit.h"

#include "runtime/base/error.h"
#include "runtime/builtins.h"
#include "runtime/check/checker.h"
#include "runtime/exec/run.h"
#include "runtime/graph/failure.h"
#include "runtime/graph/insert.h"
#include "runtime/offload/device_set.h"
#include "runtime/recorded/recording.h"
#include "runtime/wait/window.h"
#include "runtime/workers/signals.h"
#include <stdarg.h>
#include <stdio.h>

/* What a refused task would have written is poisoned in its turn, by a task that only fails. */
static bool insert_doomed(struct submit_context *here, const struct request *refused, struct failure *failure)
{
    weft_item *outputs = refused->count ? malloc(refused->count * sizeof *outputs) : NULL;
    if (!outputs && refused->count) failure_break(here->submitter->scope);
    static struct kernel_record never_timed;
    static weft_kernel never_run = {.name = "(refused)", .internal.record = &never_timed};
    struct request request = {.kernel = &never_run, .items = outputs};
    for (size_t i = 0, bytes; outputs && i < refused->count; i++) {
        const weft_item *item = &refused->items[i];
        if (!item_is_access(item) || item->tag.mode == WEFT_IN || item_check_access(item, &bytes)) continue;
        outputs[request.count] = weft_after(*item);
        outputs[request.count++].tag.mode = WEFT_OUT;
    }
    request_scan(&request);
    request.places = WEFT_PLACE_CPU;
    request.failure = failure;

    bool ready = false;
    struct task *task = NULL;
    if (request.count && failure && graph_consult(here->context, here->submitter, &request))
        task = graph_insert(here->context, here->submitter, &request, &ready);
    if (request.count && !task) failure_break(here->submitter->scope);
    if (task && ready) task_list_append(&here->context->ready, task);
    free(outputs);
    return task != NULL;
}

NOINLINE int submit_refuse(struct submit_context *here, const struct request *request, int status)
{
    if (here->submitter->recording) return recording_spoil(here->submitter->recording, status);
    struct failure *failure = failure_create(status);
    submit_context_lock(here);
    if (!insert_doomed(here, request, failure)) failure_post(here->submitter, failure);
    bool full = submit_context_is_full(here);
    submit_context_unlock(here);
    if (!full) return status;

    char *cause = strdup(weft_error());
    window_await_room(here);
    error_describe("%s", cause ? cause : OUT_OF_MEMORY);
    free(cause);
    return status;
}

static int check_nesting(struct frame *parent)
{
    if (likely(parent->depth < SHALLOW_NESTING)) return 0;
    if (parent->depth >= MAX_NESTING)
        return error_set(WEFT_ELIMIT, "tasks nest more than %d deep", MAX_NESTING);
    return thread_stack_room() == STACK_SPENT
               ? error_set(WEFT_ELIMIT, "tasks nest %u deep, and the thread's stack is nearly used up",
                           parent->depth)
               : 0;
}

/* Only generated kernels that use floats or doubles count, as the line of their needs tells. */
static bool is_generated(const weft_kernel *kernel)
{
    for (size_t i = 0; kernel->versions && i < kernel->version_count; i++) {
        const char *source = kernel->versions[i].opencl;
        if (!source || strncmp(source, WEFT_GENERATED_MARK, strlen(WEFT_GENERATED_MARK)) != 0) continue;
        const char *needs = source + strlen(WEFT_GENERATED_MARK);
        size_t length = strcspn(needs, "\n");
        if (memmem(needs, length, " floats ", strlen(" floats ")) ||
            memmem(needs, length, " doubles ", strlen(" doubles ")))
            return true;
    }
    return false;
}

/* A device has one floating-point mode. Only a version that is written by hand is free to round its own way.
 */
static int keep_float_mode(struct request *request)
{
    if (likely(float_mode_is_standard(float_mode_get())) || !is_generated(request->kernel)) return 0;
    request->places &= WEFT_PLACE_CPU;
    return request->places
               ? 0
               : error_set(WEFT_EINVAL, "it must run on a device, where its generated kernel cannot follow "
                                        "this thread's rounding mode or flush-to-zero");
}

static int find_places(struct request *request)
{
    weft_kernel *kernel = request->kernel;
    if (unlikely(!kernel)) return error_set(WEFT_EINVAL, "the kernel is a null pointer");
    int status = likely(kernel_has_run_stamp(kernel)) ? 0 : kernel_register(kernel);
    bool anywhere = likely(request->plain) || (request->processors == 0 && request->device == ANY_DEVICE);
    request->places = WEFT_PLACE_CPU;
    if (status || likely(anywhere && kernel_is_cpu_only(kernel))) return status;

    status = device_set_find_places(request);
    /* Without a grid, a task says nothing of where the kernel's other tasks could run. */
    bool typical = anywhere && (request->has_grid || !builtin_device_backend->supports(kernel, true));
    if (status == 0 && typical && request->places == WEFT_PLACE_CPU)
        store_relaxed(&kernel_record(kernel)->cpu_only, true);
    return status == 0 && request->places != WEFT_PLACE_CPU ? keep_float_mode(request) : status;
}

static void leave_slot(void *here)
{
    submit_context_leave_slot(here);
}

static void run_recorded(struct submit_context *here, struct task *task)
{
    task->job.reason = WEFT_REASON_SUBMITTER;
    struct task *successor = run_task(here->worker, task);
    if (successor) ready_push(successor, here->worker);
}

/* `combiner` is one that the task's insertion has made ready, or NULL. */
static void run_in_slot(struct submit_context *here, struct task *task, struct task *combiner)
{
    cleanup_handler on_escape;
    cleanup_push(&on_escape, leave_slot, here);
    if (unlikely(combiner)) run_recorded(here, combiner);
    run_recorded(here, task);
    cleanup_pop(&on_escape);
    submit_context_leave_slot(here);
}

/* While locked. Running inline takes a worker slot and stack. */
static enum weft_route choose_route(const struct submit_context *here, const struct request *request,
                                    const weft_profile *profile)
{
    struct context *context = here->context;
    struct worker *worker = submit_context_slot(here);
    if (unlikely(!worker || !(request->places & WEFT_PLACE_CPU)) ||
        !(here->caller || submit_may_deepen(current_frame) ||
          (context->depth < SHALLOW_NESTING && thread_stack_room() == STACK_ENOUGH)))
        return WEFT_ROUTE_QUEUE;
    if (unlikely(!engine.policy.route))
        return !request->priority && submit_profile_inlines(profile, worker) ? WEFT_ROUTE_INLINE
                                                                             : WEFT_ROUTE_QUEUE;
    const weft_submission submission = {
        .profile = profile,
        .priority = request->priority,
        .depth = context->depth,
        .live = context_unreaped(context),
        .misses = context->inline_misses,
        .cpu_only = kernel_is_cpu_only(request->kernel),
        .feeds_others = load_relaxed(&progress.used) || context_needs(&top.context, ATTENTION_DEVICES),
    };
    return engine.policy.route(engine.policy_state, worker->id, &submission);
}

/* False if memory ran out. */
static bool run_or_insert(struct submit_context *here, struct request *request)
{
    struct context *context = here->context;
    unsigned size_class = size_class_of(request->touched_bytes);
    bool is_brief = kernel_is_brief(request->kernel, size_class);
    submit_context_lock(here);
    if (unlikely(request->places != WEFT_PLACE_CPU)) context_alert(context, ATTENTION_DEVICES);
    enum weft_route route = choose_route(here, request, kernel_profile(request->kernel, size_class));
    bool inlines = route != WEFT_ROUTE_QUEUE;
    if (inlines) {
        items_prefetch(request->items, request->count);
        if (context->inline_routes++ % REAP_EVERY == 0) context_reap(context);
        if (context_is_idle(context) && submit_run_unrecorded(request, here)) return true;
    }

    bool consulted = graph_consult(context, here->submitter, request), ready = false;
    if (unlikely(request->flags == TASK_NEEDS_TOKENS) && consulted && is_brief &&
        regions_order_commuter(context))
        request->flags = 0;
    if (inlines && consulted && context->predecessors.count == 0 && submit_run_unrecorded(request, here))
        return true;
    signals_note_task(is_brief);
    struct task *task = consulted ? graph_insert(context, here->submitter, request, &ready) : NULL;
    if (unlikely(!task)) {
        failure_break(here->submitter->scope);
        submit_context_unlock(here);
        return false;
    }
    context->inline_misses = inlines && !ready ? context->inline_misses + 1 : 0;
    if (ready && inlines) submit_context_take_slot(here);
    struct task *combiner =
        ready && inlines && unlikely(context->ready.first) && task_is_brief(context->ready.first)
            ? task_list_take(&context->ready)
            : NULL;
    if (ready && !inlines) ready_push(task, submit_context_slot(here));
    bool full = submit_context_is_full(here);
    submit_context_unlock(here);

    if (ready && inlines) run_in_slot(here, task, combiner);
    if (unlikely(request->places != WEFT_PLACE_CPU) && !ready) device_set_wake_busy(request->places);
    if (unlikely(route == WEFT_ROUTE_CATCH_UP) && !ready) window_catch_up(here);
    if (likely(!full)) return true;
    bool is_first = here->submitter->is_new;
    window_await_room(here);
    if (!is_first) submit_context_test_cancel(here);
    return true;
}

static NOINLINE int submit_intercepted(weft_kernel *kernel, const weft_item *items, size_t count,
                                       uint16_t flags)
{
    WATCH_CALL;
    return submit_recorded(kernel, items, count, flags | TASK_WATCHED);
}

int submit_recorded(weft_kernel *kernel, const weft_item *items, size_t count, uint16_t flags)
{
    if (unlikely(watch_intercepts) && !(flags & TASK_WATCHED))
        return submit_intercepted(kernel, items, count, flags);
    struct request request = {.kernel = kernel, .items = items, .count = count, .flags = flags};
    struct submit_context here;
    int status = submit_context_open(&here);
    if (unlikely(status)) return runtime_owe_failure(status);
    progress_tick();
    status = request_scan(&request);
    if (likely(status == 0) && !here.caller) status = check_nesting(current_frame);
    if (likely(status == 0)) status = find_places(&request);
    if (unlikely(here.submitter->recording)) {
        if (status == 0) status = recording_add_task(here.submitter->recording, &request);
    } else if (likely(status == 0) && unlikely(!run_or_insert(&here, &request))) {
        status = error_no_memory();
    }
    if (likely(status == 0)) return 0;
    failure_name_task(kernel, request.file, request.line, "was refused");
    return submit_refuse(&here, &request, status);
}

void *weft_check_argument_(void *place, size_t size)
{
    struct task *task = current_frame ? current_frame->task : NULL;
    if (task && (task->flags & TASK_WATCHED)) checker_read_argument(task->watch, place, size);
    return place;
}

void weft_fail(const char *format, ...)
{
    WATCH_CALL;
    char *cause;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&cause, format, arguments) < 0) cause = NULL;
    va_end(arguments);

    struct frame *frame = current_frame;
    struct submit_context here;
    bool can_report = frame ? frame_record(frame) : submit_context_open(&here) == 0;
    error_describe("%s", cause ? cause : OUT_OF_MEMORY);
    free(cause);
    if (frame) {
        if (can_report) failure_set(frame->task, WEFT_ETASK);
        return;
    }
    error_describe("weft_fail was called outside a task: %s", weft_error());
    if (!can_report) {
        runtime_owe_failure(WEFT_ETASK);
        return;
    }
    submit_context_lock(&here);
    failure_post(here.submitter, failure_create(WEFT_ETASK));
    submit_context_unlock(&here);
}
