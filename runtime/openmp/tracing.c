#include "runtime/openmp/tracing.h"

#include "runtime/openmp/functions.h"
#include "runtime/openmp/objects.h"
#include "runtime/openmp/taskgroup.h"
#include "runtime/openmp/team.h"
#include "runtime/trace/record.h"

/* A round is the parts between two barriers. Those barriers order the writers of the stream. */
static struct {
    struct trace_stream *stream;
    const weft_kernel *kernel; /* NULL unless a traced region runs */
    uint64_t start;
    trace_task_id first_part;
    _Atomic uint64_t rounds; /* that a thread has begun */
} region;

static struct object own_code;

static THREAD_LOCAL uint64_t own_round;
static THREAD_LOCAL bool is_in_part;

static void process_begin(void)
{
    region.stream = NULL;
    region.kernel = NULL;
    trace_mark_origin();
}

/* The runtime starts with the first region, but the code before that belongs to the run. */
__attribute__((constructor)) static void tracing_setup(void)
{
    process_begin();
    pthread_atfork(NULL, NULL, process_begin);
}

void tracing_begin_region(outlined *fn)
{
    if (!trace_is_on || !(region.stream || (region.stream = trace_stream_open()))) return;
    if (!own_code.path) own_code = object_holding((const void *)tracing_begin_region);
    region.kernel = &function_of(fn, FUNCTION_OF_REGION)->kernel;
    region.first_part = trace_next_task(region.stream);
    store_relaxed(&region.rounds, 0);
    region.start = clock_ticks();
}

void tracing_end_region(void)
{
    if (region.kernel && load_relaxed(&region.rounds)) {
        uint64_t now = clock_ticks();
        TRACE_AT(now, state, TRACE_STATE_NONE, 0);
        trace_resume(region.stream, now);
    }
    region.kernel = NULL;
}

/* A region whose last call is a barrier returns from that straight to this library. */
static const weft_kernel *kernel_after(const char *return_address)
{
    if (!return_address || (uintptr_t)return_address - own_code.start < own_code.end - own_code.start)
        return region.kernel;
    return &function_of((outlined *)(return_address - 1), FUNCTION_OF_BARRIER)->kernel;
}

static void round_submit(const void *return_address, int size)
{
    uint64_t time = return_address ? clock_ticks() : region.start;
    const weft_kernel *kernel = kernel_after(return_address);
    if (return_address) trace_resume(region.stream, time);
    for (int i = 0; i < size; i++) trace_submit(region.stream, time, kernel, NULL, 0, WEFT_PLACE_CPU, 0);
    trace_wait(region.stream, time, TRACE_CALL_WAIT);
}

/* A taskgroup may span a barrier, but a scope cannot span two tasks. So each part has its own. */
static void trace_open_taskgroups(enum trace_call call)
{
    const struct omp_task *implicit = &team.members[team.libgomp->omp_get_thread_num()].implicit;
    for (const struct taskgroup *group = implicit->group; group; group = group->outer) TRACE(pass, call);
}

/* Each thread can work out the id of its part, so none waits for the one that submits it. The first round
 * has no barrier to return from. */
static void part_begin(uint64_t round, const void *return_address)
{
    int thread = team.libgomp->omp_get_thread_num(), size = team.libgomp->omp_get_num_threads();
    uint64_t expected = round;
    if (load_relaxed(&region.rounds) == round &&
        atomic_compare_exchange_strong(&region.rounds, &expected, round + 1))
        round_submit(return_address, size);
    own_round = round;
    is_in_part = true;
    TRACE(begin, region.first_part + round * (uint64_t)size + (uint64_t)thread, thread,
          WEFT_REASON_ONLY_PLACE);
    trace_open_taskgroups(TRACE_CALL_SCOPE_BEGIN);
}

void tracing_begin_first_part(void)
{
    if (region.kernel) part_begin(0, NULL);
}

void tracing_begin_next_part(const void *return_address)
{
    part_begin(own_round + 1, return_address);
}

static void trace_idleness(void)
{
    TRACE(state, TRACE_STATE_SLEEPING, team.libgomp->omp_get_thread_num());
}

bool tracing_end_part(void)
{
    if (!is_in_part) return false;
    is_in_part = false;
    trace_open_taskgroups(TRACE_CALL_SCOPE_END);
    TRACE(end);
    trace_idleness();
    return true;
}

bool tracing_pause_part(void)
{
    if (!is_in_part) return false;
    TRACE(wait, TRACE_CALL_WAIT);
    trace_idleness();
    return true;
}
