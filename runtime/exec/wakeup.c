#include "runtime/exec/wakeup.h"

enum { BUCKET_BITS = 6, HOLDER_BITS = 64 };

/* Watchers are hashed by their tasks, so that no lock is shared by all. */
static struct bucket {
    _Alignas(CACHE_LINE) pthread_mutex_t lock;
    struct watcher *first;
} buckets[1 << BUCKET_BITS];

struct candidate_counts candidates;

static struct {
    pthread_mutex_t lock;
    struct candidate *first; /* the oldest */
} queue;

void wakeup_setup(void)
{
    for (size_t i = 0; i < array_length(buckets); i++)
        buckets[i] = (struct bucket){.lock = PTHREAD_MUTEX_INITIALIZER};
    candidates = (struct candidate_counts){0};
    queue = (__typeof__(queue)){.lock = PTHREAD_MUTEX_INITIALIZER};
}

static struct bucket *bucket_lock(const struct task *task)
{
    struct bucket *bucket = &buckets[(uint64_t)(uintptr_t)task * 0x9E3779B97F4A7C15 >> (64 - BUCKET_BITS)];
    pthread_mutex_lock(&bucket->lock);
    return bucket;
}

void watcher_list(struct watcher *watcher)
{
    struct bucket *bucket = bucket_lock(watcher->task);
    watcher->next = bucket->first;
    bucket->first = watcher;
    store_relaxed(&watcher->is_listed, true);
    pthread_mutex_unlock(&bucket->lock);
}

void watcher_unlist(struct watcher *watcher)
{
    if (!load_acquire(&watcher->is_listed)) return;
    struct bucket *bucket = bucket_lock(watcher->task);
    struct watcher **link = &bucket->first;
    while (*link && *link != watcher) link = &(*link)->next;
    if (*link) *link = watcher->next;
    pthread_mutex_unlock(&bucket->lock);
}

void wakeup_watchers(const struct task *task)
{
    for (struct eventcount *wakeup;; eventcount_wake_all(wakeup)) {
        struct bucket *bucket = bucket_lock(task);
        struct watcher **link = &bucket->first, *watcher;
        while ((watcher = *link) && watcher->task != task) link = &watcher->next;
        if (watcher) {
            *link = watcher->next;
            wakeup = watcher->wakeup;
            store_release(&watcher->is_listed, false); /* gives it back to its thread */
        }
        pthread_mutex_unlock(&bucket->lock);
        if (!watcher) return;
    }
}

static void count(const struct candidate *candidate, int change)
{
    atomic_fetch_add(candidate->has_looked ? &candidates.looked : &candidates.waiting, change);
}

void candidate_list(struct candidate *candidate, bool will_look)
{
    pthread_mutex_lock(&queue.lock);
    struct candidate **link = &queue.first;
    while (*link) link = &(*link)->next;
    *link = candidate;
    candidate->next = NULL;
    candidate->has_looked = will_look;
    store_relaxed(&candidate->is_listed, true);
    count(candidate, 1);
    pthread_mutex_unlock(&queue.lock);
}

static void remove_at(struct candidate **link)
{
    struct candidate *candidate = *link;
    *link = candidate->next;
    count(candidate, -1);
    store_release(&candidate->is_listed, false); /* gives it back to its thread */
}

bool candidate_unlist(struct candidate *candidate)
{
    if (!load_acquire(&candidate->is_listed)) return true;
    pthread_mutex_lock(&queue.lock);
    struct candidate **link = &queue.first;
    while (*link && *link != candidate) link = &(*link)->next;
    bool was_listed = *link != NULL;
    if (was_listed) remove_at(link);
    pthread_mutex_unlock(&queue.lock);
    return !was_listed;
}

static void set_all_looked(bool has_looked)
{
    for (struct candidate *candidate = queue.first; candidate; candidate = candidate->next) {
        if (candidate->has_looked == has_looked) continue;
        count(candidate, -1);
        candidate->has_looked = has_looked;
        count(candidate, 1);
    }
}

static void call_candidate(bool work_is_new)
{
    pthread_mutex_lock(&queue.lock);
    /* An idle worker looks for them. They count as having looked before the check, so that the last searcher
     * to find work cannot miss them. */
    if (!work_is_new && parking_has_idle_worker()) {
        set_all_looked(true);
        work_is_new = !parking_has_idle_worker();
    }
    if (work_is_new) set_all_looked(false);
    struct candidate **link = &queue.first, *next;
    while ((next = *link) && next->has_looked) link = &next->next;
    if (next) remove_at(link);
    pthread_mutex_unlock(&queue.lock);
    if (next) eventcount_wake_all(&next->wakeup);
}

void wakeup_next_candidate(void)
{
    call_candidate(false);
}

static void wake_parents(uint64_t holders, uint32_t depth)
{
    for (; holders; holders &= holders - 1) {
        for (int id = __builtin_ctzll(holders); id < engine.worker_count; id += HOLDER_BITS) {
            struct worker *holder = &engine.workers[id];
            if (eventcount_has_waiter(&holder->parent_wakeup) && load_relaxed(&holder->parent_depth) <= depth)
                eventcount_wake_all(&holder->parent_wakeup);
        }
    }
}

void wakeup_for_work(uint64_t holders, uint32_t depth)
{
    if (parking_recruit()) return;
    wake_parents(holders, depth);
    if (engine.guests) engine.guests->summon();
    if (atomic_load(&candidates.looked)) call_candidate(true);
}

void wakeup_for_any_work(void)
{
    fence_light();
    wakeup_for_work(engine.worker_count < HOLDER_BITS ? (UINT64_C(1) << engine.worker_count) - 1 : UINT64_MAX,
                    UINT32_MAX);
}
