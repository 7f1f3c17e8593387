#include "runtime/workers/parking.h"

#include "runtime/workers/heartbeat.h"

/* Each of the watchman's looks takes a doze that is winding down one state nearer to its end. */
enum { DOZE_OVER, DOZE_ENDING, DOZE_WINDING_DOWN, DOZE_ON };

struct parking parking;

void parking_setup(int idle_workers)
{
    parking = (struct parking){.searching = idle_workers, .lock = PTHREAD_MUTEX_INITIALIZER};
}

/* Under the lock. Returns whether the sleeper has become a searcher. */
static bool unlist(struct sleeper **link)
{
    struct sleeper *sleeper = *link;
    bool is_lent = atomic_load(&sleeper->state) == SLEEPER_LENT;
    *link = sleeper->next;
    if (!is_lent) atomic_fetch_add(&parking.searching, 1);
    atomic_fetch_sub(&parking.listed, 1);
    if (is_lent) atomic_fetch_sub(&parking.lent, 1);
    atomic_store(&sleeper->state, is_lent ? SLEEPER_LENT_AND_WANTED : SLEEPER_AWAKE);
    return !is_lent;
}

bool parking_wake_one(void)
{
    if (atomic_load(&parking.listed) == 0) return false;
    pthread_mutex_lock(&parking.lock);
    struct sleeper *sleeper;
    while ((sleeper = parking.sleepers) && !unlist(&parking.sleepers)) continue;
    pthread_mutex_unlock(&parking.lock);
    if (sleeper) eventcount_wake_all(&sleeper->wakeup);
    return sleeper != NULL;
}

bool parking_recruit(void)
{
    if (atomic_load(&parking.searching) > 0) return true;
    return unlikely(atomic_load(&parking.watchman)) ? parking_has_idle_worker() : parking_wake_one();
}

void parking_wake_all(void)
{
    while (parking_wake_one()) continue;
}

void parking_cancel(struct sleeper *sleeper)
{
    if (atomic_load(&sleeper->state) == SLEEPER_AWAKE) return;
    pthread_mutex_lock(&parking.lock);
    struct sleeper **link = &parking.sleepers;
    while (*link && *link != sleeper) link = &(*link)->next;
    if (*link) unlist(link);
    pthread_mutex_unlock(&parking.lock);
}

void parking_wake(struct sleeper *sleeper)
{
    fence_light(); /* with parking_prepare */
    parking_cancel(sleeper);
    eventcount_wake_all(&sleeper->wakeup);
}

void parking_prepare(struct sleeper *sleeper)
{
    pthread_mutex_lock(&parking.lock);
    sleeper->next = parking.sleepers;
    parking.sleepers = sleeper;
    atomic_store(&sleeper->state, SLEEPER_LOOKING);
    atomic_fetch_add(&parking.listed, 1);
    atomic_fetch_sub(&parking.searching, 1);
    pthread_mutex_unlock(&parking.lock);
    fence_heavy(); /* whoever queues work sees the sleeper, or its last look sees the work */
}

void parking_begin_doze(void)
{
    atomic_store(&parking.doze, DOZE_ON);
}

void parking_wind_down_doze(void)
{
    atomic_compare_exchange_strong(&parking.doze, &(int){DOZE_ON}, DOZE_WINDING_DOWN);
}

void parking_end_doze(void)
{
    if (atomic_load(&parking.doze) == DOZE_OVER) return;
    atomic_store(&parking.doze, DOZE_OVER);
    struct sleeper *watchman = atomic_load(&parking.watchman);
    if (watchman) eventcount_wake_all(&watchman->wakeup);
}

/* Work that was queued meanwhile has woken nobody, so a worker looks for it afterwards. */
static void watch_doze(struct sleeper *sleeper)
{
    if (!atomic_compare_exchange_strong(&parking.watchman, &(struct sleeper *){NULL}, sleeper)) return;
    for (;;) {
        unsigned token = eventcount_prepare_lightly(&sleeper->wakeup);
        int doze = atomic_load(&parking.doze);
        if (doze == DOZE_OVER || atomic_load(&sleeper->state) == SLEEPER_AWAKE) break;
        eventcount_wait(&sleeper->wakeup, token, HEARTBEAT_NS);
        if (doze != DOZE_ON) atomic_compare_exchange_strong(&parking.doze, &doze, doze - 1);
    }
    atomic_store(&parking.watchman, NULL);
    parking_wake_one();
}

void parking_sleep(struct sleeper *sleeper)
{
    /* This publishes the slot to a borrower, and the load of SLEEPER_AWAKE acquires it back. */
    if (!atomic_compare_exchange_strong(&sleeper->state, &(enum sleeper_state){SLEEPER_LOOKING},
                                        SLEEPER_ASLEEP))
        return;
    if (unlikely(parking_dozes())) watch_doze(sleeper);
    bool beats = heartbeat_claim();
    for (;;) {
        unsigned token = eventcount_prepare_lightly(&sleeper->wakeup);
        if (atomic_load(&sleeper->state) == SLEEPER_AWAKE) break;
        eventcount_wait(&sleeper->wakeup, token, beats ? HEARTBEAT_NS : NO_TIMEOUT);
        if (atomic_load(&sleeper->state) == SLEEPER_AWAKE) break;
        beats = beats && heartbeat_beat();
    }
    if (beats) heartbeat_stop();
}

/* The one that has slept longest is the last that new work would wake. */
struct sleeper *parking_borrow(void)
{
    if (atomic_load(&parking.listed) <= atomic_load(&parking.lent)) return NULL;
    struct sleeper *oldest = NULL;
    pthread_mutex_lock(&parking.lock);
    for (struct sleeper *sleeper = parking.sleepers; sleeper; sleeper = sleeper->next)
        if (atomic_load(&sleeper->state) == SLEEPER_ASLEEP) oldest = sleeper;
    if (oldest) {
        atomic_store(&oldest->state, SLEEPER_LENT);
        atomic_fetch_add(&parking.lent, 1);
    }
    pthread_mutex_unlock(&parking.lock);
    return oldest;
}

void parking_give_back(struct sleeper *sleeper)
{
    pthread_mutex_lock(&parking.lock);
    bool is_wanted = atomic_load(&sleeper->state) == SLEEPER_LENT_AND_WANTED;
    atomic_fetch_add(is_wanted ? &parking.searching : &parking.lent, is_wanted ? 1 : -1);
    atomic_store(&sleeper->state, is_wanted ? SLEEPER_AWAKE : SLEEPER_ASLEEP);
    pthread_mutex_unlock(&parking.lock);
    if (is_wanted) eventcount_wake_all(&sleeper->wakeup);
}
