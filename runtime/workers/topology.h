/* The cores that this process may use, and which worker goes where. */
#ifndef WEFT_WORKERS_TOPOLOGY_H
#define WEFT_WORKERS_TOPOLOGY_H

#include "runtime/base/compiler.h"
#include <hwloc.h>

struct topology {
    hwloc_topology_t machine;
    hwloc_bitmap_t allowed;
    int cores;    /* within the affinity mask */
    double quota; /* in cores; 0 for none */
    int workers;
    hwloc_obj_t *homes; /* each worker's core; the first is where the starting thread was */
    int *neighbours;    /* as in weft_machine */
};

/* `workers` is 0 for as many as the mask and the quota allow. Needs topology_free even if it fails. */
int topology_load(struct topology *topology, int workers);
void topology_free(struct topology *topology);

/* Places the calling thread. With WEFT_NO_WORKER it may run on any allowed core. */
void topology_bind(const struct topology *topology, int worker);

#endif
