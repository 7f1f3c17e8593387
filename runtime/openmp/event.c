#include "runtime/openmp/event.h"

#include "runtime/base/error.h"
#include "runtime/exec/run.h"
#include "runtime/graph/insert.h"
#include "runtime/openmp/attendance.h"
#include "runtime/openmp/depend.h"
#include "runtime/openmp/taskgroup.h"
#include "runtime/wait/await.h"

/* libgomp's own handles are aligned pointers. */
enum { HANDLE_MARK = 1 };

struct event {
    weft_deferred deferred;
    atomic_int missing; /* of its record's readiness, and its fulfilment */
    struct task *task;
    struct taskgroup *counted_in;
};

struct event *event_create(void *variable, void *data)
{
    struct event *event = openmp_allocate(_Alignof(struct event), sizeof *event);
    *event = (struct event){.missing = 2};
    uintptr_t handle = (uintptr_t)event | HANDLE_MARK;
    memcpy(variable, &handle, sizeof handle);
    if (data) memcpy(data, &handle, sizeof handle);
    attendance_hold();
    return event;
}

static void event_count_down(struct event *event)
{
    if (atomic_fetch_sub(&event->missing, 1) > 1) return;
    TRACE(deferred, task_trace_id(event->task), &event->deferred);
    run_finish(event->task, NULL);
    if (event->counted_in) taskgroup_count_down(event->counted_in);
    free(event);
    attendance_release();
}

void event_note_ready(struct task *task)
{
    struct event *event = container_of(task->deferred, struct event, deferred);
    event->task = task;
    event->deferred.internal.started = clock_ticks();
    event_count_down(event);
}

void event_submit(struct event *event, struct omp_task *creator, void **depend, bool is_undeferred)
{
    static weft_kernel kernel = {.name = "(event)"};
    if (!kernel_has_run_stamp(&kernel) && kernel_register(&kernel) != 0) openmp_abandon("%s", weft_error());
    struct submit_context here = task_submit_context(creator);
    struct dependences dependences;
    struct request request;
    dependences_read(&dependences, depend, event, &request);
    request.kernel = &kernel;
    request.deferred = &event->deferred;
    request.flags = TASK_DEFERRED;
    request.priority = INT32_MAX; /* so that it is pushed, and never run as a direct successor */
    event->counted_in = taskgroup_count_up(creator) ? creator->group : NULL;
    dependences_consult(&dependences, &here, &request);
    taskgroup_enter(creator);
    bool ready = false;
    struct task *task = graph_insert(here.context, here.submitter, &request, &ready);
    if (!task) openmp_abandon(OUT_OF_MEMORY);
    dependences_free(&dependences);
    task_ref ref = here.context->issued.at[here.context->issued.count - 1];
    if (ready) event_note_ready(task);
    if (is_undeferred) await_task(&here, ref);
}

static void fulfil(uintptr_t handle, const struct libgomp *libgomp)
{
    if (handle & HANDLE_MARK) {
        event_count_down((struct event *)(handle - HANDLE_MARK));
    } else {
        libgomp->omp_fulfill_event(handle);
    }
}

void omp_fulfill_event(uintptr_t event)
{
    fulfil(event, CALLERS_LIBGOMP);
}

void omp_fulfill_event_(uintptr_t event)
{
    fulfil(event, CALLERS_LIBGOMP);
}
