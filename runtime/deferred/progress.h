/* Starting and finishing deferred tasks, and polling for the events that they wait for.
 *
 * Whoever has a moment does it: an idle thread at every look, a busy one between tasks, and a thread of its
 * own if no other has for a while. With no deferred task live, each of them pays one load. */
#ifndef WEFT_DEFERRED_PROGRESS_H
#define WEFT_DEFERRED_PROGRESS_H

#include "runtime/exec/engine.h"
#include <weft/deferred.h>

/* Runs before each start of the runtime, also in a forked child. */
void progress_setup(void);
void progress_stop(void);

/* Counts a task in, before it is inserted. */
int progress_admit(weft_deferred *deferred);
/* Undoes that, for one that never was. */
void progress_retract(weft_deferred *deferred);

/* For struct upcalls. */
void progress_post(struct task *task);
void progress_step(void);
int64_t progress_pause_polling(struct spin *spin);

#endif
