#include "tools/weft/replay/simulator.h"

#include "runtime/base/clock.h"
#include "runtime/base/spin.h"
#include "runtime/builtins.h"
#include "runtime/exec/engine.h"
#include "runtime/shape/map.h"
#include <err.h>
#include <math.h>

static struct {
    const struct machine *machine;
    struct shape_map nodes;
    uint64_t remote_bytes;
    const weft_backend *real_backend;
    int (*real_node_of)(const void *address);
} simulator;

static uint64_t virtual_now(void)
{
    return (uint64_t)timeline_now();
}

static const struct time_base virtual_time = {virtual_now,   timeline_pause, timeline_sleep,
                                              timeline_wake, timeline_start, timeline_join};

static int simulated_node_of(const void *address)
{
    struct shape byte = shape_interval((uintptr_t)address, (uintptr_t)address + 1);
    return map_search(&simulator.nodes, &byte) ? (int)map_hit(&simulator.nodes, 0)->value : TOPOLOGY_NO_NODE;
}

/* The cache folder is named by WEFT_CACHE, XDG_CACHE_HOME or HOME. A launcher's variables would make this a
 * rank with a share of the machine. */
static void environment_replace(const struct machine *machine)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_regex_match_simple("^(WEFT_|HWLOC_|OMP_|GOMP_|XDG_CACHE_HOME$|HOME$|"
                                 "OMPI_|MV2_|PMIX?_|MPI_LOCAL|PALS_|SLURM_)",
                                 *name, 0, 0))
            g_unsetenv(*name);
    g_autofree char *topology =
        g_strdup_printf("pack:%d l3:%d [numa] core:%d pu:1", machine->sockets,
                        machine->numa_nodes / machine->sockets, machine->cores / machine->numa_nodes);
    g_setenv("HWLOC_SYNTHETIC", topology, true);
}

void simulator_start(const struct machine *machine,
                     int64_t (*kernel_ns)(const weft_launch *launch, int device))
{
    environment_replace(machine);
    simulated_fleet = (struct simulated_fleet){.kernel_ns = kernel_ns};
    array_each (group, machine->groups)
        for (int i = 0; i < group->count; i++)
            simulated_fleet.devices[simulated_fleet.count++] = group->model;
    simulator.machine = machine;
    simulator.real_backend = builtin_device_backend;
    simulator.real_node_of = topology_node_of;
    builtin_device_backend = &simulated_backend;
    topology_node_of = simulated_node_of;
    timeline_begin(SPIN_BEFORE_SLEEP_NS, llround(machine->wake_ns));
    clock_use(&virtual_time);
}

void simulator_stop(void)
{
    clock_use(NULL);
    timeline_end();
    builtin_device_backend = simulator.real_backend;
    topology_node_of = simulator.real_node_of;
    g_unsetenv("HWLOC_SYNTHETIC");
    simulator_forget();
}

void simulator_touch(struct shape shape)
{
    if (simulator.machine->numa_nodes == 1) return;
    shape = shape_normal(shape);
    uintptr_t node = (uintptr_t)engine.topology.nodes[weft_worker_id()];
    if (!map_cover(&simulator.nodes, &shape, node)) errx(1, "out of memory");
    size_t remote = 0;
    for (size_t i = 0; i < simulator.nodes.carved.count; i++)
        if (simulator.nodes.carved.at[i]->value != node)
            remote += shape_bytes(&simulator.nodes.carved.at[i]->entry.shape);
    simulator.remote_bytes += remote;
    if (simulator.machine->remote_bandwidth > 0)
        timeline_spend(llround((double)remote / simulator.machine->remote_bandwidth));
}

uint64_t simulator_remote_bytes(void)
{
    return simulator.remote_bytes;
}

void simulator_forget(void)
{
    map_free(&simulator.nodes);
    simulator.nodes = (struct shape_map){0};
    simulator.remote_bytes = simulated_fleet.bytes_moved = 0;
}
