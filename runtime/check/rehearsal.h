/* Trials of a task's versions just before it runs, if it is sampled. A finding fails the task. */
#ifndef WEFT_CHECK_REHEARSAL_H
#define WEFT_CHECK_REHEARSAL_H

#include "runtime/check/watch.h"
#include "runtime/memory/space.h"

void rehearsal_on_host(struct watch *watch);
/* On the device's thread, for a prepared launch with no data placed yet. It tries every version, the CPU's
 * too, and compares their results. */
void rehearsal_on_device(struct watch *watch, struct space *space, const weft_launch *launch);

#endif
