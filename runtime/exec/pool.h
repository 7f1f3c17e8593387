/* The life of the worker threads. */
#ifndef WEFT_EXEC_POOL_H
#define WEFT_EXEC_POOL_H

#include <weft/scheduler.h>

/* Starts the workers and the policy, as `engine.settings` say. `describe` is called once the slots are there.
 */
int pool_start(weft_machine (*describe)(void));
/* No task is left. The workers go before the devices, which a late one may still ask about or wake. */
void pool_dismiss(void);
void pool_stop(void);

#endif
