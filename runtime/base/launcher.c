#include "runtime/base/launcher.h"

#include <stdlib.h>
#include <string.h>
#include <weft/transport.h>

static bool variable_read(const char *variable, uint32_t *number)
{
    const char *text = variable ? getenv(variable) : NULL;
    char *end;
    if (!text) return false;
    *number = (uint32_t)strtoul(text, &end, 10);
    return end != text;
}

static bool variable_has(const char *variable, const char *word)
{
    const char *text = getenv(variable);
    return text && strstr(text, word);
}

/* Slurm lists the nodes' counts as "4(x2),3". */
static uint32_t slurm_locals(void)
{
    uint32_t node;
    char *at = getenv("SLURM_STEP_TASKS_PER_NODE");
    if (!at || !variable_read("SLURM_NODEID", &node)) return 0;
    for (;;) {
        unsigned long count = strtoul(at, &at, 10), nodes = 1;
        if (strncmp(at, "(x", 2) == 0) nodes = strtoul(at + 2, &at, 10);
        if (node < nodes) return (uint32_t)count;
        if (!(at = strchr(at, ','))) return 0;
        node -= (uint32_t)nodes;
        at++;
    }
}

static void locals_read(struct launcher *self)
{
    static const char *const variables[][2] = {
        {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
        {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
        {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
        {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},
    };
    for (size_t i = 0; i < array_length(variables); i++) {
        if (!variable_read(variables[i][0], &self->local_rank)) continue;
        variable_read(variables[i][1], &self->locals);
        self->unbound = variable_has("OMPI_MCA_hwloc_base_binding_policy", "none");
        return;
    }
    /* Under mpirun, Slurm's variables would describe mpirun's own daemons. */
    if (!variable_read("SLURM_LOCALID", &self->local_rank)) return;
    self->locals = slurm_locals();
    self->unbound = variable_has("SLURM_CPU_BIND_TYPE", "none");
    variable_read("SLURM_CPUS_PER_TASK", &self->own_cpus);
    self->own_devices = getenv("SLURM_GPUS_PER_TASK") || variable_has("SLURM_TRES_PER_TASK", "gpu") ||
                        ((getenv("SLURM_GPU_BIND") || variable_has("SLURM_TRES_BIND", "gpu")) &&
                         !variable_has("SLURM_GPU_BIND", "none") && !variable_has("SLURM_TRES_BIND", "none"));
}

struct launcher launcher_read(void)
{
    static const char *const variables[][2] = {
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
        {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
        {"PMI_RANK", "PMI_SIZE"},
        {"PMIX_RANK", NULL},
        {"PALS_RANKID", NULL},
        {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    };
    struct launcher self = {0};
    for (size_t i = 0; i < array_length(variables); i++) {
        if (!variable_read(variables[i][0], &self.rank)) continue;
        variable_read(variables[i][1], &self.ranks);
        /* A batch script has a SLURM_PROCID too, but no step. */
        self.has_peers = self.ranks > 1 || (self.ranks == 0 && i + 1 < array_length(variables));
        break;
    }
    locals_read(&self);
    if (self.local_rank >= self.locals) self.local_rank = 0, self.locals = 1;
    return self;
}

int weft_is_launched(void)
{
    return launcher_read().has_peers;
}

int weft_launched_ranks(void)
{
    struct launcher launcher = launcher_read();
    if (!launcher.has_peers) return 1;
    /* PMIx tells no size, but srun does. */
    if (launcher.ranks == 0) variable_read("SLURM_STEP_NUM_TASKS", &launcher.ranks);
    size_t ranks = size_max(launcher.ranks, launcher.locals);
    /* Under `srun --pty`, the first task is a shell, and what is typed there runs once. */
    if (getenv("SLURM_PTY_PORT") && !getenv("OMPI_COMM_WORLD_SIZE") && !getenv("MPI_LOCALNRANKS")) ranks = 1;
    return (int)size_min(size_max(ranks, (size_t)launcher.rank + 1), INT32_MAX);
}
