/* A job goes to the worker that last touched most of its bytes, if that is on the NUMA node that holds most
 * of them, and otherwise to a worker on that node. Idle workers steal outward through the topology, and leave
 * another node's jobs to that node's idle workers. Devices take from the longest queue, and jobs that only
 * they can run are left to ws. */
#include "policies.h"
#include "queues/depth.h"
#include "queues/heap.h"
#include "ws.h"
#include <stdlib.h>
#include <string.h>

enum { MEMORY_BITS = 15, SPANS_WEIGHED = 8, WRITE_WEIGHT = 2, UNKNOWN = 0xFFF };

struct worker_queue {
    struct heap jobs;
    atomic_bool idle; /* it will take any job when woken */
    atomic_int queued;
};

/* What is remembered of a region, in one word. A collision only forgets another. */
struct memory {
    uint32_t tag;
    uint16_t worker, node; /* or UNKNOWN */
};

struct locality {
    weft_machine machine;
    void *ws;
    bool one_node;
    _Atomic struct memory memories[1 << MEMORY_BITS];
    struct worker_queue queues[];
};

static void *locality_create(const weft_machine *machine)
{
    size_t size = sizeof(struct locality) + (size_t)machine->workers * sizeof(struct worker_queue);
    struct locality *self = aligned_alloc(_Alignof(struct locality), size);
    if (!self) return NULL;
    memset(self, 0, size);
    self->machine = *machine;
    self->one_node = true;
    for (int worker = 0; worker < machine->workers; worker++) {
        heap_init(&self->queues[worker].jobs);
        self->one_node &= machine->nodes[worker] == machine->nodes[0];
    }
    if ((self->ws = ws_create(machine))) return self;
    free(self);
    return NULL;
}

static void locality_destroy(void *state)
{
    ws_destroy(((struct locality *)state)->ws);
    free(state);
}

static _Atomic struct memory *recall(struct locality *self, const weft_span *span, struct memory *memory)
{
    uint64_t hash = (uint64_t)(uintptr_t)span->start * 0x9E3779B97F4A7C15;
    _Atomic struct memory *cell = &self->memories[hash >> (64 - MEMORY_BITS)];
    uint32_t tag = (uint32_t)(hash >> 16) | 1;
    *memory = atomic_load_explicit(cell, memory_order_relaxed);
    if (memory->tag != tag) *memory = (struct memory){tag, UNKNOWN, UNKNOWN};
    return cell;
}

/* The key whose weights add up to most, or UNKNOWN. The earliest wins a tie. */
static int heaviest(const int *keys, const size_t *weights, size_t count)
{
    int best = UNKNOWN;
    size_t most = 0;
    for (size_t i = 0; i < count; i++) {
        size_t sum = 0;
        for (size_t j = i; j < count && keys[i] != UNKNOWN; j++) sum += keys[j] == keys[i] ? weights[j] : 0;
        if (sum > most) most = sum, best = keys[i];
    }
    return best;
}

static int least_busy_on(struct locality *self, int node, int otherwise)
{
    int best = otherwise, fewest = INT32_MAX;
    for (int worker = 0; worker < self->machine.workers; worker++) {
        struct worker_queue *queue = &self->queues[worker];
        int load = atomic_load(&queue->queued) - atomic_load(&queue->idle);
        if (self->machine.nodes[worker] == node && load < fewest) fewest = load, best = worker;
    }
    return best;
}

static int choose_worker(struct locality *self, const weft_job *job, int pusher)
{
    weft_span spans[SPANS_WEIGHED];
    int workers[SPANS_WEIGHED] = {0}, nodes[SPANS_WEIGHED] = {0};
    size_t weights[SPANS_WEIGHED] = {0}, count = self->machine.spans(job, spans, SPANS_WEIGHED);
    for (size_t i = 0; i < count; i++) {
        struct memory memory;
        _Atomic struct memory *cell = recall(self, &spans[i], &memory);
        int node = self->one_node || memory.node != UNKNOWN ? -1 : self->machine.node_of(spans[i].start);
        if (node >= 0) {
            memory.node = (uint16_t)node;
            atomic_store_explicit(cell, memory, memory_order_relaxed);
        }
        workers[i] = memory.worker;
        nodes[i] = memory.node;
        weights[i] = spans[i].bytes * (spans[i].writes ? WRITE_WEIGHT : 1);
    }
    int node = heaviest(nodes, weights, count);
    for (size_t i = 0; i < count && node != UNKNOWN; i++)
        if (workers[i] != UNKNOWN && self->machine.nodes[workers[i]] != node) workers[i] = UNKNOWN;
    int worker = heaviest(workers, weights, count);
    if (worker != UNKNOWN) return worker;
    return node == UNKNOWN || self->machine.nodes[pusher] == node ? pusher
                                                                  : least_busy_on(self, node, pusher);
}

static void enqueue(struct locality *self, weft_job *job, int worker)
{
    job->reason = WEFT_REASON_LOCALITY;
    atomic_fetch_add(&self->queues[worker].queued, 1);
    heap_push(&self->queues[worker].jobs, job);
}

static bool rouse(struct locality *self, int worker)
{
    atomic_bool *idle = &self->queues[worker].idle;
    if (!atomic_load(idle) || !atomic_exchange(idle, false)) return false;
    self->machine.wake_worker(worker);
    return true;
}

/* Wakes the worker, or the nearest idle one on its node. */
static bool rouse_near(struct locality *self, int worker)
{
    if (rouse(self, worker)) return true;
    int others = self->machine.workers - 1;
    const int *near = self->machine.neighbours + (ptrdiff_t)worker * others;
    for (int i = 0; i < others && self->machine.nodes[near[i]] == self->machine.nodes[worker]; i++)
        if (rouse(self, near[i])) return true;
    return false;
}

static void locality_push(void *state, weft_job *job, int worker)
{
    struct locality *self = state;
    if (!(job->places & WEFT_PLACE_CPU) || job->priority != 0) {
        ws_push(self->ws, job, worker);
        return;
    }
    int home = choose_worker(self, job, worker == WEFT_NO_WORKER ? 0 : worker);
    enqueue(self, job, home);
    if (home != worker) rouse_near(self, home);
}

static weft_job *take_from(struct locality *self, int victim, const weft_filter *filter)
{
    weft_job *job = heap_pop(&self->queues[victim].jobs, filter);
    if (job) atomic_fetch_sub(&self->queues[victim].queued, 1);
    return job;
}

static weft_job *steal(struct locality *self, int thief, const weft_filter *filter)
{
    int others = self->machine.workers - 1;
    const int *victims = self->machine.neighbours + (ptrdiff_t)thief * others;
    for (int i = 0; i < others; i++) {
        if (atomic_load(&self->queues[victims[i]].queued) <= 0) continue;
        bool remote = self->machine.nodes[victims[i]] != self->machine.nodes[thief];
        weft_job *job =
            remote && !filter && rouse_near(self, victims[i]) ? NULL : take_from(self, victims[i], filter);
        if (!job) continue;
        job->reason = WEFT_REASON_STOLEN;
        return job;
    }
    return NULL;
}

static void remember(struct locality *self, const weft_job *job, int worker)
{
    weft_span spans[SPANS_WEIGHED];
    for (size_t i = 0, count = self->machine.spans(job, spans, SPANS_WEIGHED); i < count; i++) {
        struct memory memory;
        _Atomic struct memory *cell = recall(self, &spans[i], &memory);
        if (memory.worker == worker || (memory.worker != UNKNOWN && !spans[i].writes)) continue;
        memory.worker = (uint16_t)worker;
        atomic_store_explicit(cell, memory, memory_order_relaxed);
    }
}

static weft_job *locality_pop(void *state, int worker, const weft_filter *filter)
{
    struct locality *self = state;
    atomic_bool *idle = &self->queues[worker].idle;
    weft_job *job = ws_backlog(self->ws, worker, NULL) < 0 ? ws_pop(self->ws, worker, filter) : NULL;
    if (!job) job = take_from(self, worker, filter);
    if (!job) job = steal(self, worker, filter);
    if (!job) job = ws_pop(self->ws, worker, filter);
    /* Worker 0 is an application's thread, which may not come back. */
    bool is_idle = !job && !filter && worker != 0;
    if (atomic_load(idle) != is_idle) atomic_store(idle, is_idle);
    if (job) remember(self, job, worker);
    return job;
}

static weft_job *locality_pop_device(void *state, int device, unsigned in_flight)
{
    struct locality *self = state;
    weft_job *job = ws_pop_device(self->ws, device, in_flight);
    if (job || device_is_fed(&self->machine, device, in_flight, RIVAL_ANY)) return job;
    int workers = self->machine.workers, longest = 0;
    for (int worker = 1; worker < workers; worker++)
        if (atomic_load(&self->queues[worker].queued) > atomic_load(&self->queues[longest].queued))
            longest = worker;
    const struct device_filter there = device_filter(device);
    for (int i = 0; i < workers && !job; i++) job = take_from(self, (longest + i) % workers, &there.filter);
    if (job) job->reason = WEFT_REASON_STOLEN;
    return job;
}

static weft_job *locality_feed_device(void *state, int device, unsigned in_flight)
{
    const struct wave_source source = {state, locality_pop_device, locality_push};
    return ws_pop_in_waves(((struct locality *)state)->ws, &source, device, in_flight);
}

static bool locality_chains(void *state, weft_job *job, int device, unsigned in_flight)
{
    return ws_chains(((struct locality *)state)->ws, job, device, in_flight);
}

/* On one node, a successor's data is as near to its predecessor's worker as to any. */
static long locality_backlog(void *state, int worker, const weft_job *next)
{
    struct locality *self = state;
    return self->one_node && ws_backlog(self->ws, worker, next) >= 0
               ? atomic_load(&self->queues[worker].queued)
               : -1;
}

static enum weft_route locality_route(void *state, int worker, const weft_submission *submission)
{
    return ws_route_with(((struct locality *)state)->ws, worker, submission,
                         locality_backlog(state, worker, NULL));
}

const weft_policy locality_policy = {
    .abi = WEFT_POLICY_ABI,
    .name = "locality",
    .summary = "each task runs where its data is in cache, or else on its NUMA node",
    .create = locality_create,
    .destroy = locality_destroy,
    .push = locality_push,
    .pop = locality_pop,
    .pop_device = locality_feed_device,
    .chains = locality_chains,
    .backlog = locality_backlog,
    .route = locality_route,
    POLICY_HELPERS,
};
