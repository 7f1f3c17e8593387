/* Submitting a deferred task. deferred/progress.c takes it from there. */
#include "runtime/api/graphs.h"
#include "runtime/api/submit.h"
#include "runtime/base/error.h"
#include "runtime/deferred/inheritance.h"
#include "runtime/deferred/progress.h"
#include "runtime/graph/failure.h"
#include "runtime/graph/insert.h"
#include "runtime/wait/window.h"
#include <stdarg.h>
#include <stdio.h>

static int check_request(struct request *request)
{
    int status = request_scan(request);
    if (status) return status;
    if (!request->kernel || !request->deferred || !request->deferred->start)
        return error_set(WEFT_EINVAL, "a deferred task needs a kernel and a start function");
    for (size_t i = 0; i < request->count; i++) {
        const weft_item *item = &request->items[i];
        if (item_is_access(item) ? item->tag.mode > WEFT_INOUT : item->tag.kind != WEFT_ITEM_SITE)
            return error_set(WEFT_EINVAL, "item %zu is not an in, out or inout access", i + 1);
    }
    request->places = WEFT_PLACE_CPU;
    request->priority = INT32_MAX; /* so that it is pushed, and never run as a direct successor */
    request->flags = TASK_DEFERRED;
    return kernel_has_run_stamp(request->kernel) ? 0 : kernel_register(request->kernel);
}

static int enter(struct submit_context *here, const struct request *request)
{
    int status = progress_admit(request->deferred);
    if (status) return status;
    submit_context_lock(here);
    bool ready = false, consulted = graph_consult(here->context, here->submitter, request);
    if (consulted && request->deferred->urgent && engine.policy.inherits)
        inheritance_raise_predecessors(here);
    struct task *task = consulted ? graph_insert(here->context, here->submitter, request, &ready) : NULL;
    if (!task) failure_break(here->submitter->scope);
    bool full = here->submitter->load > engine.window;
    submit_context_unlock(here);
    if (!task) {
        progress_retract(request->deferred);
        return error_no_memory();
    }
    if (ready) progress_post(task);
    progress_tick();
    if (full) window_await_room(here);
    return 0;
}

void weft_expect_deferred(void)
{
    if (!load_relaxed(&tasks_may_defer)) store_relaxed(&tasks_may_defer, true);
}

int weft_submit_deferred(weft_kernel *kernel, weft_deferred *task, const weft_item *items, size_t count)
{
    WATCH_CALL;
    struct request request = {.kernel = kernel, .items = items, .count = count, .deferred = task};
    struct submit_context here;
    int status = submit_context_open(&here);
    if (status) return runtime_owe_failure(status);
    status = record_forbid("weft_submit_deferred, unlike weft_record_call,");
    if (status) return status;
    if (!here.caller) weft_expect_deferred();
    status = check_request(&request);
    if (status == 0) status = enter(&here, &request);
    if (status == 0) return 0;
    failure_name_task(kernel, request.file, request.line, "was refused");
    return submit_refuse(&here, &request, status);
}

const void *weft_submitter(void)
{
    return current_frame ? (const void *)current_frame : (const void *)&current_frame;
}

int weft_refuse(const weft_item *items, size_t count, int status, const char *format, ...)
{
    WATCH_CALL;
    char *cause;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&cause, format, arguments) < 0) cause = NULL;
    va_end(arguments);

    struct submit_context here;
    bool opened = submit_context_open(&here) == 0;
    error_describe("%s", cause ? cause : OUT_OF_MEMORY);
    free(cause);
    if (!opened) return runtime_owe_failure(status);
    return submit_refuse(&here, &(struct request){.items = items, .count = count}, status);
}
