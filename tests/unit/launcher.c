/* How the ranks of a node share its cores and devices, under the variables that launchers set. */
#include "runtime/offload/device_set.h"
#include "runtime/workers/topology.h"

#include <stdlib.h>
#include <string.h>
#include <support.h>
#include <weft/transport.h>

#define OMPI(rank, locals) "OMPI_COMM_WORLD_LOCAL_RANK=" #rank " OMPI_COMM_WORLD_LOCAL_SIZE=" #locals
#define SLURM(rank) "SLURM_NODEID=2 SLURM_STEP_TASKS_PER_NODE=9(x2),4(x3),7 SLURM_LOCALID=" #rank

static void variables_set(const char *settings)
{
    static char copy[300];
    strncpy(copy, settings, sizeof copy - 1);
    for (char *rest = copy, *setting; (setting = strsep(&rest, " "));)
        if (*setting) putenv(setting);
}

/* The node has 32 cores, of two CPUs each. */
static const struct {
    const char *variables, *mask;
    int workers, share;
    const char *kept;
} core_cases[] = {
    {"", "0-63", 0, 32, "0-63"},
    {OMPI(1, 4), "0-63", 0, 8, "16-31"},
    {OMPI(2, 3), "0-63", 0, 11, "42-63"},
    {OMPI(1, 4), "0-63", 12, 8, "0-63"},
    {OMPI(39, 40), "0-63", 0, 1, "0-63"},
    {OMPI(1, 2), "2-3", 0, 1, "2-3"},
    {OMPI(1, 2), "32-63", 0, 16, "32-63"},
    {OMPI(3, 8), "32-63", 0, 4, "32-63"},
    {OMPI(1, 2) " OMPI_MCA_hwloc_base_binding_policy=none", "0-15", 0, 4, "8-15"},
    {"MPI_LOCALRANKID=0 MPI_LOCALNRANKS=2 " SLURM(3), "0-63", 0, 16, "0-31"},
    {SLURM(3), "0-63", 0, 8, "48-63"},
    {SLURM(3) " SLURM_CPUS_PER_TASK=64", "0-63", 0, 32, "0-63"},
    {"SLURM_NODEID=1 SLURM_STEP_TASKS_PER_NODE=9,2 SLURM_LOCALID=1", "0-63", 0, 16, "32-63"},
    {"SLURM_NODEID=2 SLURM_STEP_TASKS_PER_NODE=9,2 SLURM_LOCALID=1", "0-63", 0, 32, "0-63"},
    {"SLURM_STEP_TASKS_PER_NODE=2 SLURM_LOCALID=1", "0-63", 0, 32, "0-63"},
    {"SLURM_PROCID=0 SLURM_LOCALID=0 SLURM_NODEID=0", "0-63", 0, 32, "0-63"},
};

START_TEST(cores_are_shared)
{
    struct topology topology;
    char kept[100];
    setenv("HWLOC_SYNTHETIC", "pack:2 core:16 pu:2", 1);
    assert_ok(topology_load(&topology, 0));
    variables_set(core_cases[_i].variables);
    hwloc_bitmap_list_sscanf(topology.allowed, core_cases[_i].mask);
    struct launcher launcher = launcher_read();
    ck_assert_int_eq(topology_share(&topology, &launcher, core_cases[_i].workers), core_cases[_i].share);
    hwloc_bitmap_list_snprintf(kept, sizeof kept, topology.allowed);
    ck_assert_str_eq(kept, core_cases[_i].kept);
    topology_free(&topology);
}
END_TEST

START_TEST(the_runtime_starts_with_its_share)
{
    variables_set("WEFT_WORKERS= " OMPI(1, 2));
    setenv("HWLOC_SYNTHETIC", "core:6 pu:1", 1);
    ck_assert_int_eq(weft_worker_count(), 3);
}
END_TEST

/* Device 0 is on the host's cores, and 1 to 4 are GPUs. */
static const struct {
    const char *variables;
    int first, count;
    size_t memory;
} device_cases[] = {
    {"", 1, 4, 600},
    {OMPI(1, 2), 3, 2, 600},
    {OMPI(2, 3), 3, 2, 600},
    {OMPI(11, 12), 4, 1, 200},
    {SLURM(1), 2, 1, 600},
    {SLURM(1) " SLURM_GPUS_PER_TASK=4", 1, 4, 600},
    {SLURM(1) " SLURM_TRES_PER_TASK=cpu:2,gres/gpu:1", 1, 4, 600},
    {SLURM(1) " SLURM_TRES_PER_TASK=cpu:2", 2, 1, 600},
    {SLURM(1) " SLURM_GPU_BIND=closest", 1, 4, 600},
    {SLURM(1) " SLURM_GPU_BIND=none", 2, 1, 600},
    {SLURM(1) " SLURM_TRES_BIND=gres/gpu:closest", 1, 4, 600},
    {SLURM(1) " SLURM_TRES_BIND=gres/gpu:none", 2, 1, 600},
};

START_TEST(devices_are_shared)
{
    static struct device_set_choice choice = {.found_count = 5};
    for (int i = 0; i < choice.found_count; i++)
        choice.found[i] = (weft_device_info){.memory = 600, .on_host_cores = i == 0};
    variables_set(device_cases[_i].variables);
    assert_ok(device_set_choose(&choice, &(struct settings){.devices = DEVICES_DEFAULT}));
    ck_assert_int_eq(choice.used_count, device_cases[_i].count);
    for (int i = 0; i < choice.used_count; i++) ck_assert_int_eq(choice.used[i], device_cases[_i].first + i);
    ck_assert_uint_eq(choice.found[choice.used[0]].memory, device_cases[_i].memory);
}
END_TEST

START_TEST(a_batch_script_is_no_rank)
{
    setenv("SLURM_PROCID", "0", 1);
    ck_assert(!weft_is_launched());
    setenv("SLURM_STEP_NUM_TASKS", "4", 1);
    ck_assert(weft_is_launched());
}
END_TEST

START_TEST(a_launcher_that_tells_no_size_may_have_peers)
{
    setenv("PMIX_RANK", "0", 1);
    ck_assert(weft_is_launched());
    variables_set("PMI_RANK=0 PMI_SIZE=1");
    ck_assert(!weft_is_launched());
}
END_TEST

static const struct {
    const char *variables;
    int ranks;
} size_cases[] = {
    {"", 1},
    {"SLURM_PROCID=0 SLURM_NTASKS=8", 1},
    {"SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=4", 4},
    {"SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=4 SLURM_PTY_PORT=1", 1},
    {"SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=4 PMIX_RANK=0", 4},
    {"SLURM_PROCID=2 SLURM_STEP_NUM_TASKS=4 OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1", 1},
    {"PMI_RANK=0 PMI_SIZE=3", 3},
    {"PMIX_RANK=0", 1},
    {"PMIX_RANK=5", 6},
    {"PALS_RANKID=0 PALS_LOCAL_RANKID=0 PALS_LOCAL_SIZE=2", 2},
};

START_TEST(only_ranks_that_surely_exist_are_counted)
{
    variables_set(size_cases[_i].variables);
    ck_assert_int_eq(weft_launched_ranks(), size_cases[_i].ranks);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("launcher");
    TCase *tcase = suite_add_case(suite, "launcher");
    tcase_add_loop_test(tcase, cores_are_shared, 0, COUNT_OF(core_cases));
    tcase_add_test(tcase, the_runtime_starts_with_its_share);
    tcase_add_loop_test(tcase, devices_are_shared, 0, COUNT_OF(device_cases));
    tcase_add_test(tcase, a_batch_script_is_no_rank);
    tcase_add_test(tcase, a_launcher_that_tells_no_size_may_have_peers);
    tcase_add_loop_test(tcase, only_ranks_that_surely_exist_are_counted, 0, array_length(size_cases));
    return suite;
}
