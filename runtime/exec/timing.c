#include "runtime/exec/timing.h"

#include "runtime/base/clock.h"
#include "runtime/base/sanitizer.h"
#include "runtime/exec/strand.h"
#include "runtime/model/costs.h"

/* A prime, so that samples do not fall in step with a program's loops. */
enum { SAMPLE_EVERY = 31 };

static void report(const struct frame *frame, int64_t ns, uint32_t weight, bool ran_others)
{
    if (!engine.policy.timed) return;
    const weft_sample sample = {kernel_profile(frame->kernel, frame->size_class),
                                ns,
                                weight,
                                ran_others || frame->children,
                                kernel_is_cpu_only(frame->kernel),
                                strand_node(frame->task)};
    engine.policy.timed(engine.policy_state, &sample);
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

ALWAYS_INLINE void call_timed(struct frame *frame, void *const *arg, bool exposed)
{
    struct worker *worker = frame->worker;
    weft_kernel *kernel = frame->kernel;
    uint64_t calls = worker->calls, idle_before = worker->idle_ticks;
    bool times_all = engine.settings.times_all;
    bool is_even = times_all ? calls % SAMPLE_EVERY == 0 : calls >= worker->next_sample;
    if (is_even && !times_all) worker->next_sample = calls + SAMPLE_EVERY;
    int64_t tallied_before = worker->tallied_ns;
    uint64_t start = worker->clock_read_at = clock_ticks();
    TRACE_AT(start, frame, frame);
    enum shield shield = exposed ? sanitizer_shield(SHIELD_DOWN) : SHIELD_DOWN;
    frame_call(frame, arg);
    if (exposed) sanitizer_shield(shield);
    uint64_t end = worker->clock_read_at = clock_ticks();
    TRACE_AT(end, end);

    int64_t ns = clock_ns_between(start, end), others = (int64_t)(worker->calls - calls);
    int64_t busy_ns = clock_ns_between(start + (worker->idle_ticks - idle_before), end);
    bool is_brief = kernel_is_brief(kernel, frame->size_class);
    if (is_even || !is_brief || !times_all || busy_ns > HEARTBEAT_NS)
        report(frame, others ? busy_ns / (others + 1) : busy_ns, is_even ? SAMPLE_EVERY : 0, others);
    if (unlikely(load_relaxed(&costs_are_wanted)) && frame->task && (frame->task->job.followed || !is_brief))
        costs_learn_on_host(kernel, worker->id, frame->task->touched_bytes, ns,
                            frame->task->job.reason == WEFT_REASON_EXPLORING);
    if (likely(!engine.settings.stats)) return;
    int64_t own_ns = ns - (worker->tallied_ns - tallied_before);
    kernel_tally(kernel, worker->id, own_ns > 0 ? own_ns : 0);
    worker->tallied_ns = tallied_before + ns;
}

void timing_call(struct frame *frame, void *const *arg)
{
    call_timed(frame, arg, false);
}

void timing_call_exposed(struct frame *frame, void *const *arg)
{
    call_timed(frame, arg, true);
}

void timing_renew_heartbeat(struct worker *worker)
{
    worker->beat = load_acquire(&heartbeat.count); /* with the beat, so that the request sees its end */
    if (!engine.settings.times_all && heartbeat_request()) parking_recruit();
}

/* Since the clock was last read, a few other tasks have run, and their submitter. A beat seldom falls into a
 * task unless most of that time was the task's. */
void timing_check_overrun(struct frame *frame)
{
    uint64_t before = frame->worker->clock_read_at;
    int64_t ns = clock_ns_between(before, frame->worker->clock_read_at = clock_ticks());
    if (ns >= HEARTBEAT_NS) report(frame, ns, 0, false);
}
