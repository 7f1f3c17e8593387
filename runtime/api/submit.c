#include "runtime/api/submit.h"

#include "runtime/api/promptness.h"
#include "runtime/base/error.h"
#include "runtime/builtins.h"
#include "runtime/check/checker.h"
#include "runtime/exec/run.h"
#include "runtime/graph/failure.h"
#include "runtime/graph/insert.h"
#include "runtime/wait/await.h"
#include "runtime/workers/signals.h"
#include <stdarg.h>
#include <stdio.h>

/* A cheap task is queued only because one before it was. After this many in a row, the submitter lets
 * them finish, and tries half as often each time that fails. */
enum { CHEAP_STREAK = 32, MAX_BACKOFF = 10 };

/* What a refused task would have written is poisoned in its turn, by a task that only fails. */
static bool insert_doomed(struct submit_context *here, const struct request *refused, struct failure *failure)
{
    weft_item *outputs = refused->count ? malloc(refused->count * sizeof *outputs) : NULL;
    if (!outputs && refused->count) failure_break(here->submitter->scope);
    static weft_kernel never_run = {.name = "(refused)"};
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
    struct failure *failure = failure_create(status);
    submit_context_lock(here);
    if (!insert_doomed(here, request, failure)) failure_post(here->submitter, failure);
    bool full = submit_context_is_full(here);
    submit_context_unlock(here);
    if (!full) return status;

    char *cause = strdup(weft_error());
    await_room(here);
    error_describe("%s", cause ? cause : OUT_OF_MEMORY);
    free(cause);
    return status;
}

static int check_nesting(struct frame *parent)
{
    if (!kernel_has(parent->kernel, TRAIT_NESTS)) kernel_add_trait(parent->kernel, TRAIT_NESTS);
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
    if (status || likely(anywhere && kernel_has(kernel, TRAIT_HOST_ONLY))) return status;

    status = device_set_find_places(request);
    /* Without a grid, a task says nothing of where the kernel's other tasks could run. */
    bool typical = anywhere && (request->has_grid || !builtin_device_backend->supports(kernel, true));
    if (status == 0 && typical && request->places == WEFT_PLACE_CPU)
        kernel_add_trait(kernel, TRAIT_HOST_ONLY);
    return status == 0 && request->places != WEFT_PLACE_CPU ? keep_float_mode(request) : status;
}

void submit_review_sharing(struct context *context)
{
    context_reap(context);
    sharing_turn(&context->sharing, (int64_t)clock_system_ns(), context_unreaped(context));
}

/* The station is locked. Returns whether it is time to catch up. */
static bool note_queued(struct context *context, bool cheap)
{
    context->cheap_streak = cheap ? context->cheap_streak + 1 : 0;
    if (likely(context->cheap_streak < (uint32_t)CHEAP_STREAK << context->failed_catch_ups)) return false;
    context->cheap_streak = 0;
    return true;
}

static NOINLINE void catch_up(struct submit_context *here)
{
    TRACE(wait, TRACE_CALL_THROTTLE);
    bool caught_up = await_catching_up(here);
    TRACE(resume);
    submit_context_lock(here);
    struct context *context = here->context;
    context->failed_catch_ups =
        caught_up ? 0 : (uint32_t)size_min(context->failed_catch_ups + 1, MAX_BACKOFF);
    submit_context_unlock(here);
}

static void leave_seat(void *here)
{
    submit_context_leave_seat(here);
}

static void run_recorded(struct submit_context *here, struct task *task)
{
    cleanup_handler on_escape;
    task->job.reason = WEFT_REASON_SUBMITTER;
    cleanup_push(&on_escape, leave_seat, here);
    struct task *successor = run_task(here->worker, task);
    cleanup_pop(&on_escape);
    if (successor) ready_push(successor, here->worker);
    submit_context_leave_seat(here);
}

/* Under the guard. Returns whether the task may run here with no other live. A priority says that the program
 * cares, so it is passed by only in a long stream of cheap tasks. */
static bool note_alone(struct caller *caller, bool cheap, bool ranked)
{
    if (ranked) caller->cheap_ranked = cheap ? caller->cheap_ranked + 1 : 0;
    return caller->expects_alone = cheap && submit_is_alone(&top.context) && engine.policy.backlog &&
                                   (!ranked || caller->cheap_ranked > CHEAP_STREAK);
}

/* False if memory ran out. */
static bool enter(struct submit_context *here, struct request *request)
{
    struct context *context = here->context;
    unsigned size_class = size_class_of(request->touched_bytes);
    bool plain = (request->places & WEFT_PLACE_CPU) && (here->caller || submit_may_deepen(current_frame));
    /* A lone worker hands nothing over, so it gains little by passing priorities by. */
    bool ranked = request->priority != 0;
    if (unlikely(ranked)) plain = plain && here->caller && engine.worker_count > 1;
    submit_context_lock(here);
    bool cheap = plain && submit_is_cheap(request->kernel, size_class, context);
    if (cheap) context_reap(context);
    if (unlikely(ranked || context->reductions.all.count) && here->caller) {
        bool alone = note_alone(here->caller, cheap, ranked);
        if (ranked) plain = alone;
    }
    if (unlikely(request->places != WEFT_PLACE_CPU)) context_alert(context, ATTENTION_DEVICES);

    struct worker *seat = submit_context_seat(here);
    bool awaited = here->caller && unlikely(promptness_expects_wait(&here->caller->promptness)) &&
                   kernel_is(request->kernel, GRADE_SHORT, size_class) &&
                   kernel_has(request->kernel, TRAIT_HOST_ONLY);
    bool at_once = plain && seat &&
                   submit_takes_shortcut(request->kernel, size_class, cheap || awaited, seat,
                                         here->caller ? AT_TOP : AMONG_SIBLINGS);
    /* A long task would keep the submitter from the deferred tasks that should overlap it. */
    if (unlikely(load_relaxed(&progress.used)) && !kernel_is(request->kernel, GRADE_SHORT, size_class))
        at_once = false;
    if (at_once && !cheap) items_prefetch(request->items, request->count);
    if (at_once && context_is_idle(context) && submit_run_unrecorded(request, here)) return true;
    bool ready = false, consulted = graph_consult(context, here->submitter, request);
    if (unlikely(request->flags == TASK_NEEDS_TOKENS) && consulted &&
        kernel_is(request->kernel, GRADE_SHORT, size_class) && regions_order_commuter(context))
        request->flags = 0;
    at_once = at_once && consulted && context->predecessors.count == 0;
    if (at_once && submit_run_unrecorded(request, here)) return true;

    signals_note_task(kernel_is(request->kernel, GRADE_SHORT, size_class));
    struct task *task = consulted ? graph_insert(context, here->submitter, request, &ready) : NULL;
    if (unlikely(!task)) {
        failure_break(here->submitter->scope);
        submit_context_unlock(here);
        return false;
    }
    at_once = at_once && ready && submit_context_take_seat(here);
    if (ready && !at_once) ready_push(task, seat);
    bool full = submit_context_is_full(here), behind = note_queued(context, cheap && !at_once);
    bool contested = cheap && !at_once && here->caller && guard_is_contested(here->caller);
    submit_context_unlock(here);

    if (at_once) run_recorded(here, task);
    if (unlikely(request->places != WEFT_PLACE_CPU) && !ready) device_set_wake_busy(request->places);
    if (unlikely(contested)) guard_give_way();
    if (unlikely(behind)) catch_up(here);
    if (likely(!full)) return true;
    bool is_first = here->submitter->is_new;
    await_room(here);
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
    if (likely(status == 0) && unlikely(!enter(&here, &request))) status = error_no_memory();
    if (likely(status == 0)) {
        if (here.caller) promptness_note_task(&here.caller->promptness, &request);
        return 0;
    }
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
    bool can_report = frame ? frame->task || frame_record(frame) : submit_context_open(&here) == 0;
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
