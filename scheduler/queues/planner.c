#include "planner.h"

#include "../inlining.h"
#include "../repeats.h"
#include "heap.h"
#include <string.h>

void *planner_create(const weft_machine *machine, size_t size)
{
    struct planner *planner = aligned_alloc(_Alignof(struct planner), size);
    if (!planner) return NULL;
    memset(planner, 0, size);
    planner->machine = *machine;
    ready_list_init(&planner->list, &planner->machine);
    planner->critical = critical_create(&planner->machine);
    if (planner->critical && (planner->ws = ws_create(machine))) return planner;
    critical_destroy(planner->critical);
    free(planner);
    return NULL;
}

void planner_destroy(void *state)
{
    struct planner *planner = state;
    ws_destroy(planner->ws);
    critical_destroy(planner->critical);
    ready_list_free(&planner->list);
    free(planner);
}

void planner_finished(void *state, weft_job *job)
{
    ready_list_finish(&((struct planner *)state)->list, job);
}

void planner_timed(void *state, const weft_sample *sample)
{
    struct planner *planner = state;
    repeats_timed(state, sample);
    if (!planner_has_long_jobs(planner) && planner->machine.workers > 1 &&
        profile_may_be_long(sample->profile))
        atomic_store_explicit(&planner->has_long_jobs, true, memory_order_relaxed);
}

/* Work stealing's jobs go first. So it keeps the urgent and the prompt, and gives up those of low priority.
 */
static inline bool goes_by_path(struct planner *planner, const weft_job *job)
{
    return planner_has_long_jobs(planner) && job->places == WEFT_PLACE_CPU && job->priority <= 0 &&
           (job->priority < 0 || (!job_is_prompt(job) && profile_may_be_long(planner->machine.profile(job))));
}

weft_job *planner_pass_on_long_jobs(struct planner *planner, weft_job *job, int worker,
                                    const weft_filter *filter)
{
    bool moved = false;
    for (; job && goes_by_path(planner, job) && critical_push(planner->critical, job, worker); moved = true)
        job = ws_pop(planner->ws, worker, filter);
    if (moved) planner->machine.wake(WEFT_PLACE_CPU);
    return job;
}

void planner_push(void *state, weft_job *job, int worker)
{
    struct planner *planner = state;
    if (goes_by_path(planner, job) && critical_push(planner->critical, job, worker)) return;
    bool is_planned = job->places != WEFT_PLACE_CPU && planner->machine.has_choice(job);
    if (!is_planned || !ready_list_push(&planner->list, job)) ws_push(planner->ws, job, worker);
}

void planner_push_home(void *state, weft_job *job, weft_turn first)
{
    ws_push_home(((struct planner *)state)->ws, job, first);
}

long planner_backlog(void *state, int worker, const weft_job *next)
{
    struct planner *planner = state;
    bool offers = ready_list_offers(&planner->list, WEFT_HOST);
    if ((offers && ready_list_is_urgent(&planner->list)) || (next && goes_by_path(planner, next))) return -1;
    long backlog = ws_backlog(planner->ws, worker, next);
    return backlog < 0 || next
               ? backlog
               : backlog + offers + (planner_has_long_jobs(planner) && critical_offers(planner->critical));
}

enum weft_route planner_route(void *state, int worker, const weft_submission *submission)
{
    return ws_route_with(((struct planner *)state)->ws, worker, submission,
                         planner_backlog(state, worker, NULL));
}
