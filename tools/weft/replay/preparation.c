#include "tools/weft/replay/preparation.h"

#include "tools/weft/replay/machine.h"

struct launches {
    int64_t firsts, others;
    const struct trace_lane *last_lane;
};

/* A slice that names no task leads up to the next one that does. */
static void lane_add_up(const struct trace *trace, const struct trace_lane *lane, struct preparation *sums,
                        struct launches *counts)
{
    int64_t ns = 0;
    array_each (slice, lane->slices) {
        if (slice->activity != TRACE_IN_PREPARATION) continue;
        ns += slice->end - slice->start;
        if (slice->what >= array_count(trace->steps) || !step_is_task(&array_at(trace->steps, slice->what)))
            continue;
        uint32_t kernel = step_kernel(trace, &array_at(trace->steps, slice->what));
        bool first = counts[kernel].last_lane != lane;
        counts[kernel].last_lane = lane;
        *(first ? &counts[kernel].firsts : &counts[kernel].others) += 1;
        *(first ? &sums[kernel].first_ns : &sums[kernel].usual_ns) += ns;
        ns = 0;
    }
}

struct preparation *preparation_measure(const struct trace *trace, const char *device_name)
{
    uint32_t kernels = array_count(trace->kernels);
    struct preparation *means = g_new0(struct preparation, kernels + 1);
    struct launches *counts = g_new0(struct launches, kernels + 1);
    array_each (lane, trace->lanes)
        if (lane->kind == TRACE_LANE_DRIVER && trace_device_is(trace, lane->number, device_name))
            lane_add_up(trace, lane, means, counts);
    for (uint32_t i = 0; i < kernels; i++) {
        means[i].first_ns /= MAX(counts[i].firsts, 1);
        means[i].usual_ns /= MAX(counts[i].others, 1);
    }
    g_free(counts);
    return means;
}
