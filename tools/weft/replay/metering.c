#include "tools/weft/replay/metering.h"

#include "devices/simulated/timeline.h"
#include "runtime/api/queries.h"
#include "runtime/builtins.h"
#include "runtime/exec/engine.h"
#include "scheduler/queues/planner.h"
#include <err.h>
#include <math.h>

/* A look at where a job's data is costs as much as this many other questions. */
enum { QUESTIONS_PER_LOOK = 15 };

static struct {
    weft_policy policy; /* these two are the real ones */
    weft_machine queries;
    int64_t decision_ns, planning_ns, question_ns;
    bool is_plugin;
    int64_t lock_free_at; /* the lock serves calls in the order in which they were made */
} meter;

static _Thread_local struct {
    int64_t private_ns, locked_ns;
    int64_t unlocks_at;
} debt;

/* A plug-in's locks cannot be seen, so it is taken to have one around all its work. */
static void charge(int64_t ns, bool is_locked)
{
    if (is_locked || meter.is_plugin) {
        debt.unlocks_at = meter.lock_free_at = MAX(meter.lock_free_at, timeline_now()) + ns;
        debt.locked_ns += ns;
    } else {
        debt.private_ns += ns;
    }
}

int64_t metering_settle(void)
{
    int64_t owed = debt.private_ns + debt.locked_ns,
            ns = debt.private_ns + MAX(debt.unlocks_at - timeline_now(), 0);
    debt.private_ns = debt.locked_ns = debt.unlocks_at = 0;
    timeline_spend(ns);
    return owed;
}

/* ---- The policy's questions ---- */

/* One thread runs at a time, and none passes the baton with a lock, so the holder is the caller. */
static bool holds_ready_list(void)
{
    struct planner *planner = engine.policy_state;
    return meter.policy.finished == planner_finished && atomic_load(&planner->list.lock);
}

static void questions_charge(int count)
{
    charge(count * meter.question_ns, holds_ready_list());
}

static bool metered_timing(const weft_job *job, int place, unsigned version, weft_timing *timing)
{
    bool exists = meter.queries.timing(job, place, version, timing);
    questions_charge(exists);
    return exists;
}

static weft_job *metered_successor(const weft_job *job, weft_cursor *cursor)
{
    questions_charge(1);
    return meter.queries.successor(job, cursor);
}

static weft_block metered_block(const weft_job *job)
{
    questions_charge(1);
    return meter.queries.block(job);
}

static size_t metered_spans(const weft_job *job, weft_span *spans, size_t capacity)
{
    questions_charge(1);
    return meter.queries.spans(job, spans, capacity);
}

static int metered_needs(const weft_job *job, weft_need *needs)
{
    int looks = meter.queries.needs(job, needs);
    questions_charge(looks * QUESTIONS_PER_LOOK);
    return looks;
}

/* ---- The policy's answers ---- */

/* One charge covers a job's push and its end too. A followed job is in a plan that all processors share.
 * `job` may be NULL. */
static weft_job *answer_pay(weft_job *job)
{
    if (job) charge(job->followed ? meter.planning_ns : meter.decision_ns, job->followed);
    metering_settle();
    return job;
}

static weft_job *metered_pop(void *state, int worker, const weft_filter *filter)
{
    return answer_pay(meter.policy.pop(state, worker, filter));
}

static weft_job *metered_pop_device(void *state, int device, unsigned in_flight)
{
    return answer_pay(meter.policy.pop_device(state, device, in_flight));
}

static bool metered_chains(void *state, weft_job *job, int device, unsigned in_flight)
{
    return answer_pay(meter.policy.chains(state, job, device, in_flight) ? job : NULL) != NULL;
}

void metering_start(const struct machine *machine)
{
    meter = (__typeof__(meter)){engine.policy,
                                queries_machine(),
                                llround(machine->decision_ns),
                                llround(machine->planning_ns),
                                llround(machine->question_ns),
                                .is_plugin = true};
    for (const weft_policy *const *policy = builtin_policies; *policy; policy++)
        meter.is_plugin &= *policy != engine.settings.policy;

    engine.policy.pop = metered_pop;
    engine.policy.pop_device = metered_pop_device;
    if (meter.policy.chains) engine.policy.chains = metered_chains;

    weft_machine queries = meter.queries;
    queries.timing = metered_timing;
    queries.successor = metered_successor;
    queries.block = metered_block;
    queries.spans = metered_spans;
    queries.needs = metered_needs;
    /* A policy copies the queries when it is created. It holds no job yet, and no thread is inside it. */
    meter.policy.destroy(engine.policy_state);
    engine.policy_state = meter.policy.create(&queries);
    if (!engine.policy_state) errx(1, "out of memory");
}
