/* What all threads share while the runtime is up. */
#ifndef WEFT_EXEC_ENGINE_H
#define WEFT_EXEC_ENGINE_H

#include "runtime/base/settings.h"
#include "runtime/base/spin.h"
#include "runtime/graph/context.h"
#include "runtime/trace/record.h"
#include "runtime/workers/parking.h"
#include "runtime/workers/topology.h"

/* A worker slot: the right to run CPU tasks under one id. The application's threads take slot 0 in turn. Each
 * other one has a thread of its own, and can be borrowed while that sleeps. The first group of fields is for
 * the thread that holds the slot. */
struct worker {
    _Alignas(2 * CACHE_LINE) int id;
    unsigned beat;               /* the heartbeat's count, when it last asked for more */
    uint64_t calls, next_sample; /* in tasks that it has begun */
    uint64_t clock_read_at, idle_ticks;
    int64_t tallied_ns; /* so that a parent's time can leave out the children that ran inside it */
    void *scratch;      /* kept from its last task, or NULL */
    size_t scratch_bytes;
    struct context *spare_contexts;
    unsigned spare_context_count;

    _Alignas(2 * CACHE_LINE) atomic_bool is_stocked; /* the policy's */
    _Alignas(CACHE_LINE) struct sleeper sleeper;     /* its own thread, with no task */
    struct eventcount parent_wakeup;                 /* a task that waits for its children... */
    _Atomic uint32_t parent_depth;                   /* ...of this depth */
    pthread_t thread;
};

struct frame;

/* The only calls from exec/ and wait/ into the folders above them. */
struct upcalls {
    /* Waits for a frame's children, and brings back what they left on devices. */
    void (*await_children)(struct frame *frame);
    void (*wake_devices)(uint32_t places);
    /* Takes a deferred task that is ready. Any lock may be held. */
    void (*post_deferred)(struct task *task);
    void (*poll)(void);
    int64_t (*poll_and_pause)(struct spin *spin);
    /* For a strand whose step has finished. Lists what the worker, if any, should go on with. */
    void (*end_step)(struct task *strand, struct worker *worker, struct task_list *ready);
    /* For a submitter that ends while it records. */
    void (*abandon_recording)(struct submitter *submitter);
};

/* The workers may be another runtime's threads, which come and go. The runtime then has none of its own, no
 * top level, and no links from a context to its parent. */
struct guests {
    /* Work has been queued, and no worker is searching. */
    void (*summon)(void);
    /* Whether the holder of a context, which is waiting, may run that task of another. */
    bool (*is_needed)(const struct context *waiting, const struct task *task);
    /* Whether an event is outstanding, which any task may be the one to bring about. */
    bool (*expects_event)(void);
};

enum { LARGEST_WINDOW = 16384 };

/* Written only at start and stop, but for `window` when devices come into use. */
struct engine {
    _Alignas(2 * CACHE_LINE) weft_policy policy;
    void *policy_state;
    struct worker *workers;
    int worker_count, started_workers;
    atomic_size_t window; /* the load at which a submitter is held back */
    atomic_bool stopping;
    uint64_t started_at;
    struct upcalls up;
    const struct guests *guests; /* or NULL */
    struct settings settings;
    struct topology topology;
};

/* Counts deferred tasks. */
struct progress {
    _Alignas(2 * CACHE_LINE) atomic_size_t live; /* from submission to finish */
    atomic_size_t awaited;                       /* those that have started, and are to write some bytes */
    atomic_bool used;                            /* in this run */
};

extern INTERNAL struct engine engine;
extern INTERNAL struct progress progress;

static inline int worker_id(const struct worker *worker)
{
    return worker ? worker->id : WEFT_NO_WORKER;
}

static inline long worker_backlog(const struct worker *worker, const weft_job *next)
{
    return engine.policy.backlog ? engine.policy.backlog(engine.policy_state, worker->id, next) : -1;
}

/* A thread that spins then keeps a core from one that has work. */
static inline bool engine_is_oversubscribed(void)
{
    return engine.worker_count > engine.topology.cores;
}

static inline bool progress_is_due(void)
{
    return unlikely(load_relaxed(&progress.live));
}

/* For a busy thread, between tasks. No lock may be held. */
static inline void progress_tick(void)
{
    if (progress_is_due()) engine.up.poll();
}

/* spin_pause for an idle thread. While events are expected, it keeps one such thread from sleeping. */
static inline int64_t progress_pause(struct spin *spin)
{
    return progress_is_due() ? engine.up.poll_and_pause(spin) : spin_pause(spin);
}

#endif
