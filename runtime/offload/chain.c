/* Finding the tasks that can be queued on a device behind their predecessors, with no round trip.
 *
 * The first device to see a task counts its own flights among that task's predecessors. When they are
 * all that is pending, only this thread could make the task ready, so it may take it early. */
#include "runtime/offload/offload.h"

/* A wide fan-out is considered a few tasks at a time. */
enum { CANDIDATES_PER_LOOK = 16, PREVIOUS = 1 };

static bool is_counted_here(const struct offload *offload, struct task *task)
{
    return load_relaxed(&task->chained_on) == offload->space.device + 1;
}

/* `previous` is NULL for the front. */
static void list_candidate(struct offload *offload, struct task *task, struct task *previous)
{
    struct task *next = previous ? task_next(previous) : offload->first_candidate;
    task->chain_listed = true;
    task_set_next(task, next);
    task->job.links[PREVIOUS] = (weft_job *)previous;
    if (previous) {
        task_set_next(previous, task);
    } else {
        offload->first_candidate = task;
    }
    if (next) {
        next->job.links[PREVIOUS] = (weft_job *)task;
    } else {
        offload->last_candidate = task;
    }
}

static void unlist_candidate(struct offload *offload, struct task *task)
{
    struct task *previous = task_of(task->job.links[PREVIOUS]), *next = task_next(task);
    task->chain_listed = false;
    if (offload->last_ripe == task) offload->last_ripe = previous;
    if (previous) {
        task_set_next(previous, next);
    } else {
        offload->first_candidate = next;
    }
    if (next) {
        next->job.links[PREVIOUS] = (weft_job *)previous;
    } else {
        offload->last_candidate = previous;
    }
}

static bool may_follow(const struct offload *offload, const struct task *task)
{
    if (task_is_join(task)) return true;
    return (task->job.places & space_bit(&offload->space)) && !task->commutes;
}

static bool is_welcome(struct offload *offload, struct task *task)
{
    /* A join in flight ends only in its turn, which must hold up no wait and no other processor. */
    if (task_is_join(task)) return lookahead_join_serves(task, space_bit(&offload->space));
    return engine.policy.chains(engine.policy_state, &task->job, offload->space.device,
                                load_relaxed(&offload->in_flight));
}

static void cover_new_successors(struct offload *offload, struct flight *flight)
{
    struct task *task = flight->task;
    if (task->flags & TASK_FAILED) return;
    uint64_t state = load_acquire(&task->state);
    for (struct task *successor; (successor = task_next_successor(task, state, &flight->covered));) {
        if (!may_follow(offload, successor)) continue;
        uint8_t nobody = 0;
        if (atomic_compare_exchange_strong(&successor->chained_on, &nobody,
                                           (uint8_t)(offload->space.device + 1)))
            successor->covered = 0;
        if (!is_counted_here(offload, successor)) continue;
        if (successor->covered++ == 0) list_candidate(offload, successor, offload->last_candidate);
        if (!successor->chain_listed || load_relaxed(&successor->pending) != successor->covered) continue;
        /* Tasks of much later steps are listed too, and would hide it. */
        unlist_candidate(offload, successor);
        list_candidate(offload, successor, offload->last_ripe);
        offload->last_ripe = successor;
    }
}

static struct task *find_candidate(struct offload *offload)
{
    struct task *task = offload->first_candidate;
    for (int looks = 0; task && looks < CANDIDATES_PER_LOOK; looks++, task = task_next(task)) {
        /* Acquires from the predecessors that finished elsewhere. */
        if (load_acquire(&task->pending) == task->covered && is_welcome(offload, task)) {
            unlist_candidate(offload, task);
            return task;
        }
    }
    return NULL;
}

static struct task *look_from(struct offload *offload, struct flight *flight)
{
    for (; flight; flight = flight->next) cover_new_successors(offload, flight);
    offload->first_unseen = NULL;
    return find_candidate(offload);
}

struct task *chain_next(struct offload *offload)
{
    struct task *task = look_from(offload, offload->first_unseen);
    /* A look at every flight for new successors is not worth it while the policy declines those in hand. */
    if (task || (offload->last_ripe && load_relaxed(&offload->in_flight) > CANDIDATES_PER_LOOK)) return task;
    return look_from(offload, offload->oldest);
}

void chain_uncover(struct offload *offload, struct flight *flight)
{
    if (offload->first_unseen == flight) offload->first_unseen = flight->next;
    struct successor_cursor cursor = {0};
    for (struct task *successor;
         (successor = task_next_successor(flight->task, flight->covered.index, &cursor));)
        if (is_counted_here(offload, successor) && --successor->covered == 0 && successor->chain_listed)
            unlist_candidate(offload, successor);
}
