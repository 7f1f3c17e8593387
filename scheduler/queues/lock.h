/* A lock for the few instructions that a queue operation takes. */
#ifndef WEFT_QUEUES_LOCK_H
#define WEFT_QUEUES_LOCK_H

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

#define QUEUE_CACHE_LINE 64

static inline void queue_lock(atomic_bool *lock)
{
    enum { SPINS_BEFORE_YIELD = 4096 }; /* by then the holder has lost its core */
    while (atomic_exchange_explicit(lock, true, memory_order_acquire))
        for (unsigned spins = 0; atomic_load_explicit(lock, memory_order_relaxed); spins++)
            if (spins >= SPINS_BEFORE_YIELD) sched_yield();
}

static inline void queue_unlock(atomic_bool *lock)
{
    atomic_store_explicit(lock, false, memory_order_release);
}

#endif
