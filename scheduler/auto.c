/* The default. Jobs with no choice of place go through work stealing. Of the others, a device takes those
 * that it accelerates most, and a CPU those accelerated least, if that will not hold up the devices. Jobs on
 * the critical path come first, and no place takes a job that another would finish sooner. Jobs that sweep
 * blocks too costly to move go to each block's owner instead. */
#include "policies.h"
#include "queues/forecast.h"
#include "queues/planner.h"
#include "queues/tenure.h"

enum {
    JOBS_SCANNED = 1024,
    /* A look at where a job's data is takes about a microsecond, which the jobs must be long enough to repay.
     */
    FEWEST_LOOKS = 3,
    NS_PER_LOOK = 20000,
};

static const double URGENT_SHARE = 2.0 / 3; /* of the time left: a job with so long a path is urgent */
static const double TRANSFER_WEIGHT = 1.7;  /* a transfer also takes the link from others */
static const double UPROOTING = 3;          /* data taken from another device tends to be wanted back */
static const double ALIKE = 1.3;            /* among merits this close, the more urgent job wins */
static const double DEVICE_ONLY = 1e6;      /* the acceleration that such a job counts for */

struct auto_state {
    struct planner planner;
    struct forecast forecast;
    struct territory territory;
    atomic_uint refused_at[WEFT_MAX_PLACES]; /* asking again is no use until something changes */
};

/* One decision, for the place that asks. Times count from now. */
struct turn {
    struct board *board;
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
    if (self) self->planner.board.territory = &self->territory;
    return self;
}

static void turn_begin(struct turn *turn, struct auto_state *self, int place, unsigned in_flight)
{
    struct board *board = turn->board = &self->planner.board;
    board_open(board);
    forecast_renew(&self->forecast, board);
    turn->forecast = &self->forecast;
    turn->machine = &self->planner.machine;
    turn->place = place;
    turn->idle = in_flight == 0;
    turn->looks = 0;
    for (int other = 1; other < WEFT_MAX_PLACES; other++)
        turn->free_in[other] = fmax(board->free_at[other] - board->now, 0);

    double soonest = INFINITY;
    int taken_workers = 0;
    for (const struct running *running = board->running.at;
         running != board->running.at + board->running.count; running++) {
        if (running->place != WEFT_HOST) continue;
        taken_workers++;
        soonest = fmin(soonest, fabs(running->until - board->now));
    }
    /* Worker 0 may be away with the application. A worker that asks may have a job waiting for its data. */
    int workers = turn->machine->workers - (place != WEFT_HOST);
    turn->free_in[WEFT_HOST] = taken_workers < workers ? 0 : soonest;
    turn->others_idle = ~(board->busy_devices | (taken_workers >= workers)) & ~(1U << place);
}

/* Returns whether the place has yet to learn the job's time. */
static bool look_at(struct turn *turn, const struct ready *ready)
{
    struct survey *survey = &turn->board->survey;
    turn->looks += turn->machine->needs(ready->job, turn->needs);
    const weft_estimate *estimates = survey_estimates(survey, ready->node), *own = &estimates[turn->place];
    bool sure = true;
    for (int place = 0; place < survey->places; place++) sure &= estimates[place].sure;
    if (sure) return false;
    int64_t before = own->ns;
    survey_refresh(survey, ready->node, ready->job);
    turn->board->outdated |= own->ns > 2 * before || before > 2 * own->ns;
    return !own->sure;
}

static bool has_looked_enough(const struct turn *turn, const struct ready *ready)
{
    return (float)(turn->looks - FEWEST_LOOKS) * NS_PER_LOOK > board_node(turn->board, ready->node)->ns;
}

/* Whether an idle place can skip the job, having left it before to others that are still to come. */
static bool was_left(const struct turn *turn, const struct ready *ready)
{
    uint32_t own = 1U << turn->place;
    return ready->declined & own && board_willing(turn->board, ready) & ~own;
}

static double end_at(const struct turn *turn, const struct ready *ready, int place)
{
    double transfer = (double)turn->needs[place].ns;
    return fmax(turn->free_in[place], transfer) + (TRANSFER_WEIGHT - 1) * transfer +
           board_time(turn->board, ready->node, place);
}

/* The idle places that have no other way to learn the job's time. */
static uint32_t pupils_of(const struct turn *turn, const struct ready *ready)
{
    const weft_estimate *estimates = survey_estimates(&turn->board->survey, ready->node);
    if (turn->board->ready.count > 1 || !estimates[turn->place].sure) return 0;
    uint32_t pupils = 0;
    for (uint32_t left = board_willing(turn->board, ready) & turn->others_idle; left; left &= left - 1)
        pupils |= estimates[__builtin_ctz(left)].sure ? 0 : left & -left;
    return pupils;
}

/* The place that asks, unless one that has not passed the job over would finish it sooner, or learn from it.
 */
static int soonest_place(const struct turn *turn, const struct ready *ready)
{
    uint32_t pupils = pupils_of(turn, ready);
    if (pupils) return __builtin_ctz(pupils);
    int best = turn->place;
    double soonest = end_at(turn, ready, best);
    for (uint32_t left = board_willing(turn->board, ready); left; left &= left - 1) {
        double end = end_at(turn, ready, __builtin_ctz(left));
        if (end < soonest) soonest = end, best = __builtin_ctz(left);
    }
    return best;
}

static void leave_to(struct turn *turn, struct ready *ready, int place)
{
    if (turn->idle) board_leave_to(turn->board, ready, turn->place, 1U << place);
    turn->free_in[place] +=
        board_time(turn->board, ready->node, place) / (place == WEFT_HOST ? turn->machine->workers : 1);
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
    const struct board *board = turn->board;
    const struct node *node = board_node(board, ready->node);
    bool explores = look_at(turn, ready);
    struct offer offer = {ready, 0, (double)turn->needs[turn->place].ns,
                          explores ? WEFT_REASON_EXPLORING : WEFT_REASON_FASTEST};
    double acceleration = fmin(acceleration_of(board, ready->node), DEVICE_ONLY);
    int soonest = explores && turn->idle ? turn->place : soonest_place(turn, ready);
    if (soonest != turn->place) {
        leave_to(turn, ready, soonest);
    } else if (acceleration > 1 && node->rank >= URGENT_SHARE * (turn->forecast->end - board->now)) {
        offer.merit = INFINITY;
        if (!explores) offer.reason = WEFT_REASON_PRIORITY;
    } else {
        double transfer = TRANSFER_WEIGHT * offer.wait_ns * (turn->needs[turn->place].remote ? UPROOTING : 1);
        offer.merit =
            acceleration * node->device_ns / (board_time(board, ready->node, turn->place) + transfer);
    }
    return offer;
}

static weft_job *choose_for_device(struct turn *turn)
{
    struct board *board = turn->board;
    struct offer best = {0};
    for (size_t i = board->ready.count, scanned = 0; i-- > 0 && !isinf(best.merit); scanned++) {
        struct ready *ready = &board->ready.at[i];
        if (ready->plot != NO_PLOT) continue;
        const struct node *node = board_node(board, ready->node);
        if (!(node->places >> turn->place & 1)) continue;
        bool spent = scanned >= JOBS_SCANNED || has_looked_enough(turn, ready);
        if (best.ready ? spent || node->priority < board_node(board, best.ready->node)->priority
                       : spent && !turn->idle)
            break;
        if (best.ready && fmin(acceleration_of(board, ready->node), DEVICE_ONLY) <= ALIKE * best.merit)
            continue;
        if (spent && was_left(turn, ready)) continue;
        struct offer offer = offer_to_device(turn, ready);
        if (offer.merit > ALIKE * best.merit) best = offer;
    }
    return best.ready ? board_take(board, best.ready, turn->place, best.wait_ns, best.reason) : NULL;
}

/* ---- CPUs ---- */

static bool ends_in_time(const struct turn *turn, const struct ready *ready, double ns)
{
    const struct node *node = board_node(turn->board, ready->node);
    return turn->board->now + ns + node->rank - node->ns <= turn->forecast->end;
}

static weft_job *offer_to_cpu(struct turn *turn, struct ready *ready)
{
    bool explores = look_at(turn, ready);
    double wait = (double)turn->needs[WEFT_HOST].ns;
    double ns = TRANSFER_WEIGHT * wait + board_time(turn->board, ready->node, WEFT_HOST);
    if (soonest_place(turn, ready) != WEFT_HOST &&
        !(turn->free_in[WEFT_HOST] == 0 && !pupils_of(turn, ready) && ends_in_time(turn, ready, ns) &&
          forecast_allows_cpu(turn->forecast, turn->board, ready, ns)))
        return NULL;
    return board_take(turn->board, ready, WEFT_HOST, wait,
                      explores ? WEFT_REASON_EXPLORING : WEFT_REASON_FASTEST);
}

static bool cpu_may_take(const struct ready *ready, const weft_filter *filter)
{
    return ready->plot == NO_PLOT && ready->job->places & WEFT_PLACE_CPU &&
           (!filter || filter->admits(filter, ready->job));
}

static weft_job *take_least_accelerated(struct turn *turn, const weft_filter *filter)
{
    struct board *board = turn->board;
    struct ready *first = NULL, *last = NULL, *last_of_all = NULL; /* by urgency */
    double least = INFINITY;
    for (size_t i = board->ready.count, scanned = 0; i-- > 0 && scanned < JOBS_SCANNED; scanned++) {
        struct ready *ready = &board->ready.at[i];
        if (!cpu_may_take(ready, filter)) continue;
        if (ready->job->places == WEFT_PLACE_CPU)
            return board_take(board, ready, WEFT_HOST, 0, WEFT_REASON_ONLY_PLACE);
        double acceleration = acceleration_of(board, ready->node);
        /* Such a job would keep the worker from better ones to come. */
        if (acceleration > fmax(turn->forecast->threshold, 1)) continue;
        if (acceleration > 1 && !ends_in_time(turn, ready, board_time(board, ready->node, WEFT_HOST)))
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
    struct board *board = turn->board;
    for (size_t i = board->ready.count; i-- > 0;) {
        struct ready *ready = &board->ready.at[i];
        if (ready->plot != NO_PLOT || (was_left(turn, ready) && has_looked_enough(turn, ready)) ||
            !cpu_may_take(ready, filter))
            continue;
        look_at(turn, ready);
        int soonest = soonest_place(turn, ready);
        if (soonest == WEFT_HOST)
            return board_take(board, ready, WEFT_HOST, (double)turn->needs[WEFT_HOST].ns,
                              WEFT_REASON_FASTEST);
        leave_to(turn, ready, soonest);
    }
    return NULL;
}

/* ---- The interface ---- */

static weft_job *take_unowned(struct turn *turn, const weft_filter *filter)
{
    if (turn->place != WEFT_HOST) return choose_for_device(turn);
    weft_job *job = take_least_accelerated(turn, filter);
    return job ? job : take_or_leave_all(turn, filter);
}

/* A place may have been left without plots by times that no longer hold. It tries one job at a time. */
static weft_job *take_to_learn(struct turn *turn)
{
    struct board *board = turn->board;
    struct ready *ready = board->ready.at; /* the least urgent */
    if (ready->plot == NO_PLOT || survey_estimates(&board->survey, ready->node)[turn->place].sure)
        return NULL;
    for (size_t i = 0; i < board->running.count; i++)
        if (board->running.at[i].place == turn->place) return NULL;
    if (!look_at(turn, ready)) return NULL;
    return board_take(board, ready, turn->place, (double)turn->needs[turn->place].ns, WEFT_REASON_EXPLORING);
}

static weft_job *take_any(struct turn *turn, int worker, const weft_filter *filter)
{
    struct board *board = turn->board;
    if (!board_is_divided(board) || board->ready.count == 0) return take_unowned(turn, filter);
    bool own_first = board->ready.at[board->ready.count - 1].plot != NO_PLOT;
    struct ready *own = own_first ? tenure_find_own(board, turn->place, worker, filter) : NULL;
    weft_job *job = own ? NULL : take_unowned(turn, filter);
    if (job) return job;
    if (!own_first) own = tenure_find_own(board, turn->place, worker, filter);
    if (!own && turn->idle && !filter) own = tenure_trade(board, turn->place, turn->free_in);
    if (!own) return turn->idle && !filter ? take_to_learn(turn) : NULL;
    /* The version that was in doubt may have been tried since the survey. */
    if (!survey_estimates(&board->survey, own->node)[turn->place].sure)
        survey_refresh(&board->survey, own->node, own->job);
    return board_take(board, own, turn->place, 0, WEFT_REASON_AFFINITY);
}

static weft_job *pop_at(struct planner *planner, int place, int worker, const weft_filter *filter,
                        unsigned in_flight)
{
    struct auto_state *self = (struct auto_state *)planner;
    struct board *board = &planner->board;
    if (!board_offers(board, place)) return NULL;
    unsigned question = 2 * atomic_load_explicit(&board->changes, memory_order_relaxed) + (in_flight > 0);
    if (atomic_load_explicit(&self->refused_at[place], memory_order_relaxed) == question) return NULL;

    struct turn turn;
    turn_begin(&turn, self, place, in_flight);
    bool is_fed = place != WEFT_HOST && planner_device_is_fed(board, place, in_flight);
    weft_job *job = is_fed ? NULL : take_any(&turn, worker, filter);
    if (!job && !filter) atomic_store_explicit(&self->refused_at[place], question, memory_order_relaxed);
    board_close(board);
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

static bool auto_chains(void *state, weft_job *job, int device, unsigned in_flight)
{
    struct auto_state *self = state;
    if (!self->planner.machine.has_choice(job)) return ws_chains(self->planner.ws, job, device, in_flight);
    struct turn turn;
    turn_begin(&turn, self, 1 + device, in_flight);
    struct ready *ready =
        planner_device_is_fed(turn.board, turn.place, in_flight) ? NULL : board_admit(turn.board, job);
    /* No place can start it before its predecessors end. */
    for (int place = 0; place < WEFT_MAX_PLACES; place++)
        turn.free_in[place] = fmax(turn.free_in[place], turn.free_in[turn.place]);
    int owner = ready ? board_owner(turn.board, ready) : NO_OWNER;
    struct offer offer = ready && owner == NO_OWNER ? offer_to_device(&turn, ready) : (struct offer){0};
    bool chains = owner == turn.place || offer.merit > fmin(self->forecast.threshold, DEVICE_ONLY / 2);
    if (chains) {
        board_take(turn.board, ready, turn.place, offer.wait_ns, WEFT_REASON_CHAINED);
    } else if (ready) {
        board_withdraw(turn.board, ready);
    }
    board_close(turn.board);
    return chains;
}

const weft_policy auto_policy = {
    .name = "auto",
    .summary = "the default: learned costs, transfers, the critical path and stealing together",
    PLANNER_FUNCTIONS,
    .create = auto_create,
    .push = planner_push,
    .pop = auto_pop,
    .pop_device = auto_pop_device,
    .chains = auto_chains,
    .backlog = planner_backlog,
    .route = planner_route,
    POLICY_HELPERS,
};
