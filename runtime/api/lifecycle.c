#include "runtime/api/lifecycle.h"

#include "runtime/api/graphs.h"
#include "runtime/api/machine.h"
#include "runtime/api/queries.h"
#include "runtime/api/release.h"
#include "runtime/api/stats.h"
#include "runtime/base/clock.h"
#include "runtime/base/error.h"
#include "runtime/deferred/progress.h"
#include "runtime/exec/pool.h"
#include "runtime/exec/run.h"
#include "runtime/graph/failure.h"
#include "runtime/graph/reduction.h"
#include "runtime/memory/directory.h"
#include "runtime/model/costs.h"
#include "runtime/offload/device_set.h"
#include "runtime/recorded/repetition.h"
#include "runtime/wait/await.h"
#include <string.h>
#include <time.h>

atomic_bool runtime_is_up;

static bool process_is_set_up, left_at_fork;

/* Stands for threads that cannot be told of their own failures, so that any thread's wait is. */
static struct submitter nobody;
static _Atomic(struct failure *) owed;
static atomic_bool owed_unknown;

int runtime_owe_failure(int status)
{
    if (current_frame) {
        if (!current_frame->worker) failure_set(current_frame->task, status);
        return status; /* the frame is broken, and fails when it ends */
    }
    struct failure *failure = failure_create(status), *none = NULL;
    if (!failure) atomic_store(&owed_unknown, true);
    if (!atomic_compare_exchange_strong(&owed, &none, failure)) free(failure);
    return status;
}

bool runtime_owes_failure(void)
{
    return load_relaxed(&owed) || load_relaxed(&owed_unknown);
}

static void post_owed_failure(struct submit_context *here)
{
    struct failure *failure = atomic_exchange(&owed, NULL);
    if (!atomic_exchange(&owed_unknown, false) && !failure) return;
    submit_context_lock(here);
    failure_post(&nobody, failure);
    submit_context_unlock(here);
}

/* Held during a start, which takes locks inside hwloc that a forked child could never release. */
static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
static THREAD_LOCAL bool fork_holds_starting;
static bool forked_during_start;

/* The wait has a limit because glibc before 2.36 blocks dlclose during a fork, and hwloc calls dlclose. */
static void before_fork(void)
{
    enum { PATIENCE_SECONDS = 10 };
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += PATIENCE_SECONDS;
    fork_holds_starting = pthread_mutex_timedlock(&starting, &deadline) == 0;
}

static void after_fork_in_parent(void)
{
    if (fork_holds_starting) pthread_mutex_unlock(&starting);
}

/* The other threads are gone, and may have left anything half done, so it is all abandoned unread. */
static void after_fork_in_child(void)
{
    after_fork_in_parent();
    forked_during_start |= !fork_holds_starting;
    pthread_mutex_init(&starting, NULL);
    users_after_fork();
    if (!process_is_set_up) return;
    if (load_relaxed(&runtime_is_up))
        left_at_fork = !context_is_idle(&top.context) || top.slot_holder ||
                       context_needs(&top.context, ATTENTION_FAILURES) || !directory_is_empty();
    store_relaxed(&runtime_is_up, false);
    current_frame = NULL;
    releases_abandon();
    trace_abandon();
    kernels_abandon();
    device_set_abandon();
    top_setup();
    fence_setup();
}

static bool forks_are_handled;

/* As the library loads, so that no thread can hold a lock at a fork that goes unnoticed. */
__attribute__((constructor(101))) static void handle_forks(void)
{
    if (!forks_are_handled)
        forks_are_handled = pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) == 0;
}

static int set_up_process(void)
{
    if (forked_during_start)
        return error_set(WEFT_ESYSTEM, "the process forked while Weft was starting, so it cannot start here");
    if (process_is_set_up) return 0;
    int status = top_setup();
    if (status) return status;
    handle_forks();
    if (!forks_are_handled) return error_no_memory();
    unwind_before_catch = run_await_unwinding;
    engine.up = (struct upcalls){await_children,         device_set_wake,     progress_post, progress_step,
                                 progress_pause_polling, repetition_end_step, record_abandon};
    submitter_init(&nobody, &top.context);
    nobody.gone = true;
    fence_setup();
    clock_calibrate();
    process_is_set_up = true;
    return 0;
}

static int start_parts(const weft_config *config, bool keep_settings)
{
    int status = set_up_process();
    if (status == 0 && !keep_settings) status = settings_read(&engine.settings, config);
    if (engine.guests) engine.settings.stall_ns = engine.settings.stall_signal = 0;
    if (status || (status = watch_setup(&engine.settings))) return status;
    if (engine.settings.trace[0])
        trace_start(engine.settings.trace, time_base ? TRACE_VIRTUAL_TIME : TRACE_REAL_TIME);
    progress_setup();
    if ((status = pool_start(queries_machine))) {
        trace_stop();
        watch_stop();
        return status;
    }
    if (watch_is_on) context_alert(&top.context, ATTENTION_WATCHED);
    TRACE(engine);
    costs_start(engine.settings.cache, engine.worker_count);
    costs_name_place(WEFT_HOST, *engine.topology.processor ? engine.topology.processor : "CPU");
    device_set_setup();
    reductions_setup(engine.worker_count);
    kernels_start(engine.settings.stats ? (size_t)engine.worker_count + WEFT_MAX_DEVICES : 0);
    if ((status = kernel_register(&reduction_combiner))) {
        pool_stop();
        watch_stop();
        trace_stop();
        kernels_stop();
        return status;
    }
    if (left_at_fork)
        runtime_owe_failure(
            error_set(WEFT_ESYSTEM, "the process forked with work outstanding, which stayed in the parent"));
    left_at_fork = false;
    store_release(&runtime_is_up, true);
    return 0;
}

int runtime_start(const weft_config *config, bool keep_settings)
{
    pthread_mutex_lock(&starting);
    int status = start_parts(config, keep_settings);
    pthread_mutex_unlock(&starting);
    return status;
}

int submit_context_open_slowly(struct submit_context *here)
{
    struct frame *frame = current_frame;
    if (frame) {
        if (!frame->worker)
            return error_set(WEFT_EINVAL, "an .enqueue function cannot submit tasks or wait for them");
        if (!frame_open_children(frame)) return error_no_memory();
        *here = submit_context_in(frame);
        return 0;
    }
    int status = runtime_ensure();
    if (status) return status;
    if (!current_caller && !caller_attach()) return error_no_memory();
    *here = submit_context_at_top(current_caller);
    return 0;
}

void runtime_collect_owed(struct submit_context *here)
{
    if (unlikely(runtime_owes_failure())) post_owed_failure(here);
}

int runtime_stop(int status)
{
    struct submit_context here = submit_context_at_top(current_caller);
    releases_carry_out(releases_postponed());
    store_relaxed(&runtime_is_up, false);
    if (engine.settings.stats) stats_print();
    progress_stop();
    pool_dismiss();
    device_set_stop();
    pool_stop();
    watch_stop();
    trace_stop();
    costs_stop();
    kernels_stop();

    submit_context_lock(&here);
    char *first = status ? strdup(weft_error()) : NULL;
    int left = failure_clear(&top.context);
    if (first) error_describe("%s", first);
    free(first);
    context_clear(&top.context);
    submit_context_unlock(&here);
    return status ? status : left;
}

/* Of the runtime's own tasks, only messages, checkpoints and graphs' runs make anything that could be missed.
 */
static bool would_be_missed(const struct task *task)
{
    return !task_is_join(task) && (!kernel_is_internal(task->kernel) || load_relaxed(&task->defers) ||
                                   task->accesses == &footprint_access);
}

static void log_unfinished_tasks(void)
{
    struct caller *caller = current_caller ? current_caller : &top.spare;
    /* A signal handler may call exit at any point. */
    if (load_relaxed(&caller->inside) || caller->locked || pthread_mutex_trylock(&top.spare_mutex) != 0)
        return;
    guard_enter(caller);
    const weft_kernel *first = top.unrecorded ? top.unrecorded->kernel : NULL;
    size_t count = first != NULL;
    for (size_t i = top.context.reaped; i < top.context.issued.count; i++) {
        task_ref ref = top.context.issued.at[i];
        struct task *task = context_task(&top.context, ref);
        if (task_is_live(task, ref) && would_be_missed(task) && count++ == 0) first = task->kernel;
    }
    guard_leave(caller);
    pthread_mutex_unlock(&top.spare_mutex);
    if (count)
        error_log("the program is exiting with %zu unfinished task%s, the first of kernel \"%s\"; weft_wait "
                  "would finish %s",
                  count, count == 1 ? "" : "s", first->name ? first->name : "(unnamed)",
                  count == 1 ? "it" : "them");
}

/* Runs after the program's own exit handlers, which may still wait. Tasks are not waited for here:
 * their memory may be gone, and drivers need not work any more. */
__attribute__((destructor)) static void at_exit(void)
{
    SHIELD(SHIELD_ALL);
    if (!load_acquire(&runtime_is_up)) return;
    NO_CANCELLATION;
    log_unfinished_tasks();
    if (current_caller && current_caller->submitter.recording)
        error_log("the program is exiting after weft_graph_begin, with no weft_graph_end");
    if (engine.settings.stats) stats_print();
    trace_finish();
    costs_save();
}

int weft_worker_count(void)
{
    return runtime_ensure() == 0 ? engine.worker_count : 0;
}

int weft_worker_id(void)
{
    if (!current_frame || !current_frame->worker) return 0;
    /* Tasks that share an id never overlap, so data kept for each needs no lock. */
    if (unlikely(sanitizer_is_present)) sanitizer_hold(current_frame->worker);
    return current_frame->worker->id;
}

int weft_device_count(void)
{
    SHIELD(SHIELD_ALL);
    int count = runtime_ensure() == 0 ? device_set_start() : 0;
    return count > 0 ? count : 0;
}
