/* The order of a device's jobs when their data does not fit in its memory.
 *
 * A job opens an output if later jobs will update that output again, as with a tile of a matrix product.
 * A wave opens outputs until they fill most of the memory, and keeps them from eviction. It then advances
 * them together, first come first served, so that they share each input that passes through the rest of the
 * memory. That is the blocking which out-of-core codes do by hand.
 *
 * Only jobs that nothing else could run, and that have no high priority, are ever held back. */
#ifndef WEFT_QUEUES_WAVES_H
#define WEFT_QUEUES_WAVES_H

#include "lock.h"
#include <weft/scheduler.h>

struct job_list {
    weft_job *first, *last;
};

/* One device's. All zeros is the start. Only that device's thread uses the first group of fields. */
struct waves {
    _Alignas(QUEUE_CACHE_LINE) struct job_list opening, advancing;
    size_t length;    /* the jobs that this wave has run */
    size_t census_at; /* the bytes in use at which the ready jobs are next counted */

    atomic_bool on; /* memory is short */
    atomic_bool lock;
    struct job_list arrivals; /* under the lock */
};

/* The policy whose jobs are put in waves. `pop` must have no effect on the waves. */
struct wave_source {
    void *state;
    weft_job *(*pop)(void *state, int device, unsigned in_flight);
    void (*push)(void *state, weft_job *job, int worker);
};

/* For weft_policy.pop_device. */
weft_job *waves_pop(struct waves *waves, const weft_machine *machine, const struct wave_source *source,
                    int device, unsigned in_flight);
/* Takes a job of this device's alone if memory is short, since a queue would reorder the arrivals. */
bool waves_push(struct waves *waves, weft_job *job);
/* Whether a job may be chained. One that opens an output must wait for its turn. */
bool waves_admit(struct waves *waves, const weft_machine *machine, const weft_job *job, int device);

#endif
