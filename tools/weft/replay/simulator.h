/* Puts the whole runtime on a simulated machine, in virtual time.
 *
 * Between simulator_start and simulator_stop the caller is an ordinary Weft program, from weft_init to
 * weft_shutdown, whose CPU kernels call timeline_spend. It starts threads only with thread_start. Devices
 * move no data, and accesses need no memory behind them.
 *
 * It rewrites the environment, so that no WEFT_* variable counts and there is no cache folder. */
#ifndef WEFT_TOOL_SIMULATOR_H
#define WEFT_TOOL_SIMULATOR_H

#include "devices/simulated/timeline.h"
#include "tools/weft/replay/machine.h"

/* The machine is complete, and lasts until the stop. */
void simulator_start(const struct machine *machine,
                     int64_t (*kernel_ns)(const weft_launch *launch, int device));
void simulator_stop(void);

/* For a CPU kernel. Bytes belong to the NUMA node that touches them first, and this spends the time that
 * those of other nodes take. The shape may be in any form. */
void simulator_touch(struct shape shape);
uint64_t simulator_remote_bytes(void);
/* Forgets who touched what, and sets the counts of bytes to 0. */
void simulator_forget(void);

#endif
