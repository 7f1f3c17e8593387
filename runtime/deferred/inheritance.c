#include "runtime/deferred/inheritance.h"

#include "runtime/exec/run.h"

/* Each takes a search of all queues. */
enum { MOST_REQUEUED = 16 };

/* Returns whether it may be queued already, and is worth a search there. */
static bool task_inherit(struct task *task, int32_t priority)
{
    int32_t before = load_relaxed(&task->urgent);
    if (priority <= before) return false;
    store_relaxed(&task->urgent, priority);
    return before == 0 && load_relaxed(&task->pending) == 0 && !task_is_join(task) && !task_is_brief(task);
}

/* The graph has only forward edges, so this takes a pass over all live tasks. */
static size_t reach_back(struct context *context)
{
    size_t queued = 0;
    context->inherited_at = (uint32_t)context->next_order;
    for (size_t i = context->issued.count; i-- > context->reaped;) {
        struct task *task = context_task(context, context->issued.at[i]);
        uint64_t state = load_acquire(&task->state);
        struct successor_cursor cursor = {0};
        for (struct task *next; !(state & STATE_DONE) && (next = task_next_successor(task, state, &cursor));)
            queued += task_inherit(task, load_relaxed(&next->urgent));
    }
    return queued;
}

static bool is_unraised(const weft_filter *filter, const weft_job *job)
{
    (void)filter;
    return load_relaxed(&task_of(job)->urgent) && job->priority < URGENT_PRIORITY / 2;
}

static void requeue(struct worker *worker, size_t count)
{
    const weft_filter filter = {.admits = is_unraised, .thorough = true};
    for (struct task *task; worker && count-- && (task = ready_take(worker, &filter));) {
        task_raise(task);
        ready_push(task, worker);
    }
}

void inheritance_raise_predecessors(struct submit_context *here)
{
    enum { LEVELS = URGENT_PRIORITY / URGENT_STEP - 2 };
    struct context *context = here->context;
    int32_t priority = URGENT_PRIORITY + (LEVELS - (int32_t)(context->urgent_tasks++ % LEVELS)) * URGENT_STEP;
    size_t fresh = (uint32_t)context->next_order - context->inherited_at;
    bool reaches = false;
    size_t queued = 0;
    for (size_t i = 0; i < context->predecessors.count; i++) {
        struct task *task = context_task(context, context->predecessors.at[i]);
        reaches |= task_is_join(task) ? !load_relaxed(&task->urgent)
                                      : engine.policy.inherits(engine.policy_state,
                                                               kernel_profile(task->kernel, task->size_class),
                                                               context_unreaped(context), fresh);
        queued += task_inherit(task, priority);
    }
    if (reaches) queued += reach_back(context);
    requeue(submit_context_slot(here), size_min(queued, MOST_REQUEUED));
}
