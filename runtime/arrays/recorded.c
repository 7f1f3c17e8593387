#include "recorded.h"

#include "spread.h"
#include <stdlib.h>

static void notes_forget(weft_array *array)
{
    spreads_each (number, array) spread_outdate(array, number);
}

static int array_enter_run(void *object)
{
    weft_array *array = object;
    if (array->is_destroyed)
        return weft_refuse(NULL, 0, WEFT_EINVAL,
                           "weft_graph_run was refused: an array of the graph has been destroyed");
    array_touch(array, weft_recording());
    notes_forget(array);
    return 0;
}

void array_change_recording(weft_array *array, uint64_t recording)
{
    array->recording = recording;
    notes_forget(array);
    /* If this is refused, so is the graph. */
    if (recording && weft_record_object(array, array_enter_run, array_let_go) == 0)
        atomic_fetch_add(&array->holders, 1);
}

void array_let_go(void *array)
{
    if (atomic_fetch_sub(&((weft_array *)array)->holders, 1) == 1) free(array);
}
