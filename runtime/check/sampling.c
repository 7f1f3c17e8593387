#include "runtime/check/sampling.h"

#include "runtime/base/clock.h"

enum { SLOTS = 1 << 14, KINDS_PER_LINE = 16, FREE_NS = 30000000, SHARE_OF_TIME = 8 };

static struct {
    pthread_mutex_t lock;
    bool all;
    uint64_t started;
    _Atomic uint64_t spent_ns;
    size_t used;
    struct tally_slot {
        uint64_t key, count;
    } slots[SLOTS]; /* for lines and for kinds; at most half full */
} sampling;

void sampling_setup(bool all)
{
    memset(&sampling, 0, sizeof sampling);
    pthread_mutex_init(&sampling.lock, NULL);
    sampling.all = all;
    sampling.started = clock_system_ns();
}

static struct tally_slot *slot_find(uint64_t key)
{
    size_t i = key % SLOTS;
    while (sampling.slots[i].count && sampling.slots[i].key != key) i = (i + 1) % SLOTS;
    return &sampling.slots[i];
}

static void slot_count(uint64_t key)
{
    struct tally_slot *slot = slot_find(key);
    slot->key = key;
    sampling.used += slot->count++ == 0;
}

bool sampling_is_first(const struct watch *watch, enum sample sample)
{
    const struct task *task = watch->task;
    uint64_t line =
        hash_add(hash_add(hash_add(sample, (uintptr_t)task->kernel), (uintptr_t)task->file), task->line);
    uint64_t kind = hash_add(line, 0);
    FOR_EACH_OPERAND (operand, watch)
        kind = hash_add(hash_add(hash_add(kind, operand->shape.run), operand->shape.rows),
                        operand->shape.planes);

    pthread_mutex_lock(&sampling.lock);
    bool first =
        sampling.used < SLOTS / 2 && !slot_find(kind)->count && slot_find(line)->count < KINDS_PER_LINE;
    if (first) {
        slot_count(kind);
        slot_count(line);
    }
    pthread_mutex_unlock(&sampling.lock);
    return first;
}

bool sampling_wants(const struct watch *watch, enum sample sample)
{
    return sampling.all || sampling_is_first(watch, sample) ||
           load_relaxed(&sampling.spent_ns) <
               FREE_NS + (clock_system_ns() - sampling.started) / SHARE_OF_TIME;
}

void sampling_charge(uint64_t ns)
{
    atomic_fetch_add_explicit(&sampling.spent_ns, ns, memory_order_relaxed);
}
