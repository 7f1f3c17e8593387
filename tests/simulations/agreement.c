/* The result does not depend on who computes it, nor on who is lost on the way. */
#include <stdlib.h>
#include <support.h>

#include "program.h"

static const struct simulation {
    const char *command, *blocks, *result;
} simulations[] = {
    {"\"$GAS\" --problem kelvin-helmholtz --cells 41 --rows 33 --time 0.1", "--block 16", "gas-0001.vtk"},
    {"\"$CALCIUM\" --cells 18,19,21 --steps 30", "--block 3,4", "calcium-0001.vtk"},
    {"\"$GAS\" --problem blast --cells 41 --rows 33 --time 0.2", "--block 8", "gas-0001.vtk"},
};

static void reference_make(const struct simulation *s)
{
    command_run("WEFT_WORKERS=1 %s --block 100 --output alone", s->command);
}

static const char *run_compare(const struct simulation *s, const char *prefix, const char *more,
                               double tolerance)
{
    g_autofree char *reference = g_build_filename("alone", s->result, NULL);
    const char *text =
        command_run("rm -f %s; %s %s %s %s --output .", s->result, prefix, s->command, s->blocks, more);
    volumes_compare(reference, s->result, tolerance);
    return text;
}

START_TEST(workers_and_policies_agree)
{
    static const char *const policies[] = {"auto", "ws", "locality", "affinity", "priority", "versioning"};
    reference_make(&simulations[_i]);
    for (size_t i = 0; i < G_N_ELEMENTS(policies); i++) {
        g_autofree char *prefix = g_strdup_printf("WEFT_SCHED=%s WEFT_WORKERS=%zu", policies[i], 2 + i % 3);
        run_compare(&simulations[_i], prefix, "", 1e-12);
    }
}

/* Frames begin at odd steps and at even ones, and each takes several runs of the graph. */
START_TEST(recorded_steps_agree_with_waves)
{
    static const struct simulation s = {"\"$CALCIUM\" --cells 18,19,21 --steps 399 --frames 3", "--block 6,7",
                                        "calcium-0003.vtk"};
    reference_make(&s);
    run_compare(&s, "", "--waves 1", 1e-12);
}

START_TEST(ranks_agree)
{
    g_autofree char *prefix = g_strdup_printf("\"$MPIEXEC\" -n %d", 4 - _i);
    reference_make(&simulations[_i]);
    run_compare(&simulations[_i], prefix, "", 1e-12);
}

/* The run cannot end before the kill, for nobody reads its pipe. */
START_TEST(a_killed_rank_restarts)
{
    const struct simulation *s = &simulations[0];
    reference_make(s);
    command_fail("mkfifo pipe; set -- %s %s --checkpoint saved --save-every 5 --csv pipe;"
                 "\"$MPIEXEC\" -n 1 \"$@\" : -n 1 sh -c "
                 "'\"$@\" & until ls saved/checkpoint-*; do sleep 0.01; done; kill -9 $!; wait $!' sh \"$@\"",
                 s->command, s->blocks);
    const char *text = run_compare(s, "", "--checkpoint saved", 1e-12);
    assert_says(text, "going on from step");
}

#define ON_DEVICES "WEFT_SCHED=\"$DEALER\" WEFT_WORKERS=1 WEFT_STATS=1 WEFT_DEVICES="

START_TEST(devices_agree)
{
    static const char *const prefixes[] = {ON_DEVICES "0", ON_DEVICES "all",
                                           ON_DEVICES "all \"$MPIEXEC\" -n 2"};
    reference_make(&simulations[_i]);
    for (int i = 0; i < (getenv("MPIEXEC") ? 3 : 2); i++) {
        const char *text = run_compare(&simulations[_i], prefixes[i], "", 1e-11);
        ck_assert_msg(g_regex_match_simple("block_(sweep|advance) +device", text, 0, 0), "%.2000s", text);
    }
}

START_TEST(gas_survives_a_lost_device)
{
    static const char prefix[] =
        "OPENCL_LAYERS=\"$GPU_LAYER\" GPU_LAYER_LOSE_AT=400 WEFT_RESILIENT=1 " ON_DEVICES "0";
    reference_make(&simulations[2]);
    assert_contains(run_compare(&simulations[2], prefix, "", 1e-11), "device 0 is lost");
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("agreement");
    TCase *workers = case_add(suite, "workers");
    tcase_add_loop_test(workers, workers_and_policies_agree, 0, G_N_ELEMENTS(simulations));
    tcase_add_test(workers, recorded_steps_agree_with_waves);
    TCase *ranks = case_add(suite, "ranks"), *devices = case_add(suite, "devices");
    tcase_add_loop_test(ranks, ranks_agree, 0, G_N_ELEMENTS(simulations));
    tcase_add_test(ranks, a_killed_rank_restarts);
    tcase_add_loop_test(devices, devices_agree, 0, 2);
    tcase_add_test(devices, gas_survives_a_lost_device);
    return suite;
}
