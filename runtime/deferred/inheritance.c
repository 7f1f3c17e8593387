#include "runtime/deferred/inheritance.h"

/* The graph has only forward edges, so reaching back takes a pass over all live tasks. Passes are spaced to
 * visit each task about this many times. */
enum { VISITS_PER_TASK = 16, MOST_REQUEUED = 16 };

static bool is_long(const struct task *task)
{
    return task->kernel && !kernel_is(task->kernel, GRADE_SHORT, task->size_class);
}

/* Returns whether it may be queued already, and is worth a search there. */
static bool task_hasten(struct task *task, int32_t priority)
{
    int32_t before = load_relaxed(&task->urgent);
    if (priority <= before) return false;
    store_relaxed(&task->urgent, priority);
    return before == 0 && load_relaxed(&task->pending) == 0 && is_long(task);
}

static size_t reach_back(struct context *context)
{
    size_t queued = 0;
    context->hastened_at = (uint32_t)context->next_order;
    for (size_t i = context->issued.count; i-- > context->reaped;) {
        struct task *task = context_task(context, context->issued.at[i]);
        uint64_t state = load_acquire(&task->state);
        struct successor_cursor cursor = {0};
        for (struct task *next; !(state & STATE_DONE) && (next = task_next_successor(task, state, &cursor));)
            queued += task_hasten(task, load_relaxed(&next->urgent));
    }
    return queued;
}

static bool is_unraised(const weft_filter *filter, const weft_job *job)
{
    (void)filter;
    return load_relaxed(&task_of(job)->urgent) && job->priority < URGENT_PRIORITY / 2;
}

static void requeue(struct worker *seat, size_t count)
{
    const weft_filter filter = {.admits = is_unraised, .thorough = true};
    for (struct task *task; seat && count-- && (task = ready_take(seat, &filter));) {
        task_raise(task);
        ready_push(task, seat);
    }
}

void inheritance_raise_predecessors(struct submit_context *here)
{
    enum { LEVELS = URGENT_PRIORITY / URGENT_STEP - 2 };
    struct context *context = here->context;
    int32_t priority = URGENT_PRIORITY + (LEVELS - (int32_t)(context->urgent_tasks++ % LEVELS)) * URGENT_STEP;
    bool is_due = (size_t)((uint32_t)context->next_order - context->hastened_at) * VISITS_PER_TASK >=
                  context_unreaped(context);
    bool reaches = false;
    size_t queued = 0;
    for (size_t i = 0; i < context->predecessors.count; i++) {
        struct task *task = context_task(context, context->predecessors.at[i]);
        reaches |= task->kernel ? is_due && !kernel_is(task->kernel, GRADE_SMALL, task->size_class)
                                : !load_relaxed(&task->urgent);
        queued += task_hasten(task, priority);
    }
    if (reaches) queued += reach_back(context);
    requeue(submit_context_seat(here), size_min(queued, MOST_REQUEUED));
}
