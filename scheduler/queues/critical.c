#include "critical.h"

#include "estimate.h"
#include "list.h"
#include "lock.h"
#include "note.h"
#include <string.h>

/* Jobs are ranked again in each epoch. Each job that this visits makes the epoch longer, by about ten times
 * what the visit takes, so ranking takes a bounded share of one core. */
enum { EPOCH_NS = 20000000, EPOCH_NS_PER_VISIT = 500 };

/* Short jobs go first, so a recursion would otherwise unfold whole before any of its long leaves ran. */
enum { MOST_NESTED_IN_LANE = 64 };

/* In a note, a float's lowest bits give way to the epoch, which is never 0. */
enum { EPOCH_MASK = 0xFF, EPOCHS_AHEAD = 16 };

/* The key of a job with no successor yet, so that the next pop ranks it. By then they have probably come. */
enum { VISITS_IN_BATCH = 256 };

#define UNRANKED UINT64_MAX

struct entry {
    uint64_t key; /* never 0 */
    weft_job *job;
};

struct step {
    weft_job *job;
    weft_cursor cursor;
    float longest; /* behind it, so far */
};

struct lane {
    _Alignas(QUEUE_CACHE_LINE) _Atomic uint64_t top; /* the first entry's key, or 0 */
    atomic_uint epoch;                               /* of the ranks */
    atomic_bool lock;
    LIST(struct entry) heap;
    _Alignas(QUEUE_CACHE_LINE) LIST(struct step) path; /* scratch, under the lock */
    size_t visits;                                     /* likewise */
    atomic_uint dealt;                                 /* by the worker of this number */
};

struct critical {
    const weft_machine *machine;
    /* Set after a push, and cleared after an epoch in which all lanes were seen empty. */
    atomic_bool in_use;
    atomic_uint used_in;
    _Atomic float job_ns; /* of the first job of that epoch */
    atomic_uint epochs;
    _Atomic int64_t epoch_ends_at;
    struct lane lanes[];
};

struct critical *critical_create(const weft_machine *machine)
{
    size_t size = sizeof(struct critical) + (size_t)machine->workers * sizeof(struct lane);
    struct critical *critical = aligned_alloc(_Alignof(struct critical), size);
    if (!critical) return NULL;
    memset(critical, 0, size);
    critical->machine = machine;
    return critical;
}

void critical_destroy(struct critical *critical)
{
    for (int i = 0; critical && i < critical->machine->workers; i++) {
        free(critical->lanes[i].heap.at);
        free(critical->lanes[i].path.at);
    }
    free(critical);
}

static unsigned epoch_now(struct critical *critical)
{
    int64_t now = critical->machine->now(), ends_at = atomic_load(&critical->epoch_ends_at);
    if (now >= ends_at && atomic_compare_exchange_strong(&critical->epoch_ends_at, &ends_at, now + EPOCH_NS))
        atomic_fetch_add(&critical->epochs, 1);
    return 1 + atomic_load(&critical->epochs) % EPOCH_MASK;
}

/* ---- Ranks ---- */

union rank {
    float ns;
    uint32_t bits; /* in the same order, since it is never negative */
};

static bool find_rank(const weft_machine *machine, const weft_job *job, unsigned epoch, union rank *rank)
{
    uint32_t note = note_load(machine, job, NOTE_RANK);
    rank->bits = note & ~(uint32_t)EPOCH_MASK;
    /* One of a later epoch will do, or two threads could keep undoing each other's walk. */
    unsigned noted = note & EPOCH_MASK;
    return noted && (noted + EPOCH_MASK - epoch) % EPOCH_MASK < EPOCHS_AHEAD;
}

/* At its first place. */
static float time_of(const weft_machine *machine, const weft_job *job)
{
    uint32_t places = __atomic_load_n(&job->places, __ATOMIC_RELAXED);
    weft_timing timing;
    if (!places) return 0;
    return machine->timing(job, __builtin_ctz(places), 0, &timing) && timing.ns >= 0 ? (float)timing.ns
                                                                                     : GUESS_NS;
}

/* The lane is locked and holds the job, so none of its descendants can finish. Short of memory, it leaves
 * some out. */
static union rank rank_of(const weft_machine *machine, struct lane *lane, weft_job *job, unsigned epoch)
{
    struct step step = {.job = job};
    for (union rank rank;;) {
        weft_job *next = machine->successor(step.job, &step.cursor);
        if (!next) {
            rank.ns = step.longest + time_of(machine, step.job);
            rank.bits &= ~(uint32_t)EPOCH_MASK;
            note_store(machine, step.job, NOTE_RANK, rank.bits | epoch);
            lane->visits++;
            if (lane->path.count == 0) return rank;
            step = lane->path.at[--lane->path.count];
        } else if (!find_rank(machine, next, epoch, &rank) &&
                   list_reserve(&lane->path, lane->path.count + 1)) {
            lane->path.at[lane->path.count++] = step;
            step = (struct step){.job = next};
            continue;
        }
        if (rank.ns > step.longest) step.longest = rank.ns;
    }
}

/* Priority comes first, and then children, since their parents hold resources meanwhile. */
static uint64_t key_of(const weft_job *job, union rank rank)
{
    enum { DEEPEST = 0xFF };
    uint32_t depth = job->depth < DEEPEST ? job->depth : DEEPEST;
    return (uint64_t)((int64_t)job->priority - INT32_MIN) << 32 | depth << 24 | rank.bits >> 7 | 1;
}

/* ---- A lane's heap ---- */

static bool comes_before(const struct entry *a, const struct entry *b)
{
    return a->key != b->key ? a->key > b->key : a->job->order < b->job->order;
}

/* Puts the entry in the hole, or above or below it. */
static void settle(struct lane *lane, size_t hole, struct entry entry)
{
    struct entry *heap = lane->heap.at;
    for (; hole > 0 && comes_before(&entry, &heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
        heap[hole] = heap[(hole - 1) / 2];
    for (size_t child; (child = 2 * hole + 1) < lane->heap.count; hole = child) {
        child += child + 1 < lane->heap.count && comes_before(&heap[child + 1], &heap[child]);
        if (!comes_before(&heap[child], &entry)) break;
        heap[hole] = heap[child];
    }
    heap[hole] = entry;
}

static void lane_unlock(struct lane *lane)
{
    uint64_t top = lane->heap.count ? lane->heap.at[0].key : 0;
    if (atomic_load_explicit(&lane->top, memory_order_relaxed) != top) atomic_store(&lane->top, top);
    queue_unlock(&lane->lock);
}

/* Returns the visits that a new epoch cost. */
static size_t lane_rank(struct critical *critical, struct lane *lane, unsigned epoch)
{
    const weft_machine *machine = critical->machine;
    size_t visits = 0;
    queue_lock(&lane->lock);
    if (atomic_load_explicit(&lane->epoch, memory_order_relaxed) != epoch) {
        atomic_store_explicit(&lane->epoch, epoch, memory_order_relaxed); /* others need not wait for this */
        size_t count = lane->heap.count;
        lane->visits = 0;
        for (lane->heap.count = 0; lane->heap.count < count;) {
            size_t hole = lane->heap.count++;
            weft_job *job = lane->heap.at[hole].job;
            settle(lane, hole, (struct entry){key_of(job, rank_of(machine, lane, job, epoch)), job});
        }
        visits = lane->visits;
    }
    while (lane->heap.count && lane->heap.at[0].key == UNRANKED) {
        weft_job *job = lane->heap.at[0].job;
        settle(lane, 0, (struct entry){key_of(job, rank_of(machine, lane, job, epoch)), job});
    }
    lane_unlock(lane);
    return visits;
}

/* All workers read this line, so visits are added up first. */
static void epoch_extend(struct critical *critical, size_t *visits, size_t least)
{
    if (*visits < least) return;
    atomic_fetch_add(&critical->epoch_ends_at, (int64_t)*visits * EPOCH_NS_PER_VISIT);
    *visits = 0;
}

static weft_job *lane_pop(struct lane *lane, const weft_filter *filter)
{
    weft_job *job = NULL;
    queue_lock(&lane->lock);
    for (size_t i = 0; i < lane->heap.count && !job; i++) {
        if (filter && !filter->admits(filter, lane->heap.at[i].job)) continue;
        job = lane->heap.at[i].job;
        if (i != --lane->heap.count) settle(lane, i, lane->heap.at[lane->heap.count]);
    }
    lane_unlock(lane);
    return job;
}

/* ---- The interface ---- */

bool critical_push(struct critical *critical, weft_job *job, int worker)
{
    const weft_machine *machine = critical->machine;
    unsigned first = worker == WEFT_NO_WORKER ? 0 : (unsigned)worker, epoch = epoch_now(critical);
    unsigned dealt = atomic_fetch_add_explicit(&critical->lanes[first].dealt, 1, memory_order_relaxed);
    struct lane *lane = &critical->lanes[(first + dealt) % (unsigned)machine->workers];
    union rank rank;
    bool is_ranked = find_rank(machine, job, epoch, &rank);
    if (atomic_load_explicit(&critical->used_in, memory_order_relaxed) != epoch) {
        atomic_store_explicit(&critical->used_in, epoch, memory_order_relaxed);
        atomic_store_explicit(&critical->job_ns, time_of(machine, job), memory_order_relaxed);
    }
    queue_lock(&lane->lock);
    bool fits = (job->depth == 0 || lane->heap.count < MOST_NESTED_IN_LANE) &&
                list_reserve(&lane->heap, lane->heap.count + 1);
    if (fits) {
        job->reason = WEFT_REASON_PRIORITY;
        if (!is_ranked && (is_ranked = machine->successor(job, &(weft_cursor){0})))
            rank = rank_of(machine, lane, job, epoch);
        settle(lane, lane->heap.count++, (struct entry){is_ranked ? key_of(job, rank) : UNRANKED, job});
    }
    lane_unlock(lane);
    if (!atomic_load(&critical->in_use)) atomic_store(&critical->in_use, true);
    return fits;
}

static bool holds_any(struct critical *critical)
{
    for (int i = 0; i < critical->machine->workers; i++)
        if (atomic_load(&critical->lanes[i].top)) return true;
    return false;
}

bool critical_offers(struct critical *critical)
{
    if (!atomic_load_explicit(&critical->in_use, memory_order_relaxed)) return false;
    if (holds_any(critical)) return true;
    if (atomic_load_explicit(&critical->used_in, memory_order_relaxed) == epoch_now(critical)) return false;
    /* A push stores its lane's top and then loads `in_use`, so it or this sees the other's store. */
    atomic_store(&critical->in_use, false);
    if (!holds_any(critical)) return false;
    atomic_store(&critical->in_use, true);
    critical->machine->wake(WEFT_PLACE_CPU); /* a worker may have looked meanwhile */
    return true;
}

double critical_job_ns(struct critical *critical)
{
    return atomic_load_explicit(&critical->job_ns, memory_order_relaxed);
}

weft_job *critical_pop(struct critical *critical, int worker, const weft_filter *filter)
{
    const weft_machine *machine = critical->machine;
    while (critical_offers(critical)) {
        unsigned epoch = epoch_now(critical);
        struct lane *best = NULL;
        uint64_t best_key = 0;
        size_t visits = 0;
        /* Each worker starts at a lane of its own, so that ties do not bring them all to one lock. */
        for (int i = worker; i < worker + machine->workers; i++) {
            struct lane *lane = &critical->lanes[i < machine->workers ? i : i - machine->workers];
            uint64_t key = atomic_load_explicit(&lane->top, memory_order_relaxed);
            if (key == UNRANKED ||
                (key && atomic_load_explicit(&lane->epoch, memory_order_relaxed) != epoch)) {
                visits += lane_rank(critical, lane, epoch);
                epoch_extend(critical, &visits, VISITS_IN_BATCH);
                key = atomic_load_explicit(&lane->top, memory_order_relaxed);
            }
            if (key > best_key) best = lane, best_key = key;
        }
        epoch_extend(critical, &visits, 1);
        weft_job *job = best ? lane_pop(best, filter) : NULL;
        for (int i = 0; filter && !job && i < machine->workers; i++)
            if (atomic_load_explicit(&critical->lanes[i].top, memory_order_relaxed))
                job = lane_pop(&critical->lanes[i], filter);
        if (job || filter) return job;
    }
    return NULL;
}
