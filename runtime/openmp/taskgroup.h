/* Taskgroups, and their cancellation.
 *
 * The children of the task that began a group are a scope of its context. All their descendants are counted.
 */
#ifndef WEFT_OPENMP_TASKGROUP_H
#define WEFT_OPENMP_TASKGROUP_H

#include "runtime/openmp/children.h"

struct taskgroup {
    _Alignas(CACHE_LINE) struct taskgroup *outer;
    const struct omp_task *owner;
    struct worker *worker;       /* the owner's */
    const uintptr_t *reductions; /* or NULL */
    bool is_of_workshare;        /* it is there only for the reductions, and cannot be cancelled */
    atomic_bool is_cancelled;
    struct scope scope;
    _Alignas(CACHE_LINE) atomic_size_t descendants;
};

struct taskgroup *taskgroup_begin(struct omp_task *owner);
void taskgroup_end(struct omp_task *owner);

/* Whether `inner`, which may be NULL, is that group or one inside it. */
bool taskgroup_holds(const struct taskgroup *group, const struct taskgroup *inner);
/* Whether that group, one around it, or the whole region is. The group may be NULL. */
bool taskgroup_is_cancelled(const struct taskgroup *group);

/* Call before a child of that task gets its record. */
static inline void taskgroup_enter(struct omp_task *creator)
{
    struct submitter *submitter = &creator->children->context.parent_submitter;
    struct taskgroup *group = creator->group;
    submitter->scope = group && group->owner == creator ? &group->scope : &submitter->outermost;
}

/* The same. Returns whether the child must be counted down. */
static inline bool taskgroup_count_up(struct omp_task *creator)
{
    struct taskgroup *group = creator->group;
    bool counts = group && group->owner != creator;
    if (counts) atomic_fetch_add_explicit(&group->descendants, 1, memory_order_relaxed);
    return counts;
}

void taskgroup_count_down(struct taskgroup *group);

#endif
