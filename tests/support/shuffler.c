/* A policy that repeats recorded graphs by random plans, and runs ready jobs in a random order. So an edge
 * that is missing shows even with one worker, and no test depends on how long its kernels take.
 *
 * A test names it in order to reach plans, so the process fails at its end if it has run none. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <weft/scheduler.h>

struct shuffler {
    pthread_mutex_t lock;
    weft_job *first, **end;
    atomic_long count;
    unsigned workers;
};

static atomic_ulong plans, strands;

/* Relaxed, like all the counts here, so that they hide no race from ThreadSanitizer. */
static uint32_t roll(uint32_t bound)
{
    static _Atomic uint64_t rolls;
    uint64_t bits = atomic_fetch_add_explicit(&rolls, 1, memory_order_relaxed) * 0x9e3779b97f4a7c15;
    return (uint32_t)((bits ^ bits >> 31) * 0xbf58476d1ce4e5b9 >> 32) % bound;
}

static void *shuffler_create(const weft_machine *machine)
{
    struct shuffler *self = malloc(sizeof *self);
    if (self) *self = (struct shuffler){PTHREAD_MUTEX_INITIALIZER, NULL, &self->first, 0, machine->workers};
    return self;
}

static void shuffler_push(void *state, weft_job *job, int worker)
{
    (void)worker;
    struct shuffler *self = state;
    pthread_mutex_lock(&self->lock);
    weft_job **link = roll(3) ? &self->first : self->end;
    if (!(job->links[0] = *link)) self->end = &job->links[0];
    *link = job;
    atomic_fetch_add_explicit(&self->count, 1, memory_order_relaxed);
    pthread_mutex_unlock(&self->lock);
}

static void shuffler_push_home(void *state, weft_job *job, weft_turn first)
{
    atomic_fetch_add_explicit(&strands, 1, memory_order_relaxed);
    shuffler_push(state, job, first.home);
}

static weft_job *take(struct shuffler *self, uint32_t place, const weft_filter *filter)
{
    pthread_mutex_lock(&self->lock);
    weft_job **link = &self->first, *job;
    while ((job = *link) && !(job->places & place && (!filter || filter->admits(filter, job))))
        link = &job->links[0];
    if (job && !(*link = job->links[0])) self->end = link;
    atomic_fetch_sub_explicit(&self->count, job != NULL, memory_order_relaxed);
    pthread_mutex_unlock(&self->lock);
    return job;
}

static weft_job *shuffler_pop(void *state, int worker, const weft_filter *filter)
{
    (void)worker;
    return take(state, WEFT_PLACE_CPU, filter);
}

static weft_job *shuffler_pop_device(void *state, int device, unsigned in_flight)
{
    return in_flight < 2 ? take(state, WEFT_PLACE_DEVICE(device), NULL) : NULL;
}

static long shuffler_backlog(void *state, int worker, const weft_job *next)
{
    (void)worker;
    struct shuffler *self = state;
    return next && roll(2) ? -1 : atomic_load_explicit(&self->count, memory_order_relaxed);
}

/* ---- Plans ---- */

static enum weft_repetition shuffler_repeats(void *state, const weft_outline *outline)
{
    (void)state, (void)outline;
    if (roll(6)) return WEFT_REPEAT_BY_PLAN;
    return roll(2) ? WEFT_REPEAT_BY_NEW_PLAN : WEFT_REPEAT_BY_SUBMITTING;
}

static int compare_keys(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Each node comes a random time after its last predecessor. Its key is that time, and then its number. */
static bool shuffler_plan(void *state, const weft_outline *outline, weft_plan *plan)
{
    const struct shuffler *self = state;
    uint64_t *keys = malloc(outline->node_count * sizeof *keys);
    if (!keys) return false;
    uint32_t longest_delay_log = roll(10), strand_length = 1U << roll(2) * roll(7);
    for (size_t i = 0; i < outline->node_count; i++) {
        const weft_node *node = &outline->nodes[i];
        uint64_t time = 0;
        for (uint32_t j = 0; j < node->predecessor_count; j++)
            if (keys[node->predecessors[j]] >> 32 > time) time = keys[node->predecessors[j]] >> 32;
        keys[i] = (time + roll(1U << roll(longest_delay_log + 1))) << 32 | i;
    }
    qsort(keys, outline->node_count, sizeof *keys, compare_keys);
    for (size_t i = 0; i < outline->node_count; i++)
        plan->turns[i] =
            (weft_turn){(uint32_t)keys[i], roll(self->workers), roll(strand_length) == 0, roll(4) * 1000, 0};
    free(keys);
    plan->lead_log = roll(roll(4) ? 4 : WEFT_MAX_LEAD_LOG + 1);
    plan->depth_first = roll(2);
    atomic_fetch_add_explicit(&plans, 1, memory_order_relaxed);
    return true;
}

__attribute__((destructor)) static void require_plans(void)
{
    fprintf(stderr, "The policy made %lu plans, and was handed %lu strands.\n", plans, strands);
    if (strands == 0) _exit(EXIT_FAILURE);
}

const weft_policy weft_plugin_policy = {
    .abi = WEFT_POLICY_ABI,
    .name = "shuffler",
    .summary = "random plans, in a random order",
    .create = shuffler_create,
    .destroy = free,
    .push = shuffler_push,
    .pop = shuffler_pop,
    .pop_device = shuffler_pop_device,
    .backlog = shuffler_backlog,
    .repeats = shuffler_repeats,
    .plan = shuffler_plan,
    .push_home = shuffler_push_home,
};
