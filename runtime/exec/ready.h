/* Handing ready tasks to the policy and taking them back, and waking whoever could run them. */
#ifndef WEFT_EXEC_READY_H
#define WEFT_EXEC_READY_H

#include "runtime/exec/wakeup.h"

/* `worker` is the caller's slot, or NULL. */
static inline void ready_push(struct task *task, struct worker *worker)
{
    if (unlikely(task->flags & TASK_DEFERRED)) {
        engine.up.post_deferred(task);
        return;
    }
    /* After the push, the task and its context may be gone. */
    uint32_t places = task->job.places, depth = task->job.depth;
    uint64_t holders = task->context->holders;
    engine.policy.push(engine.policy_state, &task->job, worker_id(worker));
    if (likely(places & WEFT_PLACE_CPU) && wakeup_may_be_due(holders)) wakeup_for_work(holders, depth);
    if (unlikely(places != WEFT_PLACE_CPU)) engine.up.wake_devices(places);
}

static inline void ready_push_home(struct task *strand, weft_turn first)
{
    uint32_t depth = strand->job.depth;
    uint64_t holders = strand->context->holders;
    engine.policy.push_home(engine.policy_state, &strand->job, first);
    if (wakeup_may_be_due(holders)) wakeup_for_work(holders, depth);
}

static inline void ready_push_all(struct task_list *list, struct worker *worker)
{
    for (struct task *task; (task = task_list_take(list));) ready_push(task, worker);
}

static inline struct task *ready_take(struct worker *worker, const weft_filter *filter)
{
    return task_of(engine.policy.pop(engine.policy_state, worker->id, filter));
}

#endif
