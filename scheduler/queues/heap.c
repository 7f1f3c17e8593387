/* A pairing heap, threaded through the jobs' links. */
#include "heap.h"

enum { CHILD, SIBLING };
enum { QUICK_LOOK = 4 };

static bool comes_first(const weft_job *a, const weft_job *b)
{
    if (a->priority != b->priority) return a->priority > b->priority;
    if (a->depth != b->depth) return a->depth > b->depth; /* finish open parents before opening more */
    if (job_is_prompt(a) != job_is_prompt(b)) return job_is_prompt(a);
    return a->order < b->order;
}

static weft_job *meld(weft_job *a, weft_job *b)
{
    if (!a || !b) return a ? a : b;
    weft_job *winner = comes_first(b, a) ? b : a, *loser = winner == a ? b : a;
    loser->links[SIBLING] = winner->links[CHILD];
    winner->links[CHILD] = loser;
    return winner;
}

static void insert(struct heap *heap, weft_job *job)
{
    job->links[CHILD] = NULL;
    heap->top = meld(heap->top, job);
}

static weft_job **tail_for(struct heap *heap, const weft_job *job)
{
    return &heap->tails[(unsigned)job->priority % HEAP_TAILS];
}

static weft_job *remove_top(struct heap *heap)
{
    weft_job *top = heap->top, *pairs = NULL;
    for (int i = 0; i < HEAP_TAILS; i++) /* not by its priority, which may have been raised since */
        if (heap->tails[i] == top) heap->tails[i] = NULL;
    for (weft_job *first = top->links[CHILD], *rest; first; first = rest) {
        weft_job *second = first->links[SIBLING];
        rest = second ? second->links[SIBLING] : NULL;
        weft_job *pair = meld(first, second);
        pair->links[SIBLING] = pairs;
        pairs = pair;
    }
    heap->top = NULL;
    for (weft_job *rest; pairs; pairs = rest) {
        rest = pairs->links[SIBLING];
        heap->top = meld(heap->top, pairs);
    }
    return top;
}

static void publish_and_unlock(struct heap *heap, long added)
{
    atomic_store_explicit(&heap->count, heap_count(heap) + (size_t)added, memory_order_relaxed);
    int64_t urgency =
        heap->top ? 2 * (int64_t)heap->top->priority + job_is_prompt(heap->top) : 2 * HEAP_EMPTY;
    atomic_store_explicit(&heap->urgency, urgency, memory_order_relaxed);
    queue_unlock(&heap->lock);
}

void heap_init(struct heap *heap)
{
    *heap = (struct heap){.urgency = 2 * HEAP_EMPTY};
}

/* Jobs of one priority mostly come in order. Hung in a chain, each is popped without a look at the rest. */
void heap_push(struct heap *heap, weft_job *job)
{
    queue_lock(&heap->lock);
    weft_job **tail = tail_for(heap, job);
    if (*tail && comes_first(*tail, job)) {
        job->links[CHILD] = NULL;
        meld(*tail, job);
    } else {
        insert(heap, job);
    }
    *tail = job;
    publish_and_unlock(heap, 1);
}

weft_job *heap_pop(struct heap *heap, const weft_filter *filter)
{
    if (heap_top_priority(heap) == HEAP_EMPTY) return NULL;
    weft_job *found = NULL, *passed_over = NULL;
    queue_lock(&heap->lock);
    for (size_t looks = 0; heap->top && !found && (looks < QUICK_LOOK || filter->thorough); looks++) {
        weft_job *job = remove_top(heap);
        if (!filter || filter->admits(filter, job)) {
            found = job;
        } else {
            job->links[SIBLING] = passed_over;
            passed_over = job;
        }
    }
    for (weft_job *rest; passed_over; passed_over = rest) {
        rest = passed_over->links[SIBLING];
        insert(heap, passed_over);
    }
    publish_and_unlock(heap, found ? -1 : 0);
    return found;
}

size_t heap_steal(struct heap *heap, int64_t above, weft_job **loot, size_t capacity)
{
    size_t count = 0;
    queue_lock(&heap->lock);
    while (count < capacity && 2 * count < heap_count(heap) && heap->top->priority > above)
        loot[count++] = remove_top(heap);
    publish_and_unlock(heap, -(long)count);
    return count;
}
