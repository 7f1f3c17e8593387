#include "runtime/api/stats.h"

#include "runtime/offload/device_set.h"
#include "runtime/offload/offload.h"
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

enum { NAME_WIDTH = 24 };

/* A name stays on its line, and sends the terminal no command. */
static void print_name(const char *name)
{
    int width = 0;
    fputs("  ", stderr);
    for (; name[width]; width++) fputc(iscntrl((unsigned char)name[width]) ? '?' : name[width], stderr);
    fprintf(stderr, "%*s", width < NAME_WIDTH ? NAME_WIDTH - width : 0, "");
}

static void print_kernel(const struct kernel_record *record, void *data)
{
    (void)data;
    for (int processor = 0; processor < engine.worker_count + device_set_size(); processor++) {
        uint64_t tasks = load_relaxed(&record->tallies[processor].tasks);
        if (tasks == 0) continue;
        double ns = (double)load_relaxed(&record->tallies[processor].ns);
        bool cpu = processor < engine.worker_count;
        print_name(record->name);
        fprintf(stderr, " %s %-4d %12" PRIu64 " %12.3f %12.3f\n", cpu ? "worker" : "device",
                cpu ? processor : processor - engine.worker_count, tasks, ns / 1e6, ns / 1e3 / (double)tasks);
    }
}

void stats_print(void)
{
    flockfile(stderr);
    fprintf(stderr, "weft: summary (scheduler %s, CPU workers: %d, devices: %d)\n", engine.policy.name,
            engine.worker_count, device_set_size());
    print_name("kernel");
    fprintf(stderr, " %-11s %12s %12s %12s\n", "processor", "tasks", "total ms", "mean us");
    kernels_visit(print_kernel, NULL);
    for (int i = 0; i < device_set_size(); i++) {
        struct offload *device = device_set_device(i);
        struct port *port = &device->space.port;
        fprintf(stderr,
                "  bytes moved, device %d (%s): %" PRIu64 " to it, %" PRIu64 " from it, %" PRIu64
                " within it\n",
                i, device->info.name, load_relaxed(&port->bytes_up), load_relaxed(&port->bytes_down),
                load_relaxed(&port->bytes_within));
    }
    if (device_set_size() == 0) fputs("  bytes moved: 0\n", stderr);
    funlockfile(stderr);
}
