/* Work stealing. A plain CPU task stays with the worker that made it ready, and idle workers steal from
 * the nearest first. Tasks with a priority or a device version wait in shared heaps. */
#include "ws.h"

#include "policies.h"
#include "queues/deque.h"
#include "queues/heap.h"
#include <stdlib.h>
#include <string.h>

/* A device keeps enough in flight to overlap transfers with kernels, but does not hoard what others
 * could run. */
enum { MAX_LOOT = 64, DEPTH_IF_CPU_CAN = 2, DEPTH_IF_OTHERS_CAN = 4 };

struct ws {
    weft_machine machine;
    struct heap cpu_only, mixed, any_device, one_device[WEFT_MAX_DEVICES];
    struct deque deques[];
};

void *ws_create(const weft_machine *machine)
{
    size_t size = sizeof(struct ws) + (size_t)machine->workers * sizeof(struct deque);
    struct ws *ws = aligned_alloc(_Alignof(struct ws), size);
    if (!ws) return NULL;
    memset(ws, 0, size);
    ws->machine = *machine;
    heap_init(&ws->cpu_only);
    heap_init(&ws->mixed);
    heap_init(&ws->any_device);
    for (int i = 0; i < WEFT_MAX_DEVICES; i++) heap_init(&ws->one_device[i]);
    return ws;
}

void ws_destroy(void *state)
{
    struct ws *ws = state;
    for (int i = 0; i < ws->machine.workers; i++) deque_free(&ws->deques[i]);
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

void ws_push(void *state, weft_job *job, int worker)
{
    struct ws *ws = state;
    if (ws->machine.wants_reasons) job->reason = reason_of_queue(job, worker);
    if (job->places == WEFT_PLACE_CPU) {
        if (job->priority != 0 || worker == WEFT_NO_WORKER || !deque_push(&ws->deques[worker], job))
            heap_push(&ws->cpu_only, job);
    } else if (job->places & WEFT_PLACE_CPU) {
        heap_push(&ws->mixed, job);
    } else {
        heap_push(has_one_place(job) ? &ws->one_device[__builtin_ctz(job->places) - 1] : &ws->any_device,
                  job);
    }
}

static weft_job *steal(struct ws *ws, int thief, const weft_filter *filter)
{
    int others = ws->machine.workers - 1;
    const int *victims = ws->machine.neighbours + (ptrdiff_t)thief * others;
    for (int i = 0; i < others; i++) {
        weft_job *loot[MAX_LOOT];
        size_t count = deque_steal(&ws->deques[victims[i]], filter, loot, MAX_LOOT);
        if (count == 0) continue;
        for (size_t j = 0; j < count && j < 3; j++) job_prefetch(loot[j], &ws->machine);
        job_prefetch(loot[count - 1], &ws->machine); /* deque_pop looks at the newest */
        for (size_t j = 0; ws->machine.wants_reasons && j < count; j++) loot[j]->reason = WEFT_REASON_STOLEN;
        for (size_t j = 1; j < count; j++)
            if (!deque_push(&ws->deques[thief], loot[j])) heap_push(&ws->cpu_only, loot[j]);
        return loot[0];
    }
    return NULL;
}

/* From the heap whose top is more urgent, or from `a` if they tie. */
static weft_job *pop_either(struct heap *a, const weft_filter *a_filter, struct heap *b,
                            const weft_filter *b_filter)
{
    if (heap_top_priority(b) > heap_top_priority(a)) return pop_either(b, b_filter, a, a_filter);
    weft_job *job = heap_pop(a, a_filter);
    return job ? job : heap_pop(b, b_filter);
}

static int64_t shared_priority(struct ws *ws)
{
    int64_t cpu_only = heap_top_priority(&ws->cpu_only), mixed = heap_top_priority(&ws->mixed);
    return cpu_only > mixed ? cpu_only : mixed;
}

weft_job *ws_pop(void *state, int worker, const weft_filter *filter)
{
    struct ws *ws = state;
    weft_job *job = NULL;
    /* A tie goes to the CPU-only heap, or a busy worker would starve what other threads push. */
    if (shared_priority(ws) > 0 || heap_top_priority(&ws->cpu_only) == 0)
        job = pop_either(&ws->cpu_only, filter, &ws->mixed, filter);
    if (!job) job = deque_pop(&ws->deques[worker], filter, &ws->machine);
    if (!job) job = steal(ws, worker, filter);
    return job ? job : pop_either(&ws->cpu_only, filter, &ws->mixed, filter);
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
    if (in_flight >= DEPTH_IF_OTHERS_CAN) return heap_pop(own, NULL);

    bool takes_mixed = in_flight < DEPTH_IF_CPU_CAN;
    int64_t mixed = heap_top_priority(&ws->mixed);
    weft_job *job = NULL;
    if (takes_mixed && mixed > heap_top_priority(own) && mixed > heap_top_priority(&ws->any_device))
        job = heap_pop(&ws->mixed, &there.filter);
    if (!job) job = pop_either(own, NULL, &ws->any_device, &there.filter);
    return job || !takes_mixed ? job : heap_pop(&ws->mixed, &there.filter);
}

bool ws_chains(void *state, weft_job *job, int device, unsigned in_flight)
{
    struct ws *ws = state;
    if (heap_top_priority(&ws->one_device[device]) > job->priority ||
        heap_top_priority(&ws->any_device) > job->priority)
        return false;
    if (job->places & WEFT_PLACE_CPU)
        return in_flight < DEPTH_IF_CPU_CAN && heap_top_priority(&ws->mixed) <= job->priority;
    return has_one_place(job) || in_flight < DEPTH_IF_OTHERS_CAN;
}

long ws_backlog(void *state, int worker, const weft_job *next)
{
    (void)next;
    struct ws *ws = state;
    return shared_priority(ws) > 0 ? -1 : deque_length(&ws->deques[worker]);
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
    .pop_device = ws_pop_device,
    .chains = ws_chains,
    .backlog = ws_backlog,
};
