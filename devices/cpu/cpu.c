/* The host's back end: a worker calls the kernel itself, with workspaces on its own NUMA node. */
#include "cpu.h"

#include <numa.h>
#include <numaif.h>
#include <stdlib.h>
#include <unistd.h>

/* Below the threshold, a system call would cost more than remote memory does. */
enum { ALIGNMENT = 128, PLACEMENT_THRESHOLD = 1 << 20 };

static bool cpu_supports(const weft_kernel *kernel, bool has_grid)
{
    (void)has_grid;
    return kernel->cpu != NULL;
}

/* The heap may hand back pages that another node touched first. Placement is optional, and unlike
 * libnuma's wrappers mbind is silent where a container denies it. */
static void move_to_this_node(void *buffer, size_t bytes)
{
    size_t page = (size_t)getpagesize(), lead = -(uintptr_t)buffer & (page - 1);
    mbind((char *)buffer + lead, (bytes - lead) & ~(page - 1), MPOL_DEFAULT, NULL, 0, MPOL_MF_MOVE);
}

static int cpu_allocate(void *device, size_t bytes, void **buffer)
{
    (void)device;
    if (posix_memalign(buffer, ALIGNMENT, bytes ? bytes : 1) != 0) return WEFT_ENOMEM;
    if (bytes >= PLACEMENT_THRESHOLD && numa_max_node() > 0) move_to_this_node(*buffer, bytes);
    return 0;
}

static void cpu_release(void *device, void *buffer, size_t bytes)
{
    (void)device;
    (void)bytes;
    free(buffer);
}

const weft_backend cpu_backend = {
    .abi = WEFT_BACKEND_ABI,
    .name = "CPU",
    .processor = WEFT_CPU,
    .supports = cpu_supports,
    .allocate = cpu_allocate,
    .release = cpu_release,
};
