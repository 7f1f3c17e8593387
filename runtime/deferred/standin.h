/* With one worker, tasks run only inside the program's calls of Weft. But the program may be blocked
 * elsewhere, on a process that waits for one of those tasks. So while deferred tasks are polled for and the
 * program stays away, a thread of the runtime's takes worker slot 0 in its place. It runs only what leads
 * to a deferred task, since any other may need a lock that the program holds. */
#ifndef WEFT_DEFERRED_STANDIN_H
#define WEFT_DEFERRED_STANDIN_H

#include "runtime/base/compiler.h"

/* Set by the sentry, and cleared by any of the program's threads that comes by. */
extern INTERNAL atomic_bool program_is_away;

/* Runs before each start of the runtime, also in a forked child. */
void standin_setup(void);
/* Runs once the sentry has stopped. */
void standin_stop(void);

/* For the sentry, at each look while there is something to poll for. */
void standin_consider(void);
void standin_note_caller(void);

/* For any thread that polls. */
static inline void standin_note_visit(void)
{
    if (unlikely(load_relaxed(&program_is_away))) standin_note_caller();
}

#endif
