/* Charges virtual time for the work of the running policy: the jobs that it hands out, and the questions that
 * it asks. These are counted, not timed, so a replay is the same every time.
 *
 * The runtime may hold a lock when it calls the policy, and no time may pass then. So a thread runs up a
 * debt, and pays it when it has asked for work or has finished a submission. */
#ifndef WEFT_TOOL_METERING_H
#define WEFT_TOOL_METERING_H

#include "tools/weft/replay/machine.h"

/* On the simulator, straight after weft_init. It lasts until weft_shutdown. */
void metering_start(const struct machine *machine);

/* Spends the calling thread's debt, and its wait for the policy's lock. Returns the debt alone. */
int64_t metering_settle(void);

#endif
