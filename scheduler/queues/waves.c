#include "waves.h"

#include "depth.h"

enum {
    FIRST_CENSUS_SHARE = 32, /* of the memory */
    LONGEST_WAVE = 1 << 16,  /* in jobs, so that an endless chain cannot starve those held back */
};

static void append(struct job_list *list, weft_job *job)
{
    job->links[0] = NULL;
    *(list->first ? &list->last->links[0] : &list->first) = job;
    list->last = job;
}

static weft_job *take(struct job_list *list)
{
    weft_job *job = list->first;
    if (job) list->first = job->links[0];
    return job;
}

static bool is_on(struct waves *waves)
{
    return atomic_load_explicit(&waves->on, memory_order_relaxed);
}

bool waves_push(struct waves *waves, weft_job *job)
{
    if (!is_on(waves) || job->priority > 0) return false;
    queue_lock(&waves->lock);
    append(&waves->arrivals, job);
    queue_unlock(&waves->lock);
    return true;
}

bool waves_admit(struct waves *waves, const weft_machine *machine, const weft_job *job, int device)
{
    if (is_on(waves) && machine->opens(job, device)) return false;
    waves->length += waves->opening.first != NULL;
    return true;
}

static void begin_wave(struct waves *waves, const weft_machine *machine, int device)
{
    size_t memory = machine->device_state(device).memory;
    machine->keep(device, memory - memory / 4);
    waves->length = 0;
}

/* Returns the bytes that the job would open. */
static size_t hold(struct waves *waves, const weft_machine *machine, weft_job *job, int device)
{
    size_t bytes = machine->opens(job, device);
    append(bytes ? &waves->opening : &waves->advancing, job);
    return bytes;
}

/* Holds the ready jobs, up to one that must not wait, which it returns. Adds up what they would open. */
static weft_job *hold_ready(struct waves *waves, const weft_machine *machine,
                            const struct wave_source *source, int device, unsigned in_flight, size_t *opened)
{
    for (weft_job *job; (job = source->pop(source->state, device, in_flight));) {
        if (job->places != WEFT_PLACE_DEVICE(device) || job->priority > 0) return job;
        *opened += hold(waves, machine, job, device);
    }
    queue_lock(&waves->lock);
    struct job_list arrivals = waves->arrivals;
    waves->arrivals.first = NULL;
    queue_unlock(&waves->lock);
    for (weft_job *job; (job = take(&arrivals));) *opened += hold(waves, machine, job, device);
    return NULL;
}

/* They bypass `arrivals`, so the policy puts them in its own order. */
static void give_back(struct waves *waves, const struct wave_source *source, struct job_list *list)
{
    bool was_on = atomic_exchange_explicit(&waves->on, false, memory_order_relaxed);
    for (weft_job *job; (job = take(list));) source->push(source->state, job, WEFT_NO_WORKER);
    atomic_store_explicit(&waves->on, was_on, memory_order_relaxed);
}

weft_job *waves_pop(struct waves *waves, const weft_machine *machine, const struct wave_source *source,
                    int device, unsigned in_flight)
{
    weft_device_state state = machine->device_state(device);
    if (depth_is_reached(RIVAL_NONE, in_flight, (double)state.ns_per_job)) return NULL;
    if (waves->census_at == 0) {
        waves->census_at = state.memory / FIRST_CENSUS_SHARE + 1;
        begin_wave(waves, machine, device);
        state = machine->device_state(device);
    }
    bool on = is_on(waves) || state.has_overflowed;
    if (!on && state.in_use < waves->census_at) return source->pop(source->state, device, in_flight);

    /* The first eviction shows a shortage too late to use the memory's first fill well. So each time the
     * memory in use has doubled, the ready jobs are counted, and go back to the policy if they fit. */
    size_t opened = 0;
    weft_job *urgent = hold_ready(waves, machine, source, device, in_flight, &opened);
    if (!on && opened <= state.memory - state.in_use) {
        waves->census_at = 2 * state.in_use + 1;
        give_back(waves, source, &waves->opening);
        give_back(waves, source, &waves->advancing);
        return urgent ? urgent : source->pop(source->state, device, in_flight);
    }
    atomic_store_explicit(&waves->on, true, memory_order_relaxed);
    if (urgent) return urgent;
    if (!waves->opening.first) return take(&waves->advancing);
    if (state.keep_room) return take(&waves->opening);
    if (waves->advancing.first && ++waves->length <= LONGEST_WAVE) return take(&waves->advancing);
    /* Jobs may yet be chained behind those in flight, and the wave is not over before they have run. */
    if (in_flight > 0 && !waves->advancing.first && waves->length <= LONGEST_WAVE) return NULL;

    /* They came as their predecessors ended. The policy's order keeps neighbours together. */
    begin_wave(waves, machine, device);
    give_back(waves, source, &waves->opening);
    return waves_pop(waves, machine, source, device, in_flight);
}
