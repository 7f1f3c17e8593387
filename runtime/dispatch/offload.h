/* The thread that drives one device: it takes tasks, launches them, and finishes them in that order. */
#ifndef WEFT_DISPATCH_OFFLOAD_H
#define WEFT_DISPATCH_OFFLOAD_H

#include "runtime/dispatch/run.h"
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
    bool chained;                    /* it holds one count of the task's `pending` */
    bool hopeless;                   /* trying again on this device cannot help */
    struct successor_cursor covered; /* the successors up to here know that it is in flight */
    VECTOR(struct result) results;
};

/* Only its own thread uses it, but for the atomics and what is fixed at the start. */
struct offload {
    struct space space;
    weft_device_info info;
    int found_as; /* the back end's index */
    pthread_t thread;
    atomic_bool stopping;
    atomic_uint in_flight;
    bool opened, warned;
    struct flight *oldest, *newest, *spare_flights;
    struct task *first_candidate, *last_candidate; /* for chaining */
    struct task *taken;                            /* found by the last look before a sleep */
    uint64_t last_finish;
    /* Scratch for a launch. */
    VECTOR(weft_argument) arguments;
    VECTOR(struct placement) placements;
    VECTOR(uint64_t) pitches;
    VECTOR(void *) arg;
    shape_vector missing;
};

int offload_start(struct offload **offload, int device, int found_as, const weft_device_info *info);
/* Leaves the struct to be freed. */
void offload_stop(struct offload *offload);

/* ---- launch.c ---- */

/* Starts the task's commands, under the flight's batch unless it has nothing to do. A failure sets
 * `status`, and the batch may then still have commands in flight. */
enum start launch_task(struct offload *offload, struct flight *flight, int *status);
/* Applies the flight's results, or with `keep` false throws them away. */
void launch_settle(struct flight *flight, bool keep);
/* Starts the download of outputs that the host is about to need. */
void launch_write_back(const struct flight *flight);

/* ---- chain.c ---- */

/* A task whose unfinished predecessors are all in flight here, and that should follow them now. */
struct task *chain_next(struct offload *offload);
/* The flight's task is about to finish or leave. */
void chain_uncover(struct offload *offload, struct flight *flight);

#endif
