/* The children of an OpenMP task.
 *
 * Such a task is complete when its body is, whatever its children do. So their context is not linked to its
 * record. If any are still live then, they become orphans, and the context is recycled some time after. */
#ifndef WEFT_OPENMP_CHILDREN_H
#define WEFT_OPENMP_CHILDREN_H

#include "runtime/exec/submit_context.h"
#include "runtime/openmp/task.h"

enum awaited { AWAITS_SOME, AWAITS_CHILDREN, AWAITS_GROUP };

/* Its memory stays of this type while the runtime is up, since other threads follow `outer` with no lock. */
struct children {
    struct context context;
    /* The context that holds the parent's record, or that of the nearest task that it runs inside. That lives
     * for as long as the parent runs. */
    _Alignas(CACHE_LINE) _Atomic(struct children *) outer;
    _Atomic(struct function *) parent; /* NULL once it has ended, and for an implicit task */

    /* The rest is for the parent's thread. */
    _Alignas(CACHE_LINE) enum awaited awaited;
    const struct taskgroup *awaited_group;
    struct children *next;
};

static inline struct children *children_of(const struct context *context)
{
    return container_of(context, struct children, context);
}

void children_open(struct omp_task *parent);
/* The parent's body has ended. */
void children_close(struct omp_task *parent);
/* All tasks are done. */
void children_free_all(struct member *member);

/* guests.is_needed */
bool children_are_needed(const struct context *waiting, const struct task *task);

#endif
