/* Who needs the runtime. It is up from the first of them to the last. */
#ifndef WEFT_API_USERS_H
#define WEFT_API_USERS_H

#include "runtime/dispatch/frame.h"
#include "runtime/workers/thread.h"

/* Whether this thread keeps the runtime up. It does from its first call until it ends or shuts down, so no
 * other thread can stop the runtime under a call. */
extern INTERNAL THREAD_LOCAL bool runtime_is_held;

int runtime_hold(void);
/* For a thread that runtime_hold has refused. It needs no memory, and is undone by runtime_let_go. */
bool runtime_hold_if_up(void);
void runtime_let_go(void);

/* Starts the runtime if need be. Tasks and the runtime's own threads need no hold. */
static inline int runtime_ensure(void)
{
    return likely(runtime_is_held || current_frame) || thread_is_the_runtimes ? 0 : runtime_hold();
}

/* For a forked child. */
void users_after_fork(void);

#endif
