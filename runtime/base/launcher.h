/* What mpirun, srun and their kin tell a process through its environment. */
#ifndef WEFT_BASE_LAUNCHER_H
#define WEFT_BASE_LAUNCHER_H

#include "runtime/base/compiler.h"

struct launcher {
    bool has_peers;              /* there may be other ranks */
    uint32_t rank, ranks;        /* `ranks` is 0 if it does not say */
    uint32_t local_rank, locals; /* among the ranks of this node; 0 and 1 if it does not say */
    bool unbound;                /* it says that it has left the ranks' masks alone */
    uint32_t own_cpus;           /* it has set aside this many for each rank, or 0 */
    bool own_devices;            /* it shows each rank only its own GPUs */
};

struct launcher launcher_read(void);

#endif
