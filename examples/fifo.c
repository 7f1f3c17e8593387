/* A scheduling policy as a plug-in: every processor takes the oldest ready job that it can run.
 *
 *     cc -shared -fPIC fifo.c $(pkg-config --cflags weft) -o fifo.so
 *     WEFT_SCHED=./fifo.so ./program */
#include <pthread.h>
#include <stdlib.h>
#include <weft/scheduler.h>

/* Many threads call a policy at once. A job's links are the policy's to use, so the list needs no memory. */
struct fifo {
    pthread_mutex_t lock;
    weft_job *first, **end;
};

static void *fifo_create(const weft_machine *machine)
{
    (void)machine;
    struct fifo *fifo = malloc(sizeof *fifo);
    if (fifo) *fifo = (struct fifo){PTHREAD_MUTEX_INITIALIZER, NULL, &fifo->first};
    return fifo;
}

static void fifo_push(void *state, weft_job *job, int worker)
{
    (void)worker;
    struct fifo *fifo = state;
    job->links[0] = NULL;
    job->reason = WEFT_REASON_FIRST_FREE; /* for traces */
    pthread_mutex_lock(&fifo->lock);
    *fifo->end = job;
    fifo->end = &job->links[0];
    pthread_mutex_unlock(&fifo->lock);
}

/* A worker that is waiting for some tasks passes a filter, and must get no others. */
static weft_job *take(struct fifo *fifo, uint32_t place, const weft_filter *filter)
{
    pthread_mutex_lock(&fifo->lock);
    weft_job **link = &fifo->first, *job;
    while ((job = *link) && !(job->places & place && (!filter || filter->admits(filter, job))))
        link = &job->links[0];
    if (job && !(*link = job->links[0])) fifo->end = link;
    pthread_mutex_unlock(&fifo->lock);
    return job;
}

static weft_job *fifo_pop(void *state, int worker, const weft_filter *filter)
{
    (void)worker;
    return take(state, WEFT_PLACE_CPU, filter);
}

/* With two jobs in flight, one's transfers overlap the other's kernel. */
static weft_job *fifo_pop_device(void *state, int device, unsigned in_flight)
{
    return in_flight < 2 ? take(state, WEFT_PLACE_DEVICE(device), NULL) : NULL;
}

/* Without `backlog` and `chains`, the runtime takes no shortcut, and every job comes through `push`. */
const weft_policy weft_plugin_policy = {
    .abi = WEFT_POLICY_ABI,
    .name = "fifo",
    .summary = "first come, first served",
    .create = fifo_create,
    .destroy = free,
    .push = fifo_push,
    .pop = fifo_pop,
    .pop_device = fifo_pop_device,
};
