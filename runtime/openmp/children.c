#include "runtime/openmp/children.h"

#include "runtime/openmp/functions.h"
#include "runtime/openmp/taskgroup.h"
#include "runtime/openmp/team.h"
#include <string.h>

static void recycle(struct member *member, struct children *children)
{
    context_reset(&children->context);
    children->next = member->spare_children;
    member->spare_children = children;
}

static void retire(struct member *member, struct children *children)
{
    context_reap(&children->context);
    if (context_is_idle(&children->context)) {
        recycle(member, children);
        return;
    }
    children->next = NULL;
    *(member->oldest_orphans ? &member->newest_orphans->next : &member->oldest_orphans) = children;
    member->newest_orphans = children;
}

/* It looks at two orphans' contexts for each that may be added, so they cannot pile up. */
static struct children *children_take(struct member *member)
{
    struct children *children;
    for (int i = 0; i < 2 && (children = member->oldest_orphans); i++) {
        member->oldest_orphans = children->next;
        retire(member, children);
    }
    if ((children = member->spare_children)) {
        member->spare_children = children->next;
        return children;
    }
    children = openmp_allocate(_Alignof(struct children), sizeof *children);
    memset(children, 0, sizeof *children);
    context_init(&children->context);
    return children;
}

void children_open(struct omp_task *parent)
{
    struct children *children = parent->children = children_take(parent->member);
    children->context.depth = parent->depth;
    children->context.holders =
        (parent->outer ? parent->outer->context.holders : 0) | UINT64_C(1) << parent->member->worker->id % 64;
    children->awaited = AWAITS_SOME;
    store_release(&children->outer, parent->outer);
    store_release(&children->parent, parent->function);
}

void children_close(struct omp_task *parent)
{
    store_release(&parent->children->parent, NULL);
    retire(parent->member, parent->children);
}

static void list_free(struct children *list)
{
    for (struct children *children; (children = list); free(children)) {
        list = children->next;
        context_clear(&children->context);
    }
}

void children_free_all(struct member *member)
{
    if (member->implicit.children) member->implicit.children->next = NULL;
    list_free(member->spare_children);
    list_free(member->oldest_orphans);
    list_free(member->implicit.children);
}

/* Whether the parents in between are running, and are of a kind that waits. A context further out may be
 * recycled during the walk, but not before the parent inside it has ended, so each is checked again after. */
static bool descends_through_waiters(const struct children *inner, const struct children *waiting,
                                     int steps_left)
{
    const struct function *parent = load_acquire(&inner->parent);
    if (!parent || !load_relaxed(&parent->waits) || steps_left == 0) return false;
    const struct children *outer = load_acquire(&inner->outer);
    return outer && (outer == waiting || descends_through_waiters(outer, waiting, steps_left - 1)) &&
           load_acquire(&inner->parent);
}

/* A task that the wait does not need might spin until the waiter goes on. */
bool children_are_needed(const struct context *waiting, const struct task *task)
{
    enum { MOST_GENERATIONS = 256 };
    const struct children *own = children_of(waiting);
    if (own->awaited == AWAITS_GROUP) return taskgroup_holds(own->awaited_group, task_group(task));
    return own->awaited == AWAITS_CHILDREN && task->job.depth > waiting->depth &&
           descends_through_waiters(children_of(task->context), own, MOST_GENERATIONS);
}
