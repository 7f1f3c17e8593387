#include "runtime/openmp/attendance.h"

#include "runtime/exec/ready.h"
#include "runtime/exec/run.h"

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each group has lines of its own
static struct {
    _Alignas(2 * CACHE_LINE) atomic_int summoned; /* summonses that no thread has taken yet */
    atomic_int present;                           /* threads that are inside one */
    atomic_int producers;

    _Alignas(2 * CACHE_LINE) atomic_size_t holds;
    atomic_size_t pushed_from_outside;
    pthread_mutex_t lock;       /* for `alarm`, and for the slots that have no thread */
    uintptr_t alarm;            /* an event of libgomp's, which summons threads when it is fulfilled */
    atomic_int alarm_summonses; /* that no thread has taken yet */

    _Alignas(2 * CACHE_LINE) void (*push)(void *state, weft_job *job, int worker);
    weft_job *(*pop)(void *state, int worker, const weft_filter *filter);
} attendance;

THREAD_LOCAL bool has_produced;

/* ---- Counting jobs, since a policy may keep one for a worker that is not here ---- */

static void count_up(atomic_size_t *own)
{
    store_release(own, load_relaxed(own) + 1);
}

static void counted_push(void *state, weft_job *job, int worker)
{
    if (likely(worker != WEFT_NO_WORKER)) {
        count_up(&team.members[worker].pushed);
    } else {
        attendance.pushed_from_outside++;
    }
    attendance.push(state, job, worker);
}

static weft_job *counted_pop(void *state, int worker, const weft_filter *filter)
{
    weft_job *job = attendance.pop(state, worker, filter);
    if (job) count_up(&team.members[worker].popped);
    return job;
}

/* Each pop that is counted comes after its push, so no job that is queued all the while is missed. */
size_t attendance_count_queued(void)
{
    size_t balance = 0;
    for (int i = 0; i < engine.worker_count; i++) balance -= team.members[i].popped;
    for (int i = 0; i < engine.worker_count; i++) balance += team.members[i].pushed;
    return balance + attendance.pushed_from_outside;
}

static bool jobs_are_queued(void)
{
    return attendance_count_queued() != 0;
}

static struct task *take_for_empty_slot(void)
{
    struct task *task = NULL;
    pthread_mutex_lock(&attendance.lock);
    for (int i = team.size; i < engine.worker_count && !task; i++)
        task = ready_take(&engine.workers[i], NULL);
    pthread_mutex_unlock(&attendance.lock);
    return task;
}

void attendance_setup(void)
{
    attendance = (__typeof__(attendance)){
        .lock = PTHREAD_MUTEX_INITIALIZER, .push = engine.policy.push, .pop = engine.policy.pop};
    engine.policy.push = counted_push;
    engine.policy.pop = counted_pop;
}

/* ---- Summonses ---- */

enum reason { COMES_UNASKED, COMES_SUMMONED, COMES_AT_ALARM };

static void attend(void *reason);

/* A cancelled team discards its queued tasks, but not those that were made by a function. */
static void word_copy(void *to, void *from)
{
    *(uintptr_t *)to = *(uintptr_t *)from;
}

static void libgomp_task(outlined *fn, uintptr_t word, unsigned flags, void **depend, uintptr_t *event)
{
    team.libgomp->GOMP_task(fn, &word, word_copy, sizeof word, sizeof word, true, flags, depend, 0, event);
}

/* Brings the waiting summonses up to that many, if there are threads for them. */
static void summon_up_to(int most)
{
    for (int summoned = attendance.summoned; summoned < most && summoned + attendance.present < team.size;)
        if (atomic_compare_exchange_weak(&attendance.summoned, &summoned, summoned + 1)) {
            libgomp_task(attend, COMES_SUMMONED, 0, NULL, NULL);
            summoned++;
        }
}

void attendance_summon(void)
{
    if (attendance.summoned == 0 && attendance.present < team.size && team_includes_caller(team.libgomp))
        summon_up_to(1);
}

void attendance_add_producer(struct member *member)
{
    has_produced = true;
    member->is_producer = true;
    attendance.producers++;
}

static void remove_producer(struct member *member)
{
    if (member->is_producer) attendance.producers--;
    member->is_producer = false;
    member->implicit.burst = member->implicit.room = 0;
}

void attendance_end_region(void)
{
    for (int i = 0; i < team.size && load_relaxed(&attendance.producers); i++)
        remove_producer(&team.members[i]);
    if (load_relaxed(&attendance.summoned)) store_relaxed(&attendance.summoned, 0);
    if (unlikely(team.may_cancel)) attendance.alarm_summonses = 0;
}

/* ---- Holds ---- */

static void do_nothing(void *unused)
{
    (void)unused;
}

/* A thread outside the team cannot summon, and one inside must not stay: it may be the one that is to release
 * the hold. So a detached task of libgomp's holds the barrier, with summonses behind it. GCC 12's libgomp
 * wakes no thread for a single one. Whoever takes the last of them sets the next alarm, so they cannot pile
 * up until libgomp runs its tasks at once. */
static void alarm_create(void *unused)
{
    enum { SUMMONSES = 2 };
    void *writes[] = {(void *)1, (void *)1, &attendance.alarm},
         *reads[] = {(void *)1, NULL, &attendance.alarm};
    (void)unused;
    attendance.alarm_summonses = SUMMONSES;
    libgomp_task(do_nothing, false, GOMP_TASK_DEPEND | GOMP_TASK_DETACH, writes, &attendance.alarm);
    for (int i = 0; i < SUMMONSES; i++) libgomp_task(attend, COMES_AT_ALARM, GOMP_TASK_DEPEND, reads, NULL);
}

/* In a task of its own, because libgomp leaks the dependences of an implicit task's children. */
static void alarm_set(void)
{
    pthread_mutex_lock(&attendance.lock);
    if (attendance.holds && !attendance.alarm && !attendance.alarm_summonses)
        team.libgomp->GOMP_task(alarm_create, NULL, NULL, 0, 1, false, 0, NULL, 0, NULL);
    pthread_mutex_unlock(&attendance.lock);
}

void attendance_hold(void)
{
    attendance.holds++;
    attendance_summon();
}

void attendance_release(void)
{
    const struct libgomp *libgomp = team.libgomp;
    pthread_mutex_lock(&attendance.lock);
    uintptr_t alarm = attendance.alarm;
    attendance.alarm = 0;
    attendance.holds--;
    pthread_mutex_unlock(&attendance.lock);
    if (alarm) libgomp->omp_fulfill_event(alarm);
}

bool attendance_is_held(void)
{
    return attendance.holds;
}

/* ---- A thread inside a summons ---- */

static void work(struct worker *worker, struct task *task)
{
    while (task) task = run_queued(worker, task) ?: ready_take(worker, NULL);
}

/* NULL once no work is to be expected soon. */
static struct task *search(struct worker *worker)
{
    TRACE(state, TRACE_STATE_SEARCHING, worker->id);
    for (struct spin spin = {0};;) {
        struct task *task = ready_take(worker, NULL);
        bool is_quiet = !load_relaxed(&attendance.producers) &&
                        load_relaxed(&attendance.present) <= load_relaxed(&parking.searching);
        if (task || is_quiet || spin_pause(&spin) >= SPIN_BEFORE_SLEEP_NS) return task;
    }
}

/* It counts as searching on entry, and again if it cannot leave. */
static bool try_leaving(void)
{
    parking_end_search();
    attendance.present--;
    bool is_held = attendance.holds;
    if (is_held) alarm_set();
    /* A cancelled team takes no alarm either. */
    if (!(is_held && team_is_cancelled()) && !jobs_are_queued()) return true;
    attendance.present++;
    parking_begin_search();
    return false;
}

static void attend(void *reason)
{
    struct member *member = &team.members[team.libgomp->omp_get_thread_num()];
    struct worker *worker = member->worker;
    float_mode mode = float_mode_save();
    attendance.present++;
    parking_begin_search();
    if (*(uintptr_t *)reason == COMES_SUMMONED) attendance.summoned--;
    if (*(uintptr_t *)reason == COMES_AT_ALARM) attendance.alarm_summonses--;
    remove_producer(member);
    for (struct spin stuck = {0};;) {
        struct task *task = search(worker);
        if (!task && try_leaving()) break;
        if (!task && !(task = take_for_empty_slot())) {
            summon_up_to(1);
            spin_pause(&stuck);
            continue;
        }
        /* Two, so that many threads start in a few steps. With all present, a parent may still be asleep. */
        if (parking_end_search() && (attendance.present == team.size || jobs_are_queued())) {
            summon_up_to(2);
            wakeup_for_any_work();
        }
        if (unlikely(attendance.holds)) alarm_set(); /* for the other threads */
        work(worker, task);
        parking_begin_search();
        stuck = (struct spin){0};
    }
    TRACE(state, TRACE_STATE_SLEEPING, worker->id);
    float_mode_set(mode);
}

void attendance_arrive(const struct libgomp *libgomp)
{
    if (!team_includes_caller(libgomp)) return;
    has_produced = false;
    if (load_acquire(&team.service) == SERVICE_GIVEN) attend(&(uintptr_t){COMES_UNASKED});
}
