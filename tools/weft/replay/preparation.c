#include "tools/weft/replay/preparation.h"

struct launches {
    int64_t firsts, others;
    const struct trace_lane *last_lane;
};

/* By step. */
struct start {
    int64_t driver_ns, possible_at;
};

/* A slice that names no task leads up to the next one that does. */
static void driver_lane_read(const struct trace *trace, const struct trace_lane *lane, int64_t launch_ns,
                             struct start *starts)
{
    int64_t ns = 0;
    array_each (slice, lane->slices) {
        if (slice->activity != TRACE_IN_PREPARATION) continue;
        ns += slice->end - slice->start;
        if (slice->what >= array_count(trace->steps)) continue;
        starts[slice->what] = (struct start){ns, slice->end + launch_ns};
        ns = 0;
    }
}

static void device_lane_add_up(const struct trace *trace, const struct trace_lane *lane,
                               const struct start *starts, struct preparation *sums, struct launches *counts)
{
    int64_t free_at = 0;
    array_each (slice, lane->slices) {
        const struct start *start = &starts[slice->what];
        uint32_t kernel = step_kernel(trace, &array_at(trace->steps, slice->what));
        bool first = counts[kernel].last_lane != lane;
        struct start_cost *sum = first ? &sums[kernel].first : &sums[kernel].usual;
        counts[kernel].last_lane = lane;
        *(first ? &counts[kernel].firsts : &counts[kernel].others) += 1;
        sum->driver_ns += start->driver_ns;
        if (start->driver_ns) sum->idle_ns += MAX(slice->start - MAX(free_at, start->possible_at), 0);
        free_at = slice->end;
    }
}

static void cost_divide(struct start_cost *cost, int64_t count)
{
    if (count) *cost = (struct start_cost){cost->driver_ns / count, cost->idle_ns / count};
}

struct preparation *preparation_measure(const struct trace *trace, const struct simulated_device *model)
{
    uint32_t kernels = array_count(trace->kernels);
    struct preparation *means = g_new0(struct preparation, kernels + 1);
    if (trace_find_device(trace, model->name) == TRACE_NONE) return means;

    struct start *starts = g_new0(struct start, array_count(trace->steps) + 1);
    array_each (lane, trace->lanes)
        if (lane->kind == TRACE_LANE_DRIVER) driver_lane_read(trace, lane, (int64_t)model->launch_ns, starts);
    array_each (transfer, trace->transfers)
        if (transfer->engine == TRACE_UPLOADS && transfer->task != TRACE_NONE)
            starts[transfer->task].possible_at = MAX(starts[transfer->task].possible_at, transfer->end);

    struct launches *counts = g_new0(struct launches, kernels + 1);
    array_each (lane, trace->lanes)
        if (lane->kind == TRACE_LANE_DEVICE && trace_device_is(trace, lane->number, model->name))
            device_lane_add_up(trace, lane, starts, means, counts);
    for (uint32_t i = 0; i < kernels; i++) {
        cost_divide(&means[i].first, counts[i].firsts);
        cost_divide(&means[i].usual, counts[i].others);
    }
    g_free(counts);
    g_free(starts);
    return means;
}
