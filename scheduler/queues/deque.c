#include "deque.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 256, QUICK_LOOK = 4 };

static weft_job **slot(const struct deque *deque, size_t position)
{
    return &deque->ring[position & (deque->capacity - 1)];
}

static bool grow(struct deque *deque, size_t tail)
{
    size_t capacity = deque->capacity ? 2 * deque->capacity : FIRST_CAPACITY;
    weft_job **ring = malloc(capacity * sizeof(weft_job *)), **old = deque->ring;
    if (!ring) return false;
    queue_lock(&deque->lock);
    for (size_t i = atomic_load_explicit(&deque->head, memory_order_relaxed); i != tail; i++)
        ring[i & (capacity - 1)] = *slot(deque, i);
    deque->ring = ring;
    deque->capacity = capacity;
    queue_unlock(&deque->lock);
    free(old);
    return true;
}

bool deque_push(struct deque *deque, weft_job *job)
{
    size_t tail = atomic_load_explicit(&deque->tail, memory_order_relaxed);
    /* Acquires from the takers, who have then finished reading the slots below it. */
    size_t head = atomic_load_explicit(&deque->head, memory_order_acquire);
    if (tail - head == deque->capacity && !grow(deque, tail)) return false;
    *slot(deque, tail) = job;
    __builtin_prefetch(slot(deque, tail + 2 * (QUEUE_CACHE_LINE / sizeof(weft_job *))), 1);
    atomic_store_explicit(&deque->tail, tail + 1, memory_order_release); /* publishes the job to thieves */
    return true;
}

/* Brings the admitted job nearest to one end, `step` leading inwards from it, to that end. */
static bool bring_to_end(struct deque *deque, size_t end, size_t step, size_t length,
                         const weft_filter *filter)
{
    if (!filter) return length > 0;
    if (!filter->thorough && length > QUICK_LOOK) length = QUICK_LOOK;
    for (size_t i = 0; i < length; i++) {
        weft_job **found = slot(deque, end + i * step), *job = *found;
        if (!filter->admits(filter, job)) continue;
        *found = *slot(deque, end);
        *slot(deque, end) = job;
        return true;
    }
    return false;
}

weft_job *deque_pop(struct deque *deque, const weft_filter *filter, const weft_machine *machine)
{
    if (deque_length(deque) == 0) return NULL;
    weft_job *job = NULL;
    queue_lock(&deque->lock);
    size_t head = atomic_load_explicit(&deque->head, memory_order_relaxed);
    size_t tail = atomic_load_explicit(&deque->tail, memory_order_relaxed), length = tail - head;
    bool newest_first = length > 1 && (*slot(deque, tail - 1))->depth > 0;
    if (!newest_first && bring_to_end(deque, head, 1, length, filter)) {
        job = *slot(deque, head);
        if (length > 2) job_prefetch(*slot(deque, head + 2), machine);
        if (length > 1) machine->warm(*slot(deque, head + 1));
        atomic_store_explicit(&deque->head, head + 1, memory_order_release);
    } else if (length > 1 && bring_to_end(deque, tail - 1, (size_t)-1, length, filter)) {
        job = *slot(deque, tail - 1);
        job_prefetch(*slot(deque, tail - 2), machine);
        atomic_store_explicit(&deque->tail, tail - 1, memory_order_release);
    }
    queue_unlock(&deque->lock);
    return job;
}

size_t deque_steal(struct deque *deque, const weft_filter *filter, weft_job **loot, size_t capacity)
{
    if (deque_length(deque) == 0) return 0;
    size_t count = 0;
    queue_lock(&deque->lock);
    size_t head = atomic_load_explicit(&deque->head, memory_order_relaxed);
    size_t length = atomic_load_explicit(&deque->tail, memory_order_acquire) - head;
    if (bring_to_end(deque, head, 1, length, filter)) {
        /* A thief that waits inside a task could not run the others, and would bury its own under them. */
        count = filter && (*slot(deque, head))->depth > 0 ? 1 : (length + 1) / 2;
        if (count > capacity) count = capacity;
        for (size_t i = 0; i < count; i++) loot[i] = *slot(deque, head + i);
        atomic_store_explicit(&deque->head, head + count, memory_order_release);
    }
    queue_unlock(&deque->lock);
    return count;
}

void deque_free(struct deque *deque)
{
    free(deque->ring);
}
