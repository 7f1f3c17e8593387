#include "runtime/exec/borrowing.h"

#include "runtime/base/clock.h"
#include "runtime/exec/ready.h"
#include "runtime/exec/run.h"
#include "runtime/workers/lender.h"
#include <dlfcn.h>

/* About as long as libgomp would have the thread spin. */
enum { MOST_IDLE_NS = 10000000 };

static const struct lender *lender;
/* One loan at a time, so that the doze is its own. */
static atomic_bool is_borrowing;

void borrowing_setup(void)
{
    lender = engine.guests || engine.worker_count == 1 ? NULL : dlsym(RTLD_DEFAULT, LENDER_NAME);
    dlerror();
    store_relaxed(&is_borrowing, false);
}

/* Returns whether the thread should go on looking. */
static bool idle(const struct borrowing *borrowing, struct spin *spin)
{
    if (progress_pause(spin) < MOST_IDLE_NS) return !load_acquire(&borrowing->is_over);
    parking_end_doze();
    return false;
}

static struct task *search(const struct borrowing *borrowing, struct worker *worker)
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
    const struct borrowing *borrowing = data;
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
        borrowing->is_open = lender->begin(engine.worker_count, borrowed_main, borrowing);
        if (!borrowing->is_open) store_release(&is_borrowing, false);
    }
    if (borrowing->is_open) {
        parking_begin_doze();
    } else {
        parking_end_doze();
    }
}

void borrowing_end(struct borrowing *borrowing)
{
    if (likely(!borrowing->is_open)) return;
    store_release(&borrowing->is_over, true);
    lender->end();
    parking_wind_down_doze();
    store_release(&is_borrowing, false);
}
