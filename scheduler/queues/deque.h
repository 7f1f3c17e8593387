/* One worker's jobs, in the order it pushed them. Pushing takes no lock and no atomic instruction. */
#ifndef WEFT_QUEUES_DEQUE_H
#define WEFT_QUEUES_DEQUE_H

#include "lock.h"
#include <weft/scheduler.h>

/* Jobs sit at [head, tail). Only the owner changes `tail`, `ring` and `capacity`. Whoever takes a job,
 * the owner too, holds the lock, and may reorder the jobs below `tail`. All zeros but `machine` and `owner`
 * is an empty deque. */
struct deque {
    _Alignas(2 * QUEUE_CACHE_LINE) atomic_size_t tail;
    weft_job **ring;
    size_t capacity;
    const weft_machine *machine;
    int owner;
    _Alignas(2 * QUEUE_CACHE_LINE) atomic_size_t head;
    atomic_bool lock;
    /* Where the tail stood when the owner last stole inside a wait. Jobs from here on descend from the stolen
     * one, so they are all that the victim can take when it comes to wait for that. */
    atomic_size_t floor;
    long stock; /* if not 0, the runtime has been told that the deque has this many on offer */
};

/* Exact for the owner; a hint for others. */
static inline long deque_length(struct deque *deque)
{
    size_t head = atomic_load_explicit(&deque->head, memory_order_relaxed);
    long length = (long)(atomic_load_explicit(&deque->tail, memory_order_relaxed) - head);
    return length > 0 ? length : 0;
}

/* The jobs that any idle thread could take. */
static inline long deque_on_offer(struct deque *deque)
{
    long above = (long)(atomic_load_explicit(&deque->tail, memory_order_relaxed) -
                        atomic_load_explicit(&deque->floor, memory_order_relaxed));
    long length = deque_length(deque);
    return above < length ? above : length;
}

static inline void job_prefetch(const weft_job *job, const weft_machine *machine)
{
    for (size_t offset = 0; offset < machine->job_bytes; offset += QUEUE_CACHE_LINE)
        __builtin_prefetch((const char *)job + offset, 1);
}

/* For the owner. False if memory ran out. */
bool deque_push(struct deque *deque, weft_job *job);
/* For the owner. Nested jobs come newest first, which keeps recursion shallow, and top-level ones
 * oldest first, which drains the window in order. Prefetches for the likely next jobs. */
weft_job *deque_pop(struct deque *deque, const weft_filter *filter);
/* Takes the oldest admitted job, and up to half of the rest with it. Returns how many. */
size_t deque_steal(struct deque *deque, const weft_filter *filter, weft_job **loot, size_t capacity);
/* For the owner, when it has stolen a job inside a wait. */
void deque_raise_floor(struct deque *deque);
/* For the owner. Keeps it stocked, as weft_machine.set_stocked means, while that many jobs are on offer. */
void deque_stock(struct deque *deque, long stock);
void deque_free(struct deque *deque);

#endif
