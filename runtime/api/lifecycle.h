/* Starting and stopping the runtime, and finding where a call stands. */
#ifndef WEFT_API_LIFECYCLE_H
#define WEFT_API_LIFECYCLE_H

#include "runtime/check/watch.h"
#include "runtime/dispatch/station.h"

extern INTERNAL atomic_bool runtime_is_up;

int runtime_start_on_use(void);
int station_open_slowly(struct station *station);

static inline int runtime_ensure(void)
{
    return likely(load_acquire(&runtime_is_up)) ? 0 : runtime_start_on_use();
}

/* Starts the runtime if need be. The station is left unlocked. */
static inline int station_open(struct station *station)
{
    struct frame *frame = current_frame;
    if (frame ? !frame->children : !current_caller || !load_acquire(&runtime_is_up))
        return station_open_slowly(station);
    *station = frame ? station_in(frame) : station_at_top(current_caller);
    return 0;
}

/* For work that was dropped because station_open failed: has a later wait fail with weft_error(). */
int runtime_owe_failure(int status);
/* For a wait at the top level: turns what is owed into a failure of the context. */
void runtime_collect_owed(struct station *station);

#endif
