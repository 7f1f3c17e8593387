/* Recorded graphs: record.c takes the submissions, and graphs.c runs and frees them. */
#ifndef WEFT_API_GRAPHS_H
#define WEFT_API_GRAPHS_H

#include "runtime/api/lifecycle.h"
#include "runtime/recorded/recording.h"

/* Whether a task has submitted a deferred one, or a library expects that. Such a one may wait for what comes
 * later, so from then on no task is made to wait for more than its own predecessors: a run is neither one
 * task nor planned. */
extern atomic_bool tasks_may_defer;

/* What the caller is recording, or NULL. It does not start the runtime. */
static inline struct weft_graph *current_recording(void)
{
    const struct frame *frame = current_frame;
    if (frame) return frame->children ? frame->children->parent_submitter.recording : NULL;
    return current_caller ? current_caller->submitter.recording : NULL;
}

/* If the caller is recording, this refuses the call of that name, and returns the status. */
int record_forbid(const char *call);
/* upcalls.abandon_recording */
void record_abandon(struct submitter *submitter);

/* Lets go of a graph that the caller has never run. */
void graphs_discard(struct weft_graph *graph);

#endif
