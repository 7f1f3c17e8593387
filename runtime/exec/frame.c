#include "runtime/exec/frame.h"

#include "runtime/base/error.h"
#include "runtime/exec/family.h"
#include "runtime/graph/failure.h"
#include "runtime/graph/insert.h"

THREAD_LOCAL struct frame *current_frame;

/* Nothing has been added since it was found ready, so it has no live predecessor. */
static struct task *adopt(const struct frame *frame, struct context *context, struct submitter *submitter)
{
    struct request request = {.kernel = frame->kernel, .items = frame->items, .count = frame->count};
    request_scan(&request);
    request.places = WEFT_PLACE_CPU;
    request.running = true;
    bool ready = true;
    struct task *task = graph_consult(context, submitter, &request)
                            ? graph_insert(context, submitter, &request, &ready)
                            : NULL;
    assert(ready && !context->ready.first);
    return task;
}

static void try_adopting_top(void)
{
    top.adopted = adopt(top.unrecorded, &top.context, &top.slot_holder->submitter);
    if (top.adopted) top.unrecorded = NULL;
}

void frame_adopt_top(struct caller *caller)
{
    enum { RETRY_NS = 1000000 };
    for (try_adopting_top(); top.unrecorded;) {
        guard_leave(caller);
        sleep_for(RETRY_NS);
        guard_enter(caller);
        if (top.unrecorded) try_adopting_top();
    }
}

bool frame_record(struct frame *frame)
{
    if (frame->task) return true;
    struct submitter *submitter;
    if (frame->outer) {
        if (!frame_open_children(frame->outer)) return false;
        submitter = &frame->outer->children->parent_submitter;
        frame->task = adopt(frame, submitter->context, submitter);
    } else {
        submitter = &current_caller->submitter;
        guard_enter(current_caller);
        if (top.unrecorded) try_adopting_top();
        frame->task = top.adopted;
        top.adopted = NULL;
        guard_leave(current_caller);
    }
    if (!frame->task) {
        failure_break(submitter->scope);
        return false;
    }
    frame->lowest_recorded = frame->task;
    if (frame->children) family_link(frame->children, frame->task);
    return true;
}

bool frame_open_children(struct frame *frame)
{
    if (frame->children || frame->broken) return !frame->broken;
    struct submitter *root = current_caller ? &current_caller->submitter : NULL;
    frame->children = family_open(frame->worker, frame->depth, frame->lowest_recorded, root);
    frame->broken = !frame->children;
    if (frame->broken) {
        if (frame->task) failure_set(frame->task, error_no_memory());
        return false;
    }
    if (frame->task) family_link(frame->children, frame->task);
    for (; frame->open_scopes; frame->open_scopes--)
        submitter_begin_scope(&frame->children->parent_submitter);
    return true;
}

void frame_fail(struct frame *frame)
{
    if (frame_record(frame)) failure_set(frame->task, WEFT_ETASK);
}
