#include "runtime/exec/borrowing.h"

#include "runtime/base/clock.h"
#include "runtime/base/unwind.h"
#include "runtime/exec/ready.h"
#include "runtime/exec/run.h"
#include "runtime/workers/lender.h"
#include "runtime/workers/thread.h"
#include <dlfcn.h>

/* About as long as libgomp would have the thread spin. */
enum { MOST_IDLE_NS = 10000000 };

static const struct lender *lender;
static size_t worker_stack_bytes;
/* One loan at a time, so that the doze is its own. */
static atomic_bool is_borrowing;

void borrowing_setup(void)
{
    lender = engine.worker_count == 1 ? NULL : dlsym(RTLD_DEFAULT, LENDER_NAME);
    dlerror();
    worker_stack_bytes = thread_worker_stack_bytes();
    store_relaxed(&is_borrowing, false);
}

static void give_up(struct borrowing *borrowing)
{
    atomic_store(&borrowing->lacks_a_thread, true);
    parking_end_doze();
}

/* Returns whether the thread should go on looking. */
static bool idle(struct borrowing *borrowing, struct spin *spin)
{
    if (progress_pause(spin) < MOST_IDLE_NS) return !load_acquire(&borrowing->is_over);
    give_up(borrowing);
    return false;
}

static struct task *search(struct borrowing *borrowing, struct worker *worker)
{
    struct task *task;
    parking_begin_search();
    TRACE(state, TRACE_STATE_SEARCHING, worker->id);
    for (struct spin spin = {0}; !(task = ready_take(worker, NULL)) && idle(borrowing, &spin);) continue;
    /* Whoever queued work meanwhile has counted on this search. */
    if (parking_end_search()) wakeup_for_any_work();
    return task;
}

static void borrowed_main(void *data)
{
    struct borrowing *borrowing = data;
    /* The main thread's stack is a few pages short of the limit that sizes the others'. */
    if (thread_stack_bytes() < borrowing->stack_bytes - borrowing->stack_bytes / 16)
        return give_up(borrowing);
    NO_CANCELLATION; /* so that no task can end the thread */
    struct sleeper *sleeper;
    for (struct spin spin = {0}; !(sleeper = parking_borrow());)
        if (!idle(borrowing, &spin)) return;
    struct worker *worker = container_of(sleeper, struct worker, sleeper);
    float_mode mode = float_mode_save();
    for (struct task *task; !load_acquire(&borrowing->is_over) && (task = search(borrowing, worker));) {
        while (task && !load_relaxed(&borrowing->is_over)) {
            task = run_queued(worker, task);
            progress_tick();
            if (!task) task = ready_take(worker, NULL);
        }
        if (task) ready_push(task, worker);
    }
    TRACE(state, TRACE_STATE_SLEEPING, worker->id);
    float_mode_set(mode);
    parking_give_back(sleeper);
    wakeup_for_slot();
}

void borrowing_begin(struct borrowing *borrowing, bool takes_any)
{
    if (likely(!lender)) return;
    if (takes_any && !atomic_exchange(&is_borrowing, true)) {
        borrowing->stack_bytes = size_min(thread_stack_bytes(), worker_stack_bytes);
        borrowing->is_open = lender->begin(engine.worker_count, borrowed_main, borrowing);
        if (!borrowing->is_open) store_release(&is_borrowing, false);
    }
    if (borrowing->is_open) parking_begin_doze();
    if (!borrowing->is_open || atomic_load(&borrowing->lacks_a_thread)) parking_end_doze();
}

void borrowing_end(struct borrowing *borrowing)
{
    if (likely(!borrowing->is_open)) return;
    parking_wind_down_doze(); /* first, for a task that is still running may need the workers */
    store_release(&borrowing->is_over, true);
    lender->end();
    store_release(&is_borrowing, false);
}
