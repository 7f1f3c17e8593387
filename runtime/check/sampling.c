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
    } slots[SLOTS]; /* lines and kinds may fill half, and warnings a quarter */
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

static uint64_t line_key(const struct task *task, uintptr_t purpose)
{
    return hash_add(hash_add(hash_add(purpose, (uintptr_t)task->kernel), (uintptr_t)task->file), task->line);
}

enum novelty { KIND_SEEN, KIND_NEW, KIND_ONE_TOO_MANY };

static enum novelty kind_note(const struct watch *watch, enum sample sample)
{
    uint64_t line = line_key(watch->task, sample), kind = hash_add(line, 0);
    FOR_EACH_OPERAND (operand, watch)
        kind = hash_add(hash_add(hash_add(kind, operand->shape.run), operand->shape.rows),
                        operand->shape.planes);

    pthread_mutex_lock(&sampling.lock);
    bool room = sampling.used < SLOTS / 2 && slot_find(line)->count < KINDS_PER_LINE;
    enum novelty novelty = slot_find(kind)->count ? KIND_SEEN : room ? KIND_NEW : KIND_ONE_TOO_MANY;
    if (novelty == KIND_NEW) {
        slot_count(kind);
        slot_count(line);
    }
    pthread_mutex_unlock(&sampling.lock);
    return novelty;
}

bool sampling_is_first(const struct watch *watch, enum sample sample)
{
    return kind_note(watch, sample) == KIND_NEW;
}

enum sampling_choice sampling_choose(const struct watch *watch, enum sample sample)
{
    enum novelty novelty = sampling.all ? KIND_NEW : kind_note(watch, sample);
    if (novelty == KIND_NEW ||
        load_relaxed(&sampling.spent_ns) < FREE_NS + (clock_system_ns() - sampling.started) / SHARE_OF_TIME)
        return SAMPLING_REHEARSE;
    return novelty == KIND_SEEN ? SAMPLING_SKIP_REPEAT : SAMPLING_SKIP_NEW_KIND;
}

bool sampling_is_news(const struct watch *watch, const char *reason)
{
    uint64_t key = line_key(watch->task, (uintptr_t)reason);
    pthread_mutex_lock(&sampling.lock);
    bool news = sampling.used < SLOTS - SLOTS / 4 && !slot_find(key)->count;
    if (news) slot_count(key);
    pthread_mutex_unlock(&sampling.lock);
    return news;
}

void sampling_charge(uint64_t ns)
{
    atomic_fetch_add_explicit(&sampling.spent_ns, ns, memory_order_relaxed);
}
