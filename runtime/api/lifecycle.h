/* Starting and stopping the runtime, and finding where a call stands. */
#ifndef WEFT_API_LIFECYCLE_H
#define WEFT_API_LIFECYCLE_H

#include "runtime/api/users.h"
#include "runtime/check/watch.h"
#include "runtime/exec/submit_context.h"

extern INTERNAL atomic_bool runtime_is_up;

/* users.c decides when, and has its lock held. A stop needs the top level idle, and `current_caller`. It
 * returns `status`, or else any failure that nobody has been told of. */
int runtime_start(const weft_config *config, bool keep_settings);
int runtime_stop(int status);

int submit_context_open_slowly(struct submit_context *here);

/* Starts the runtime if need be. The submit context is left unlocked. */
static inline int submit_context_open(struct submit_context *here)
{
    struct frame *frame = current_frame;
    if (frame ? !frame->children : !current_caller || !runtime_is_held)
        return submit_context_open_slowly(here);
    *here = frame ? submit_context_in(frame) : submit_context_at_top(current_caller);
    return 0;
}

/* For work that was dropped because submit_context_open failed: has a later wait fail with weft_error(). */
int runtime_owe_failure(int status);
bool runtime_owes_failure(void);
/* For a wait at the top level: turns what is owed into a failure of the context. */
void runtime_collect_owed(struct submit_context *here);

#endif
