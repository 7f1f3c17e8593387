/* The lanes as boxes that fit in a page. When there are too many slices, those shorter than a resolution are
 * merged with their neighbours. */
#include "tools/weft/report/page.h"

#include "tools/weft/trace/progress.h"

enum { MOST_BOXES = 800000, MOST_BYTES = 10 << 20, READY_STEPS = 16 };
enum { BOX_CRITICAL = 1, BOX_MERGED = 2, BOX_REASON_SHIFT = 2 };

struct box {
    int64_t start, end;
    int64_t busy, lead; /* `lead` is how far its label is ahead in a vote by time */
    uint64_t label, count, flags, detail, version;
};

struct packer {
    const struct analysis *analysis;
    int64_t resolution, packed_to;
    GByteArray *bytes;
    struct box open; /* of merged slices; none if it has no flags */
};

static void numbers_append(GByteArray *bytes, const uint64_t *numbers, size_t count)
{
    uint8_t buffer[TRACE_NUMBER_BYTES];
    for (size_t i = 0; i < count; i++)
        g_byte_array_append(bytes, buffer, (guint)(trace_number_put(buffer, numbers[i]) - buffer));
}

static json_t *base64_pack(const GByteArray *bytes)
{
    g_autofree char *text = g_base64_encode(bytes->data, bytes->len);
    return json_string_nocheck(text);
}

static void box_pack(struct packer *packer, const struct box *box)
{
    const uint64_t numbers[] = {box->start - packer->packed_to,
                                box->end - box->start,
                                box->label,
                                box->flags,
                                box->count,
                                box->flags & BOX_MERGED ? (uint64_t)box->busy : box->detail,
                                box->version};
    numbers_append(packer->bytes, numbers, array_length(numbers));
    packer->packed_to = box->end;
}

static struct box box_of(const struct analysis *analysis, const struct trace_slice *slice)
{
    const struct trace *trace = analysis->trace;
    struct box box = {MAX(slice->start, trace->start), MIN(slice->end, trace->end), .label = slice->activity};
    if (slice->activity == TRACE_IN_TRANSFER) box.detail = array_at(trace->transfers, slice->what).bytes;
    if (slice->activity != TRACE_IN_TASK) return box;
    const struct trace_step *task = &array_at(trace->steps, slice->what);
    const struct graph_node *node = &array_at(analysis->graph->nodes, slice->what);
    box.label = TRACE_ACTIVITIES + MIN(task->site, PAGE_MAX_SITES);
    box.flags = node->critical | (uint64_t)task->reason << BOX_REASON_SHIFT;
    box.count = task->number;
    box.detail = (uint64_t)MAX(task->start - node->ready, 0);
    box.version = task->version;
    return box;
}

static void open_close(struct packer *packer)
{
    if (packer->open.flags && packer->open.busy) box_pack(packer, &packer->open);
    packer->open = (struct box){0};
}

/* A merged box shows only work, so the time between tasks is left out of it. */
static void open_extend(struct packer *packer, const struct box *box, const struct trace_slice *slice)
{
    struct box *open = &packer->open;
    if (!open->flags) *open = (struct box){.start = box->start, .flags = BOX_MERGED};
    open->end = box->end;
    if (slice->activity != TRACE_IN_TASK && slice->activity < TRACE_IN_TRANSFER) return;
    open->busy += box->end - box->start;
    open->count += slice->activity != TRACE_IN_TASK ||
                   array_at(packer->analysis->trace->steps, slice->what).start == slice->start;
    open->lead += box->label == open->label ? box->end - box->start : box->start - box->end;
    if (open->lead >= 0) return;
    open->lead = -open->lead;
    open->label = box->label;
}

static json_t *lane_pack(struct packer *packer, const struct trace_lane *lane)
{
    const struct trace *trace = packer->analysis->trace;
    packer->packed_to = trace->start;
    g_byte_array_set_size(packer->bytes, 0);
    int64_t reached = trace->start;
    array_each (slice, lane->slices) {
        struct box box = box_of(packer->analysis, slice);
        box.start = MAX(box.start, reached);
        if (box.end <= box.start) continue;
        reached = box.end;
        bool is_long = box.end - box.start >= packer->resolution;
        if (is_long || box.start - packer->open.start >= packer->resolution) open_close(packer);
        if (is_long) {
            box_pack(packer, &box);
        } else {
            open_extend(packer, &box, slice);
        }
    }
    open_close(packer);
    const char *about = lane->kind == TRACE_LANE_DEVICE ? array_at(trace->devices, lane->number).name : "";
    return json_pack("{s:s, s:s, s:b, s:o}", "name", lane->name, "about", about, "minor",
                     lane->kind > TRACE_LANE_DEVICE, "boxes", base64_pack(packer->bytes));
}

static int slice_compare(const void *a, const void *b)
{
    return ORDER_OF(((const struct trace_slice *)a)->start, ((const struct trace_slice *)b)->start);
}

static struct trace_lane critical_lane(const struct analysis *analysis)
{
    struct trace_lane critical = {.name = "critical path"};
    array_init(critical.slices);
    array_each (lane, analysis->trace->lanes)
        array_each (slice, lane->slices)
            if (slice->activity == TRACE_IN_TASK && array_at(analysis->graph->nodes, slice->what).critical)
                array_push(critical.slices, *slice);
    array_sort(critical.slices, slice_compare);
    return critical;
}

/* NULL if that takes too many bytes. */
static json_t *lanes_pack(struct packer *packer, const struct trace_lane *critical)
{
    const struct trace *trace = packer->analysis->trace;
    json_t *lanes = json_array();
    index_array order = trace_lanes_in_order(trace);
    size_t bytes = 0;
    for (uint32_t i = 0; i <= array_count(order) && bytes <= MOST_BYTES; i++) {
        progress_show("drawing the timeline", i, array_count(order) + 1);
        json_array_append_new(
            lanes, lane_pack(packer, i ? &array_at(trace->lanes, array_at(order, i - 1)) : critical));
        bytes += packer->bytes->len;
    }
    array_free(order);
    if (bytes > MOST_BYTES) g_clear_pointer(&lanes, json_decref);
    return lanes;
}

void timeline_pack(json_t *data, const struct analysis *analysis)
{
    const struct trace *trace = analysis->trace;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    struct packer packer = {.analysis = analysis, .bytes = bytes};
    struct trace_lane critical = critical_lane(analysis);
    uint64_t slices = array_count(critical.slices);
    array_each (lane, trace->lanes) slices += array_count(lane->slices);
    int64_t finest = 1 + (trace->end - trace->start) / MOST_BOXES / 2 * (array_count(trace->lanes) + 1);
    json_t *lanes;
    for (packer.resolution = slices > MOST_BOXES ? finest : 0; !(lanes = lanes_pack(&packer, &critical));)
        packer.resolution = MAX(2 * packer.resolution, finest);
    array_free(critical.slices);
    json_object_set_new(data, "lanes", lanes);
    json_object_set_new(data, "resolution", json_integer(packer.resolution));

    g_byte_array_set_size(bytes, 0);
    array_each (mean, analysis->ready)
        numbers_append(bytes, &(uint64_t){(uint64_t)(*mean * READY_STEPS + 0.5)}, 1);
    json_object_set_new(data, "ready", base64_pack(bytes));
}
