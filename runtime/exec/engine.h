/* What all of dispatch shares while the runtime is up. It is written only at start and stop. */
#ifndef WEFT_EXEC_ENGINE_H
#define WEFT_EXEC_ENGINE_H

#include "runtime/base/settings.h"
#include "runtime/graph/context.h"
#include "runtime/trace/record.h"
#include "runtime/workers/parking.h"
#include "runtime/workers/topology.h"

/* A seat from which CPU tasks are run. Worker 0 is taken in turn by the application's threads, and
 * each other one has a thread of its own. Only the thread in the seat uses it. */
struct worker {
    _Alignas(2 * CACHE_LINE) int id;
    int until_sample, until_lesson;
    uint64_t paced_at;
    int64_t tallied_ns; /* so that a parent's time can leave out the children that ran inside it */
    void *scratch;      /* kept from its last task, or NULL */
    size_t scratch_bytes;
    struct context *spare_contexts;
    unsigned spare_context_count;
    _Alignas(CACHE_LINE) struct sleeper sleeper;
    pthread_t thread;
};

enum { LARGEST_WINDOW = 16384 };

struct engine {
    _Alignas(2 * CACHE_LINE) weft_policy policy;
    void *policy_state;
    struct worker *workers;
    int worker_count, started_workers;
    long plenty;          /* with this backlog, a worker runs its short tasks itself */
    atomic_size_t window; /* the load at which a submitter is held back */
    atomic_bool stopping;
    uint64_t started_at;
    struct settings settings;
    struct topology topology;
};

extern INTERNAL struct engine engine;

/* Starts the workers, as `engine.settings` say. */
int engine_start(void);
/* No task is left. The workers go before the devices, which a late one may still ask about or wake. */
void engine_dismiss_workers(void);
void engine_stop(void);

static inline int worker_id(const struct worker *worker)
{
    return worker ? worker->id : WEFT_NO_WORKER;
}

static inline long worker_backlog_before(const struct worker *worker, const weft_job *next)
{
    return engine.policy.backlog ? engine.policy.backlog(engine.policy_state, worker->id, next) : -1;
}

static inline long worker_backlog(const struct worker *worker)
{
    return worker_backlog_before(worker, NULL);
}

#endif
