/* Merging sources that are each in order of time. Element 0 is always the source whose turn it is. */
#ifndef WEFT_TOOL_MERGE_H
#define WEFT_TOOL_MERGE_H

#include "tools/weft/trace/array.h"
#include <stdbool.h>

struct merge_head {
    int64_t time;
    uint32_t source;
};

typedef ARRAY(struct merge_head) merge;

static inline int merge_head_compare(const void *a, const void *b)
{
    return ORDER_OF(((const struct merge_head *)a)->time, ((const struct merge_head *)b)->time);
}

static inline void merge_begin(merge heads)
{
    array_sort(heads, merge_head_compare);
}

/* The source whose turn it was has ended, or else goes on at `time`. */
static inline void merge_advance(merge heads, bool ended, int64_t time)
{
    struct merge_head *heap = &array_at(heads, 0), moved = {time, heap->source};
    if (ended) {
        moved = array_last(heads);
        array_resize(heads, array_count(heads) - 1);
    }
    size_t at = 0, count = array_count(heads);
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].time < heap[child].time;
        if (moved.time <= heap[child].time) break;
        heap[at] = heap[child];
    }
    if (count) heap[at] = moved;
}

#endif
