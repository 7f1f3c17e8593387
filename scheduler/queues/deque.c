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

static size_t load_position(atomic_size_t *position)
{
    return atomic_load_explicit(position, memory_order_relaxed);
}

static void check_stock_and_unlock(struct deque *deque)
{
    if (deque->stock && deque_on_offer(deque) < deque->stock) {
        deque->stock = 0;
        deque->machine->set_stocked(deque->owner, false);
    }
    queue_unlock(&deque->lock);
}

void deque_stock(struct deque *deque, long stock)
{
    queue_lock(&deque->lock);
    if (!deque->stock) deque->machine->set_stocked(deque->owner, true);
    deque->stock = stock;
    check_stock_and_unlock(deque);
}

void deque_raise_floor(struct deque *deque)
{
    queue_lock(&deque->lock);
    atomic_store_explicit(&deque->floor, load_position(&deque->tail), memory_order_relaxed);
    check_stock_and_unlock(deque);
}

/* Looks at `length` jobs from `from` on, by `step`, and moves the first that is admitted back to `end`. The
 * others keep their order. */
static bool bring_to_end(struct deque *deque, size_t end, size_t from, size_t step, size_t length,
                         const weft_filter *filter)
{
    if (!filter) return length > 0;
    if (!filter->thorough && length > QUICK_LOOK) length = QUICK_LOOK;
    for (size_t at = from; length--; at += step) {
        weft_job *job = *slot(deque, at);
        if (!filter->admits(filter, job)) continue;
        for (; at != end; at -= step) *slot(deque, at) = *slot(deque, at - step);
        *slot(deque, end) = job;
        return true;
    }
    return false;
}

weft_job *deque_pop(struct deque *deque, const weft_filter *filter)
{
    if (deque_length(deque) == 0) return NULL;
    const weft_machine *machine = deque->machine;
    weft_job *job = NULL;
    queue_lock(&deque->lock);
    size_t head = load_position(&deque->head), tail = load_position(&deque->tail), length = tail - head;
    bool newest_first = length > 1 && (*slot(deque, tail - 1))->depth > 0;
    if (!newest_first && bring_to_end(deque, head, head, 1, length, filter)) {
        job = *slot(deque, head);
        if (length > 2) job_prefetch(*slot(deque, head + 2), machine);
        if (length > 1) machine->warm(*slot(deque, head + 1));
        atomic_store_explicit(&deque->head, head + 1, memory_order_release);
    } else if (length > 1 && bring_to_end(deque, tail - 1, tail - 1, (size_t)-1, length, filter)) {
        job = *slot(deque, tail - 1);
        job_prefetch(*slot(deque, tail - 2), machine);
        if (load_position(&deque->floor) == tail)
            atomic_store_explicit(&deque->floor, tail - 1, memory_order_relaxed);
        atomic_store_explicit(&deque->tail, tail - 1, memory_order_release);
    }
    check_stock_and_unlock(deque);
    return job;
}

size_t deque_steal(struct deque *deque, const weft_filter *filter, weft_job **loot, size_t capacity)
{
    if (deque_length(deque) == 0) return 0;
    size_t count = 0;
    queue_lock(&deque->lock);
    size_t head = load_position(&deque->head), floor = load_position(&deque->floor);
    size_t tail = atomic_load_explicit(&deque->tail, memory_order_acquire);
    if (!filter || floor < head) floor = head;
    bool above = bring_to_end(deque, head, floor, 1, tail - floor, filter);
    if (above || bring_to_end(deque, head, head, 1, floor - head, filter)) {
        /* A thief that waits inside a task could not run the others, and would bury its own under them. */
        count = filter && (*slot(deque, head))->depth > 0 ? 1 : (tail - head + 1) / 2;
        if (count > capacity) count = capacity;
        for (size_t i = 0; i < count; i++) loot[i] = *slot(deque, head + i);
        if (above && floor > head) atomic_store_explicit(&deque->floor, floor + 1, memory_order_relaxed);
        atomic_store_explicit(&deque->head, head + count, memory_order_release);
    }
    check_stock_and_unlock(deque);
    return count;
}

void deque_free(struct deque *deque)
{
    free(deque->ring);
}
