/* Work stealing. A CPU task stays with the worker that made it ready, and idle workers steal from the nearest
 * first. Tasks with a device version wait in shared heaps.
 *
 * Each worker keeps its tasks with a priority in a heap of its own. Prompt tasks, and those that no worker
 * made ready, are dealt to those heaps. Before a worker takes a task, it compares its heap with the most
 * urgent other one that it knows of, and with one more in turn. So the order is exact for up to three
 * workers, and among more an urgent task waits about half as long as a task runs. */
#include "ws.h"

#include "policies.h"
#include "queues/depth.h"
#include "queues/deque.h"
#include "queues/heap.h"
#include <stdlib.h>
#include <string.h>

enum { MAX_LOOT = 64 };
/* Among many busy workers, there is always another to wait for. */
enum { MOST_WAITS = 4 };

/* Only its owner uses the last group of fields. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each group has lines of its own
struct ws_worker {
    struct deque deque;
    struct heap ranked;
    atomic_uint theft_ns;  /* what it costs to steal the job that was last dealt or sent here */
    atomic_bool is_absent; /* it has taken no job since a thief waited for it in vain */
    _Alignas(QUEUE_CACHE_LINE) int last_victim, rival, turn; /* places in its row of neighbours */
    struct sharing sharing;
};

struct ws {
    weft_machine machine;
    atomic_bool has_ranked; /* some worker's heap has been used */
    struct heap mixed, any_device, one_device[WEFT_MAX_DEVICES];
    struct waves waves[WEFT_MAX_DEVICES];
    struct ws_worker workers[];
};

void *ws_create(const weft_machine *machine)
{
    size_t size = sizeof(struct ws) + (size_t)machine->workers * sizeof(struct ws_worker);
    struct ws *ws = aligned_alloc(_Alignof(struct ws), size);
    if (!ws) return NULL;
    memset(ws, 0, size);
    ws->machine = *machine;
    heap_init(&ws->mixed);
    heap_init(&ws->any_device);
    for (int i = 0; i < WEFT_MAX_DEVICES; i++) heap_init(&ws->one_device[i]);
    for (int i = 0; i < machine->workers; i++) {
        ws->workers[i].deque.machine = &ws->machine;
        ws->workers[i].deque.owner = i;
        heap_init(&ws->workers[i].ranked);
    }
    return ws;
}

void ws_destroy(void *state)
{
    struct ws *ws = state;
    for (int i = 0; i < ws->machine.workers; i++) deque_free(&ws->workers[i].deque);
    free(ws);
}

static bool has_one_place(const weft_job *job)
{
    return (job->places & (job->places - 1)) == 0;
}

static enum weft_reason reason_of_queue(const weft_job *job, int worker)
{
    if (job->priority != 0) return WEFT_REASON_PRIORITY;
    if (job->places == WEFT_PLACE_CPU)
        return worker == WEFT_NO_WORKER ? WEFT_REASON_FIRST_FREE : WEFT_REASON_OWN_QUEUE;
    return has_one_place(job) ? WEFT_REASON_ONLY_PLACE : WEFT_REASON_FIRST_FREE;
}

static bool has_ranked(struct ws *ws)
{
    return atomic_load_explicit(&ws->has_ranked, memory_order_relaxed);
}

static void keep(struct ws *ws, int worker, weft_job *job, bool ranked)
{
    if (!ranked && deque_push(&ws->workers[worker].deque, job)) return;
    if (!has_ranked(ws)) atomic_store(&ws->has_ranked, true);
    heap_push(&ws->workers[worker].ranked, job);
}

/* By the golden ratio, so that every second or third job of a stream is spread evenly too. */
static uint16_t deal(const struct ws *ws, const weft_job *job)
{
    return (uint16_t)((job->order * 0x9E3779B97F4A7C15 >> 32) * (unsigned)ws->machine.workers >> 32);
}

void ws_push(void *state, weft_job *job, int worker)
{
    struct ws *ws = state;
    if (ws->machine.wants_reasons) job->reason = reason_of_queue(job, worker);
    if (job->places == WEFT_PLACE_CPU && worker != WEFT_NO_WORKER && !job_is_prompt(job)) {
        keep(ws, worker, job, job->priority != 0);
    } else if (job->places == WEFT_PLACE_CPU) {
        ws_push_home(ws, job, (weft_turn){.home = deal(ws, job)});
    } else if (job->places & WEFT_PLACE_CPU) {
        heap_push(&ws->mixed, job);
    } else if (!has_one_place(job)) {
        heap_push(&ws->any_device, job);
    } else {
        int device = __builtin_ctz(job->places) - 1;
        if (!waves_push(&ws->waves[device], job)) heap_push(&ws->one_device[device], job);
    }
}

void ws_push_home(void *state, weft_job *job, weft_turn first)
{
    struct ws *ws = state;
    atomic_uint *theft_ns = &ws->workers[first.home].theft_ns;
    if (atomic_load_explicit(theft_ns, memory_order_relaxed) != first.note)
        atomic_store_explicit(theft_ns, first.note, memory_order_relaxed);
    keep(ws, first.home, job, true);
}

static struct ws_worker *neighbour(struct ws *ws, int worker, int nearness)
{
    return &ws->workers[ws->machine.neighbours[(ptrdiff_t)worker * (ws->machine.workers - 1) + nearness]];
}

/* Returns the first job. The others were in no queue for a moment, when a sleeper may have taken its last
 * look. */
static weft_job *keep_loot(struct ws *ws, int thief, weft_job **loot, size_t count, bool ranked)
{
    for (size_t i = 1; i < count; i++) keep(ws, thief, loot[i], ranked);
    if (count > 1) ws->machine.wake(WEFT_PLACE_CPU);
    return loot[0];
}

static weft_job *steal_from(struct ws *ws, int thief, int nearness, const weft_filter *filter)
{
    weft_job *loot[MAX_LOOT];
    size_t count = deque_steal(&neighbour(ws, thief, nearness)->deque, filter, loot, MAX_LOOT);
    if (count == 0) return NULL;
    for (size_t i = 0; i < count && i < 3; i++) job_prefetch(loot[i], &ws->machine);
    job_prefetch(loot[count - 1], &ws->machine); /* deque_pop looks at the newest */
    for (size_t i = 0; ws->machine.wants_reasons && i < count; i++) loot[i]->reason = WEFT_REASON_STOLEN;
    if (filter && loot[0]->depth > 0) deque_raise_floor(&ws->workers[thief].deque);
    ws->workers[thief].last_victim = nearness;
    return keep_loot(ws, thief, loot, count, false);
}

/* Whoever had jobs last time probably has more, which spares a look at all the others. */
static weft_job *steal(struct ws *ws, int thief, const weft_filter *filter)
{
    enum { NEARBY = 8 };
    int others = ws->machine.workers - 1, last = ws->workers[thief].last_victim;
    weft_job *job = NULL;
    for (int i = 0; i < others && !job; i++) {
        if (i == NEARBY && last > i) job = steal_from(ws, thief, last, filter);
        if (!job) job = steal_from(ws, thief, i, filter);
    }
    return job;
}

static struct heap *more_urgent(struct heap *first, struct heap *second)
{
    return heap_urgency(second) > heap_urgency(first) ? second : first;
}

/* Compares the next `looks` neighbours' heaps too. */
static struct heap *most_urgent(struct ws *ws, int worker, int looks)
{
    if (!has_ranked(ws)) return &ws->mixed;
    struct ws_worker *self = &ws->workers[worker];
    int others = ws->machine.workers - 1;
    if (others == 0) return more_urgent(&self->ranked, &ws->mixed);
    struct heap *rival = &neighbour(ws, worker, self->rival)->ranked;
    while (looks--) {
        self->turn = (self->turn + 1) % others;
        if (self->turn == self->rival) self->turn = (self->turn + 1) % others;
        struct heap *next = &neighbour(ws, worker, self->turn)->ranked;
        if (more_urgent(rival, next) == rival) continue;
        rival = next;
        self->rival = self->turn;
    }
    return more_urgent(more_urgent(&self->ranked, rival), &ws->mixed);
}

/* From another's heap it takes several, so that all workers do not queue for one lock. */
static weft_job *take_ranked(struct ws *ws, int worker, struct heap *heap, const weft_filter *filter)
{
    struct heap *own = &ws->workers[worker].ranked;
    if (filter || heap == own || heap == &ws->mixed || heap_count(heap) == 0) return heap_pop(heap, filter);
    weft_job *loot[MAX_LOOT];
    size_t count = heap_steal(heap, heap_top_priority(own), loot, MAX_LOOT);
    return count ? keep_loot(ws, worker, loot, count, true) : heap_pop(heap, NULL);
}

static struct ws_worker *owner_of(struct heap *ranked)
{
    return (struct ws_worker *)((char *)ranked - offsetof(struct ws_worker, ranked));
}

/* How long the worker should leave a heap's jobs to their home. */
static unsigned patience_ns(struct ws *ws, int worker, struct heap *heap)
{
    if (heap == &ws->mixed || heap == &ws->workers[worker].ranked || heap_urgency(heap) != 0) return 0;
    return atomic_load_explicit(&owner_of(heap)->is_absent, memory_order_relaxed)
               ? 0
               : atomic_load_explicit(&owner_of(heap)->theft_ns, memory_order_relaxed);
}

/* A stolen strand drags its data here, and back again in the next repetition. So a thief first waits as long
 * as that would take. Returns whether it got work of its own meanwhile, or the victim's was taken. */
static bool waiting_pays(struct ws *ws, int worker, struct heap *victim)
{
    unsigned ns = patience_ns(ws, worker, victim);
    if (ns == 0) return false;
    /* The looks are counted too, since a virtual clock stands still. */
    for (int64_t deadline = ws->machine.now() + ns; ns-- && ws->machine.now() < deadline;)
        if (heap_urgency(&ws->workers[worker].ranked) >= 0 || heap_urgency(victim) != 0) return true;
    atomic_store_explicit(&owner_of(victim)->is_absent, true, memory_order_relaxed);
    return false;
}

/* The most urgent heap may have nothing that the filter admits, or have been emptied just now. */
static weft_job *take_any_ranked(struct ws *ws, int worker, const weft_filter *filter)
{
    int others = has_ranked(ws) ? ws->machine.workers - 1 : 0;
    struct heap *first = most_urgent(ws, worker, others);
    for (int waits = 0; waits < MOST_WAITS && waiting_pays(ws, worker, first); waits++)
        first = most_urgent(ws, worker, others);
    weft_job *job = take_ranked(ws, worker, first, filter);
    for (int i = -2; i < others && !job; i++) {
        struct heap *heap = i == -2   ? &ws->workers[worker].ranked
                            : i == -1 ? &ws->mixed
                                      : &neighbour(ws, worker, i)->ranked;
        if (heap != first || !filter) job = heap_pop(heap, filter);
    }
    return job;
}

weft_job *ws_pop(void *state, int worker, const weft_filter *filter)
{
    struct ws *ws = state;
    atomic_bool *is_absent = &ws->workers[worker].is_absent;
    if (atomic_load_explicit(is_absent, memory_order_relaxed))
        atomic_store_explicit(is_absent, false, memory_order_relaxed);
    /* A dealt job comes before the deque, or a busy worker would starve what other threads push. */
    struct heap *heap = most_urgent(ws, worker, 1);
    weft_job *job = heap_urgency(heap) >= (heap == &ws->mixed) && !patience_ns(ws, worker, heap)
                        ? take_ranked(ws, worker, heap, filter)
                        : NULL;
    if (!job) job = deque_pop(&ws->workers[worker].deque, filter);
    if (!job && has_ranked(ws) && heap_urgency(heap = most_urgent(ws, worker, ws->machine.workers - 1)) > 0)
        job = take_ranked(ws, worker, heap, filter);
    if (!job) job = steal(ws, worker, filter);
    return job ? job : take_any_ranked(ws, worker, filter);
}

/* From the heap whose top is more urgent, or from `a` if they tie. */
static weft_job *pop_either(struct heap *a, const weft_filter *a_filter, struct heap *b,
                            const weft_filter *b_filter)
{
    if (heap_top_priority(b) > heap_top_priority(a)) return pop_either(b, b_filter, a, a_filter);
    weft_job *job = heap_pop(a, a_filter);
    return job ? job : heap_pop(b, b_filter);
}

static bool runs_there(const weft_filter *filter, const weft_job *job)
{
    return job->places & ((const struct device_filter *)filter)->place;
}

struct device_filter device_filter(int device)
{
    return (struct device_filter){{runs_there, true}, WEFT_PLACE_DEVICE(device)};
}

weft_job *ws_pop_device(void *state, int device, unsigned in_flight)
{
    struct ws *ws = state;
    const struct device_filter there = device_filter(device);
    struct heap *own = &ws->one_device[device];
    if (device_is_fed(&ws->machine, device, in_flight, RIVAL_DEVICE)) return heap_pop(own, NULL);

    bool takes_mixed = !device_is_fed(&ws->machine, device, in_flight, RIVAL_ANY);
    int64_t mixed = heap_top_priority(&ws->mixed);
    weft_job *job = NULL;
    if (takes_mixed && mixed > heap_top_priority(own) && mixed > heap_top_priority(&ws->any_device))
        job = heap_pop(&ws->mixed, &there.filter);
    if (!job) job = pop_either(own, NULL, &ws->any_device, &there.filter);
    return job || !takes_mixed ? job : heap_pop(&ws->mixed, &there.filter);
}

weft_job *ws_pop_in_waves(void *state, const struct wave_source *source, int device, unsigned in_flight)
{
    struct ws *ws = state;
    return waves_pop(&ws->waves[device], &ws->machine, source, device, in_flight);
}

bool ws_waves_admit(void *state, const weft_job *job, int device)
{
    struct ws *ws = state;
    return waves_admit(&ws->waves[device], &ws->machine, job, device);
}

static weft_job *ws_feed_device(void *state, int device, unsigned in_flight)
{
    return ws_pop_in_waves(state, &(struct wave_source){state, ws_pop_device, ws_push}, device, in_flight);
}

bool ws_chains(void *state, weft_job *job, int device, unsigned in_flight)
{
    struct ws *ws = state;
    if (heap_top_priority(&ws->one_device[device]) > job->priority ||
        heap_top_priority(&ws->any_device) > job->priority)
        return false;
    if (job->places & WEFT_PLACE_CPU && heap_top_priority(&ws->mixed) > job->priority) return false;
    return !device_is_fed(&ws->machine, device, in_flight, rival_of(job)) && ws_waves_admit(ws, job, device);
}

long ws_backlog(void *state, int worker, const weft_job *next)
{
    struct ws *ws = state;
    struct heap *heap = most_urgent(ws, worker, 1);
    if (next ? heap_urgency(heap) > job_is_prompt(next) : heap_top_priority(heap) > 0) return -1;
    return deque_on_offer(&ws->workers[worker].deque) + (long)heap_count(&ws->workers[worker].ranked);
}

enum weft_route ws_route_with(void *state, int worker, const weft_submission *submission, long backlog)
{
    struct ws *ws = state;
    struct ws_worker *self = &ws->workers[worker];
    bool stocked = false;
    enum weft_route route = inlining_route(&ws->machine, &self->sharing, submission, backlog, &stocked);
    if (stocked) deque_stock(&self->deque, STOCK);
    return route;
}

static enum weft_route ws_route(void *state, int worker, const weft_submission *submission)
{
    return ws_route_with(state, worker, submission, ws_backlog(state, worker, NULL));
}

const weft_policy ws_policy = {
    .abi = WEFT_POLICY_ABI,
    .name = "ws",
    .alias = "work-stealing",
    .summary = "workers steal from the nearest core; devices take what they can run",
    .create = ws_create,
    .destroy = ws_destroy,
    .push = ws_push,
    .pop = ws_pop,
    .pop_device = ws_feed_device,
    .chains = ws_chains,
    .backlog = ws_backlog,
    .route = ws_route,
    POLICY_HELPERS,
    POLICY_PLANS(ws_push_home),
};
