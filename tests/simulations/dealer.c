/* A policy that deals jobs to their places in turn, so that each device gets its share however late it is
 * ready. A job's links are the next job and the bit of its place. */
#include <pthread.h>
#include <stdlib.h>
#include <weft/scheduler.h>

struct dealer {
    pthread_mutex_t lock;
    weft_job *first, **end;
    unsigned turn;
};

static void *dealer_create(const weft_machine *machine)
{
    (void)machine;
    struct dealer *dealer = malloc(sizeof *dealer);
    if (dealer) *dealer = (struct dealer){PTHREAD_MUTEX_INITIALIZER, NULL, &dealer->first, 0};
    return dealer;
}

static void dealer_push(void *state, weft_job *job, int worker)
{
    (void)worker;
    struct dealer *dealer = state;
    pthread_mutex_lock(&dealer->lock);
    uint32_t places = job->places, choices = (uint32_t)__builtin_popcount(places);
    for (unsigned skipped = choices > 1 ? dealer->turn++ % choices : 0; skipped; skipped--)
        places &= places - 1;
    job->links[0] = NULL;
    job->links[1] = (weft_job *)(uintptr_t)(places & -places);
    *dealer->end = job;
    dealer->end = &job->links[0];
    pthread_mutex_unlock(&dealer->lock);
}

static weft_job *take(struct dealer *dealer, uint32_t place, const weft_filter *filter)
{
    pthread_mutex_lock(&dealer->lock);
    weft_job **link = &dealer->first, *job;
    while ((job = *link) && !((uintptr_t)job->links[1] == place && (!filter || filter->admits(filter, job))))
        link = &job->links[0];
    if (job && !(*link = job->links[0])) dealer->end = link;
    pthread_mutex_unlock(&dealer->lock);
    return job;
}

static weft_job *dealer_pop(void *state, int worker, const weft_filter *filter)
{
    (void)worker;
    return take(state, WEFT_PLACE_CPU, filter);
}

static weft_job *dealer_pop_device(void *state, int device, unsigned in_flight)
{
    (void)in_flight;
    return take(state, WEFT_PLACE_DEVICE(device), NULL);
}

const weft_policy weft_plugin_policy = {
    .abi = WEFT_POLICY_ABI,
    .name = "dealer",
    .summary = "each place in turn",
    .create = dealer_create,
    .destroy = free,
    .push = dealer_push,
    .pop = dealer_pop,
    .pop_device = dealer_pop_device,
};
