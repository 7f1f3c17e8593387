#include "runtime/api/users.h"

#include "runtime/api/graphs.h"
#include "runtime/api/wait.h"
#include "runtime/base/error.h"
#include "runtime/graph/failure.h"
#include "runtime/workers/thread.h"
#include <sys/syscall.h>
#include <unistd.h>

THREAD_LOCAL bool runtime_is_held;

/* The lock is also held for each start and stop. */
static struct {
    pthread_mutex_t lock;
    unsigned inits, holders; /* calls of weft_init that are still open, and threads that hold the runtime */
    bool started_on_use;     /* which counts as one more weft_init, of no thread in particular */
    atomic_bool main_has_ended;
} users = {.lock = PTHREAD_MUTEX_INITIALIZER};

static THREAD_LOCAL struct {
    unsigned inits, inits_at_hold;
    unsigned task_inits;    /* by tasks on this thread, and not among `inits` */
    uint64_t order_at_init; /* of the next task, at the latest weft_init */
} own;

static pthread_key_t end_key;
static bool have_end_key;

static bool hook_thread_end(void)
{
    return !have_end_key || thread_is_the_runtimes || pthread_setspecific(end_key, &users) == 0;
}

/* The functions from here to stop_if_unused need the lock. */

static bool is_wanted(void)
{
    return users.inits || users.started_on_use;
}

/* A forked child, say, starts again with the settings that its users were given. */
static int start(const weft_config *config)
{
    return load_relaxed(&runtime_is_up) ? 0 : runtime_start(config, is_wanted());
}

static void take_hold(void)
{
    users.holders++;
    runtime_is_held = true;
    own.inits_at_hold = own.inits;
}

static void drop_hold(void)
{
    users.holders -= runtime_is_held;
    runtime_is_held = false;
}

/* Whether the top level is idle, and needs none of that attention. */
static bool is_at_rest(unsigned attention)
{
    struct submit_context here = submit_context_at_top(current_caller);
    submit_context_lock(&here);
    bool at_rest = context_is_idle(&top.context) && !context_needs(&top.context, attention);
    submit_context_unlock(&here);
    return at_rest;
}

static bool may_stop(void)
{
    return load_relaxed(&runtime_is_up) && users.holders == 0 && (!is_wanted() || users.main_has_ended) &&
           (current_caller || caller_attach());
}

/* Threads may have come and gone since the caller's wait, and left tasks. */
static int stop_if_unused(int status)
{
    while (may_stop()) {
        if (is_at_rest(ATTENTION_DEVICES)) return runtime_stop(status);
        pthread_mutex_unlock(&users.lock);
        int later = wait_for_all(SETTLE_NONE);
        if (later) status = later;
        pthread_mutex_lock(&users.lock);
        drop_hold();
    }
    return status;
}

bool runtime_is_joining_caller(void)
{
    return thread_is_the_runtimes && !load_relaxed(&runtime_is_up);
}

static int refuse_while_stopping(void)
{
    return error_set(WEFT_EINVAL, "a worker called Weft as it ended, while the runtime was stopping");
}

int runtime_hold(void)
{
    if (thread_is_the_runtimes) return runtime_is_joining_caller() ? refuse_while_stopping() : 0;
    WATCH_CALL;
    NO_CANCELLATION;
    pthread_mutex_lock(&users.lock);
    bool starts = !load_relaxed(&runtime_is_up) && !is_wanted();
    int status = hook_thread_end() ? start(NULL) : error_no_memory();
    if (status == 0) {
        users.started_on_use |= starts;
        take_hold();
    }
    pthread_mutex_unlock(&users.lock);
    return status;
}

bool runtime_hold_if_up(void)
{
    pthread_mutex_lock(&users.lock);
    if (load_relaxed(&runtime_is_up)) take_hold();
    pthread_mutex_unlock(&users.lock);
    return runtime_is_held;
}

void runtime_let_go(void)
{
    pthread_mutex_lock(&users.lock);
    drop_hold();
    pthread_mutex_unlock(&users.lock);
}

/* The failures of tasks from before here are not for the matching weft_shutdown to clear. */
static void note_order_at_init(void)
{
    own.order_at_init = SETTLE_ALL;
    if (!load_relaxed(&runtime_is_up) || !(current_caller || caller_attach())) return;
    struct submit_context here = submit_context_at_top(current_caller);
    submit_context_lock(&here);
    own.order_at_init = ++top.context.next_order;
    submit_context_unlock(&here);
}

int weft_init(const weft_config *config)
{
    if (runtime_is_joining_caller()) return refuse_while_stopping();
    WATCH_CALL;
    NO_CANCELLATION;
    pthread_mutex_lock(&users.lock);
    /* Threads that kept it up through the last weft_shutdown may have ended since. */
    if (!current_frame && !is_wanted() && may_stop() && is_at_rest(ATTENTION_DEVICES | ATTENTION_FAILURES))
        runtime_stop(0);
    int status = hook_thread_end() ? 0 : error_no_memory();
    if (status == 0 && !current_frame) note_order_at_init();
    if (status == 0 && (status = start(config)) == 0) {
        users.inits++;
        ++*(current_frame ? &own.task_inits : &own.inits);
    }
    pthread_mutex_unlock(&users.lock);
    if (status) error_log("%s", weft_error());
    return status;
}

/* Under the lock. A shutdown ends this thread's latest weft_init, or else its use, or else another's
 * weft_init. */
static void end_one_use(bool was_held)
{
    if (own.inits == 0 && users.started_on_use) {
        users.started_on_use = false;
    } else if (own.inits || !was_held) {
        users.inits -= users.inits > 0;
    }
    if (own.inits <= own.inits_at_hold) drop_hold();
    own.inits -= own.inits > 0;
}

static int shut_down_in_task(void)
{
    int status = weft_wait();
    pthread_mutex_lock(&users.lock);
    if (own.task_inits || users.inits + users.started_on_use > 1) {
        own.task_inits -= own.task_inits > 0;
        users.inits -= users.inits > 0;
    } else {
        status = error_set(WEFT_EINVAL, "a task cannot shut down the runtime that is running it");
    }
    pthread_mutex_unlock(&users.lock);
    return status;
}

int weft_shutdown(void)
{
    WATCH_CALL;
    NO_CANCELLATION;
    if (runtime_is_joining_caller()) return 0;
    if (record_forbid("weft_shutdown")) return WEFT_EINVAL;
    if (current_frame || thread_is_the_runtimes) return shut_down_in_task();
    pthread_mutex_lock(&users.lock);
    bool unused = !load_relaxed(&runtime_is_up) && !is_wanted() && !runtime_owes_failure();
    pthread_mutex_unlock(&users.lock);
    if (unused) return 0;

    bool was_held = runtime_is_held;
    int status = wait_for_all(own.inits ? own.order_at_init : SETTLE_ALL);
    pthread_mutex_lock(&users.lock);
    end_one_use(was_held);
    status = stop_if_unused(status);
    pthread_mutex_unlock(&users.lock);
    return status;
}

/* After pthread_exit in main, the process lasts as long as any thread does. So the workers must go with the
 * last thread that needs them. */
static void end_thread(void *unused)
{
    (void)unused;
    if (syscall(SYS_gettid) == getpid()) users.main_has_ended = true;
    if (!runtime_is_held && !users.main_has_ended) return;
    WATCH_CALL;
    NO_CANCELLATION;
    pthread_mutex_lock(&users.lock);
    drop_hold();
    int status = users.main_has_ended ? stop_if_unused(0) : 0;
    if (status) runtime_owe_failure(status);
    pthread_mutex_unlock(&users.lock);
}

/* The main thread may end without ever having called Weft. */
__attribute__((constructor)) static void watch_thread_ends(void)
{
    have_end_key = pthread_key_create(&end_key, end_thread) == 0;
    hook_thread_end();
}

void users_after_fork(void)
{
    pthread_mutex_init(&users.lock, NULL);
    users.started_on_use |= users.holders && !users.inits;
    users.holders = 0;
    users.main_has_ended = false;
    runtime_is_held = thread_is_the_runtimes = false;
    hook_thread_end();
}
