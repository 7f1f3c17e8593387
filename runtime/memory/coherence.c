#include "runtime/memory/coherence.h"

#include "runtime/base/clock.h"
#include "runtime/base/error.h"
#include "runtime/base/eventcount.h"
#include "runtime/base/spin.h"
#include "runtime/graph/failure.h"
#include "runtime/graph/reduction.h"
#include "runtime/memory/directory.h"

static bool take_outputs(const struct task *task, uint32_t space, uint64_t lent)
{
    for (const struct access *access = task->accesses; access != task->accesses + task->access_count;
         access++, lent >>= 1)
        if ((space == SPACE_HOST || (lent & 1)) && access_is_direct(access) && access_writes(access) &&
            !directory_write(access->shape, SPACE_HOST, NULL))
            return false;
    return true;
}

enum start coherence_gather(struct task *task, uint32_t space, uint64_t lent, bool may_park, int *status)
{
    if (unlikely(directory_has_lost()) && failure_skips(task) && !(task->flags & TASK_DEFERRED))
        return START_SKIP;
    struct download *blocker = NULL;
    uint64_t left = lent;
    for (const struct access *access = task->accesses; access != task->accesses + task->access_count;
         access++, left >>= 1) {
        uint32_t where = left & 1 ? SPACE_HOST : space;
        if (!access_is_direct(access) || (where != SPACE_HOST && !access_reads(access))) continue;
        if (access_reads(access) && directory_fetch(access->shape, where) == FETCH_NO_MEMORY) {
            *status = error_no_memory();
            return START_SKIP;
        }
        if (!blocker) blocker = directory_blocker(access->shape, where);
    }
    if (blocker) {
        if (may_park) task_list_append(&blocker->parked, task);
        return START_PARKED;
    }
    if (!take_outputs(task, space, lent)) {
        *status = error_no_memory();
        return START_SKIP;
    }
    if (unlikely(directory_has_lost()) && !(task->flags & TASK_FAILED)) failure_heal(task);
    return START_GO;
}

/* A wait at the top level takes back everything, so needs no list. */
static bool keeps_footprint(const struct task *task)
{
    return task->job.depth > 0 || task->scope->outer;
}

bool coherence_note(const struct task *task, bool if_on_a_device)
{
    if (likely(!keeps_footprint(task))) return true;
    for (const struct access *access = task->accesses; access != task->accesses + task->access_count;
         access++) {
        if (!access_is_direct(access)) continue;
        /* An earlier task outside the scope may take its turn at commuting later, on a device. */
        bool is_settled = if_on_a_device && access->mode != WEFT_COMMUTE;
        if (is_settled && !(directory_holders(access->shape) & DEVICE_SPACES)) continue;
        if (!map_assign(&task->scope->footprint, access->shape, 0)) return false;
    }
    return true;
}

/* Whether the directory has nothing to do for a task on the host. A device may list some of its bytes
 * meanwhile, but only for a task that runs beside it, so both only read them and the host's copy stays
 * current. */
static bool is_clear_of_devices(const struct task *task)
{
    for (const struct access *access = task->accesses; access != task->accesses + task->access_count;
         access++) {
        if (!access_is_direct(access)) continue;
        if (!directory_ignores(access->shape) || (access->mode == WEFT_COMMUTE && keeps_footprint(task)))
            return false;
    }
    /* Last, since bytes that are lost are no longer listed. */
    return !directory_has_lost();
}

void coherence_note_skipped(const struct task *task)
{
    if (is_clear_of_devices(task)) return;
    directory_lock();
    if (!coherence_note(task, true)) failure_break(task->scope);
    directory_unlock();
}

enum start coherence_claim_host(struct task *task)
{
    if (is_clear_of_devices(task)) return START_GO;
    int status = 0;
    directory_lock();
    for (uint32_t i = 0; i < task->access_count; i++)
        if (access_is_direct(&task->accesses[i])) directory_review(task->accesses[i].shape);
    enum start start = coherence_gather(task, SPACE_HOST, 0, true, &status);
    if (start != START_PARKED && !coherence_note(task, true) && status == 0) status = error_no_memory();
    if (status && (task->flags & TASK_DISCARDS)) directory_abandon(task->accesses[0].shape);
    directory_unlock();
    if (status == 0) return start;
    failure_set(task, status);
    /* A release must still free its bytes, and a combiner its copies. */
    if (task->kernel == &reduction_combiner) task->arg[0] = NULL;
    return task->flags & TASK_UNSKIPPABLE ? START_GO : START_SKIP;
}

void coherence_inherit(struct task *parent)
{
    context_alert(parent->context, ATTENTION_DEVICES);
    directory_lock();
    for (struct scope *scope = parent->children->parent_submitter.scope; scope; scope = scope->outer) {
        struct shape_map *footprint = &scope->footprint;
        bool listed = true;
        for (size_t i = 0; listed && keeps_footprint(parent) && i < map_count(footprint); i++)
            listed = map_assign(&parent->scope->footprint, &map_piece(footprint, i)->entry.shape, 0);
        if (!listed) failure_break(parent->scope);
        directory_bequeath(scope, listed ? parent->scope : &task_root(parent)->outermost);
        /* The rest was the parent's own memory, whose addresses will soon mean something else. */
        for (uint32_t i = 0; i < parent->access_count; i++)
            if (parent->accesses[i].shape) map_erase(footprint, parent->accesses[i].shape);
        for (size_t i = 0; i < map_count(footprint); i++)
            directory_drop(&map_piece(footprint, i)->entry.shape, DEVICE_SPACES);
    }
    directory_unlock();
}

static struct eventcount landing;

void coherence_notify_landing(void)
{
    eventcount_notify(&landing);
}

/* Holds the lock on entry and return. */
static void await_downloads(const struct shape *shape)
{
    for (struct spin spin = {0}; directory_blocker(shape, SPACE_HOST);) {
        if (spin.spinning && clock_ns_since(spin.started) >= SPIN_BEFORE_SLEEP_NS) {
            unsigned token = eventcount_prepare(&landing);
            directory_unlock();
            eventcount_wait(&landing, token, NO_TIMEOUT);
        } else {
            directory_unlock();
            spin_pause(&spin);
        }
        directory_lock();
    }
}

static int bring_home(const struct shape *shape)
{
    enum fetch fetch;
    do {
        fetch = directory_fetch(shape, SPACE_HOST);
        await_downloads(shape);
    } while (fetch == FETCH_LATER);
    return fetch == FETCH_DONE ? 0 : error_no_memory();
}

void coherence_prefetch(const struct shape *shape)
{
    directory_lock();
    directory_fetch(shape, SPACE_HOST);
    directory_unlock();
}

int coherence_hand_back(const struct shape *shape, enum weft_mode mode)
{
    directory_lock();
    int status = mode == WEFT_OUT ? 0 : bring_home(shape);
    await_downloads(shape);
    if (status == 0 && mode != WEFT_IN && !directory_write(shape, SPACE_HOST, NULL))
        status = error_no_memory();
    directory_unlock();
    return status;
}

/* The program is about to reuse these bytes, so a copy that there is no memory to fetch must never arrive. */
static void abandon(const struct shape *shape)
{
    await_downloads(shape);
    directory_abandon(shape);
}

void coherence_discard(const struct shape *shape)
{
    directory_lock();
    await_downloads(shape);
    if (!directory_write(shape, SPACE_HOST, NULL)) directory_abandon(shape);
    directory_unlock();
}

/* Other threads' tasks may be using some of these bytes, so copies are dropped only once they are clean.
 * Holds the lock, and frees the list. */
static void hand_back_listed(shape_vector *shapes)
{
    for (size_t i = 0; i < shapes->count; i++) directory_fetch(&shapes->at[i], SPACE_HOST);
    for (size_t i = 0; i < shapes->count; i++) {
        if (bring_home(&shapes->at[i])) abandon(&shapes->at[i]);
        directory_drop(&shapes->at[i], DEVICE_SPACES);
    }
    vector_free(shapes);
}

bool coherence_hand_back_scopes(struct scope *innermost, const struct scope *end)
{
    shape_vector shapes = {0};
    directory_lock();
    for (struct scope *scope = innermost; scope != end; scope = scope->outer) {
        bool listed = vector_reserve(&shapes, shapes.count + map_count(&scope->footprint));
        for (size_t i = 0; i < map_count(&scope->footprint); i++) {
            struct shape shape = map_piece(&scope->footprint, i)->entry.shape;
            if (listed) vector_push_reserved(&shapes, shape);
            if (!listed) abandon(&shape);
        }
    }
    hand_back_listed(&shapes);
    bool intact = !directory_has_lost();
    for (struct scope *scope = innermost; intact && scope != end; scope = scope->outer)
        map_free(&scope->footprint);
    directory_unlock();
    return intact;
}

int coherence_report_scopes(struct scope *innermost, const struct scope *end)
{
    int status = 0;
    directory_lock();
    for (struct scope *scope = innermost; scope != end; scope = scope->outer) {
        for (size_t i = 0; status == 0 && i < map_count(&scope->footprint); i++)
            status = failure_reaching(scope->submitter, &map_piece(&scope->footprint, i)->entry.shape);
        map_free(&scope->footprint);
    }
    directory_unlock();
    return status;
}

void coherence_hand_back_all(void)
{
    shape_vector shapes = {0};
    directory_lock();
    const struct shape everything = shape_interval(0, INTPTR_MAX);
    if (directory_list(&shapes)) {
        hand_back_listed(&shapes);
    } else {
        abandon(&everything);
    }
    directory_unlock();
}
