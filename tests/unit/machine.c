/* Quotas and topologies that this machine does not have, from descriptions of them. */
#include "runtime/base/settings.h"
#include "runtime/workers/quota.h"
#include "runtime/workers/topology.h"
#include "support.h"
#include <sched.h>
#include <weft/scheduler.h>

#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "/tmp/weft-cgroup-XXXXXX";

static void put(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void enter_folder(void)
{
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
    ck_assert(mkdir("fs", 0700) == 0 && mkdir("fs/a", 0700) == 0 && mkdir("fs/a/b", 0700) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *where)
{
    (void)status, (void)type, (void)where;
    return remove(path);
}

static void remove_folder(void)
{
    ck_assert_int_eq(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

START_TEST(v2_takes_the_least_of_the_ancestors)
{
    put("cgroup", "0::/a/b\n");
    put("mounts", "22 1 0:20 / /proc rw - proc proc rw\n30 23 0:26 / fs rw shared:4 - cgroup2 cgroup2 rw\n");
    put("fs/a/b/cpu.max", "max 100000\n");
    ck_assert_double_eq(quota_cores("cgroup", "mounts"), 0);
    put("fs/a/cpu.max", "250000 100000\n");
    put("fs/cpu.max", "400000 100000\n");
    ck_assert_double_eq(quota_cores("cgroup", "mounts"), 2.5);
}
END_TEST

START_TEST(v1_in_a_container_sees_the_end_of_its_path)
{
    put("cgroup", "5:cpuset:/elsewhere\n4:cpu,cpuacct:/docker/1f/a\n0::/\n");
    put("mounts", "31 25 0:27 / other rw - cgroup cgroup rw,cpuset\n32 25 0:28 /docker/1f fs ro - cgroup "
                  "cgroup rw,cpu,cpuacct\n");
    put("fs/a/cpu.cfs_quota_us", "-1\n");
    put("fs/a/cpu.cfs_period_us", "100000\n");
    put("fs/cpu.cfs_quota_us", "150000\n");
    put("fs/cpu.cfs_period_us", "50000\n");
    ck_assert_double_eq(quota_cores("cgroup", "mounts"), 3);
    ck_assert_double_eq(quota_cores("missing", "mounts"), 0);
}
END_TEST

START_TEST(other_groups_and_odd_files_set_no_quota)
{
    put("mounts", "1 0 0:1 /a fs rw - cgroup2 none rw\n - cgroup2 \n");
    put("fs/cpu.max", "100000 100000\n");
    put("cgroup", "garbage\n0::/ab\n0::/b\n");
    ck_assert_double_eq(quota_cores("cgroup", "mounts"), 0);
    put("cgroup", "0::/a\n");
    ck_assert_double_eq(quota_cores("cgroup", "mounts"), 1);
    put("fs/cpu.max", "100000\n");
    ck_assert_double_eq(quota_cores("cgroup", "mounts"), 0);
    put("fs/cpu.max", "");
    ck_assert_double_eq(quota_cores("cgroup", "mounts"), 0);
}
END_TEST

START_TEST(the_cache_follows_the_xdg_specification)
{
    static const char *const cases[][3] = {
        {"/x", "/h", "/x/weft"}, {"relative", "/h", "/h/.cache/weft"}, {"", "", ""}};
    static struct settings settings;
    unsetenv("WEFT_CACHE");
    for (int i = 0; i < COUNT_OF(cases); i++) {
        setenv("XDG_CACHE_HOME", cases[i][0], 1);
        setenv("HOME", cases[i][1], 1);
        assert_ok(settings_read(&settings, NULL));
        ck_assert_str_eq(settings.cache, cases[i][2]);
    }
    static char long_path[PATH_MAX + 1];
    memset(long_path, 'x', PATH_MAX);
    assert_fails(settings_read(&settings, &(weft_config){.cache = long_path}), WEFT_ECONFIG,
                 "a shorter path");
}
END_TEST

static int levels_apart(const struct topology *topology, int a, int b)
{
    return topology->homes[a]->depth -
           hwloc_get_common_ancestor_obj(topology->machine, topology->homes[a], topology->homes[b])->depth;
}

START_TEST(thieves_go_outward)
{
    static const int workers[] = {0, 5, 70};
    setenv("HWLOC_SYNTHETIC", "pack:2 numa:2 core:8 pu:2", 1);
    struct topology topology;
    assert_ok(topology_load(&topology, workers[_i]));
    ck_assert_int_eq(topology.cores, 32);
    ck_assert_int_eq(topology.workers, workers[_i] ? workers[_i] : 32);
    for (int thief = 0, others = topology.workers - 1; thief <= others; thief++) {
        const int *victims = topology.neighbours + (ptrdiff_t)thief * others;
        bool seen[70] = {false};
        seen[thief] = true;
        for (int i = 0; i < others; i++) {
            ck_assert(!seen[victims[i]]);
            seen[victims[i]] = true;
            if (i)
                ck_assert_int_le(levels_apart(&topology, thief, victims[i - 1]),
                                 levels_apart(&topology, thief, victims[i]));
        }
    }
    topology_free(&topology);
}
END_TEST

START_TEST(a_closed_topology_still_binds)
{
    unsetenv("HWLOC_PLUGINS_PATH");
    struct topology topology;
    assert_ok(topology_load(&topology, 1));
    ck_assert_ptr_null(getenv("HWLOC_PLUGINS_PATH"));
    topology_close(&topology);

    cpu_set_t before, one, after;
    ck_assert_int_eq(sched_getaffinity(0, sizeof before, &before), 0);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
    topology_bind(&topology, WEFT_NO_WORKER);
    ck_assert_int_eq(sched_getaffinity(0, sizeof after, &after), 0);
    ck_assert(CPU_EQUAL(&before, &after));
    topology_free(&topology);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("machine");
    TCase *quota = suite_add_case(suite, "quota");
    tcase_add_checked_fixture(quota, enter_folder, remove_folder);
    tcase_add_test(quota, v2_takes_the_least_of_the_ancestors);
    tcase_add_test(quota, v1_in_a_container_sees_the_end_of_its_path);
    tcase_add_test(quota, other_groups_and_odd_files_set_no_quota);
    tcase_add_test(suite_add_case(suite, "cache"), the_cache_follows_the_xdg_specification);
    tcase_add_loop_test(suite_add_case(suite, "topology"), thieves_go_outward, 0, 3);
    tcase_add_test(suite_add_case(suite, "binding"), a_closed_topology_still_binds);
    return suite;
}
