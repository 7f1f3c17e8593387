#include "runtime/workers/topology.h"

#include "runtime/base/error.h"
#include "runtime/base/settings.h"
#include "runtime/workers/quota.h"
#include <dlfcn.h>
#include <errno.h>
#include <math.h>
#include <numaif.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

/* From glibc 2.32. */
extern const char libc_single_threaded __asm__("__libc_single_threaded")
    __attribute__((weak, visibility("default")));

/* A library that was loaded privately, as Python loads them, has to be asked for by name. */
static void *openmp_open(void)
{
    static const char *const libraries[] = {NULL, "libiomp5.so", "libomp.so", "libomp.so.5", "libgomp.so.1"};
    for (size_t i = 0; i < array_length(libraries); i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        if (library && dlsym(library, "omp_get_num_places")) return library;
        if (library) dlclose(library);
    }
    return NULL;
}

static void add_places_of(void *library, hwloc_bitmap_t allowed)
{
    int (*place_count)(void) = (int (*)(void))dlsym(library, "omp_get_num_places");
    int (*place_size)(int) = (int (*)(int))dlsym(library, "omp_get_place_num_procs");
    void (*place_cpus)(int, int *) = (void (*)(int, int *))dlsym(library, "omp_get_place_proc_ids");
    if (!place_count || !place_size || !place_cpus) return;
    for (int place = 0, places = place_count(); place < places; place++) {
        int cpus[CPU_SETSIZE], size = place_size(place);
        if (size > CPU_SETSIZE) continue;
        place_cpus(place, cpus);
        for (int i = 0; i < size; i++) hwloc_bitmap_set(allowed, (unsigned)cpus[i]);
    }
}

/* When it is told to bind, an OpenMP runtime narrows the main thread to one place. Its places still add up to
 * the mask that the process was given. */
static void add_openmp_places(hwloc_bitmap_t allowed)
{
    static const char *const variables[] = {"OMP_PROC_BIND", "OMP_PLACES",    "GOMP_CPU_AFFINITY",
                                            "KMP_AFFINITY",  "KMP_HW_SUBSET", "KMP_PLACE_THREADS"};
    bool binds = false;
    for (size_t i = 0; i < array_length(variables); i++) binds |= getenv(variables[i]) != NULL;
    void *library = binds ? openmp_open() : NULL;
    if (!library) return;
    /* LLVM's and Intel's runtimes start at the first call, and then narrow whichever thread made it. */
    struct affinity before = affinity_save();
    add_places_of(library, allowed);
    affinity_restore(&before);
    dlclose(library);
}

/* hwloc's plug-ins find devices, which Weft does not ask of it, and take three times as long to load as all
 * the rest of a start. Only the environment keeps them out, and only a lone thread may change that. */
static bool init_machine(struct topology *topology)
{
    static const char variable[] = "HWLOC_PLUGINS_PATH";
    bool alone = &libc_single_threaded && libc_single_threaded;
    bool hides = alone && !getenv(variable) && setenv(variable, "", 0) == 0;
    int status = hwloc_topology_init(&topology->machine);
    if (hides) unsetenv(variable);
    return status == 0;
}

static bool load_machine(struct topology *topology)
{
    if (!init_machine(topology)) return false;
    /* This component visits every core in turn, to learn nothing that Linux does not tell. */
    hwloc_topology_set_components(topology->machine, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    topology->allowed = hwloc_bitmap_alloc();
    if (!topology->allowed || hwloc_topology_load(topology->machine) != 0) return false;

    hwloc_const_cpuset_t all = hwloc_topology_get_allowed_cpuset(topology->machine);
    if (hwloc_get_cpubind(topology->machine, topology->allowed, HWLOC_CPUBIND_THREAD) != 0)
        hwloc_bitmap_zero(topology->allowed);
    add_openmp_places(topology->allowed);
    if (!hwloc_bitmap_intersects(topology->allowed, all))
        return hwloc_bitmap_copy(topology->allowed, all) == 0;
    return hwloc_bitmap_and(topology->allowed, topology->allowed, all) == 0;
}

static hwloc_obj_t next_core(const struct topology *topology, hwloc_obj_t core)
{
    int depth = hwloc_get_type_or_below_depth(topology->machine, HWLOC_OBJ_CORE);
    return hwloc_get_next_obj_covering_cpuset_by_depth(topology->machine, topology->allowed, depth, core);
}

static void choose_homes(struct topology *topology)
{
    int here = hwloc_topology_is_thissystem(topology->machine) ? sched_getcpu() : 0;
    hwloc_obj_t core = next_core(topology, NULL);
    while (core && !hwloc_bitmap_isset(core->cpuset, (unsigned)here)) core = next_core(topology, core);
    for (int worker = 0; worker < topology->workers; worker++) {
        if (!core) core = next_core(topology, NULL);
        topology->homes[worker] = core;
        core = next_core(topology, core);
    }
}

/* Goes outward through the tree. Each worker starts after itself, so thieves spread over victims. */
static void order_neighbours(const struct topology *topology, int worker, int *neighbours)
{
    hwloc_obj_t inner = NULL;
    for (hwloc_obj_t outer = topology->homes[worker]; outer; inner = outer, outer = outer->parent) {
        if (inner && outer->arity == 1) continue;
        for (int step = 1; step < topology->workers; step++) {
            int other = (worker + step) % topology->workers;
            hwloc_obj_t home = topology->homes[other];
            if (hwloc_obj_is_in_subtree(topology->machine, home, outer) &&
                !(inner && hwloc_obj_is_in_subtree(topology->machine, home, inner)))
                *neighbours++ = other;
        }
    }
}

static int cores_count(const struct topology *topology)
{
    int cores = 0;
    for (hwloc_obj_t core = NULL; (core = next_core(topology, core));) cores++;
    return cores;
}

/* A launcher that binds ranks spreads them evenly, so a mask of half the node is shared by half its ranks. */
static int ranks_in_mask(const struct topology *topology, const struct launcher *launcher)
{
    int depth = hwloc_get_type_or_below_depth(topology->machine, HWLOC_OBJ_CORE);
    int all = (int)hwloc_get_nbobjs_by_depth(topology->machine, depth), locals = (int)launcher->locals;
    if (hwloc_bitmap_weight(topology->allowed) <= (int)launcher->own_cpus) return 1;
    return launcher->unbound ? locals : (locals * topology->cores + all - 1) / all;
}

static void keep_cores(struct topology *topology, int first, int end)
{
    int index = 0;
    for (hwloc_obj_t core = NULL; (core = next_core(topology, core)); index++)
        if (index < first || index >= end)
            hwloc_bitmap_andnot(topology->allowed, topology->allowed, core->cpuset);
    topology->cores = end - first;
}

int topology_share(struct topology *topology, const struct launcher *launcher, int workers)
{
    int cores = topology->cores = cores_count(topology), sharers = ranks_in_mask(topology, launcher);
    topology->quota /= launcher->own_cpus ? 1 : launcher->locals;
    if (sharers <= 1) return cores;
    int rank = (int)launcher->local_rank, first = rank * cores / sharers, end = (rank + 1) * cores / sharers;
    if (sharers < (int)launcher->locals || cores < sharers || workers > end - first)
        return cores > sharers ? cores / sharers : 1;
    keep_cores(topology, first, end);
    return topology->cores;
}

static void mask_fill(struct topology *topology, int worker)
{
    hwloc_const_cpuset_t home =
        worker < topology->workers ? topology->homes[worker]->cpuset : topology->allowed;
    for (unsigned i = 0; i < topology->mask_words; i++)
        topology->masks[worker * topology->mask_words + i] =
            hwloc_bitmap_to_ith_ulong(topology->allowed, i) & hwloc_bitmap_to_ith_ulong(home, i);
}

static void facts_copy(struct topology *topology)
{
    hwloc_obj_t package = hwloc_get_obj_by_type(topology->machine, HWLOC_OBJ_PACKAGE, 0);
    const char *model = package ? hwloc_obj_get_info_by_name(package, "CPUModel") : NULL;
    snprintf(topology->processor, sizeof topology->processor, "%s", model ? model : "");
    topology->node_count = hwloc_get_nbobjs_by_type(topology->machine, HWLOC_OBJ_NUMANODE);
    for (int worker = 0; worker < topology->workers; worker++) {
        topology->nodes[worker] = hwloc_bitmap_first(topology->homes[worker]->nodeset);
        topology->core_numbers[worker] = topology->homes[worker]->logical_index;
        mask_fill(topology, worker);
    }
    mask_fill(topology, topology->workers);
}

int topology_load(struct topology *topology, int workers)
{
    *topology = (struct topology){0};
    if (!load_machine(topology))
        return error_set(WEFT_ESYSTEM, "hwloc could not read the machine's topology: %s", strerror(errno));
    if (hwloc_topology_is_thissystem(topology->machine)) {
        topology->quota = quota_cores("/proc/self/cgroup", "/proc/self/mountinfo");
        topology->mask_words = (size_t)hwloc_bitmap_nr_ulongs(topology->allowed);
    }
    struct launcher launcher = launcher_read();
    int share = topology_share(topology, &launcher, workers);

    if (workers == 0) {
        workers = share < MAX_WORKERS ? share : MAX_WORKERS;
        if (topology->quota > 0 && topology->quota < workers) workers = (int)ceil(topology->quota);
    }
    size_t count = size_max((size_t)workers, 1);
    topology->workers = (int)count;
    topology->homes = calloc(count, sizeof(hwloc_obj_t));
    topology->neighbours = calloc(count * count, sizeof(int));
    topology->nodes = calloc(count, sizeof(int));
    topology->core_numbers = calloc(count, sizeof(unsigned));
    topology->masks = calloc(count + 1, size_max(topology->mask_words, 1) * sizeof(unsigned long));
    if (!topology->homes || !topology->neighbours || !topology->nodes || !topology->core_numbers ||
        !topology->masks)
        return error_no_memory();
    choose_homes(topology);
    for (size_t worker = 0; worker < count; worker++)
        order_neighbours(topology, (int)worker, topology->neighbours + worker * (count - 1));
    facts_copy(topology);
    return 0;
}

void topology_free(struct topology *topology)
{
    topology_close(topology);
    free(topology->core_numbers);
    free(topology->masks);
    free(topology->neighbours);
    free(topology->nodes);
    hwloc_bitmap_free(topology->allowed);
    *topology = (struct topology){0};
}

void topology_close(struct topology *topology)
{
    free(topology->homes);
    if (topology->machine) hwloc_topology_destroy(topology->machine);
    topology->homes = NULL;
    topology->machine = NULL;
}

static const cpu_set_t *mask_of(const struct topology *topology, int worker)
{
    size_t row = (size_t)(worker == WEFT_NO_WORKER ? topology->workers : worker);
    return (const cpu_set_t *)(topology->masks + row * topology->mask_words);
}

static size_t mask_bytes(const struct topology *topology)
{
    return topology->mask_words * sizeof(unsigned long);
}

/* Placement is optional, so a failure is ignored. */
void topology_bind(const struct topology *topology, int worker)
{
    if (topology->mask_words) sched_setaffinity(0, mask_bytes(topology), mask_of(topology, worker));
}

bool topology_is_bound(const struct topology *topology, int worker)
{
    if (!topology->mask_words || mask_bytes(topology) > sizeof(struct affinity)) return false;
    struct affinity now = affinity_save();
    return memcmp(&now, mask_of(topology, worker), mask_bytes(topology)) == 0;
}

bool topology_is_on_core_of(const struct topology *topology, int worker)
{
    return CPU_ISSET_S((size_t)sched_getcpu(), mask_bytes(topology), mask_of(topology, worker));
}

/* With no nodes to move to, this call only asks. Unlike get_mempolicy it touches no page. */
static int node_of_page(const void *address)
{
    void *page = (void *)address;
    int node;
    return move_pages(0, 1, &page, NULL, &node, 0) == 0 && node >= 0 ? node : TOPOLOGY_NO_NODE;
}

int (*topology_node_of)(const void *address) = node_of_page;
