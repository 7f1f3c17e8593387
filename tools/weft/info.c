/* weft info: what a program started from this shell would get. */
#include "commands.h"

#include "runtime/builtins.h"
#include "runtime/offload/device_set.h"
#include "runtime/workers/topology.h"
#include "tools/weft/replay/describe.h"
#include <stdio.h>
#include <string.h>

/* This command alone needs no library but Weft's own, so it does without console.h. */
static const char help[] =
    "Usage: weft info [--machine]\n\n"
    "Shows the cores, devices and settings that a program started from this shell would get.\n\n"
    "Options:\n"
    "  --machine     Write them as a description for weft replay\n"
    "  -h, --help    Print this help\n\n"
    "Examples:\n"
    "  WEFT_DEVICES=all weft info\n"
    "  weft info --machine > here.machine";

static double gibibytes(uint64_t bytes)
{
    return (double)bytes / (1 << 30);
}

static void print_cores(const struct topology *topology)
{
    char cpus[256];
    hwloc_bitmap_list_snprintf(cpus, sizeof cpus, topology->allowed);
    printf("Cores\n  %d allowed (CPUs %s)%s%s\n", topology->cores, cpus, *topology->processor ? ", " : "",
           topology->processor);
    if (topology->quota > 0) printf("  cgroup quota: %.2f cores\n", topology->quota);
    printf("  workers: %d, the submitter included\n", topology->workers);
}

static void print_memory(const struct topology *topology, const struct device_set_choice *choice,
                         const struct settings *settings)
{
    puts("\nMemory spaces");
    for (hwloc_obj_t node = NULL;
         (node = hwloc_get_next_obj_by_type(topology->machine, HWLOC_OBJ_NUMANODE, node));)
        printf("  host, NUMA node %u: %.2f GiB\n", node->os_index,
               gibibytes(node->attr->numanode.local_memory));
    for (int i = 0; i < choice->used_count; i++) {
        const weft_device_info *info = &choice->found[choice->used[i]];
        printf("  device %d: %.2f GiB, of which Weft may use %.2f; largest buffer %.2f\n", choice->used[i],
               gibibytes(info->memory), gibibytes(device_set_memory_limit(info, settings)),
               gibibytes(info->largest_buffer));
    }
}

static void print_devices(const struct device_set_choice *choice)
{
    printf("\n%s devices\n%s", builtin_device_backend->name, choice->found_count ? "" : "  none found\n");
    for (int i = 0; i < choice->found_count; i++) {
        const weft_device_info *info = &choice->found[i];
        printf("  %d: %s (%s; %s)\n", i, info->name, info->type, info->driver);
        int used = 0;
        while (used < choice->used_count && choice->used[used] != i) used++;
        if (used == choice->used_count) {
            puts("     not in use");
        } else {
            printf("     in use as weft_on_device(%d)%s\n", used,
                   choice->last_resort ? ", only for tasks that no CPU worker can run" : "");
        }
    }
}

static void print_schedulers(void)
{
    puts("\nSchedulers");
    for (const weft_policy *const *policy = builtin_policies; *policy; policy++)
        printf("  %-10s %s\n", (*policy)->name, (*policy)->summary);
}

static void print_settings(const struct settings *settings, int workers)
{
    static const char *const choices[] = {[DEVICES_DEFAULT] = "(default)",
                                          [DEVICES_ALL] = "all",
                                          [DEVICES_NONE] = "none",
                                          [DEVICES_LISTED] = ""};
    printf("\nSettings\n  WEFT_SCHED          %s\n  WEFT_WORKERS        %d\n", settings->policy->name,
           workers);
    printf("  WEFT_BIND           %s\n", (const char *[]){"auto", "1", "0"}[settings->binding]);
    printf("  WEFT_DEVICES        %s", choices[settings->devices]);
    for (int i = 0; i < settings->listed_count; i++) printf("%s%d", i ? "," : "", settings->listed[i]);
    if (settings->device_memory) {
        printf("\n  WEFT_DEVICE_MEMORY  %zu\n", settings->device_memory);
    } else {
        puts("\n  WEFT_DEVICE_MEMORY  (default)");
    }
    printf("  WEFT_STATS          %d\n  WEFT_RESILIENT      %d\n", settings->stats, settings->resilient);
    printf("  WEFT_BLOCKING_KERNELS %d\n", settings->blocking_kernels);
    printf("  WEFT_CHECK          %s\n", settings->check == CHECK_ALL ? "all" : settings->check ? "1" : "0");
    printf("  WEFT_STALL          %g\n", 1e-9 * (double)settings->stall_ns);
    printf("  WEFT_TRACE          %s\n", settings->trace[0] ? settings->trace : "(off)");
    printf("  WEFT_CACHE          %s\n", settings->cache[0] ? settings->cache : "(none)");
}

int info_command(int argc, char **argv)
{
    if (argc > 1 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)) return puts(help) < 0;
    bool describes = argc > 1 && strcmp(argv[1], "--machine") == 0;
    if (argc > 1 + describes) {
        fprintf(stderr, "weft: info takes no arguments but --machine, and got \"%s\"\n", argv[1 + describes]);
        return EXIT_USAGE;
    }
    static struct settings settings;
    static struct device_set_choice choice;
    struct topology topology = {0};
    int status = settings_read(&settings, NULL);
    if (status == 0) status = topology_load(&topology, settings.workers);
    if (status == 0) {
        choice.found_count = builtin_device_backend->discover(choice.found, MAX_DEVICES_FOUND);
        status = device_set_choose(&choice, &settings);
    }
    if (describes && status == 0) machine_describe(stdout, &topology, &choice, &settings);
    if (!describes && topology.workers) {
        print_cores(&topology);
        print_memory(&topology, &choice, &settings);
        print_devices(&choice);
        print_schedulers();
        print_settings(&settings, topology.workers);
    }
    if (status) fprintf(stderr, "weft: %s\n", weft_error());
    topology_free(&topology);
    return status != 0;
}
