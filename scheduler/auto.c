/* The default. Jobs with no choice of place are left to the planner. Of the others, a device takes those
 * that it accelerates most, and a CPU those accelerated least, if that will not hold up the devices. Jobs on
 * the critical path come first, and no place takes a job that another would finish sooner. Jobs that sweep
 * blocks too costly to move go to each block's owner instead. */
#include "policies.h"
#include "queues/owners.h"
#include "queues/planner.h"
#include "queues/scenario.h"
#include <math.h>

enum {
    JOBS_SCANNED = 1024,
    JOBS_TO_LEARN_FROM = 8,
    REFUSALS_KEPT = 16,
    VERDICTS_PER_POP = 3,
    STORED_TRIAL_RATIO = 128, /* of the time run, to that of the trials that agreed with stored times */
    /* Looking at a job may take a microsecond, which the jobs must be long enough to repay. */
    FEWEST_LOOKS = 3,
    NS_PER_LOOK = 20000,
};

/* A job is urgent if its rank or path is this share of the time left. */
static const double URGENT_RANK = 0.75, URGENT_PATH = 0.5;
static const double TRANSFER_WEIGHT = 1.7; /* a transfer also takes the link from others */
static const double UPROOTING = 3;         /* data taken from another device tends to be wanted back */
static const double ALIKE = 1.3;           /* among merits this close, the more urgent job wins */
static const double TRIALS_LEFT = 8;       /* a trial should take at most this part of the time left */
static const double DEVICE_ONLY = 1e6;     /* the acceleration that such a job counts for */

/* What a device may not chain, until the ready list changes. Only that device's thread uses it. */
struct refusals {
    _Alignas(QUEUE_CACHE_LINE) uint64_t question;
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
    struct scenario scenario;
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
    double free_in[WEFT_MAX_PLACES]; /* after the more urgent jobs that this turn has left to it */
    const struct scenario *scenario; /* NULL if the turn must do without */
    /* The turn stops at a job that a scenario has to judge. */
    const struct ready *to_judge;
    double to_judge_ns;
};

static void *auto_create(const weft_machine *machine)
{
    struct auto_state *self = planner_create(machine, sizeof *self);
    if (self) self->planner.list.partition = &self->partition;
    return self;
}

static void auto_destroy(void *state)
{
    scenario_free(&((struct auto_state *)state)->scenario);
    planner_destroy(state);
}

static double first_worker_free_in(const struct ready_list *list)
{
    double soonest = INFINITY;
    for (size_t i = 0; i < list->running.count; i++) {
        double left = fabs(list->running.at[i].until - list->now);
        if (list->running.at[i].place == WEFT_HOST && left < soonest) soonest = left;
    }
    return soonest;
}

/* The ready list is open. */
static void turn_begin(struct turn *turn, struct auto_state *self, int place, unsigned in_flight)
{
    struct ready_list *list = turn->list = &self->planner.list;
    forecast_renew(&self->forecast, list);
    turn->forecast = &self->forecast;
    turn->machine = &self->planner.machine;
    turn->place = place;
    turn->idle = in_flight == 0;
    turn->looks = 0;
    turn->scenario = NULL;
    turn->to_judge = NULL;
    for (int other = 1; other < list->survey.places; other++)
        turn->free_in[other] = list->free_at[other] > list->now ? list->free_at[other] - list->now : 0;

    /* Worker 0 may be away with the application. A worker that asks may have a job waiting for its data. */
    bool is_full = list->busy_workers >= turn->machine->workers - (place != WEFT_HOST);
    turn->free_in[WEFT_HOST] = is_full ? first_worker_free_in(list) : 0;
    if (!is_full && place != WEFT_HOST && critical_job_ns(self->planner.critical) > 0 &&
        !turn->machine->has_idle_worker()) {
        /* The others are somewhere in long jobs that are not followed. */
        turn->free_in[WEFT_HOST] =
            fmin(first_worker_free_in(list), critical_job_ns(self->planner.critical) / 2);
        is_full = true;
    }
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

static bool runs_trial(const struct turn *turn)
{
    const struct ready_list *list = turn->list;
    for (size_t i = 0; i < list->running.count; i++)
        if (list->running.at[i].place == turn->place && list->running.at[i].doubt) return true;
    return false;
}

/* Returns whether the place has yet to learn the job's time. */
static bool look_at(struct turn *turn, struct ready *ready)
{
    ready_list_look(turn->list, ready);
    turn->looks += ready->effort;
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

static double end_if_free_in(const struct ready_list *list, const struct ready *ready, int place,
                             double free_in)
{
    double transfer = ready_list_transfer(list, ready->node, place);
    return (free_in > transfer ? free_in : transfer) + (TRANSFER_WEIGHT - 1) * transfer +
           ready_list_time(list, ready->node, place);
}

static double end_at(const struct turn *turn, const struct ready *ready, int place)
{
    return end_if_free_in(turn->list, ready, place, turn->free_in[place]);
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

/* The less urgent jobs would have to wait behind it. */
static void count_as_left(struct turn *turn, const struct ready *ready)
{
    turn->free_in[ready->left_to] += ready->left_ns;
}

static void leave_to(struct turn *turn, struct ready *ready, int place)
{
    if (turn->idle) ready_list_leave_to(turn->list, ready, turn->place, 1U << place);
    if (ready->left_to != place) ready->leeway_ns = 0;
    ready->left_to = (uint8_t)place;
    ready->left_ns = (float)ready_list_time(turn->list, ready->node, place) /
                     (float)(place == WEFT_HOST ? turn->machine->workers : 1);
    count_as_left(turn, ready);
}

/* ---- Devices ---- */

struct offer {
    struct ready *ready;
    double merit; /* 0 if the job is left to another place */
    double wait_ns;
    enum weft_reason reason;
};

static double acceleration_of(const struct node *node)
{
    return node->acceleration < DEVICE_ONLY ? node->acceleration : DEVICE_ONLY;
}

/* Work that belongs on the CPUs is urgent for a device only if its path is long even at the fastest times. */
static bool is_urgent(const struct turn *turn, const struct node *node)
{
    double left = turn->forecast->end - turn->list->now;
    return survey_belongs_on_cpus(&turn->list->survey, node) ? node->rank >= URGENT_RANK * left
                                                             : node->path >= URGENT_PATH * left;
}

/* A kernel that a device has not timed seems to gain nothing from it, so a busy device would never try it. */
static bool trial_is_overdue(const struct turn *turn, const struct ready *ready)
{
    return survey_estimates(&turn->list->survey, ready->node)[turn->place].doubt == DOUBT_STRONG &&
           !runs_trial(turn);
}

static struct offer offer_to_device(struct turn *turn, struct ready *ready)
{
    const struct ready_list *list = turn->list;
    const struct node *node = ready_list_node(list, ready->node);
    bool explores = look_at(turn, ready);
    struct offer offer = {ready, 0, ready_list_transfer(list, ready->node, turn->place),
                          explores ? WEFT_REASON_EXPLORING : WEFT_REASON_FASTEST};
    double acceleration = acceleration_of(node);
    int soonest = explores && turn->idle ? turn->place : soonest_place(turn, ready);
    if (trial_is_overdue(turn, ready)) {
        offer.merit = INFINITY;
    } else if (soonest != turn->place) {
        leave_to(turn, ready, soonest);
    } else if (acceleration > 1 && is_urgent(turn, node)) {
        offer.merit = INFINITY;
        if (!explores) offer.reason = WEFT_REASON_PRIORITY;
    } else {
        bool is_remote = survey_estimates(&list->survey, ready->node)[turn->place].is_remote;
        double transfer = TRANSFER_WEIGHT * offer.wait_ns * (is_remote ? UPROOTING : 1);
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
        if (ready->block != NO_BLOCK || !(ready->places >> turn->place & 1)) continue;
        const struct node *node = ready_list_node(list, ready->node);
        bool spent = scanned >= JOBS_SCANNED || has_looked_enough(turn, ready);
        if (best.ready ? spent || node->priority < ready_list_node(list, best.ready->node)->priority
                       : spent && !turn->idle)
            break;
        if (best.ready && acceleration_of(node) <= ALIKE * best.merit && !trial_is_overdue(turn, ready))
            continue;
        if (spent && was_left(turn, ready)) {
            count_as_left(turn, ready);
            continue;
        }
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

/* Whether all would be done no later if a CPU took `ns` over the job. */
static bool suits_cpu(struct turn *turn, const struct ready *ready, double ns)
{
    if (turn->list->now < ready->judged_until) return ready->suits_cpu;
    if (!turn->scenario || !scenario_is_affordable(turn->scenario, turn->list, ns))
        return forecast_covers(turn->forecast, turn->list, ready, ns);
    turn->to_judge = ready;
    turn->to_judge_ns = ns;
    return false;
}

static weft_job *offer_to_cpu(struct turn *turn, struct ready *ready)
{
    if (turn->to_judge) return NULL;
    bool explores = look_at(turn, ready);
    double wait = ready_list_transfer(turn->list, ready->node, WEFT_HOST);
    double ns = end_if_free_in(turn->list, ready, WEFT_HOST, 0);
    if (soonest_place(turn, ready) != WEFT_HOST &&
        !(turn->free_in[WEFT_HOST] == 0 && !learners_of(turn, ready) && ends_in_time(turn, ready, ns) &&
          suits_cpu(turn, ready, ns)))
        return NULL;
    return ready_list_take(turn->list, ready, WEFT_HOST, wait,
                           explores ? WEFT_REASON_EXPLORING : WEFT_REASON_FASTEST);
}

static bool cpu_may_take(const struct ready *ready, const weft_filter *filter)
{
    return ready->block == NO_BLOCK && ready->places & WEFT_PLACE_CPU &&
           (!filter || filter->admits(filter, ready->job));
}

static weft_job *take_least_accelerated(struct turn *turn, const weft_filter *filter)
{
    struct ready_list *list = turn->list;
    struct ready *first = NULL, *last = NULL, *last_of_all = NULL; /* by urgency */
    double least = INFINITY, most = fmax(turn->forecast->threshold, 1);
    for (size_t i = list->ready.count, scanned = 0; i-- > 0 && scanned < JOBS_SCANNED; scanned++) {
        struct ready *ready = &list->ready.at[i];
        double acceleration = ready_list_node(list, ready->node)->acceleration;
        /* A job above the threshold would keep the worker from better ones to come. */
        if (acceleration > most || !cpu_may_take(ready, filter)) continue;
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

/* Every push has an idle worker go through the ready jobs, so this keeps what spares it a second look. */
static void cpus_leave_to(struct turn *turn, struct ready *ready, int place)
{
    const struct ready_list *list = turn->list;
    double on_cpu = end_if_free_in(list, ready, WEFT_HOST, 0);
    double after_wait = end_if_free_in(list, ready, place, on_cpu) - on_cpu;
    leave_to(turn, ready, place);
    ready->leeway_ns = survey_is_sure(&list->survey, ready->node) ? (float)(on_cpu - after_wait) : 0;
}

static bool stays_left(const struct turn *turn, const struct ready *ready)
{
    return turn->free_in[ready->left_to] < ready->leeway_ns &&
           ready_list_willing(turn->list, ready) >> ready->left_to & 1;
}

/* Each job goes where it would end first, after the more urgent ones. */
static weft_job *take_or_leave_all(struct turn *turn, const weft_filter *filter)
{
    struct ready_list *list = turn->list;
    for (size_t i = list->ready.count; i-- > 0;) {
        struct ready *ready = &list->ready.at[i];
        if (ready->block != NO_BLOCK) continue;
        if (was_left(turn, ready) && (stays_left(turn, ready) || has_looked_enough(turn, ready))) {
            count_as_left(turn, ready);
            continue;
        }
        if (!cpu_may_take(ready, filter)) continue;
        bool explores = look_at(turn, ready);
        int soonest = soonest_place(turn, ready);
        if (soonest == WEFT_HOST)
            return ready_list_take(list, ready, WEFT_HOST, ready_list_transfer(list, ready->node, WEFT_HOST),
                                   explores ? WEFT_REASON_EXPLORING : WEFT_REASON_FASTEST);
        cpus_leave_to(turn, ready, soonest);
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
        if (runs_trial(turn) || !look_at(turn, ready)) return NULL;
        return ready_list_take(list, ready, turn->place, ready_list_transfer(list, ready->node, turn->place),
                               WEFT_REASON_EXPLORING);
    }
    return NULL;
}

static weft_job *take_unowned(struct turn *turn, const weft_filter *filter)
{
    if (turn->place != WEFT_HOST) return choose_for_device(turn);
    weft_job *job = take_least_accelerated(turn, filter);
    return job || turn->to_judge ? job : take_or_leave_all(turn, filter);
}

static weft_job *take_any(struct turn *turn, int worker, const weft_filter *filter)
{
    struct ready_list *list = turn->list;
    if (!ready_list_is_partitioned(list) || list->ready.count == 0) return take_unowned(turn, filter);
    bool own_first = list->ready.at[list->ready.count - 1].block != NO_BLOCK;
    struct ready *own = own_first ? owner_find_own(list, turn->place, worker, filter) : NULL;
    weft_job *job = own ? NULL : take_unowned(turn, filter);
    if (job || turn->to_judge) return job;
    if (!own_first) own = owner_find_own(list, turn->place, worker, filter);
    if (!own && turn->idle && !filter) own = owner_trade(list, turn->place, turn->free_in);
    return own ? ready_list_take(list, own, turn->place, 0, WEFT_REASON_AFFINITY) : NULL;
}

static weft_job *pop_at(struct planner *planner, int place, int worker, const weft_filter *filter,
                        unsigned in_flight)
{
    struct auto_state *self = (struct auto_state *)planner;
    struct ready_list *list = &planner->list;
    if (!ready_list_offers(list, place) || planner_device_is_fed(list, place, in_flight)) return NULL;
    unsigned question = 2 * atomic_load_explicit(&list->changes, memory_order_relaxed) + (in_flight > 0);
    if (atomic_load_explicit(&self->refused_at[place], memory_order_relaxed) == question) return NULL;

    ready_list_open(list, place, in_flight);
    struct turn turn;
    weft_job *job;
    int verdicts = 0;
    do {
        turn_begin(&turn, self, place, in_flight);
        if (verdicts++ < VERDICTS_PER_POP) turn.scenario = &self->scenario;
        job = take_any(&turn, worker, filter);
    } while (turn.to_judge &&
             scenario_judge(&self->scenario, list, &self->forecast, turn.to_judge, turn.to_judge_ns));
    if (!job && turn.idle && !filter) job = take_to_learn(&turn);
    if (!job && !filter && place == WEFT_HOST && !turn.to_judge) list->awaits_cpu = false;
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
        refusals->count = 0;
    }
    for (unsigned i = 0; i < refusals->count; i++)
        if (refusals->jobs[i].job == job && refusals->jobs[i].order == job->order) return true;
    return false;
}

static bool auto_chains(void *state, weft_job *job, int device, unsigned in_flight)
{
    struct auto_state *self = state;
    if (!self->planner.machine.has_choice(job)) return ws_chains(self->planner.ws, job, device, in_flight);
    struct refusals *refusals = &self->refusals[device];
    struct ready_list *list = &self->planner.list;
    if (planner_device_is_fed(list, 1 + device, in_flight) || was_refused(refusals, list, job, in_flight) ||
        !ws_waves_admit(self->planner.ws, job, device))
        return false;
    struct appraisal appraisal;
    ready_list_appraise(list, job, &appraisal);
    struct turn turn = {0};
    ready_list_open(list, 1 + device, in_flight);
    turn_begin(&turn, self, 1 + device, in_flight);
    struct ready *ready = ready_list_admit(list, job, &appraisal);
    /* No place can start it before its predecessors end. */
    for (int place = 0; place < list->survey.places; place++)
        turn.free_in[place] = fmax(turn.free_in[place], turn.free_in[turn.place]);
    int owner = ready ? ready_list_owner(list, ready) : NO_OWNER;
    struct offer offer = ready && owner == NO_OWNER ? offer_to_device(&turn, ready) : (struct offer){0};
    bool chains = owner == turn.place || offer.merit > fmin(self->forecast.threshold, DEVICE_ONLY / 2);
    if (chains) {
        ready_list_take(list, ready, turn.place, offer.wait_ns, WEFT_REASON_CHAINED);
    } else if (ready) {
        ready_list_withdraw(list, ready);
    }
    ready_list_close(list);
    if (!chains && refusals->count < REFUSALS_KEPT)
        refusals->jobs[refusals->count++] = (struct refusal){job, job->order};
    return chains;
}

const weft_policy auto_policy = {
    .name = "auto",
    .summary = "the default: learned costs, transfers, the critical path and stealing together",
    PLANNER_FUNCTIONS,
    .create = auto_create,
    .destroy = auto_destroy,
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
