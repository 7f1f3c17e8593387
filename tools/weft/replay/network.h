/* A job's messages and collectives in virtual time, by the model that docs/replay.md describes. */
#ifndef WEFT_TOOL_NETWORK_H
#define WEFT_TOOL_NETWORK_H

#include "tools/weft/replay/job.h"

/* As lockstep_run. `main` goes on to the calls below. */
bool network_run(const struct job *job, const struct network *model, bool (*main)(uint32_t rank, void *data),
                 void *data);

/* Comes right after the simulator's start. */
void network_join(uint32_t rank);
/* Waits for all ranks. It comes before each run of the program, of which there are at most two. */
int network_meet(void);
int network_submit(const struct errand *errand, weft_kernel *kernel, const weft_item *items, size_t count);
/* When this rank's last deferred task ended. */
int64_t network_busy_until(void);
void network_leave(void);

#endif
