/* The default. Jobs with no choice of place are left to the planner. Of the others, a device takes those
 * that it accelerates most, and a CPU those accelerated least, if that will not hold up the devices. Jobs on
 * the critical path come first, and no place takes a job that another would finish sooner. Jobs that sweep
 * blocks too costly to move go to each block's owner instead. */
#include "policies.h"
#include "queues/forecast.h"
#include "queues/owners.h"
#include "queues/planner.h"

enum {
    JOBS_SCANNED = 1024,
    JOBS_TO_LEARN_FROM = 8,
    REFUSALS_KEPT = 16,
    STORED_TRIAL_RATIO = 128, /* of the time run, to that of the trials that agreed with stored times */
    /* A look at where a job's data is takes about a microsecond, which the jobs must be long enough to repay.
     */
    FEWEST_LOOKS = 3,
    NS_PER_LOOK = 20000,
};

static const double URGENT_SHARE = 2.0 / 3; /* of the time left: a job with so long a path is urgent */
static const double TRANSFER_WEIGHT = 1.7;  /* a transfer also takes the link from others */
static const double UPROOTING = 3;          /* data taken from another device tends to be wanted back */
static const double ALIKE = 1.3;            /* among merits this close, the more urgent job wins */
static const double TRIALS_LEFT = 8;        /* a trial should take at most this part of the time left */
static const double DEVICE_ONLY = 1e6;      /* the acceleration that such a job counts for */

/* What a device may not chain, until the ready list changes. Only that device's thread uses it. */
struct refusals {
    _Alignas(QUEUE_CACHE_LINE) uint64_t question;
    bool is_fed;
    unsigned count;
    struct refusal {
        const weft_job *job;
        uint64_t order; /* tells it from a later job at that address */
    } jobs[REFUSALS_KEPT];
};

struct auto_state {
    struct planner planner;
    struct forecast forecast;
    struct partition partition;
    atomic_uint refused_at[WEFT_MAX_PLACES]; /* asking again is no use until something changes */
    struct refusals refusals[WEFT_MAX_DEVICES];
};

/* One decision, for the place that asks. Times count from now. */
struct turn {
    struct ready_list *list;
    struct forecast *forecast;
    const weft_machine *machine;
    int place;
    bool idle;
    int looks;
    uint32_t others_idle;
    double free_in[WEFT_MAX_PLACES];  /* after the more urgent jobs that this turn has left to it */
    weft_need needs[WEFT_MAX_PLACES]; /* of the job last looked at */
};

static void *auto_create(const weft_machine *machine)
{
    struct auto_state *self = planner_create(machine, sizeof *self);
    if (self) self->planner.list.partition = &self->partition;
    return self;
}

static void turn_begin(struct turn *turn, struct auto_state *self, int place, unsigned in_flight)
{
    struct ready_list *list = turn->list = &self->planner.list;
    ready_list_open(list);
    forecast_renew(&self->forecast, list);
    turn->forecast = &self->forecast;
    turn->machine = &self->planner.machine;
    turn->place = place;
    turn->idle = in_flight == 0;
    turn->looks = 0;
    for (int other = 1; other < WEFT_MAX_PLACES; other++)
        turn->free_in[other] = list->free_at[other] > list->now ? list->free_at[other] - list->now : 0;

    double soonest = INFINITY;
    int taken_workers = 0;
    for (const struct running *running = list->running.at; running != list->running.at + list->running.count;
         running++) {
        if (running->place != WEFT_HOST) continue;
        taken_workers++;
        soonest = fmin(soonest, fabs(running->until - list->now));
    }
    /* Worker 0 may be away with the application. A worker that asks may have a job waiting for its data. */
    int workers = turn->machine->workers - (place != WEFT_HOST);
    bool is_full = taken_workers >= workers;
    if (!is_full && place != WEFT_HOST && critical_job_ns(self->planner.critical) > 0 &&
        !turn->machine->has_idle_worker()) {
        /* The others are somewhere in long jobs that are not followed. */
        soonest = fmin(soonest, critical_job_ns(self->planner.critical) / 2);
        is_full = true;
    }
    turn->free_in[WEFT_HOST] = is_full ? soonest : 0;
    turn->others_idle = ~(list->busy_devices | is_full) & ~(1U << place);
}

/* A mild doubt is worth a trial only if enough work is left to gain from it, and to hide it. Where the
 * program never submits that much at once, the time that it has run stands for the time to come. */
static bool wants_trial(const struct turn *turn, const struct ready *ready, int place)
{
    const struct estimate *estimate = &survey_estimates(&turn->list->survey, ready->node)[place];
    /* A slow run spoils all its times, so one trial that bears the file out speaks for the rest. */
    if (estimate->doubt == DOUBT_STORED)
        return turn->list->now >= STORED_TRIAL_RATIO * turn->list->vain_trials_ns[place];
    /* A device's first launch often stalls, so one sample says less there than on a CPU. */
    bool is_mild = estimate->doubt == DOUBT_MILD || (estimate->doubt == DOUBT_THIN && place == WEFT_HOST);
    if (!is_mild) return estimate->doubt;
    double needed = TRIALS_LEFT * (double)estimate->ns, now = turn->list->now;
    return turn->forecast->horizon > needed ? turn->forecast->end - now > needed : now > 2 * needed;
}

/* Returns whether the place has yet to learn the job's time. */
static bool look_at(struct turn *turn, const struct ready *ready)
{
    struct survey *survey = &turn->list->survey;
    turn->looks += turn->machine->needs(ready->job, turn->needs);
    const struct estimate *estimates = survey_estimates(survey, ready->node), *own = &estimates[turn->place];
    bool sure = true;
    for (int place = 0; place < survey->places; place++) sure &= !estimates[place].doubt;
    if (sure) return false;
    int64_t before = own->ns;
    survey_refresh(survey, ready->node, ready->job);
    turn->list->outdated |= own->ns > 2 * before || before > 2 * own->ns;
    return wants_trial(turn, ready, turn->place);
}

static bool has_looked_enough(const struct turn *turn, const struct ready *ready)
{
    return (float)(turn->looks - FEWEST_LOOKS) * NS_PER_LOOK > ready_list_node(turn->list, ready->node)->ns;
}

/* Whether an idle place can skip the job, having left it before to others that are still to come. */
static bool was_left(const struct turn *turn, const struct ready *ready)
{
    uint32_t own = 1U << turn->place;
    return ready->declined & own && ready_list_willing(turn->list, ready) & ~own;
}

static double end_at(const struct turn *turn, const struct ready *ready, int place)
{
    double transfer = (double)turn->needs[place].ns;
    return fmax(turn->free_in[place], transfer) + (TRANSFER_WEIGHT - 1) * transfer +
           ready_list_time(turn->list, ready->node, place);
}

/* The idle places that have no other way to learn the job's time. */
static uint32_t learners_of(const struct turn *turn, const struct ready *ready)
{
    if (turn->list->ready.count > 1 || wants_trial(turn, ready, turn->place)) return 0;
    uint32_t learners = 0;
    for (uint32_t left = ready_list_willing(turn->list, ready) & turn->others_idle; left; left &= left - 1)
        learners |= wants_trial(turn, ready, __builtin_ctz(left)) ? left & -left : 0;
    return learners;
}

/* The place that asks, unless one that has not passed the job over would finish it sooner, or learn from it.
 */
static int soonest_place(const struct turn *turn, const struct ready *ready)
{
    uint32_t learners = learners_of(turn, ready);
    if (learners) return __builtin_ctz(learners);
    int best = turn->place;
    double soonest = end_at(turn, ready, best);
    for (uint32_t left = ready_list_willing(turn->list, ready); left; left &= left - 1) {
        double end = end_at(turn, ready, __builtin_ctz(left));
        if (end < soonest) soonest = end, best = __builtin_ctz(left);
    }
    return best;
}

static void leave_to(struct turn *turn, struct ready *ready, int place)
{
    if (turn->idle) ready_list_leave_to(turn->list, ready, turn->place, 1U << place);
    turn->free_in[place] +=
        ready_list_time(turn->list, ready->node, place) / (place == WEFT_HOST ? turn->machine->workers : 1);
}

/* ---- Devices ---- */

struct offer {
    struct ready *ready;
    double merit; /* 0 if the job is left to another place */
    double wait_ns;
    enum weft_reason reason;
};

static struct offer offer_to_device(struct turn *turn, struct ready *ready)
{
    const struct ready_list *list = turn->list;
    const struct node *node = ready_list_node(list, ready->node);
    bool explores = look_at(turn, ready);
    struct offer offer = {ready, 0, (double)turn->needs[turn->place].ns,
                          explores ? WEFT_REASON_EXPLORING : WEFT_REASON_FASTEST};
    double acceleration = fmin(acceleration_of(list, ready->node), DEVICE_ONLY);
    int soonest = explores && turn->idle ? turn->place : soonest_place(turn, ready);
    if (soonest != turn->place) {
        leave_to(turn, ready, soonest);
    } else if (acceleration > 1 && node->rank >= URGENT_SHARE * (turn->forecast->end - list->now)) {
        offer.merit = INFINITY;
        if (!explores) offer.reason = WEFT_REASON_PRIORITY;
    } else {
        double transfer = TRANSFER_WEIGHT * offer.wait_ns * (turn->needs[turn->place].remote ? UPROOTING : 1);
        offer.merit =
            acceleration * node->device_ns / (ready_list_time(list, ready->node, turn->place) + transfer);
    }
    return offer;
}

static weft_job *choose_for_device(struct turn *turn)
{
    struct ready_list *list = turn->list;
    struct offer best = {0};
    for (size_t i = list->ready.count, scanned = 0; i-- > 0 && !isinf(best.merit); scanned++) {
        struct ready *ready = &list->ready.at[i];
        if (ready->block != NO_BLOCK) continue;
        const struct node *node = ready_list_node(list, ready->node);
        if (!(node->places >> turn->place & 1)) continue;
        bool spent = scanned >= JOBS_SCANNED || has_looked_enough(turn, ready);
        if (best.ready ? spent || node->priority < ready_list_node(list, best.ready->node)->priority
                       : spent && !turn->idle)
            break;
        if (best.ready && fmin(acceleration_of(list, ready->node), DEVICE_ONLY) <= ALIKE * best.merit)
            continue;
        if (spent && was_left(turn, ready)) continue;
        struct offer offer = offer_to_device(turn, ready);
        if (offer.merit > ALIKE * best.merit) best = offer;
    }
    return best.ready ? ready_list_take(list, best.ready, turn->place, best.wait_ns, best.reason) : NULL;
}

/* ---- CPUs ---- */

static bool ends_in_time(const struct turn *turn, const struct ready *ready, double ns)
{
    const struct node *node = ready_list_node(turn->list, ready->node);
    return turn->list->now + ns + node->rank - node->ns <= turn->forecast->end;
}

static weft_job *offer_to_cpu(struct turn *turn, struct ready *ready)
{
    bool explores = look_at(turn, ready);
    double wait = (double)turn->needs[WEFT_HOST].ns;
    double ns = TRANSFER_WEIGHT * wait + ready_list_time(turn->list, ready->node, WEFT_HOST);
    if (soonest_place(turn, ready) != WEFT_HOST &&
        !(turn->free_in[WEFT_HOST] == 0 && !learners_of(turn, ready) && ends_in_time(turn, ready, ns) &&
          forecast_allows_cpu(turn->forecast, turn->list, ready, ns)))
        return NULL;
    return ready_list_take(turn->list, ready, WEFT_HOST, wait,
                           explores ? WEFT_REASON_EXPLORING : WEFT_REASON_FASTEST);
}

static bool cpu_may_take(const struct ready *ready, const weft_filter *filter)
{
    return ready->block == NO_BLOCK && ready->job->places & WEFT_PLACE_CPU &&
           (!filter || filter->admits(filter, ready->job));
}

static weft_job *take_least_accelerated(struct turn *turn, const weft_filter *filter)
{
    struct ready_list *list = turn->list;
    struct ready *first = NULL, *last = NULL, *last_of_all = NULL; /* by urgency */
    double least = INFINITY;
    for (size_t i = list->ready.count, scanned = 0; i-- > 0 && scanned < JOBS_SCANNED; scanned++) {
        struct ready *ready = &list->ready.at[i];
        if (!cpu_may_take(ready, filter)) continue;
        double acceleration = acceleration_of(list, ready->node);
        /* Such a job would keep the worker from better ones to come. */
        if (acceleration > fmax(turn->forecast->threshold, 1)) continue;
        if (acceleration > 1 && !ends_in_time(turn, ready, ready_list_time(list, ready->node, WEFT_HOST)))
            continue;
        if (ALIKE * acceleration < least) first = ready, least = acceleration;
        if (acceleration < ALIKE * least) last = ready;
        last_of_all = ready;
    }
    weft_job *job = first ? offer_to_cpu(turn, first) : NULL;
    if (!job && last && last != first) job = offer_to_cpu(turn, last);
    return !job && last_of_all && last_of_all != last ? offer_to_cpu(turn, last_of_all) : job;
}

/* Each job goes where it would end first, after the more urgent ones. */
static weft_job *take_or_leave_all(struct turn *turn, const weft_filter *filter)
{
    struct ready_list *list = turn->list;
    for (size_t i = list->ready.count; i-- > 0;) {
        struct ready *ready = &list->ready.at[i];
        if (ready->block != NO_BLOCK || (was_left(turn, ready) && has_looked_enough(turn, ready)) ||
            !cpu_may_take(ready, filter))
            continue;
        bool explores = look_at(turn, ready);
        int soonest = soonest_place(turn, ready);
        if (soonest == WEFT_HOST)
            return ready_list_take(list, ready, WEFT_HOST, (double)turn->needs[WEFT_HOST].ns,
                                   explores ? WEFT_REASON_EXPLORING : WEFT_REASON_FASTEST);
        leave_to(turn, ready, soonest);
    }
    return NULL;
}

/* ---- The interface ---- */

/* Times that no longer hold may keep a place from all jobs. It tries one at a time, of the least urgent. */
static weft_job *take_to_learn(struct turn *turn)
{
    struct ready_list *list = turn->list;
    for (size_t i = 0; i < list->ready.count && i < JOBS_TO_LEARN_FROM; i++) {
        struct ready *ready = &list->ready.at[i];
        if (!wants_trial(turn, ready, turn->place)) continue;
        for (size_t j = 0; j < list->running.count; j++)
            if (list->running.at[j].place == turn->place && list->running.at[j].doubt) return NULL;
        if (!look_at(turn, ready)) return NULL;
        return ready_list_take(list, ready, turn->place, (double)turn->needs[turn->place].ns,
                               WEFT_REASON_EXPLORING);
    }
    return NULL;
}

static weft_job *take_unowned(struct turn *turn, const weft_filter *filter)
{
    if (turn->place != WEFT_HOST) return choose_for_device(turn);
    weft_job *job = take_least_accelerated(turn, filter);
    return job ? job : take_or_leave_all(turn, filter);
}

static weft_job *take_any(struct turn *turn, int worker, const weft_filter *filter)
{
    struct ready_list *list = turn->list;
    if (!ready_list_is_partitioned(list) || list->ready.count == 0) return take_unowned(turn, filter);
    bool own_first = list->ready.at[list->ready.count - 1].block != NO_BLOCK;
    struct ready *own = own_first ? owner_find_own(list, turn->place, worker, filter) : NULL;
    weft_job *job = own ? NULL : take_unowned(turn, filter);
    if (job) return job;
    if (!own_first) own = owner_find_own(list, turn->place, worker, filter);
    if (!own && turn->idle && !filter) own = owner_trade(list, turn->place, turn->free_in);
    if (!own) return NULL;
    /* The version that was in doubt may have been tried since the survey. */
    if (survey_estimates(&list->survey, own->node)[turn->place].doubt)
        survey_refresh(&list->survey, own->node, own->job);
    return ready_list_take(list, own, turn->place, 0, WEFT_REASON_AFFINITY);
}

static weft_job *pop_at(struct planner *planner, int place, int worker, const weft_filter *filter,
                        unsigned in_flight)
{
    struct auto_state *self = (struct auto_state *)planner;
    struct ready_list *list = &planner->list;
    if (!ready_list_offers(list, place)) return NULL;
    unsigned question = 2 * atomic_load_explicit(&list->changes, memory_order_relaxed) + (in_flight > 0);
    if (atomic_load_explicit(&self->refused_at[place], memory_order_relaxed) == question) return NULL;

    struct turn turn;
    turn_begin(&turn, self, place, in_flight);
    bool is_fed = place != WEFT_HOST && planner_device_is_fed(list, place, in_flight);
    weft_job *job = is_fed ? NULL : take_any(&turn, worker, filter);
    if (!job && turn.idle && !filter) job = take_to_learn(&turn);
    if (!job && !filter && place == WEFT_HOST) list->awaits_cpu = false;
    if (!job && !filter) atomic_store_explicit(&self->refused_at[place], question, memory_order_relaxed);
    ready_list_close(list);
    return job;
}

static weft_job *auto_pop(void *state, int worker, const weft_filter *filter)
{
    return planner_pop(state, worker, filter, pop_at);
}

static weft_job *auto_pop_device(void *state, int device, unsigned in_flight)
{
    struct auto_state *self = state;
    weft_job *job = ws_pop_device(self->planner.ws, device, in_flight);
    return job ? job : pop_at(state, 1 + device, WEFT_NO_WORKER, NULL, in_flight);
}

static weft_job *auto_feed_device(void *state, int device, unsigned in_flight)
{
    const struct wave_source source = {state, auto_pop_device, planner_push};
    return ws_pop_in_waves(((struct planner *)state)->ws, &source, device, in_flight);
}

/* The runtime keeps asking about the same jobs while the device is busy. */
static bool was_refused(struct refusals *refusals, struct ready_list *list, const weft_job *job,
                        unsigned in_flight)
{
    uint64_t question =
        (uint64_t)atomic_load_explicit(&list->changes, memory_order_relaxed) << 32 | in_flight;
    if (refusals->question != question) {
        refusals->question = question;
        refusals->is_fed = false;
        refusals->count = 0;
    }
    for (unsigned i = 0; i < refusals->count; i++)
        if (refusals->jobs[i].job == job && refusals->jobs[i].order == job->order) return true;
    return refusals->is_fed;
}

static bool auto_chains(void *state, weft_job *job, int device, unsigned in_flight)
{
    struct auto_state *self = state;
    if (!self->planner.machine.has_choice(job)) return ws_chains(self->planner.ws, job, device, in_flight);
    struct refusals *refusals = &self->refusals[device];
    if (was_refused(refusals, &self->planner.list, job, in_flight) ||
        !ws_waves_admit(self->planner.ws, job, device))
        return false;
    struct turn turn;
    turn_begin(&turn, self, 1 + device, in_flight);
    refusals->is_fed = planner_device_is_fed(turn.list, turn.place, in_flight);
    struct ready *ready = refusals->is_fed ? NULL : ready_list_admit(turn.list, job);
    /* No place can start it before its predecessors end. */
    for (int place = 0; place < turn.list->survey.places; place++)
        turn.free_in[place] = fmax(turn.free_in[place], turn.free_in[turn.place]);
    int owner = ready ? ready_list_owner(turn.list, ready) : NO_OWNER;
    struct offer offer = ready && owner == NO_OWNER ? offer_to_device(&turn, ready) : (struct offer){0};
    bool chains = owner == turn.place || offer.merit > fmin(self->forecast.threshold, DEVICE_ONLY / 2);
    if (chains) {
        ready_list_take(turn.list, ready, turn.place, offer.wait_ns, WEFT_REASON_CHAINED);
    } else if (ready) {
        ready_list_withdraw(turn.list, ready);
    }
    ready_list_close(turn.list);
    if (!chains && refusals->count < REFUSALS_KEPT)
        refusals->jobs[refusals->count++] = (struct refusal){job, job->order};
    return chains;
}

const weft_policy auto_policy = {
    .name = "auto",
    .summary = "the default: learned costs, transfers, the critical path and stealing together",
    PLANNER_FUNCTIONS,
    .create = auto_create,
    .push = planner_push,
    .pop = auto_pop,
    .pop_device = auto_feed_device,
    .chains = auto_chains,
    .backlog = planner_backlog,
    .route = planner_route,
    .timed = planner_timed,
    .inherits = urgency_inherits,
    POLICY_PLANS(planner_push_home),
};
