/* Programs that are slow for one planted reason each. With "simulated" they run in virtual time, so that the
 * trace is the same on any machine. usage: faults [simulated] NAME [COUNT] */
#include "runtime/base/time_base.h"
#include "tools/weft/replay/simulator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft.h>

enum { CELLS = 1 << 20, INCREMENT_NS = 20, LAUNCH_NS = 5000 };

static int cells[CELLS];

static void sleep_cpu(void *const *arg)
{
    if (time_base)
        timeline_spend(1000L * weft_arg(arg, 0, int));
    else
        usleep(weft_arg(arg, 0, int));
}

static void increment_cpu(void *const *arg)
{
    ++*(int *)arg[0];
    if (time_base) timeline_spend(INCREMENT_NS);
}

static void chain(long count)
{
    static weft_kernel prepare = {.name = "prepare", .cpu = sleep_cpu},
                       append = {.name = "append", .cpu = sleep_cpu};
    for (int i = 1; i <= 8; i++) weft_task(&prepare, weft_value(1000), weft_out(&cells[i], 1));
    for (long i = 0; i < count; i++)
        weft_task(&append, weft_value(2000), weft_in(&cells[1 + i % 8], 1), weft_inout(cells, 1));
}

static void tiny(long count)
{
    static weft_kernel increment = {.name = "increment", .cpu = increment_cpu};
    for (long i = 0; i < count; i++) weft_task(&increment, weft_inout(&cells[i % 4096], 1));
}

static void ping_pong(long count)
{
    static weft_kernel on_host = {.name = "on_host", .cpu = increment_cpu},
                       on_device = {.name = "on_device",
                                    .opencl = "kernel void on_device(global int *x) { x[0]++; }"};
    /* Off the alignment at which a device could use the host's memory in place. */
    for (long i = 0; i < count; i++) {
        weft_task(&on_device, weft_inout(cells + 1, CELLS - 2), weft_grid(1));
        weft_task(&on_host, weft_inout(cells + 1, CELLS - 2));
    }
}

static void imbalance(long count)
{
    static weft_kernel block = {.name = "block", .cpu = sleep_cpu};
    for (long step = 0; step < count; step++) {
        for (int i = 0; i < 8; i++)
            weft_task(&block, weft_value(i == 5 ? 30000 : 1000), weft_inout(&cells[i], 1));
        weft_wait();
    }
}

/* No fault, but names that mean something to JSON, HTML, DOT, Paje or a spreadsheet. */
static void names(long count)
{
    static const char *const texts[] = {"say \"hi\"",
                                        "say 'hi'",
                                        "</script><img src=x onerror=\"document.title='run'\">",
                                        "=1+1",
                                        "a,b;c\\",
                                        "\\N &amp; #%s",
                                        "two\nlines \xff µ",
                                        "",
                                        "@DATA@ <!--"};
    enum { NAMES = sizeof texts / sizeof *texts };
    static weft_kernel kernels[NAMES];
    for (int i = 0; i < NAMES; i++) kernels[i] = (weft_kernel){.name = texts[i], .cpu = sleep_cpu};
    for (long i = 0; i < count; i++)
        weft_task(&kernels[i % NAMES], weft_value(i % NAMES == 2 ? 9000 : 500), weft_inout(cells, 1));
}

static int64_t launch_ns(G_GNUC_UNUSED const weft_launch *launch, G_GNUC_UNUSED int device)
{
    return LAUNCH_NS;
}

static int simulate(void (*run)(long count), long count)
{
    g_autofree char *trace = g_strdup(getenv("WEFT_TRACE"));
    struct machine *machine = machine_create();
    machine->cores = 2;
    machine_add_group(machine, "GPU")->model.memory = (size_t)1 << 30;
    machine_complete(machine, NULL);
    simulator_start(machine, launch_ns);
    if (weft_init(&(weft_config){.trace = trace}) != 0) return 1;
    run(count);
    int status = weft_shutdown();
    simulator_stop();
    machine_free(machine);
    return status != 0;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(long count);
        long count;
    } programs[] = {{"chain", chain, 60},
                    {"tiny", tiny, 400000},
                    {"ping-pong", ping_pong, 100},
                    {"imbalance", imbalance, 5},
                    {"names", names, 9}};
    bool simulated = argc > 1 && strcmp(argv[1], "simulated") == 0;
    argc -= simulated;
    argv += simulated;
    for (size_t i = 0; argc > 1 && i < sizeof programs / sizeof *programs; i++) {
        if (strcmp(argv[1], programs[i].name) != 0) continue;
        long count = argc > 2 ? strtol(argv[2], NULL, 10) : programs[i].count;
        if (simulated) return simulate(programs[i].run, count);
        programs[i].run(count);
        return weft_wait() != 0;
    }
    fputs("usage: faults [simulated] chain|tiny|ping-pong|imbalance|names [COUNT]\n", stderr);
    return 2;
}
