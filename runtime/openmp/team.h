/* The one team that is being served, whose threads are the runtime's workers.
 *
 * The first region to start takes the place, and its threads run the program's function with nothing in
 * between. Every other region, nested or concurrent, marks its threads as bystanders, and their calls go to
 * libgomp. So a thread is in the served team if it is in any team, and has no mark. */
#ifndef WEFT_OPENMP_TEAM_H
#define WEFT_OPENMP_TEAM_H

#include "runtime/openmp/icvs.h"
#include "runtime/openmp/task.h"

/* Thread number i of the team, which has worker slot i. Only that thread uses it during a region. */
struct member {
    _Alignas(2 * CACHE_LINE) struct worker *worker;
    struct omp_task implicit;
    struct taskgroup *spare_groups;
    struct stack *spare_stack;
    struct children *spare_children;
    struct children *oldest_orphans, *newest_orphans;
    bool is_producer; /* its implicit task has queued tasks since it last came to a barrier */
    _Alignas(CACHE_LINE) atomic_size_t pushed, popped; /* jobs; others read these */
};

/* Decided at a region's first call that concerns tasks. */
enum service { SERVICE_UNDECIDED, SERVICE_GIVEN, SERVICE_DECLINED };

/* So that a region with no tasks moves no cache line, the later groups are written only to change them. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each group has lines of its own
struct team {
    _Alignas(2 * CACHE_LINE) atomic_bool is_taken;

    _Alignas(2 * CACHE_LINE) _Atomic enum service service;
    _Atomic uint64_t served; /* numbers the served regions from 1 */

    _Alignas(2 * CACHE_LINE) _Atomic(const struct libgomp *) libgomp;
    int size, max_priority;
    bool may_cancel;
    struct member *members;
    const uintptr_t *reductions; /* of the region itself */
};

extern INTERNAL struct team team;
/* NULL in an implicit task, and outside the served team. */
extern INTERNAL THREAD_LOCAL struct omp_task *current_task;
/* The mark: the copy of libgomp whose team this thread is in. */
extern INTERNAL THREAD_LOCAL const struct libgomp *bystander_of;

/* The last served region in which this thread has looked for its implicit task. */
struct membership {
    uint64_t region;
    struct omp_task *implicit;
};

extern INTERNAL THREAD_LOCAL struct membership last_membership;

/* Says why, if the environment asks for what OpenMP's tasks cannot have. */
void team_explain_settings(void);

/* Where a thread stood before it became a bystander. */
struct standing {
    struct omp_task *task;
    const struct libgomp *bystander_of;
};

static inline struct standing team_step_aside(const struct libgomp *libgomp)
{
    struct standing before = {current_task, bystander_of};
    current_task = NULL;
    bystander_of = libgomp;
    return before;
}

static inline void team_step_back(struct standing before)
{
    current_task = before.task;
    bystander_of = before.bystander_of;
}

/* For a thread that starts a region. Returns whether that has the place, until team_release. */
bool team_claim(const struct libgomp *libgomp);
/* Returns whether the region was served. */
bool team_release(void);
/* Between those, before the region starts: decides now, for a team of at most that size. */
bool team_prepare(int size);

/* Whether the caller is in the team that has the place. */
bool team_includes_caller(const struct libgomp *libgomp);

/* Where a call from that code goes if it is not served. */
ALWAYS_INLINE const struct libgomp *team_libgomp_of(const void *code)
{
    return libgomp_of(code) ?: bystander_of ?: load_relaxed(&team.libgomp);
}

struct omp_task *team_find_task(const struct libgomp *libgomp);

/* The task that a call is made in, or NULL if the call is for libgomp. */
ALWAYS_INLINE struct omp_task *team_task(const struct libgomp *libgomp)
{
    if (unlikely(libgomp != load_relaxed(&team.libgomp))) return NULL;
    if (likely(current_task)) return current_task;
    if (bystander_of) return NULL;
    return last_membership.region == load_relaxed(&team.served) ? last_membership.implicit
                                                                : team_find_task(libgomp);
}

/* For the body of an interposed call. */
#define CALLERS_LIBGOMP team_libgomp_of(__builtin_return_address(0))

static inline int team_clamp_priority(int priority)
{
    return priority < 0 ? 0 : priority < team.max_priority ? priority : team.max_priority;
}

ALWAYS_INLINE bool team_is_cancelled(void)
{
    return unlikely(team.may_cancel) &&
           load_relaxed(&team.libgomp)->GOMP_cancellation_point(GOMP_CANCEL_PARALLEL);
}

#endif
