#include "tools/weft/replay/machine.h"

#include <fnmatch.h>
#include <math.h>

/* A graphics card on PCIe 3. */
#define USUAL_MEMORY ((size_t)8 << 30)
#define USUAL_BANDWIDTH 12.0
enum { USUAL_LATENCY_NS = 10000, USUAL_LAUNCH_NS = 10000, USUAL_WAKE_NS = 10000 };
/* Measured on an AMD EPYC (Zen 5). */
enum { USUAL_SUBMIT_NS = 55, USUAL_ACCESS_NS = 20 };
enum { USUAL_DECISION_NS = 100, USUAL_PLANNING_NS = 300, USUAL_QUESTION_NS = 10 };
/* InfiniBand at 100 Gb/s, with the time that MPI and Weft take at both ends. */
static const struct network usual_network = {.latency_ns = 4000, .bandwidth = 12};

struct machine *machine_create(void)
{
    struct machine *machine = g_new(struct machine, 1);
    *machine = (struct machine){.cores = 1,
                                .numa_nodes = 1,
                                .sockets = 1,
                                .wake_ns = USUAL_WAKE_NS,
                                .submit_ns = USUAL_SUBMIT_NS,
                                .access_ns = USUAL_ACCESS_NS,
                                .decision_ns = USUAL_DECISION_NS,
                                .planning_ns = USUAL_PLANNING_NS,
                                .question_ns = USUAL_QUESTION_NS};
    machine->network = usual_network;
    machine->speeds.usual = 1;
    machine->texts = g_string_chunk_new(256);
    array_init(machine->speeds.rules);
    array_init(machine->offloads);
    array_init(machine->groups);
    return machine;
}

struct device_group *machine_add_group(struct machine *machine, const char *name)
{
    name = g_string_chunk_insert(machine->texts, name);
    array_push(machine->groups, {.model = {name, USUAL_MEMORY, NAN, NAN, USUAL_LAUNCH_NS}, .count = 1});
    array_init(array_last(machine->groups).speeds.rules);
    return &array_last(machine->groups);
}

void machine_free(struct machine *machine)
{
    array_each (group, machine->groups) array_free(group->speeds.rules);
    arrays_free(machine->speeds.rules.array, machine->offloads.array, machine->groups.array, NULL);
    g_string_chunk_free(machine->texts);
    g_free(machine);
}

/* The recorded times already include what remote memory cost, so the nodes matter only to policies. */
struct machine *machine_of_trace(const struct trace *trace)
{
    struct machine *machine = machine_create();
    machine->cores = (int)array_count(trace->workers);
    if (trace->numa_nodes && trace->cores == (uint32_t)machine->cores &&
        trace->cores % trace->numa_nodes == 0)
        machine->numa_nodes = (int)trace->numa_nodes;
    struct device_group *group = NULL;
    array_each (device, trace->devices) {
        if (group && group->model.memory == device->memory && strcmp(group->model.name, device->name) == 0) {
            group->count++;
        } else {
            group = machine_add_group(machine, device->name);
            group->model.memory = device->memory;
        }
    }
    return machine;
}

bool trace_device_is(const struct trace *trace, uint32_t device, const char *name)
{
    return g_ascii_strcasecmp(array_at(trace->devices, device).name, name) == 0;
}

uint32_t trace_find_device(const struct trace *trace, const char *name)
{
    for (uint32_t i = 0; i < array_count(trace->devices); i++)
        if (trace_device_is(trace, i, name)) return i;
    return TRACE_NONE;
}

static bool transfer_is_on_link(const struct trace *trace, const struct trace_transfer *transfer,
                                const char *name)
{
    return transfer->engine != TRACE_MOVES && trace_device_is(trace, transfer->device, name);
}

static int time_compare(const void *a, const void *b)
{
    return ORDER_OF(*(const int64_t *)a, *(const int64_t *)b);
}

/* How long a copy waits to start on a free link. It is the median, for some also wait for a kernel. */
static double link_delay(const struct trace *trace, const char *name)
{
    ARRAY(int64_t) delays;
    array_init(delays);
    int64_t free_at[WEFT_MAX_DEVICES][TRACE_ENGINES] = {0};
    array_each (transfer, trace->transfers) {
        if (!transfer_is_on_link(trace, transfer, name)) continue;
        int64_t *end = &free_at[transfer->device][transfer->engine];
        array_push(delays, MAX(transfer->start - MAX(transfer->queued, *end), 0));
        *end = transfer->end;
    }
    array_sort(delays, time_compare);
    int64_t median = array_count(delays) ? array_at(delays, (array_count(delays) - 1) / 2) : 0;
    array_free(delays);
    return (double)median;
}

/* The least-squares line through the recorded transfers, or through 0 if that line makes no sense. */
static void link_fit(const struct trace *trace, const char *name, double *bandwidth, double *latency_ns)
{
    double n = 0, x = 0, y = 0, xx = 0, xy = 0;
    array_each (transfer, trace->transfers) {
        if (!transfer_is_on_link(trace, transfer, name)) continue;
        double bytes = (double)transfer->bytes, ns = (double)(transfer->end - transfer->start);
        n++;
        x += bytes;
        y += ns;
        xx += bytes * bytes;
        xy += bytes * ns;
    }
    if (x == 0 || y == 0) return;
    double spread = n * xx - x * x, slope = spread > 1e-6 * x * x ? (n * xy - x * y) / spread : 0;
    if (slope <= 0 || slope > y / x) slope = y / x;
    *bandwidth = 1 / slope;
    *latency_ns = fmax((y - slope * x) / n, 0) + link_delay(trace, name);
}

void machine_complete(struct machine *machine, const struct trace *trace)
{
    array_each (group, machine->groups) {
        double bandwidth = USUAL_BANDWIDTH, latency_ns = USUAL_LATENCY_NS;
        if (trace) link_fit(trace, group->model.name, &bandwidth, &latency_ns);
        if (isnan(group->model.bandwidth)) group->model.bandwidth = bandwidth;
        if (isnan(group->model.latency_ns)) group->model.latency_ns = latency_ns;
    }
}

int machine_device_count(const struct machine *machine)
{
    int count = 0;
    array_each (group, machine->groups) count += group->count;
    return count;
}

static bool pattern_matches(const char *pattern, const char *kernel)
{
    return strcmp(pattern, kernel) == 0 || fnmatch(pattern, kernel, FNM_CASEFOLD) == 0;
}

bool machine_offloads(const struct machine *machine, const char *kernel)
{
    array_each (pattern, machine->offloads)
        if (pattern_matches(*pattern, kernel)) return true;
    return false;
}

double speeds_find(const struct speeds *speeds, const char *kernel)
{
    array_each (rule, speeds->rules)
        if (pattern_matches(rule->pattern, kernel)) return rule->factor;
    return speeds->usual;
}
