#include "runtime/workers/parking.h"

struct parking parking;

void parking_setup(int idle_workers)
{
    parking = (struct parking){.searching = idle_workers, .lock = PTHREAD_MUTEX_INITIALIZER};
}

static void unlist(struct sleeper **link)
{
    struct sleeper *sleeper = *link;
    *link = sleeper->next;
    atomic_fetch_add(&parking.searching, 1);
    atomic_fetch_sub(&parking.sleeping, 1);
    atomic_store(&sleeper->listed, false);
}

static bool wake_sleeper(void)
{
    pthread_mutex_lock(&parking.lock);
    struct sleeper *sleeper = parking.sleepers;
    if (sleeper) unlist(&parking.sleepers);
    pthread_mutex_unlock(&parking.lock);
    if (sleeper) eventcount_notify(&sleeper->wakeup);
    return sleeper != NULL;
}

void parking_wake_one(void)
{
    if (atomic_load(&parking.searching) > 0) return;
    if (atomic_load(&parking.sleeping) == 0 || !wake_sleeper()) eventcount_wake_all(&parking.waiters);
}

void parking_wake_all(void)
{
    while (wake_sleeper()) continue;
}

void parking_wake(struct sleeper *sleeper)
{
    fence_light(); /* as in parking_has_sleeper */
    if (!atomic_load(&sleeper->listed)) return;
    parking_resume(sleeper);
    eventcount_notify(&sleeper->wakeup);
}

void parking_begin_search(void)
{
    atomic_fetch_add(&parking.searching, 1);
}

void parking_end_search(void)
{
    if (atomic_fetch_sub(&parking.searching, 1) == 1) parking_announce();
}

unsigned parking_prepare(struct sleeper *sleeper)
{
    pthread_mutex_lock(&parking.lock);
    sleeper->next = parking.sleepers;
    parking.sleepers = sleeper;
    atomic_store(&sleeper->listed, true);
    atomic_fetch_add(&parking.sleeping, 1);
    atomic_fetch_sub(&parking.searching, 1);
    pthread_mutex_unlock(&parking.lock);
    return eventcount_prepare(&sleeper->wakeup);
}

void parking_sleep(struct sleeper *sleeper, unsigned token)
{
    if (atomic_load(&sleeper->listed)) eventcount_wait(&sleeper->wakeup, token, NO_TIMEOUT);
}

void parking_resume(struct sleeper *sleeper)
{
    if (!atomic_load(&sleeper->listed)) return;
    pthread_mutex_lock(&parking.lock);
    struct sleeper **link = &parking.sleepers;
    while (*link && *link != sleeper) link = &(*link)->next;
    if (*link) unlist(link);
    pthread_mutex_unlock(&parking.lock);
}
