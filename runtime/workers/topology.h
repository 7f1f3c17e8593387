/* The cores that this process may use, and which worker goes where. */
#ifndef WEFT_WORKERS_TOPOLOGY_H
#define WEFT_WORKERS_TOPOLOGY_H

#include "runtime/base/launcher.h"
#include <hwloc.h>
#include <sched.h>

struct topology {
    hwloc_topology_t machine; /* until topology_close */
    hwloc_obj_t *homes;       /* likewise: each worker's core; the first is where the starting thread was */
    hwloc_bitmap_t allowed;
    int cores;    /* within the affinity mask */
    double quota; /* in cores; 0 for none */
    int workers;
    int *neighbours, *nodes; /* as in weft_machine */
    unsigned *core_numbers;
    int node_count;
    char processor[128];  /* its model, or empty */
    unsigned long *masks; /* of each worker's core, and then of all allowed ones */
    size_t mask_words;    /* 0 if the machine is not this one */
};

/* `workers` is 0 for as many as the mask and the quota allow. Needs topology_free even if it fails. */
int topology_load(struct topology *topology, int workers);
/* Lets go of hwloc, which would otherwise stay without its plug-ins for the whole program. */
void topology_close(struct topology *topology);
void topology_free(struct topology *topology);
/* A step of topology_load: returns how many of the allowed cores are this rank's. If it can tell which, and
 * they suffice for `workers`, it gives up the others. */
int topology_share(struct topology *topology, const struct launcher *launcher, int workers);

/* Confines the calling thread to that worker's core, or with WEFT_NO_WORKER to the allowed cores. */
void topology_bind(const struct topology *topology, int worker);
/* Whether the calling thread's mask is the one that topology_bind would set. */
bool topology_is_bound(const struct topology *topology, int worker);
/* Whether the calling thread is running there now. It takes no system call. */
bool topology_is_on_core_of(const struct topology *topology, int worker);

/* The calling thread's mask, with room for the 8,192 CPUs that Linux allows. */
struct affinity {
    cpu_set_t cpus[8192 / CPU_SETSIZE];
};

static inline struct affinity affinity_save(void)
{
    struct affinity affinity = {0};
    sched_getaffinity(0, sizeof affinity, affinity.cpus);
    return affinity;
}

/* An empty mask, from a save that failed, is refused. */
static inline void affinity_restore(const struct affinity *affinity)
{
    sched_setaffinity(0, sizeof *affinity, affinity->cpus);
}

/* NUMA nodes go by the operating system's numbers. */
#define TOPOLOGY_NO_NODE (-1)

/* The node that holds this byte, or TOPOLOGY_NO_NODE if it is untouched or the system does not tell. It takes
 * a system call. A simulation replaces it while the runtime is down. */
extern INTERNAL int (*topology_node_of)(const void *address);

#endif
