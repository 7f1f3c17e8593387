/* The interface between the runtime and a scheduling policy. Built-in policies see only this.
 * A policy holds ready tasks and answers processors that ask for work. It never sleeps or reads a clock. */
#ifndef WEFT_SCHEDULER_H
#define WEFT_SCHEDULER_H

#include <stdbool.h>
#include <weft.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEFT_POLICY_ABI 2
#define WEFT_MAX_DEVICES 31
#define WEFT_MAX_IN_FLIGHT 8192

/* A place is a memory space and its processors: the host with its CPU workers, or 1 + a device. */
#define WEFT_HOST 0
#define WEFT_MAX_PLACES (1 + WEFT_MAX_DEVICES)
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
    /* Live tasks of its own thread when it was submitted, if other threads had some too. Otherwise, and at
     * most, UINT8_MAX. */
    uint8_t behind;
    /* The policy's to set, while it holds the job. */
    uint8_t reason;  /* enum weft_reason */
    uint8_t version; /* to run if it can; 0 at first */
    bool followed;   /* asks for a call of `finished`, which must clear it */
} weft_job;

/* Whether a ready CPU task of priority 0 runs inside its submission, without a question to the policy. */
enum weft_inlining {
    WEFT_INLINE_ASK,
    WEFT_INLINE_IF_STOCKED, /* see weft_machine.set_stocked */
    WEFT_INLINE_ALWAYS,
};

/* What the policy has concluded about one kernel's tasks that touch about as many bytes, within a factor of
 * two. It starts as zeros. Only the policy writes it, and any thread may read it, so use atomic accesses. */
typedef struct weft_profile {
    uint8_t inlining; /* enum weft_inlining */
    /* A thread that has more to submit can afford to run such a task, and few of them are timed. */
    bool brief;
    int64_t notes[3];
} weft_profile;

/* The time of a task on a CPU. */
typedef struct weft_sample {
    weft_profile *profile;
    /* Without time spent idle in waits. If other tasks ran inside it, this is the mean of them all. */
    int64_t ns;
    /* Each worker's tasks are sampled evenly, and such a sample stands for this many. It is 0 for the extra
     * samples: of every task that is not brief, and of one that kept its submitter for over a millisecond. */
    uint32_t weight;
    bool is_parent;
    bool cpu_only;          /* the kernel has no version for a device in use */
    struct weft_node *node; /* of a recorded graph, if it ran by a plan */
} weft_sample;

/* A CPU task that is being submitted. Whether it is ready is not yet known. */
typedef struct weft_submission {
    const weft_profile *profile;
    int32_t priority;
    uint32_t depth;
    size_t live;   /* its unfinished siblings, and some that have finished lately */
    size_t misses; /* tasks in a row that were to run inline, but had to wait for a predecessor */
    bool cpu_only;
    bool feeds_others; /* the submitter has work for devices or for deferred tasks too */
} weft_submission;

enum weft_route {
    WEFT_ROUTE_QUEUE,
    WEFT_ROUTE_INLINE, /* if it is ready */
    /* The same, but if it is not ready, the submitter tries briefly to finish all its tasks. */
    WEFT_ROUTE_CATCH_UP,
};

/* A worker that waits for some tasks takes only those. */
typedef struct weft_filter {
    /* Called only on jobs that no other thread can take meanwhile. */
    bool (*admits)(const struct weft_filter *filter, const weft_job *job);
    /* If set, an admitted job must be found wherever it is queued; if not, a quick look will do. */
    bool thorough;
} weft_filter;

/* What is known of one version's time for a job at one place, without transfers. It comes from the nearest
 * size that has been timed. If none has, `ns` is negative and the rest but `ruled_out` is 0. */
typedef struct weft_timing {
    int64_t ns, latest_ns; /* the median of the last few samples, and the last */
    int64_t age_ns;        /* how long such tasks have run elsewhere since that one, in earlier runs too */
    float size_ratio;      /* the job's bytes over the timed size */
    uint8_t samples;       /* behind the median */
    /* The samples of this run, up to 16, and the earlier runs, since the median last moved by a factor of
     * two. */
    uint8_t streak, runs;
    bool ruled_out; /* the place cannot run this version */
} weft_timing;

typedef struct weft_device_state {
    size_t memory, in_use;
    size_t keep_room;    /* what is left of the bytes given to weft_machine.keep */
    int64_t ns_per_job;  /* lately, or 0 */
    bool has_overflowed; /* current data has had to be evicted */
} weft_device_state;

/* What has to move before a job can start at a place. */
typedef struct weft_need {
    size_t missing, remote; /* the bytes that the place lacks, and those of them that the host lacks too */
    int64_t ns;
} weft_need;

typedef struct weft_span {
    const void *start;
    size_t bytes; /* not counting the gaps of a strided access */
    bool writes;
} weft_span;

/* What a job works on, going by its largest accesses. */
typedef struct weft_block {
    uintptr_t centre;   /* of the lowest in memory: the same with or without a halo, and 0 if there is none */
    const void *middle; /* a byte in the middle of one, written if any is */
    int64_t ns;         /* to upload them all */
} weft_block;

/* All zeros is the start. */
typedef struct weft_cursor {
    uint32_t index;
    void *at;
} weft_cursor;

/* The machine, and the questions that a policy may ask. A copy is valid until `destroy`.
 * A question about a job may be asked while the policy holds or follows it or one of its ancestors, and
 * keeps any other thread from taking or finishing that one. */
typedef struct weft_machine {
    int workers;
    /* Row w holds the other `workers - 1` workers, nearest to w first. */
    const int *neighbours;
    const int *nodes; /* each worker's NUMA node */
    /* The bytes at a job's address that running it reads first: worth a prefetch. */
    size_t job_bytes;
    /* Whether weft_job.reason is read. If not, a policy can spare itself the stores. */
    bool wants_reasons;

    /* It grows once, when a task first needs the devices. */
    int (*places)(void);
    /* In ns, which are virtual in a replay. */
    int64_t (*now)(void);
    /* The NUMA node that holds a byte, or -1. It takes a system call. */
    int (*node_of)(const void *address);

    /* These three may be called only inside that device's `pop_device` or `chains`. */
    weft_device_state (*device_state)(int device);
    /* From now on, outputs that a later job of this device alone will update are evicted last, until they
     * come to that many bytes. Those that were kept before are not. At first none is. */
    void (*keep)(int device, size_t bytes);
    /* The bytes of the job's outputs that could be kept so, and are not yet. */
    size_t (*opens)(const weft_job *job, int device);

    /* Prefetches the data of a job that this worker will probably run next. */
    void (*warm)(const weft_job *job);
    const weft_profile *(*profile)(const weft_job *job);
    /* Whether it has several places or versions. */
    bool (*has_choice)(const weft_job *job);
    /* False if the place has no such version. The first call starts the learning of costs. Few of the
     * workers' jobs are sampled once a time has settled, but all whose reason is WEFT_REASON_EXPLORING. */
    bool (*timing)(const weft_job *job, int place, unsigned version, weft_timing *timing);
    /* Fills in one for each place. Returns roughly the microseconds that this took: 1, unless the job's bytes
     * lie among many fragments. */
    int (*needs)(const weft_job *job, weft_need *needs);
    /* Lists up to `capacity` of its accesses, and returns how many. */
    size_t (*spans)(const weft_job *job, weft_span *spans, size_t capacity);
    /* NULL after the last so far. One with no places only joins edges: ask just for its note and successors.
     * Unless the policy holds a job, its `places` and `priority` must be read atomically. */
    weft_job *(*successor)(const weft_job *job, weft_cursor *cursor);
    /* A word of the policy's own in each job, 0 at first. */
    uint64_t *(*note)(const weft_job *job);

    /* Has an idle processor at each of those places ask for work again, as a push does. Call it after
     * moving jobs between queues too, since a look may have missed them. */
    void (*wake)(uint32_t places);
    /* The same for one worker other than 0. */
    void (*wake_worker)(int worker);

    weft_block (*block)(const weft_job *job);

    /* Whether any worker has nothing to run. One that waits inside a task does not count. */
    bool (*has_idle_worker)(void);
    /* Says whether the worker has enough jobs on offer for WEFT_INLINE_IF_STOCKED. At first it has not. */
    void (*set_stocked)(int worker, bool stocked);
} weft_machine;

/* ---- Recorded graphs ---- */

/* A graph's tasks that share a profile. */
typedef struct weft_kind {
    const weft_profile *profile;
    size_t tasks, bytes; /* in one repetition */
    int64_t notes[6];    /* the policy's; zeros while the graph has no plan */
} weft_kind;

/* In place of a kind: a node that only joins edges, and one that combines a reduction. */
#define WEFT_NODE_JOINS UINT32_MAX
#define WEFT_NODE_COMBINES (UINT32_MAX - 1)

/* One of a graph's tasks. */
typedef struct weft_node {
    uintptr_t output;             /* where the largest access that it writes begins, or 0 */
    const uint32_t *predecessors; /* earlier nodes */
    uint32_t predecessor_count;
    uint32_t kind;
    int32_t notes[4]; /* the policy's; zeros at first */
} weft_node;

typedef struct weft_outline {
    weft_kind *kinds;
    size_t kind_count;
    uint64_t repetitions; /* that the graph's runs have asked for, the current one included */
    weft_node *nodes;     /* none until the first call of `plan` */
    size_t node_count;
} weft_outline;

/* A strand is a job that runs several nodes in turn. It is ready when all that they wait for has finished,
 * and their successors hear of them only at its end. */
typedef struct weft_turn {
    uint32_t node;
    uint16_t home; /* the worker that its strand is meant for */
    bool starts_strand;
    /* These count in a strand's first turn. A worker with no backlog spins for up to `await_ns` on the next
     * strand of its home, which is quicker than a push. */
    uint16_t await_ns;
    uint16_t note; /* the policy's */
} weft_turn;

typedef struct weft_plan {
    weft_turn *turns; /* has room for each node once, after its predecessors */
    /* At most 2 << this many repetitions are under way at once. Up to WEFT_MAX_LEAD_LOG. */
    unsigned lead_log;
    unsigned timed_repetitions; /* in this many of its first, more tasks are timed */
    bool depth_first; /* a worker follows a strand by its successor, and not by the earliest that is ready */
} weft_plan;

#define WEFT_MAX_LEAD_LOG 8

/* How a graph's next repetitions run. A change waits for those that are under way. */
enum weft_repetition { WEFT_REPEAT_BY_SUBMITTING, WEFT_REPEAT_BY_PLAN, WEFT_REPEAT_BY_NEW_PLAN };

#define WEFT_NO_WORKER (-1)

/* Calls that name different workers or devices, or WEFT_NO_WORKER, may come at the same time. */
typedef struct weft_policy {
    unsigned abi;
    const char *name, *alias, *summary;

    void *(*create)(const weft_machine *machine); /* NULL if memory ran out */
    void (*destroy)(void *state);

    /* Takes a job that `worker` made ready. An application thread counts as worker 0 while no other has that
     * slot. Any other thread that is no worker, such as a device's, is WEFT_NO_WORKER. */
    void (*push)(void *state, weft_job *job, int worker);
    /* A processor that gets NULL sleeps until the next push or wake, so a job that it could have run must be
     * certain to go to another. `filter` may be NULL. */
    weft_job *(*pop)(void *state, int worker, const weft_filter *filter);
    /* A device starts its jobs in the order in which it gets them. It stops asking at WEFT_MAX_IN_FLIGHT. */
    weft_job *(*pop_device)(void *state, int device, unsigned in_flight);
    /* Whether a job that waits only for tasks in flight on `device` should be queued behind them now.
     * If the device cannot start it after all, it is pushed when it is ready. NULL means never. */
    bool (*chains)(void *state, weft_job *job, int device, unsigned in_flight);

    /* How many jobs `worker` has on offer to the others, or a negative number if a more urgent one waits.
     * With `next`, a CPU job of priority 0 that the worker has just made ready, any answer but a negative
     * one has the worker run it without a push. Without, the count only says whether to wake more workers.
     * If this hook is NULL, every job is pushed. */
    long (*backlog)(void *state, int worker, const weft_job *next);
    /* For a followed job, before its successors hear of it. Until then it may be pushed again, as when it had
     * to wait for its data. */
    void (*finished)(void *state, weft_job *job);

    /* Lets the policy update the sample's profile, as other workers may at once. If NULL, no task is brief.
     */
    void (*timed)(void *state, const weft_sample *sample);
    /* Is asked unless nothing else is live and the profile has the task run inline. If NULL, the profile
     * alone decides. */
    enum weft_route (*route)(void *state, int worker, const weft_submission *submission);
    /* An urgent deferred task gives its predecessors a high priority. This says whether the priority should
     * pass on through such a predecessor, which takes a look at all `live` tasks. `fresh` tasks have been
     * submitted since the last look. If NULL, no task's priority is ever raised. */
    bool (*inherits)(void *state, const weft_profile *predecessor, size_t live, size_t fresh);

    /* For recorded graphs of CPU tasks. Unless all three are set, their tasks are submitted one by one.
     * `repeats` is asked before a run, and then every few repetitions. `plan` fails if memory ran out. */
    enum weft_repetition (*repeats)(void *state, const weft_outline *outline);
    bool (*plan)(void *state, const weft_outline *outline, weft_plan *plan);
    /* Takes a strand, with its first turn, from any thread. An interrupted one comes back through `push`. */
    void (*push_home)(void *state, weft_job *job, weft_turn first);

    void *reserved[5]; /* zeros, so that later hooks do not change the size */
} weft_policy;

/* What a plug-in defines. */
WEFT_API extern const weft_policy weft_plugin_policy;

#ifdef __cplusplus
}
#endif

#endif
