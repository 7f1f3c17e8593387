/* Handing ready tasks to the policy and taking them back, and waking whoever could run them. */
#ifndef WEFT_EXEC_READY_H
#define WEFT_EXEC_READY_H

#include "runtime/deferred/progress.h"
#include "runtime/exec/engine.h"
#include "runtime/offload/device_set.h"

/* `worker` is the caller's seat, or NULL. */
static inline void ready_push(struct task *task, struct worker *worker)
{
    if (unlikely(task->flags & TASK_DEFERRED)) {
        progress_post(task);
        return;
    }
    uint32_t places = task->job.places;
    engine.policy.push(engine.policy_state, &task->job, worker_id(worker));
    if (likely(places & WEFT_PLACE_CPU)) parking_announce();
    if (unlikely(places != WEFT_PLACE_CPU)) device_set_wake(places);
}

static inline void ready_push_all(struct task_list *list, struct worker *worker)
{
    for (struct task *task; (task = task_list_take(list));) ready_push(task, worker);
}

static inline struct task *ready_take(struct worker *worker, const weft_filter *filter)
{
    weft_job *job = engine.policy.pop(engine.policy_state, worker->id, filter);
    /* Stolen jobs were in no queue for a moment, when a sleeper may have taken its last look. */
    if (job && unlikely(parking_has_sleeper()) && worker_backlog(worker) != 0) parking_wake_one();
    return task_of(job);
}

#endif
