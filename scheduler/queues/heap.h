/* Jobs that any thread may push and pop, by priority and then by age. It never allocates. */
#ifndef WEFT_QUEUES_HEAP_H
#define WEFT_QUEUES_HEAP_H

#include "lock.h"
#include <weft/scheduler.h>

#define HEAP_EMPTY (INT64_MIN / 2)

enum { HEAP_TAILS = 16 };

struct heap {
    /* Twice the top job's priority, plus 1 if it is prompt. */
    _Alignas(QUEUE_CACHE_LINE) _Atomic int64_t urgency;
    atomic_size_t count;
    atomic_bool lock;
    weft_job *top;
    weft_job *tails[HEAP_TAILS]; /* by priority: the job pushed last, while it is in the heap */
};

static inline int64_t heap_urgency(struct heap *heap)
{
    return atomic_load_explicit(&heap->urgency, memory_order_relaxed);
}

/* HEAP_EMPTY if there is no job. */
static inline int64_t heap_top_priority(struct heap *heap)
{
    return heap_urgency(heap) >> 1;
}

static inline size_t heap_count(struct heap *heap)
{
    return atomic_load_explicit(&heap->count, memory_order_relaxed);
}

/* A thread with so few tasks probably waits for them, and should not wait for another's whole batch too. */
static inline bool job_is_prompt(const weft_job *job)
{
    enum { FEW_TASKS = 16 };
    return job->behind < FEW_TASKS;
}

void heap_init(struct heap *heap);
void heap_push(struct heap *heap, weft_job *job);
/* The first admitted job. `filter` may be NULL. */
weft_job *heap_pop(struct heap *heap, const weft_filter *filter);
/* Takes up to half of the jobs, from the top, for as long as their priority is above `above`. Returns how
 * many. */
size_t heap_steal(struct heap *heap, int64_t above, weft_job **loot, size_t capacity);

#endif
