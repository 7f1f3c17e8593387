/* Programs that are slow for one planted reason each. Long tasks sleep, so that a busy machine changes
 * little. usage: faults NAME [COUNT] */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft.h>

enum { CELLS = 1 << 20 };

static int cells[CELLS];

static void sleep_cpu(void *const *arg)
{
    usleep(weft_arg(arg, 0, int));
}

static void increment_cpu(void *const *arg)
{
    ++*(int *)arg[0];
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
    for (size_t i = 0; argc > 1 && i < sizeof programs / sizeof *programs; i++) {
        if (strcmp(argv[1], programs[i].name) != 0) continue;
        programs[i].run(argc > 2 ? strtol(argv[2], NULL, 10) : programs[i].count);
        return weft_wait() != 0;
    }
    fputs("usage: faults chain|tiny|ping-pong|imbalance|names [COUNT]\n", stderr);
    return 2;
}
