/* A job belongs to the memory space that holds most of its bytes. A processor prefers the jobs of its own
 * that need no copy, and then those that need no eviction. An idle one takes from the others. */
#include "policies.h"
#include "queues/planner.h"

enum { JOBS_COMPARED = 256, SURPLUS = 4 };

/* The worse, the later. */
enum fit { FIT_NO_COPY, FIT_NO_EVICTION, FIT_OWN, FIT_FOREIGN, FIT_NONE };

static void *affinity_create(const weft_machine *machine)
{
    return planner_create(machine, sizeof(struct planner));
}

/* The devices that lack the least, and the host if it lacks nothing or is the only place. What must first
 * leave another device counts twice. So a job whose bytes only the host has belongs anywhere. */
static uint32_t homes_of(const weft_job *job, const weft_need *needs)
{
    size_t least = SIZE_MAX;
    uint32_t homes = 0;
    for (uint32_t left = job->places & ~WEFT_PLACE_CPU; left; left &= left - 1) {
        const weft_need *need = &needs[__builtin_ctz(left)];
        if (need->missing + need->remote < least) homes = 0, least = need->missing + need->remote;
        if (need->missing + need->remote == least) homes |= left & -left;
    }
    return homes | (!homes || needs[WEFT_HOST].missing == 0 ? job->places & WEFT_PLACE_CPU : 0);
}

static weft_job *take_best(struct planner *planner, int place, const weft_filter *filter, bool idle)
{
    struct ready_list *list = &planner->list;
    struct ready *best = NULL;
    enum fit best_fit = FIT_NONE;
    weft_need best_need = {0}, needs[WEFT_MAX_PLACES];
    weft_device_state device =
        place == WEFT_HOST ? (weft_device_state){0} : planner->machine.device_state(place - 1);
    size_t room = device.memory - device.in_use;
    size_t queued[WEFT_MAX_PLACES] = {0};
    for (size_t i = list->ready.count, compared = 0;
         i-- > 0 && best_fit != FIT_NO_COPY && (compared < JOBS_COMPARED || !best);) {
        struct ready *ready = &list->ready.at[i];
        if (!(ready->job->places >> place & 1) || (filter && !filter->admits(filter, ready->job))) continue;
        if (best && ready->job->priority < best->job->priority) break;
        compared += (size_t)planner->machine.needs(ready->job, needs);
        uint32_t homes = homes_of(ready->job, needs);
        enum fit fit = !(homes >> place & 1)                                ? FIT_FOREIGN
                       : needs[place].missing == 0                          ? FIT_NO_COPY
                       : place == WEFT_HOST || needs[place].missing <= room ? FIT_NO_EVICTION
                                                                            : FIT_OWN;
        /* Its home keeps the first few. Whoever is the last to see a job must take it. */
        if (fit == FIT_FOREIGN && (!idle || (queued[__builtin_ctz(homes)]++ < SURPLUS &&
                                             ready_list_leave_to(list, ready, place, homes))))
            continue;
        if (fit > best_fit || (fit == best_fit && needs[place].missing >= best_need.missing)) continue;
        best = ready;
        best_fit = fit;
        best_need = needs[place];
    }
    return best ? ready_list_take(list, best, place, (double)best_need.ns,
                                  best_fit == FIT_FOREIGN ? WEFT_REASON_STOLEN : WEFT_REASON_AFFINITY)
                : NULL;
}

static weft_job *pop_at(struct planner *planner, int place, int worker, const weft_filter *filter,
                        unsigned in_flight)
{
    (void)worker;
    struct ready_list *list = &planner->list;
    if (!ready_list_offers(list, place) || planner_device_is_fed(list, place, in_flight)) return NULL;
    ready_list_open(list, place, in_flight);
    weft_job *job = take_best(planner, place, filter, in_flight == 0);
    if (!job && !filter && place == WEFT_HOST) list->awaits_cpu = false;
    ready_list_close(list);
    return job;
}

static weft_job *affinity_pop(void *state, int worker, const weft_filter *filter)
{
    return planner_pop(state, worker, filter, pop_at);
}

static weft_job *affinity_pop_device(void *state, int device, unsigned in_flight)
{
    weft_job *job = ws_pop_device(((struct planner *)state)->ws, device, in_flight);
    return job ? job : pop_at(state, 1 + device, WEFT_NO_WORKER, NULL, in_flight);
}

static weft_job *affinity_feed_device(void *state, int device, unsigned in_flight)
{
    const struct wave_source source = {state, affinity_pop_device, planner_push};
    return ws_pop_in_waves(((struct planner *)state)->ws, &source, device, in_flight);
}

static bool affinity_chains(void *state, weft_job *job, int device, unsigned in_flight)
{
    struct planner *planner = state;
    return !planner->machine.has_choice(job) && ws_chains(planner->ws, job, device, in_flight);
}

const weft_policy affinity_policy = {
    .name = "affinity",
    .summary = "each task goes to the memory that holds most of its bytes",
    PLANNER_FUNCTIONS,
    .create = affinity_create,
    .destroy = planner_destroy,
    .push = planner_push,
    .pop = affinity_pop,
    .pop_device = affinity_feed_device,
    .chains = affinity_chains,
    .backlog = planner_backlog,
    .route = planner_route,
    .timed = planner_timed,
    .inherits = urgency_inherits,
    POLICY_PLANS(planner_push_home),
};
