/* The start and end of parallel regions, and their barriers. libgomp does the work of both. */
#include "runtime/openmp/attendance.h"
#include "runtime/openmp/functions.h"
#include "runtime/openmp/team.h"
#include "runtime/trace/record.h"

struct parallel {
    const uintptr_t *reductions; /* libgomp looks for these in the first word of a region's data */
    outlined *fn;
    void *data;
    const struct libgomp *libgomp;
    bool has_place;
    struct standing before; /* without the place */
};

/* Tasks also run in the barrier that follows a region's function, so its threads keep their marks. Those that
 * libgomp keeps for this thread's next region must then have them taken off. */
static THREAD_LOCAL bool has_marked_threads;

static void bystander_main(void *data)
{
    const struct parallel *region = data;
    bystander_of = region->libgomp;
    region->fn(region->data);
}

/* The functions of regions that have had tasks. Only the thread that has the place uses it. */
static outlined **remembered(outlined *fn)
{
    static outlined *functions[256];
    return &functions[(uintptr_t)fn / 16 % array_length(functions)];
}

/* A cancelled team takes no summons, so each of its threads must come unasked. */
static void member_arrive(const struct libgomp *libgomp)
{
    if (has_produced || libgomp->may_cancel) attendance_arrive(libgomp);
}

static void member_main(void *data)
{
    const struct parallel *region = data;
    const struct libgomp *libgomp = region->libgomp;
    bystander_of = NULL;
    region->fn(region->data);
    member_arrive(libgomp);
}

/* The barrier keeps the tasks inside the implicit task that the trace shows as their parent. A thread that
 * has cancelled the region must come to no barrier. */
static void traced_body(void *data)
{
    const struct parallel *region = data;
    region->fn(region->data);
    TRACE(wait, TRACE_CALL_WAIT);
    member_arrive(region->libgomp);
    if (!team.may_cancel) {
        region->libgomp->GOMP_barrier();
    } else if (!team_is_cancelled()) {
        region->libgomp->GOMP_barrier_cancel();
    }
    TRACE(resume);
}

static void traced_main(void *data)
{
    struct parallel *region = data;
    bystander_of = NULL;
    struct omp_task *implicit = team_find_task(region->libgomp);
    if (implicit) {
        task_run_implicit(implicit, function_of(region->fn, FUNCTION_OF_REGION), traced_body, region);
    } else {
        region->fn(region->data);
    }
}

static bool is_observed(void)
{
    enum { UNKNOWN, NO, YES };
    static int answer;
    if (unlikely(answer == UNKNOWN)) {
        const char *trace = getenv("WEFT_TRACE");
        answer = trace && *trace ? YES : NO;
    }
    return answer == YES;
}

/* Replaces the function and its data by what the team's threads must run. */
ALWAYS_INLINE void region_begin(struct parallel *region, outlined **fn, void **data, unsigned threads,
                                const uintptr_t *reductions)
{
    const struct libgomp *libgomp = team_libgomp_of((const void *)*fn);
    *region = (struct parallel){reductions, *fn, *data, libgomp, .has_place = team_claim(libgomp)};
    if (likely(region->has_place) && reductions) team.reductions = reductions;
    if (unlikely(!region->has_place)) {
        region->before = team_step_aside(libgomp);
        has_marked_threads |= libgomp->omp_get_level() == 0;
        *fn = bystander_main;
    } else if (unlikely(is_observed()) &&
               team_prepare(threads ? (int)threads : libgomp->omp_get_max_threads())) {
        *fn = traced_main;
    } else if (*remembered(*fn) == *fn || has_marked_threads || libgomp->may_cancel) {
        *fn = member_main;
    } else {
        return;
    }
    *data = region;
}

ALWAYS_INLINE void region_end(const struct parallel *region)
{
    if (unlikely(!region->has_place)) {
        team_step_back(region->before);
        return;
    }
    TRACE(pass, TRACE_CALL_WAIT);
    if (team_release()) *remembered(region->fn) = region->fn;
}

#define RUN_REGION(name, ...)                             \
    struct parallel region;                               \
    region_begin(&region, &fn, &data, threads, NULL);     \
    region.libgomp->name(fn, data, threads, __VA_ARGS__); \
    region_end(&region)

void GOMP_parallel(REGION_PARAMETERS, unsigned flags)
{
    RUN_REGION(GOMP_parallel, flags);
}

void GOMP_parallel_sections(REGION_PARAMETERS, unsigned count, unsigned flags)
{
    RUN_REGION(GOMP_parallel_sections, count, flags);
}

#define CHUNKED_LOOP(kind)                                                                         \
    void GOMP_parallel_loop_##kind(REGION_PARAMETERS, long start, long end, long step, long chunk, \
                                   unsigned flags)                                                 \
    {                                                                                              \
        RUN_REGION(GOMP_parallel_loop_##kind, start, end, step, chunk, flags);                     \
    }
CHUNKED_LOOPS(CHUNKED_LOOP)

#define RUNTIME_LOOP(kind)                                                                             \
    void GOMP_parallel_loop_##kind(REGION_PARAMETERS, long start, long end, long step, unsigned flags) \
    {                                                                                                  \
        RUN_REGION(GOMP_parallel_loop_##kind, start, end, step, flags);                                \
    }
RUNTIME_LOOPS(RUNTIME_LOOP)

unsigned GOMP_parallel_reductions(REGION_PARAMETERS, unsigned flags)
{
    struct parallel region;
    region_begin(&region, &fn, &data, threads, *(uintptr_t **)data);
    unsigned size = region.libgomp->GOMP_parallel_reductions(fn, data, threads, flags);
    region_end(&region);
    return size;
}

/* ---- Barriers, which would hold without any of this ---- */

/* Returns whether a trace shows it as a wait. Unless `is_sure`, the call may prove to be no barrier. */
static NOINLINE bool barrier_enter(const struct libgomp *libgomp, bool is_sure)
{
    bool is_traced = trace_is_on && team_includes_caller(libgomp);
    if (is_traced) TRACE(wait, TRACE_CALL_WAIT);
    if (has_produced && is_sure) attendance_arrive(libgomp);
    return is_traced;
}

static void barrier_leave(const bool *is_traced)
{
    if (*is_traced) TRACE(resume);
}

#define RUN_BARRIER(name, is_sure, ...)                                                             \
    const struct libgomp *libgomp = CALLERS_LIBGOMP;                                                \
    if (likely(!trace_is_on && !has_produced)) return libgomp->name(__VA_ARGS__);                   \
    __attribute__((cleanup(barrier_leave))) const bool is_traced = barrier_enter(libgomp, is_sure); \
    return libgomp->name(__VA_ARGS__)

#define BARRIER(type, name)      \
    type name(void)              \
    {                            \
        RUN_BARRIER(name, true); \
    }

BARRIER(void, GOMP_barrier)
BARRIER(void, GOMP_loop_end)
BARRIER(void, GOMP_sections_end)
BARRIER(bool, GOMP_barrier_cancel)
BARRIER(bool, GOMP_loop_end_cancel)
BARRIER(bool, GOMP_sections_end_cancel)

/* The first thread goes straight on to the construct's body. */
void *GOMP_single_copy_start(void)
{
    RUN_BARRIER(GOMP_single_copy_start, false);
}

void GOMP_single_copy_end(void *data)
{
    RUN_BARRIER(GOMP_single_copy_end, true, data);
}
