#include "tools/weft/trace/sweep.h"

#include "tools/weft/trace/merge.h"
#include "tools/weft/trace/progress.h"

void trace_sweep(const struct trace *trace, const char *stage,
                 void (*visit)(const struct sweep_event *event, void *data), void *data)
{
    merge lanes;
    ARRAY(size_t) visited; /* by lane: twice for each slice */
    array_init(lanes);
    array_init(visited);
    array_resize(visited, array_count(trace->lanes));
    size_t total = 0;
    for (uint32_t i = 0; i < array_count(trace->lanes); i++) {
        const struct trace_lane *lane = &array_at(trace->lanes, i);
        if (array_count(lane->slices)) array_push(lanes, {array_at(lane->slices, 0).start, i});
        total += 2 * (size_t)array_count(lane->slices);
    }
    merge_begin(lanes);
    for (size_t done = 0; array_count(lanes); done++) {
        progress_step(stage, done, total);
        struct merge_head head = array_at(lanes, 0);
        const struct trace_lane *lane = &array_at(trace->lanes, head.source);
        size_t turn = array_at(visited, head.source)++;
        struct sweep_event event = {head.time, &array_at(lane->slices, turn / 2), head.source, turn % 2 == 0};
        visit(&event, data);
        bool ended = !event.starts && event.slice == &array_last(lane->slices);
        merge_advance(lanes, ended, event.starts || ended ? event.slice->end : event.slice[1].start);
    }
    arrays_free(lanes.array, visited.array, NULL);
}
