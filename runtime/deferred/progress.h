/* Starting and finishing deferred tasks, and polling for the events that they wait for.
 *
 * Whoever has a moment does it: an idle thread at every look, a busy one between tasks, and a thread of its
 * own if no other has for a while. With no deferred task live, each of them pays one load. */
#ifndef WEFT_DEFERRED_PROGRESS_H
#define WEFT_DEFERRED_PROGRESS_H

#include "runtime/base/spin.h"
#include "runtime/graph/task.h"
#include <weft/deferred.h>

struct progress {
    _Alignas(2 * CACHE_LINE) atomic_size_t live; /* from submission to finish */
    atomic_size_t awaited;                       /* those that have started, and are to write some bytes */
    atomic_bool used;                            /* in this run */
};

extern INTERNAL struct progress progress;

/* Runs before each start of the runtime, also in a forked child. */
void progress_setup(void);
void progress_stop(void);

/* Counts a task in, before it is inserted. */
int progress_admit(weft_deferred *deferred);
/* Undoes that, for one that never was. */
void progress_retract(weft_deferred *deferred);
/* Takes a deferred task that is ready. Any lock may be held. */
void progress_post(struct task *task);

void progress_step(void);
int64_t progress_pause_polling(struct spin *spin);

static inline bool progress_is_due(void)
{
    return unlikely(load_relaxed(&progress.live));
}

/* For a busy thread, between tasks. No lock may be held. */
static inline void progress_tick(void)
{
    if (progress_is_due()) progress_step();
}

/* spin_pause for an idle thread. While events are expected, it keeps one such thread from sleeping. */
static inline int64_t progress_pause(struct spin *spin)
{
    return progress_is_due() ? progress_pause_polling(spin) : spin_pause(spin);
}

#endif
