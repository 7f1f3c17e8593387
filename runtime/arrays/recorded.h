/* Arrays in recorded graphs.
 *
 * A graph holds the transfers that its tasks needed when they were recorded, and may run at any later point.
 * So a recording relies on no copy made before it, and nothing relies on one that a recording or a run has
 * made. All ranks see the same calls, and so forget their notes at the same ones. */
#ifndef WEFT_ARRAYS_RECORDED_H
#define WEFT_ARRAYS_RECORDED_H

#include "array.h"

void array_change_recording(weft_array *array, uint64_t recording);

/* Comes first in each call that uses the array's memory, on every rank. `recording` is weft_recording(). */
static inline void array_touch(weft_array *array, uint64_t recording)
{
    if (array && array->recording != recording) array_change_recording(array, recording);
}

static inline void items_touch(const weft_item *items, size_t count)
{
    uint64_t recording = weft_recording();
    for (const weft_item *item = items; item != items + count; item++)
        if (item->tag.kind == WEFT_ITEM_PIECE) array_touch(item->as.piece.array, recording);
}

/* Its tasks then point into the array's copies of other ranks' pieces. */
static inline bool array_is_in_graph(const weft_array *array)
{
    return atomic_load(&array->holders) > 1;
}

/* The last holder frees the struct. */
void array_let_go(void *array);

#endif
