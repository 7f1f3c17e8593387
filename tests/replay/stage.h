/* Programs in virtual time. A task's first item is its time in µs on a core, and a device takes a tenth of
 * it. */
#ifndef TEST_REPLAY_STAGE_H
#define TEST_REPLAY_STAGE_H

#include "support.h"
#include "tools/weft/replay/simulator.h"

/* Nothing is there. */
#define NOWHERE ((char *)0x10000000)

extern weft_kernel on_core, on_device, on_either;

struct machine *machine_from(const char *description);

/* Starts the simulator and the runtime. `config` may be NULL. */
void stage_begin(const char *description, const weft_config *config);
/* Stops both, and returns the µs from the start until all was handed back. */
double stage_end(void);

void kernel_spend(void *const *arg);

#endif
