/* In place of workers/topology.c. libgomp places the team's threads, so all that is known of them is their
 * numbers. Every process that `weft run` starts is then spared loading hwloc. */
#include "runtime/workers/topology.h"

#include "runtime/base/error.h"
#include "runtime/openmp/team.h"

static int node_unknown(const void *address)
{
    (void)address;
    return TOPOLOGY_NO_NODE;
}

int (*topology_node_of)(const void *address) = node_unknown;

int topology_load(struct topology *topology, int workers)
{
    size_t count = (size_t)workers;
    *topology = (struct topology){.cores = team.libgomp->omp_get_num_procs(),
                                  .workers = workers,
                                  .neighbours = calloc(count * count, sizeof(int)),
                                  .nodes = calloc(count, sizeof(int)),
                                  .core_numbers = calloc(count, sizeof(unsigned)),
                                  .node_count = 1};
    if (!topology->neighbours || !topology->nodes || !topology->core_numbers) return error_no_memory();
    for (int worker = 0, *neighbour = topology->neighbours; worker < workers; worker++) {
        topology->core_numbers[worker] = (unsigned)(worker % topology->cores);
        for (int step = 1; step < workers; step++) *neighbour++ = (worker + step) % workers;
    }
    return 0;
}

void topology_close(struct topology *topology)
{
    (void)topology;
}

void topology_free(struct topology *topology)
{
    free(topology->neighbours);
    free(topology->nodes);
    free(topology->core_numbers);
    *topology = (struct topology){0};
}

/* The pool starts no thread, so it never binds one. */

void topology_bind(const struct topology *topology, int worker)
{
    (void)topology, (void)worker;
}

bool topology_is_bound(const struct topology *topology, int worker)
{
    (void)topology, (void)worker;
    return false;
}

bool topology_is_on_core_of(const struct topology *topology, int worker)
{
    return topology_is_bound(topology, worker);
}
