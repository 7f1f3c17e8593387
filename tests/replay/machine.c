#include "stage.h"

#include <stdlib.h>

#define CLEAN                                                                            \
    "format = 1\n[host]\ncores = 8\nnuma nodes = 2\noffload = a, b*\n[device Big one]\n" \
    "count = 2\nmemory = 1.5 GiB\nbandwidth = 12 GB/s\nlatency = 5 us\nspeed = 4\nspeed *gemm = 9\n"

static const char *const spellings[] = {
    CLEAN,
    "\xEF\xBB\xBF" CLEAN,
    "# A title\r\n\r\nCORES=8\r\nNUMA_nodes\t=\t2 # sockets too\r\nOffload = a\r\noffload = B*;\r\n[ Device  "
    "Big one ]  # two\r\n"
    "Count: 2\r\nmemory = 1536MB\r\nbandwidth = 12000 mb/s\r\nlatency = 5 µs\r\nSpeed = 4x\r\nspeed  *GEMM = "
    "9",
    "[device Big one]\rcount = 2\rmemory = 1.5G\rbandwidth = 12GB/s\rlatency = 5e-6 s\rspeed *gemm = "
    "9\rspeed = 4\r"
    "; the rest\r[host]\rcores = 8\rnuma-nodes = 2\roffload = b*,a\r",
};

static void assert_clean(struct machine *machine)
{
    ck_assert_int_eq(machine->cores, 8);
    ck_assert_int_eq(machine->numa_nodes, 2);
    ck_assert(machine_offloads(machine, "a") && machine_offloads(machine, "blur") &&
              !machine_offloads(machine, "ab"));
    ck_assert_int_eq(machine_device_count(machine), 2);
    const struct device_group *group = &array_at(machine->groups, 0);
    ck_assert_str_eq(group->model.name, "Big one");
    ck_assert_uint_eq(group->model.memory, UINT64_C(3) << 29);
    ck_assert_double_eq_tol(group->model.bandwidth, 12, 1e-9);
    ck_assert_double_eq_tol(group->model.latency_ns, 5000, 1e-9);
    ck_assert_double_eq(speeds_find(&group->speeds, "dgemm"), 9);
    ck_assert_double_eq(speeds_find(&group->speeds, "trsm"), 4);
    machine_free(machine);
}

START_TEST(spellings_agree)
{
    assert_clean(machine_from(spellings[_i]));
}
END_TEST

START_TEST(utf16_agrees)
{
    gsize bytes;
    g_autofree char *wide = g_convert(CLEAN, -1, "UTF-16", "UTF-8", NULL, &bytes, NULL);
    assert_clean(machine_parse(wide, bytes, NULL));
}
END_TEST

static const char *const faults[][2] = {
    {"", "does not say how many cores"},
    {"format = 2\nflux = 1", "line 1: it is in format 2"},
    {"cores = 0", "cores is \"0\", but must be a whole number from 1 to 1024"},
    {"cores = 2.5", "a whole number"},
    {"cores = nan", "a whole number"},
    {"cores 8", "line 1: \"cores 8\" is not `key = value`"},
    {"cores = 2\n\ncores = 4", "line 3: cores is given twice"},
    {"core = 2", "[host] has no key \"core\""},
    {"[gpu]", "there is no section [gpu]"},
    {"[device]\ncores = 2", "[device] has no key \"cores\""},
    {"[device]\nmemory = 16", "with its unit, such as 16 GiB"},
    {"[device]\nmemory = 1,5 GiB", "memory is \"1,5 GiB\""},
    {"[device]\nlatency = 10", "with its unit, such as 10 us"},
    {"[device]\nlatency = -1 us", "latency is \"-1 us\""},
    {"[device]\nbandwidth = 100 Gb/s", "such as 12 GB/s"},
    {"[device]\nspeed gemm = 0", "speed gemm is \"0\""},
    {"cores = 6\nnuma nodes = 4", "6 cores do not divide evenly among 4 NUMA nodes"},
    {"cores = 6\nsockets = 2", "1 NUMA nodes do not divide evenly among 2 sockets"},
    {"cores = 1\n[device]\ncount = 31\n[device]", "it has 32 devices, and the limit is 31"},
};

START_TEST(faults_are_named)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(machine_parse(faults[_i][0], strlen(faults[_i][0]), &error));
    assert_contains(error->message, faults[_i][1]);
}
END_TEST

START_TEST(damage_gives_a_sound_machine_or_an_error)
{
    unsigned short seed[3] = {1, 2, 3};
    for (int round = 0; round < 2000; round++) {
        char text[] = CLEAN;
        for (int i = 0; i <= round % 3; i++)
            text[nrand48(seed) % sizeof text] =
                (char)(round % 2 ? nrand48(seed) : text[nrand48(seed) % sizeof text]);
        g_autoptr(GError) error = NULL;
        struct machine *machine = machine_parse(text, sizeof text - 1, &error);
        ck_assert_msg(!machine != !error, "round %d: %s", round, text);
        if (!machine) continue;
        ck_assert(machine->cores > 0 && machine->cores % machine->numa_nodes == 0);
        machine_free(machine);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("machine");
    TCase *file = suite_add_case(suite, "file");
    tcase_add_loop_test(file, spellings_agree, 0, COUNT_OF(spellings));
    tcase_add_test(file, utf16_agrees);
    tcase_add_loop_test(file, faults_are_named, 0, COUNT_OF(faults));
    tcase_add_test(file, damage_gives_a_sound_machine_or_an_error);
    return suite;
}
