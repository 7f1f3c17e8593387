/* Blocking the caller until something is true of this library's state. */
#ifndef WEFT_CLUSTER_CONDITION_H
#define WEFT_CLUSTER_CONDITION_H

#include "operation.h"

/* Called under the lock. */
typedef bool condition_test(const void *subject);
/* Its subject is a bool. */
bool condition_flag_is_set(const void *flag);

/* The caller runs tasks meanwhile, since other ranks may need them, but waits for none: they may need what it
 * has yet to submit. `kernel` names the wait in traces and stall reports. Called without the lock. One that
 * is recording a graph only polls. */
void condition_await(weft_kernel *kernel, condition_test *holds, const void *subject);
/* The same, but it only polls, so the runtime may be down. */
void condition_poll_for(condition_test *holds, const void *subject);

/* Lets go of the callers whose conditions hold, and returns whether there were any. Under the lock. */
bool conditions_poll(void);

#endif
