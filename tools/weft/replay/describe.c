#include "tools/weft/replay/describe.h"

#include <ctype.h>

/* How many objects of this type have workers. */
static int count_in_use(const struct topology *topology, hwloc_obj_type_t type)
{
    int count = 0;
    for (hwloc_obj_t object = NULL; (object = hwloc_get_next_obj_by_type(topology->machine, type, object));) {
        bool used = false;
        for (int i = 0; i < topology->workers && !used; i++) {
            hwloc_obj_t home = topology->homes[i];
            used = type == HWLOC_OBJ_NUMANODE ? topology->nodes[i] == (int)object->os_index
                                              : hwloc_bitmap_intersects(home->cpuset, object->cpuset);
        }
        count += used;
    }
    return count;
}

static void device_describe(FILE *out, const weft_device_info *info, const struct settings *settings)
{
    fputs("\n[device ", out);
    for (const char *c = info->name; *c; c++) fputc(iscntrl((unsigned char)*c) ? ' ' : *c, out);
    /* The runtime leaves an eighth of a device's memory unused. */
    double memory = (double)device_set_memory_limit(info, settings) * 8 / 7;
    fprintf(out, "]\nmemory = %.0f KiB\n", memory < 1024 ? 1 : memory / 1024);
    fputs("# A trace made here has this device's times. For other traces, give these:\n"
          "# speed = 10\n# bandwidth = 12 GB/s\n# latency = 10 us\n",
          out);
}

void machine_describe(FILE *out, const struct topology *topology, const struct device_set_choice *choice,
                      const struct settings *settings)
{
    int nodes = count_in_use(topology, HWLOC_OBJ_NUMANODE),
        sockets = count_in_use(topology, HWLOC_OBJ_PACKAGE);
    if (nodes == 0 || topology->workers % nodes) nodes = 1;
    if (sockets == 0 || nodes % sockets) sockets = 1;
    fprintf(out, "# For weft replay --machine FILE.\nformat = %d\n\n", MACHINE_FORMAT);
    fprintf(out, "[host]\ncores = %d\nnuma nodes = %d\nsockets = %d\n", topology->workers, nodes, sockets);
    if (nodes > 1) fputs("# remote bandwidth = 10 GB/s\n", out);
    for (int i = 0; i < choice->used_count; i++)
        device_describe(out, &choice->found[choice->used[i]], settings);
}
