/* Cutting a taskloop into tasks, just as libgomp does. */
#include "runtime/openmp/lending.h"
#include "runtime/openmp/reductions.h"
#include "runtime/openmp/taskgroup.h"
#include "runtime/openmp/team.h"

/* The start of a taskloop's data. */
struct loop_data {
    ullong bounds[2];
    uintptr_t *reductions; /* only with GOMP_TASK_REDUCTION */
};

/* Counters of either sign, in arithmetic that wraps. */
struct loop {
    ullong start, end, step;
    bool is_empty, counts_up;
};

static ullong loop_length(const struct loop *loop)
{
    if (loop->is_empty) return 0;
    return loop->counts_up ? (loop->end - loop->start - 1) / loop->step + 1
                           : (loop->start - loop->end - 1) / -loop->step + 1;
}

/* `wanted` is a grain size, or a number of tasks, or 0. */
static void tasks_create(struct omp_task *creator, struct task_spec spec, const struct loop *loop,
                         unsigned flags, ullong wanted)
{
    ullong left = loop_length(loop), tasks = wanted ?: (ullong)team.size;
    bool has_exact_grain = (flags & GOMP_TASK_GRAINSIZE) && (flags & GOMP_TASK_STRICT);
    if (flags & GOMP_TASK_GRAINSIZE) tasks = left / (wanted ?: 1) ?: 1;
    ullong bounds[2] = {0, loop->start};
    spec.bounds = bounds;
    for (; left && !(team.may_cancel && taskgroup_is_cancelled(creator->group)); tasks--) {
        ullong length = has_exact_grain ? size_min(wanted ?: 1, left) : (left - 1) / tasks + 1;
        bounds[0] = bounds[1];
        bounds[1] += length * loop->step;
        left -= length;
        if (!spec.copy) memcpy(spec.data, bounds, sizeof bounds);
        task_create(creator, &spec);
    }
}

static void taskloop_run(struct omp_task *creator, struct task_spec spec, const struct loop *loop,
                         unsigned flags, ullong wanted)
{
    bool has_group = !(flags & GOMP_TASK_NOGROUP);
    uintptr_t *reductions = flags & GOMP_TASK_REDUCTION ? ((struct loop_data *)spec.data)->reductions : NULL;
    spec.is_undeferred = !(flags & GOMP_TASK_IF);
    spec.is_final = flags & GOMP_TASK_FINAL;
    spec.priority = team_clamp_priority(spec.priority);
    if (has_group) taskgroup_begin(creator);
    if (has_group && reductions) reductions_register(creator, reductions);
    tasks_create(creator, spec, loop, flags, wanted);
    if (has_group) taskgroup_end(creator);
}

#define TASKLOOP(name, type, is_up)                                                                      \
    void name(TASK_PARAMETERS, unsigned flags, unsigned long wanted, int priority, type start, type end, \
              type step)                                                                                 \
    {                                                                                                    \
        const struct libgomp *libgomp = CALLERS_LIBGOMP;                                                 \
        struct omp_task *creator = team_task(libgomp);                                                   \
        if (!creator && lending_isolates(libgomp)) flags &= ~(unsigned)GOMP_TASK_IF;                     \
        if (!creator)                                                                                    \
            return libgomp->name(fn, data, copy, size, alignment, flags, wanted, priority, start, end,   \
                                 step);                                                                  \
        bool counts_up = (is_up);                                                                        \
        taskloop_run(                                                                                    \
            creator,                                                                                     \
            (struct task_spec){fn, data, copy, (size_t)size, (size_t)alignment, .priority = priority},   \
            &(struct loop){(ullong)start, (ullong)end, (ullong)step,                                     \
                           counts_up ? start >= end : start <= end, counts_up},                          \
            flags, wanted);                                                                              \
    }

TASKLOOP(GOMP_taskloop, long, step > 0)
TASKLOOP(GOMP_taskloop_ull, ullong, flags &GOMP_TASK_UP)
