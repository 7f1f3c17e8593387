/* The recorded program, run again as a Weft program on the simulator. */
#ifndef WEFT_TOOL_PROGRAM_H
#define WEFT_TOOL_PROGRAM_H

#include "tools/weft/replay/job.h"

struct trial {
    const char *policy;
    const char *output; /* the trace to write, or NULL; a job's ranks add their numbers */
    bool cold;          /* no costs have been learned yet */
};

/* Of a job, the longest time of any rank, and the sums of the rest. */
struct outcome {
    int64_t makespan_ns; /* from the first submission to the end of the last task or transfer */
    uint64_t bytes_moved, remote_bytes;
    uint32_t device_tasks;
};

/* The runtime is down. If it fails, the reason is on stderr. It changes the environment as the simulator
 * does. */
bool program_replay(const struct job *job, const struct trial *trial, struct outcome *outcome);

#endif
