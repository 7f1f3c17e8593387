/* The most urgent job goes to whichever processor asks first. A job inherits the highest priority among its
 * descendants, and among equals the longest remaining path goes first. */
#include "policies.h"
#include "queues/planner.h"

static void *priority_create(const weft_machine *machine)
{
    return planner_create(machine, sizeof(struct planner));
}

static void priority_push(void *state, weft_job *job, int worker)
{
    struct planner *planner = state;
    if (!ready_list_push(&planner->list, job)) ws_push(planner->ws, job, worker);
}

static weft_job *take_first(struct ready_list *list, int place, const weft_filter *filter, unsigned in_flight)
{
    if (!ready_list_offers(list, place) || planner_device_is_fed(list, place, in_flight)) return NULL;
    ready_list_open(list, place, in_flight);
    struct ready *ready = ready_list_first(list, place, filter);
    weft_job *job = ready ? ready_list_take(list, ready, place, 0, WEFT_REASON_PRIORITY) : NULL;
    ready_list_close(list);
    return job;
}

static weft_job *priority_pop(void *state, int worker, const weft_filter *filter)
{
    struct planner *planner = state;
    weft_job *job = take_first(&planner->list, WEFT_HOST, filter, 0);
    return job ? job : ws_pop(planner->ws, worker, filter);
}

static weft_job *priority_pop_device(void *state, int device, unsigned in_flight)
{
    struct planner *planner = state;
    weft_job *job = take_first(&planner->list, 1 + device, NULL, in_flight);
    return job ? job : ws_pop_device(planner->ws, device, in_flight);
}

static weft_job *priority_feed_device(void *state, int device, unsigned in_flight)
{
    const struct wave_source source = {state, priority_pop_device, priority_push};
    return ws_pop_in_waves(((struct planner *)state)->ws, &source, device, in_flight);
}

static bool priority_chains(void *state, weft_job *job, int device, unsigned in_flight)
{
    struct planner *planner = state;
    return !ready_list_offers(&planner->list, 1 + device) && ws_chains(planner->ws, job, device, in_flight);
}

/* A job that skipped the ready list could overtake a more urgent one, so only a cheap one with nothing else
 * live does. */
static long priority_backlog(void *state, int worker, const weft_job *next)
{
    (void)state, (void)worker, (void)next;
    return -1;
}

static enum weft_route priority_route(void *state, int worker, const weft_submission *submission)
{
    (void)state, (void)worker, (void)submission;
    return WEFT_ROUTE_QUEUE;
}

const weft_policy priority_policy = {
    .name = "priority",
    .summary = "inherited priorities, then the critical path",
    PLANNER_FUNCTIONS,
    .create = priority_create,
    .destroy = planner_destroy,
    .push = priority_push,
    .pop = priority_pop,
    .pop_device = priority_feed_device,
    .chains = priority_chains,
    .backlog = priority_backlog,
    .route = priority_route,
    POLICY_HELPERS,
};
