/* The thread that drives one device: it takes tasks, launches them, and finishes them in that order. */
#ifndef WEFT_OFFLOAD_OFFLOAD_H
#define WEFT_OFFLOAD_OFFLOAD_H

#include "runtime/exec/run.h"
#include "runtime/memory/loans.h"
#include "runtime/memory/space.h"

/* Host memory that a download of the flight fills, and that takes effect only when all has gone well. */
struct result {
    const struct access *access;
    void *data;
};

/* A task whose commands have been started. */
struct flight {
    struct batch batch;
    struct task *task;
    struct flight *next;
    uint64_t started;
    unsigned version;
    bool chained;                    /* it holds one count of the task's `pending` */
    bool hopeless;                   /* trying again on this device cannot help */
    struct successor_cursor covered; /* the successors up to here know that it is in flight */
    VECTOR(struct result) results;
    bool written_back; /* all that the host will need of it has been asked for */
    uint64_t lent;     /* a bit for each access that is used in place, in the order of `loans` */
    VECTOR(struct loan *) loans;
};

enum { MOST_LENT = 64 };

static inline bool flight_is_zero_copy(const struct flight *flight, const struct access *access)
{
    return flight->lent && (flight->lent >> (access - flight->task->accesses) & 1);
}

/* Only its own thread uses it, but for the atomics and what is fixed at the start. */
struct offload {
    struct space space;
    weft_device_info info;
    int found_as; /* the back end's index */
    pthread_t thread;
    atomic_bool stopping;
    atomic_uint in_flight;
    bool opened;
    struct flight *oldest, *newest, *spare_flights;
    struct flight *first_unseen; /* from here on, chaining has not looked at any successor */
    struct task *first_candidate, *last_candidate; /* for chaining */
    struct task *last_ripe;                        /* up to here, the candidates wait only for flights */
    struct task *taken;                            /* from the policy, and next to start */
    uint64_t last_finish;
    uint64_t last_progress; /* when flights were last seen to end, or the first began */
    int64_t ns_per_flight;  /* lately */
    /* Scratch for a launch. */
    VECTOR(weft_argument) arguments;
    VECTOR(struct placement) placements;
    VECTOR(uint64_t) pitches;
    VECTOR(void *) arg;
    shape_vector missing;
};

int offload_start(struct offload **created, int device, int found_as, const weft_device_info *info,
                  size_t memory_limit);
/* Leaves the struct to be freed. */
void offload_stop(struct offload *offload);

/* ---- launch.c ---- */

/* Starts the task's commands, under the flight's batch unless it has nothing to do. A failure sets
 * `status`, and the batch may then still have commands in flight. */
enum start launch_task(struct offload *offload, struct flight *flight, int *status);
/* weft_device_host.call_enqueue */
int launch_call_enqueue(int (*enqueue)(void *queue, void *const *arg), void *queue, void *const *arg);
/* Applies the flight's results, or with `keep` false throws them away. */
void launch_settle(struct flight *flight, bool keep);

/* ---- zero_copy.c ---- */

/* Sets `lent`. False if a chained task has to wait, since a loan hides its bytes from the device's order. */
bool zero_copy_choose(struct offload *offload, struct flight *flight, const weft_launch *launch);
/* Fills in the arguments, once the host's bytes are current. */
int zero_copy_bind(struct offload *offload, struct flight *flight);
/* The flight's commands are over. */
void zero_copy_end(struct offload *offload, struct flight *flight);

/* ---- lookahead.c ---- */

bool task_writes_over(const struct task *task, const struct shape *shape);
/* Whether a successor that can run only in `place` writes bytes that this access writes. */
bool lookahead_is_rewritten(struct task *task, const struct access *access, uint32_t place);
/* Whether a live join has successors, and those that are tasks can run only there. */
bool lookahead_join_serves(struct task *join, uint32_t place);
/* Whether the task, or a successor that can run in `place`, has an access that overlaps the shape and
 * differs. */
bool lookahead_is_recut(struct task *task, const struct shape *shape, uint32_t place);
/* Warms the cache with the next two tasks of a chain, while the driver is called for this one. */
void lookahead_prefetch(struct task *task);
/* Asks for the download of outputs that the host or another device is going to need. */
void lookahead_write_back(struct flight *flight, uint32_t place);

/* ---- chain.c ---- */

/* A task whose unfinished predecessors are all in flight here, and that should follow them now. */
struct task *chain_next(struct offload *offload);
/* The flight's task is about to finish or leave. */
void chain_uncover(struct offload *offload, struct flight *flight);

#endif
