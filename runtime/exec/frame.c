#include "runtime/exec/frame.h"

#include "runtime/base/error.h"
#include "runtime/base/sanitizer.h"
#include "runtime/exec/family.h"
#include "runtime/graph/failure.h"
#include "runtime/graph/insert.h"
#include "runtime/model/costs.h"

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
    top.adopted = adopt(top.unrecorded, &top.context, &top.seated->submitter);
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

static bool record_one(struct frame *frame)
{
    struct submitter *submitter;
    if (frame->outer) {
        assert(frame->outer->children);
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
    if (!frame->task) failure_break(submitter->scope);
    return frame->task != NULL;
}

static bool open_one(struct frame *frame)
{
    frame->children = family_open(frame->task, frame->worker);
    if (!frame->children) failure_set(frame->task, error_no_memory());
    return frame->children != NULL;
}

/* A record needs a context, and a context a recorded parent, so this works inward from the first frame
 * that has what it needs. */
bool frame_record(struct frame *frame)
{
    struct frame *link = frame;
    for (link->inner = NULL; !link->task && link->outer && !link->outer->children; link = link->outer)
        link->outer->inner = link;
    for (; link; link = link->inner)
        if (link->broken || (!link->task && !record_one(link)) || (link != frame && !open_one(link))) break;
    bool recorded = !link;
    for (; link; link = link->inner) link->broken = true;
    return recorded;
}

bool frame_open_children(struct frame *frame)
{
    if (frame->children) return true;
    frame->broken = !frame_record(frame) || !open_one(frame);
    return !frame->broken;
}

void frame_fail(struct frame *frame)
{
    if (frame->task || frame_record(frame)) failure_set(frame->task, WEFT_ETASK);
}

bool frame_skips_sample(struct frame *frame, unsigned size_class)
{
    struct worker *worker = frame->worker;
    if (!kernel_is(frame->kernel, GRADE_CHEAP, size_class) || engine.settings.times_all) return false;
    uint64_t before = worker->paced_at;
    worker->paced_at = clock_ticks();
    if (clock_ns_between(before, worker->paced_at) > (int64_t)SAMPLE_EVERY * CHEAP_NS) return false;
    worker->until_sample = SAMPLE_EVERY;
    return true;
}

/* A task with no record enters the trace here. */
static NOINLINE void trace_frame(struct trace_stream *stream, uint64_t time, const struct frame *frame)
{
    const struct task *task = frame->task;
    trace_task_id id =
        task ? task_trace_id(task)
             : trace_submit(stream, time, frame->kernel, frame->items, frame->count, WEFT_PLACE_CPU, 0);
    trace_begin(stream, time, id, frame->worker->id, task ? task->job.reason : WEFT_REASON_SUBMITTER);
}

/* When every task is timed, only as many are learned from as otherwise, for all cores share those lines. */
static bool is_lesson(struct worker *worker, const weft_kernel *kernel, unsigned size_class)
{
    if (--worker->until_lesson > 0) return !kernel_is(kernel, GRADE_SHORT, size_class);
    worker->until_lesson = SAMPLE_EVERY;
    return true;
}

ALWAYS_INLINE void call_timed(struct frame *frame, void *const *arg, unsigned size_class, bool exposed)
{
    struct worker *worker = frame->worker;
    weft_kernel *kernel = frame->kernel;
    worker->until_sample = engine.settings.times_all ? 1 : SAMPLE_EVERY;
    int64_t tallied_before = worker->tallied_ns;
    uint64_t start = clock_ticks();
    TRACE_AT(start, frame, frame);
    enum shield shield = exposed ? sanitizer_shield(SHIELD_DOWN) : SHIELD_DOWN;
    frame_call(frame, arg);
    if (exposed) sanitizer_shield(shield);
    uint64_t end = clock_ticks();
    TRACE_AT(end, end);
    int64_t ns = clock_ns_between(start, end);
    if (likely(!engine.settings.times_all) || is_lesson(worker, kernel, size_class))
        kernel_learn(kernel, size_class, ns);
    if (unlikely(load_relaxed(&costs_are_wanted)) && frame->task &&
        (frame->task->job.followed || !kernel_is(kernel, GRADE_SHORT, size_class)))
        costs_learn(kernel, WEFT_HOST, 0, frame->task->touched_bytes, ns);
    if (likely(!engine.settings.stats)) return;
    int64_t own_ns = ns - (worker->tallied_ns - tallied_before);
    kernel_tally(kernel, worker->id, own_ns > 0 ? own_ns : 0);
    worker->tallied_ns = tallied_before + ns;
}

void frame_call_timed(struct frame *frame, void *const *arg, unsigned size_class)
{
    call_timed(frame, arg, size_class, false);
}

void frame_call_exposed(struct frame *frame, void *const *arg, unsigned size_class)
{
    call_timed(frame, arg, size_class, true);
}
