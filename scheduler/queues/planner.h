/* What the policies that look ahead have in common: a ready list for the jobs that have a choice of place or
 * version, the critical path for long CPU jobs, and work stealing for the rest. Only the first has a lock
 * that all processors share. A policy's state begins with a planner. */
#ifndef WEFT_QUEUES_PLANNER_H
#define WEFT_QUEUES_PLANNER_H

#include "../ws.h"
#include "critical.h"
#include "depth.h"
#include "ready_list.h"

struct planner {
    weft_machine machine;
    void *ws;
    struct critical *critical;
    atomic_bool has_long_jobs; /* until then, no job's profile needs a look */
    struct ready_list list;
};

/* Returns `size` bytes, zeros after the planner, or NULL. */
void *planner_create(const weft_machine *machine, size_t size);
void planner_destroy(void *state);
void planner_finished(void *state, weft_job *job);

void planner_timed(void *state, const weft_sample *sample);
void planner_push(void *state, weft_job *job, int worker);
void planner_push_home(void *state, weft_job *job, weft_turn first);

long planner_backlog(void *state, int worker, const weft_job *next);
enum weft_route planner_route(void *state, int worker, const weft_submission *submission);

static inline bool planner_has_long_jobs(struct planner *planner)
{
    return atomic_load_explicit(&planner->has_long_jobs, memory_order_relaxed);
}

/* Work stealing also holds long jobs that came before their kernel was timed. This moves `job` and those
 * after it to the critical path, and returns the first that is short, if any. */
weft_job *planner_pass_on_long_jobs(struct planner *planner, weft_job *job, int worker,
                                    const weft_filter *filter);

/* Short jobs go first, and then those that only a CPU can run, unless the ready list has an urgent one. */
static inline weft_job *planner_pop(struct planner *planner, int worker, const weft_filter *filter,
                                    weft_job *(*pop_at)(struct planner *planner, int place, int worker,
                                                        const weft_filter *filter, unsigned in_flight))
{
    bool list_first = ready_list_is_urgent(&planner->list) && ws_backlog(planner->ws, worker, NULL) >= 0;
    weft_job *job = list_first ? pop_at(planner, WEFT_HOST, worker, filter, 0) : NULL;
    if (job) return job;
    job = ws_pop(planner->ws, worker, filter);
    if (planner_has_long_jobs(planner) && !(job = planner_pass_on_long_jobs(planner, job, worker, filter)))
        job = critical_pop(planner->critical, worker, filter);
    return job || list_first ? job : pop_at(planner, WEFT_HOST, worker, filter, 0);
}

/* Whether a device with this much in flight has enough to hide its transfers and its thread's delays. This
 * needs no lock. */
static inline bool planner_device_is_fed(struct ready_list *list, int place, unsigned in_flight)
{
    return in_flight > 0 &&
           depth_is_reached(RIVAL_ANY, in_flight, ready_list_booked(list, place) / in_flight);
}

#define PLANNER_FUNCTIONS .abi = WEFT_POLICY_ABI, .finished = planner_finished

#endif
