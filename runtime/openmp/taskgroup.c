#include "runtime/openmp/taskgroup.h"

#include "runtime/openmp/team.h"
#include "runtime/wait/await.h"
#include "runtime/wait/help.h"

struct taskgroup *taskgroup_begin(struct omp_task *owner)
{
    struct member *member = owner->member;
    struct taskgroup *group = member->spare_groups;
    if (group) {
        member->spare_groups = group->outer;
    } else {
        group = openmp_allocate(_Alignof(struct taskgroup), sizeof *group);
        *group = (struct taskgroup){.worker = member->worker};
    }
    group->outer = owner->group;
    group->owner = owner;
    group->reductions = NULL;
    group->is_of_workshare = false;
    store_relaxed(&group->is_cancelled, false);
    TRACE(pass, TRACE_CALL_SCOPE_BEGIN);
    return owner->group = group;
}

void taskgroup_count_down(struct taskgroup *group)
{
    struct eventcount *wakeup = &group->worker->parent_wakeup;
    if (atomic_fetch_sub(&group->descendants, 1) == 1) eventcount_notify(wakeup);
}

static bool descendants_are_done(struct waiter *waiter)
{
    return children_of(waiter->here->context)->awaited_group->descendants == 0;
}

/* A task that ran inline may have left descendants, though the owner has no child with a record. */
static void await_group(struct omp_task *owner, struct taskgroup *group)
{
    const struct selection no_child = {.scope = &group->scope}; /* that is still live */
    struct submit_context here = task_submit_context(owner);
    here.submitter->scope = &here.submitter->outermost;
    owner->children->awaited = AWAITS_GROUP;
    owner->children->awaited_group = group;
    await_all(&here, &group->scope);
    if (group->descendants)
        help_until_over(
            &(struct waiter){.here = &here, .is_over = descendants_are_done, .selection = &no_child});
    owner->children->awaited = AWAITS_SOME;
}

void taskgroup_end(struct omp_task *owner)
{
    struct taskgroup *group = owner->group;
    task_note_wait(owner);
    TRACE(wait, TRACE_CALL_SCOPE_END);
    if (owner->children || group->descendants) await_group(owner, group);
    TRACE(resume);
    owner->group = group->outer;
    group->outer = owner->member->spare_groups;
    owner->member->spare_groups = group;
}

bool taskgroup_holds(const struct taskgroup *group, const struct taskgroup *inner)
{
    while (inner && inner != group) inner = inner->outer;
    return inner != NULL;
}

bool taskgroup_is_cancelled(const struct taskgroup *group)
{
    while (group && !load_relaxed(&group->is_cancelled)) group = group->outer;
    return group || team_is_cancelled();
}

void GOMP_taskgroup_start(void)
{
    const struct libgomp *libgomp = CALLERS_LIBGOMP;
    struct omp_task *task = team_task(libgomp);
    if (task) {
        taskgroup_begin(task);
    } else {
        libgomp->GOMP_taskgroup_start();
    }
}

void GOMP_taskgroup_end(void)
{
    const struct libgomp *libgomp = CALLERS_LIBGOMP;
    struct omp_task *task = team_task(libgomp);
    if (task) {
        taskgroup_end(task);
    } else {
        libgomp->GOMP_taskgroup_end();
    }
}

bool GOMP_cancellation_point(int which)
{
    const struct libgomp *libgomp = CALLERS_LIBGOMP;
    struct omp_task *task = which & GOMP_CANCEL_TASKGROUP ? team_task(libgomp) : NULL;
    return task ? team.may_cancel && taskgroup_is_cancelled(task->group)
                : libgomp->GOMP_cancellation_point(which);
}

bool GOMP_cancel(int which, bool condition)
{
    const struct libgomp *libgomp = CALLERS_LIBGOMP;
    struct omp_task *task = which & GOMP_CANCEL_TASKGROUP ? team_task(libgomp) : NULL;
    if (!task) return libgomp->GOMP_cancel(which, condition);
    if (!team.may_cancel || !condition) return team.may_cancel && taskgroup_is_cancelled(task->group);
    struct taskgroup *group = task->group;
    while (group && group->is_of_workshare && group->outer) group = group->outer;
    if (group) store_relaxed(&group->is_cancelled, true);
    return true;
}
