/* Tries each version on each processor, and then sends each job, as it becomes ready, to the processor and
 * version that would finish it first. */
#include "policies.h"
#include "queues/depth.h"
#include "queues/estimate.h"
#include "queues/heap.h"
#include "ws.h"
#include <stdlib.h>

struct lane {
    struct heap jobs;
    _Atomic int64_t booked_ns; /* of its unfinished jobs */
    atomic_int trials;         /* unfinished jobs that it got for lack of an estimate */
};

struct versioning {
    weft_machine machine;
    void *ws;
    struct lane lanes[WEFT_MAX_PLACES];
};

/* A followed job's note. */
static uint64_t booking(int place, bool trial, int64_t ns)
{
    return (uint64_t)ns << 8 | (uint64_t)place << 1 | trial;
}

static void *versioning_create(const weft_machine *machine)
{
    struct versioning *self = aligned_alloc(_Alignof(struct versioning), sizeof *self);
    if (!self) return NULL;
    *self = (struct versioning){.machine = *machine, .ws = ws_create(machine)};
    for (int place = 0; place < WEFT_MAX_PLACES; place++) heap_init(&self->lanes[place].jobs);
    if (self->ws) return self;
    free(self);
    return NULL;
}

static void versioning_destroy(void *state)
{
    ws_destroy(((struct versioning *)state)->ws);
    free(state);
}

static void versioning_finished(void *state, weft_job *job)
{
    struct versioning *self = state;
    uint64_t note = *self->machine.note(job);
    struct lane *lane = &self->lanes[(note & 0xFF) >> 1];
    atomic_fetch_sub(&lane->booked_ns, (int64_t)(note >> 8));
    atomic_fetch_sub(&lane->trials, (int)(note & 1));
    job->followed = false;
}

static int choose_place(struct versioning *self, const weft_job *job, struct estimate *chosen, bool *trial)
{
    weft_need needs[WEFT_MAX_PLACES];
    self->machine.needs(job, needs);
    int best = 0;
    int64_t soonest = INT64_MAX;
    for (uint32_t left = job->places; left; left &= left - 1) {
        int place = __builtin_ctz(left);
        struct lane *lane = &self->lanes[place];
        struct estimate estimate = estimate_at(&self->machine, job, place);
        bool tries = estimate.doubt >= DOUBT_THIN && atomic_load(&lane->trials) == 0;
        if (estimate.ns < 0) estimate.ns = GUESS_NS;
        int64_t wait = atomic_load(&lane->booked_ns) / (place == WEFT_HOST ? self->machine.workers : 1);
        int64_t end = tries ? 0 : wait + needs[place].ns + estimate.ns;
        if (end >= soonest) continue;
        soonest = end;
        best = place;
        *chosen = estimate;
        *trial = tries;
    }
    return best;
}

static void versioning_push(void *state, weft_job *job, int worker)
{
    struct versioning *self = state;
    if (job->followed) versioning_finished(self, job);
    if (job->places == WEFT_PLACE_CPU || !self->machine.has_choice(job)) {
        ws_push(self->ws, job, worker);
        return;
    }
    struct estimate estimate = {0};
    bool trial = false;
    int place = choose_place(self, job, &estimate, &trial);
    struct lane *lane = &self->lanes[place];
    atomic_fetch_add(&lane->booked_ns, estimate.ns);
    atomic_fetch_add(&lane->trials, trial);
    *self->machine.note(job) = booking(place, trial, estimate.ns);
    job->followed = true;
    job->version = estimate.version;
    job->reason = trial ? WEFT_REASON_EXPLORING : WEFT_REASON_FASTEST;
    heap_push(&lane->jobs, job);
}

/* Jobs that were booked before anything was known of them are booked again, once something is. */
static weft_job *lane_pop(struct versioning *self, int place, const weft_filter *filter)
{
    for (weft_job *job; (job = heap_pop(&self->lanes[place].jobs, filter));) {
        uint64_t note = *self->machine.note(job);
        if (note != booking(place, false, GUESS_NS)) return job;
        int64_t ns = estimate_at(&self->machine, job, place).ns;
        if (ns < 0 || ns == GUESS_NS) return job;
        uint32_t places = job->places;
        versioning_push(self, job, WEFT_NO_WORKER);
        self->machine.wake(places);
    }
    return NULL;
}

static weft_job *versioning_pop(void *state, int worker, const weft_filter *filter)
{
    struct versioning *self = state;
    weft_job *job = ws_pop(self->ws, worker, filter);
    return job ? job : lane_pop(self, WEFT_HOST, filter);
}

static weft_job *versioning_pop_device(void *state, int device, unsigned in_flight)
{
    struct versioning *self = state;
    weft_job *job = ws_pop_device(self->ws, device, in_flight);
    if (job || device_is_fed(&self->machine, device, in_flight, RIVAL_ANY)) return job;
    return lane_pop(self, 1 + device, NULL);
}

static weft_job *versioning_feed_device(void *state, int device, unsigned in_flight)
{
    const struct wave_source source = {state, versioning_pop_device, versioning_push};
    return ws_pop_in_waves(((struct versioning *)state)->ws, &source, device, in_flight);
}

static bool versioning_chains(void *state, weft_job *job, int device, unsigned in_flight)
{
    struct versioning *self = state;
    return !self->machine.has_choice(job) && ws_chains(self->ws, job, device, in_flight);
}

static long versioning_backlog(void *state, int worker, const weft_job *next)
{
    return ws_backlog(((struct versioning *)state)->ws, worker, next);
}

static enum weft_route versioning_route(void *state, int worker, const weft_submission *submission)
{
    return ws_route_with(((struct versioning *)state)->ws, worker, submission,
                         versioning_backlog(state, worker, NULL));
}

const weft_policy versioning_policy = {
    .abi = WEFT_POLICY_ABI,
    .name = "versioning",
    .summary = "each task goes to the processor and version that finish it first",
    .create = versioning_create,
    .destroy = versioning_destroy,
    .push = versioning_push,
    .pop = versioning_pop,
    .pop_device = versioning_feed_device,
    .chains = versioning_chains,
    .backlog = versioning_backlog,
    .route = versioning_route,
    POLICY_HELPERS,
    .finished = versioning_finished,
};
