/* The order of a device's tasks when their data does not fit in its memory.
 *
 * A task opens an output if later tasks will update that output again, as with a tile of a matrix product.
 * A wave opens outputs until they fill most of the memory, and keeps them from eviction. It then advances
 * them together, first come first served, so that they share each input that passes through the rest of the
 * memory. That is the blocking which out-of-core codes do by hand.
 *
 * Only tasks that nothing else could run, and that have no high priority, are ever held back. */
#include "runtime/exec/ready.h"
#include "runtime/offload/offload.h"

enum {
    FIRST_CENSUS_SHARE = 32, /* of the memory */
    RENEW_BELOW_IN_FLIGHT = 4,
    LONGEST_WAVE = 1 << 16, /* in tasks, so that an endless chain cannot starve those held back */
};

static void wave_begin(struct offload *offload)
{
    offload->space.wave++;
    offload->waves.room = offload->space.limit - offload->space.limit / 4;
    offload->waves.length = 0;
}

void waves_setup(struct offload *offload)
{
    offload->waves.census_at = offload->space.limit / FIRST_CENSUS_SHARE;
    wave_begin(offload);
}

static size_t bytes_opened(struct offload *offload, struct task *task)
{
    size_t bytes = 0;
    for (const struct access *access = task->accesses; access != task->accesses + task->access_count;
         access++)
        if (lookahead_is_rewritten(task, access, space_bit(&offload->space)) &&
            !space_keeps(&offload->space, access->shape))
            bytes += shape_bytes(access->shape);
    return bytes;
}

static struct task *policy_pop(struct offload *offload)
{
    return task_of(engine.policy.pop_device(engine.policy_state, offload->space.device,
                                            load_relaxed(&offload->in_flight)));
}

/* Lists the ready tasks, up to one that must not wait, which it returns. Adds up what they would open. */
static struct task *sort_arrivals(struct offload *offload, size_t *opened)
{
    for (struct task *task; (task = policy_pop(offload));) {
        if (task->job.places != space_bit(&offload->space) || task->job.priority > 0) return task;
        size_t bytes = bytes_opened(offload, task);
        task_list_append(bytes ? &offload->waves.opening : &offload->waves.advancing, task);
        *opened += bytes;
    }
    return NULL;
}

/* The first eviction shows a shortage too late to use the memory's first fill well. So each time the memory
 * in use has doubled, the ready tasks are counted, and go back to the policy if they fit. */
struct task *waves_take(struct offload *offload)
{
    struct waves *waves = &offload->waves;
    size_t in_use = space_in_use(&offload->space), opened = 0;
    waves->on |= offload->space.has_overflowed;
    if (likely(!waves->on && in_use <= waves->census_at)) return policy_pop(offload);

    struct task *urgent = sort_arrivals(offload, &opened);
    if (!waves->on && !(waves->on = opened > offload->space.limit - in_use)) {
        waves->census_at = 2 * in_use;
        ready_push_all(&waves->opening, NULL);
        ready_push_all(&waves->advancing, NULL);
        return urgent ? urgent : policy_pop(offload);
    }
    if (urgent) return urgent;
    if (waves->opening.first && ++waves->length > LONGEST_WAVE) wave_begin(offload);
    return task_list_take(waves->opening.first && waves->room ? &waves->opening : &waves->advancing);
}

void waves_collect(struct offload *offload)
{
    if (offload->waves.on && !offload->taken) offload->taken = sort_arrivals(offload, &(size_t){0});
}

bool waves_admit(struct offload *offload, struct task *task)
{
    return !offload->waves.on || bytes_opened(offload, task) == 0;
}

struct task *waves_renew(struct offload *offload)
{
    if (!offload->waves.opening.first || load_relaxed(&offload->in_flight) >= RENEW_BELOW_IN_FLIGHT)
        return NULL;
    wave_begin(offload);
    /* They came as their predecessors ended. The policy's order keeps neighbours together. */
    ready_push_all(&offload->waves.opening, NULL);
    return waves_take(offload);
}

void waves_note(struct offload *offload, struct task *task, const struct access *access,
                struct mirror *mirror)
{
    struct space *space = &offload->space;
    if (!lookahead_is_rewritten(task, access, space_bit(space))) {
        mirror->kept_in = 0;
    } else if (mirror->kept_in != space->wave && offload->waves.room) {
        mirror->kept_in = space->wave;
        offload->waves.room -= size_min(offload->waves.room, mirror->buffer.bytes);
    }
}
