/* Who needs the runtime. It is up from the first of them to the last. */
#ifndef WEFT_API_USERS_H
#define WEFT_API_USERS_H

#include "runtime/exec/frame.h"

/* Whether this thread keeps the runtime up. It does from its first call until it ends or shuts down, so no
 * other thread can stop the runtime under a call. */
extern INTERNAL THREAD_LOCAL bool runtime_is_held;

/* The runtime's own threads take none. */
int runtime_hold(void);
/* For a thread that runtime_hold has refused. It needs no memory, and is undone by runtime_let_go. */
bool runtime_hold_if_up(void);
void runtime_let_go(void);

/* A worker's thread-local destructors run in the middle of a stop, and may call Weft. */
bool runtime_is_joining_caller(void);

/* Starts the runtime if need be. A task needs no hold. */
static inline int runtime_ensure(void)
{
    return likely(runtime_is_held || current_frame) ? 0 : runtime_hold();
}

/* For a forked child. */
void users_after_fork(void);

#endif
