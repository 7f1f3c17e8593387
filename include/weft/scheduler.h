/* The interface between the runtime and a scheduling policy. Built-in policies see only this.
 * A policy holds ready tasks and answers processors that ask for work. It never sleeps or reads a clock. */
#ifndef WEFT_SCHEDULER_H
#define WEFT_SCHEDULER_H

#include <stdbool.h>
#include <weft.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEFT_POLICY_ABI 1
#define WEFT_MAX_DEVICES 31

/* Bits of weft_job.places. */
#define WEFT_PLACE_CPU 1U
#define WEFT_PLACE_DEVICE(i) (2U << (i))

/* Why a job runs where it does. Traces store these numbers, so new ones go at the end. */
enum weft_reason {
    WEFT_REASON_UNKNOWN,
    /* The runtime's shortcuts. */
    WEFT_REASON_SUBMITTER,
    WEFT_REASON_SUCCESSOR,
    WEFT_REASON_CHAINED,
    /* A policy's decisions. */
    WEFT_REASON_OWN_QUEUE,
    WEFT_REASON_STOLEN,
    WEFT_REASON_FIRST_FREE,
    WEFT_REASON_ONLY_PLACE,
    WEFT_REASON_PRIORITY,
    WEFT_REASON_LOCALITY,
    WEFT_REASON_AFFINITY,
    WEFT_REASON_FASTEST,
    WEFT_REASON_EXPLORING,
};

/* A ready task, as a policy sees it. */
typedef struct weft_job {
    struct weft_job *links[2]; /* the policy's, while it holds the job, so that `push` need not allocate */
    uint64_t order;            /* of submission, among its siblings */
    int32_t priority;
    uint32_t places; /* where it can run */
    uint32_t depth;  /* 0 at the top level */
    uint8_t reason;  /* enum weft_reason: the policy's to set, while it holds the job */
} weft_job;

/* A worker that waits for some tasks takes only those. */
typedef struct weft_filter {
    /* Called only on jobs that no other thread can take meanwhile. */
    bool (*admits)(const struct weft_filter *filter, const weft_job *job);
    /* If set, an admitted job must be found wherever it is queued; if not, a quick look will do. */
    bool thorough;
} weft_filter;

/* Valid until `destroy`. Devices are found later than workers, and show up in weft_job.places. */
typedef struct weft_machine {
    int workers;
    /* Row w holds the other `workers - 1` workers, nearest to w first. */
    const int *neighbours;
    /* The bytes at a job's address that running it reads first: worth a prefetch. */
    size_t job_bytes;
    /* Prefetches the data of a job that this worker will probably run next. It reads those bytes, so no other
     * thread may be able to take the job meanwhile. */
    void (*warm)(const weft_job *job);
    /* Whether weft_job.reason is read. If not, a policy can spare itself the stores. */
    bool wants_reasons;
} weft_machine;

#define WEFT_NO_WORKER (-1)

/* Calls that name different workers or devices, or WEFT_NO_WORKER, may come at the same time. */
typedef struct weft_policy {
    unsigned abi;
    const char *name, *alias, *summary;

    void *(*create)(const weft_machine *machine); /* NULL if memory ran out */
    void (*destroy)(void *state);

    /* Takes a job that `worker` made ready. */
    void (*push)(void *state, weft_job *job, int worker);
    /* Returns NULL only if no job that the caller could run is held. `filter` may be NULL. */
    weft_job *(*pop)(void *state, int worker, const weft_filter *filter);
    weft_job *(*pop_device)(void *state, int device, unsigned in_flight);
    /* Whether a job that waits only for tasks in flight on `device` should be queued behind them now.
     * Such a job is never pushed. */
    bool (*chains)(void *state, const weft_job *job, int device, unsigned in_flight);

    /* How many jobs `worker` has on offer to the others. The runtime asks before it runs a ready CPU
     * task of priority 0 without pushing it, and a negative answer declines that shortcut while other jobs
     * are live. NULL declines it always. */
    long (*backlog)(void *state, int worker);
} weft_policy;

#ifdef __cplusplus
}
#endif

#endif
