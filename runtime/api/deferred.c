/* Submitting a deferred task. dispatch/progress.c takes it from there. */
#include "runtime/api/submit.h"
#include "runtime/base/error.h"
#include "runtime/dispatch/await.h"
#include "runtime/dispatch/hasten.h"
#include "runtime/graph/failure.h"
#include "runtime/graph/insert.h"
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

static int enter(struct station *station, const struct request *request)
{
    int status = progress_admit(request->deferred);
    if (status) return status;
    station_lock(station);
    bool ready = false, consulted = graph_consult(station->context, station->submitter, request);
    if (consulted && request->deferred->urgent) hasten_predecessors(station);
    struct task *task =
        consulted ? graph_insert(station->context, station->submitter, request, &ready) : NULL;
    if (!task) failure_break(station->submitter->scope);
    bool full = station->submitter->load > engine.window;
    station_unlock(station);
    if (!task) {
        progress_retract(request->deferred);
        return error_no_memory();
    }
    if (ready) progress_post(task);
    progress_tick();
    if (full) await_room(station);
    return 0;
}

int weft_submit_deferred(weft_kernel *kernel, weft_deferred *task, const weft_item *items, size_t count)
{
    WATCH_CALL;
    struct request request = {.kernel = kernel, .items = items, .count = count, .deferred = task};
    struct station station;
    int status = station_open(&station);
    if (status) return runtime_owe_failure(status);
    status = check_request(&request);
    if (status == 0) status = enter(&station, &request);
    if (status == 0) return 0;
    failure_name_task(kernel, request.file, request.line, "was refused");
    return submit_refuse(&station, &request, status);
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

    struct station station;
    bool opened = station_open(&station) == 0;
    error_describe("%s", cause ? cause : OUT_OF_MEMORY);
    free(cause);
    if (!opened) return runtime_owe_failure(status);
    return submit_refuse(&station, &(struct request){.items = items, .count = count}, status);
}
