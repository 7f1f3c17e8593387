#include "runtime/graph/request.h"

#include "runtime/base/error.h"

const char *request_access_name(const weft_item *item)
{
    static const char *const names[][3] = {
        [WEFT_IN] = {"weft_in", "weft_in2d", "weft_in3d"},
        [WEFT_OUT] = {"weft_out", "weft_out2d", "weft_out3d"},
        [WEFT_INOUT] = {"weft_inout", "weft_inout2d", "weft_inout3d"},
        [WEFT_COMMUTE] = {"weft_commute"},
        [WEFT_REDUCE] = {"weft_reduce"},
    };
    return names[item->tag.mode][item->tag.kind - WEFT_ITEM_1D];
}

#define REFUSE(name, index, format, ...) \
    error_set(WEFT_EINVAL, "item %zu (%s) " format, (size_t)(index) + 1, name, ##__VA_ARGS__)

int request_explain(const weft_item *item, size_t index, enum access_fault fault)
{
    const char *name = request_access_name(item);
    switch (fault) {
    case ACCESS_NULL:
        return REFUSE(name, index, "has a null pointer");
    case ACCESS_ROW_PITCH:
        return REFUSE(name, index, "has a pitch of %zu, below the run length of %zu", item->as.box.ld,
                      item->as.box.nx);
    case ACCESS_PLANE_PITCH:
        return REFUSE(name, index, "has a plane pitch of %zu, below the %zu elements that a plane spans",
                      item->as.box.plane, (item->as.box.ny - 1) * item->as.box.ld + item->as.box.nx);
    default:
        return REFUSE(name, index, "has a count that overflows the address space; is it negative?");
    }
}

static int check_reducer(const weft_item *item, size_t index)
{
    static const char *const types[] = {[WEFT_TYPE_OTHER] = "",
                                        [WEFT_TYPE_SIGNED] = "signed ",
                                        [WEFT_TYPE_UNSIGNED] = "unsigned ",
                                        [WEFT_TYPE_FLOAT] = "floating-point "};
    const weft_reducer *op = item->as.reduce.op;
    if (!op || !op->combine) return REFUSE("weft_reduce", index, "needs a reducer with a combine function");
    if (item_suits_reducer(item)) return 0;
    return REFUSE("weft_reduce", index,
                  "has %zu-byte %selements, but its reducer %s is of another type: %zu-byte %selements",
                  item->size, types[item->tag.type], op->name ? op->name : "(unnamed)", op->size,
                  types[op->type % array_length(types)]);
}

static bool touches_bytes(const weft_item *item)
{
    return item_is_access(item) && !item_is_empty(item);
}

static int check_reduce_overlaps(const struct request *request)
{
    for (size_t i = 0; i < request->count; i++) {
        const weft_item *item = &request->items[i];
        if (!touches_bytes(item) || item->tag.mode != WEFT_REDUCE) continue;
        struct shape reduced = item_shape(item);
        for (size_t j = 0; j < request->count; j++) {
            if (j == i || !touches_bytes(&request->items[j])) continue;
            struct shape other = item_shape(&request->items[j]);
            if (shape_overlaps(&reduced, &other))
                return REFUSE("weft_reduce", i, "overlaps item %zu (%s) of the same task", j + 1,
                              request_access_name(&request->items[j]));
        }
    }
    return 0;
}

static int scan_option(struct request *request, const weft_item *item, size_t index)
{
    long number = 0;
    if (item->tag.kind >= WEFT_ITEM_PRIORITY && item->tag.kind <= WEFT_ITEM_ON_DEVICE)
        number = item->as.number;
    switch (item->tag.kind) {
    case WEFT_ITEM_SCRATCH:
    case WEFT_ITEM_LOCAL:
        if (item->size > PTRDIFF_MAX)
            return REFUSE("a workspace", index, "has a size that overflows; is it negative?");
        request->args++;
        request->accesses++;
        request->flags |= TASK_NEEDS_WORKSPACE;
        return 0;
    case WEFT_ITEM_GRID:
    case WEFT_ITEM_WORKGROUP:
        if (!item_extent_is_sound(item))
            return REFUSE("a grid or work-group", index, "has a size that overflows; is it negative?");
        if (item->tag.kind == WEFT_ITEM_WORKGROUP &&
            !(item->as.extent[0] && item->as.extent[1] && item->as.extent[2]))
            return REFUSE("weft_workgroup", index, "has a size of 0");
        request->has_grid |= item->tag.kind == WEFT_ITEM_GRID;
        return 0;
    case WEFT_ITEM_PRIORITY:
        request->priority = (int32_t)(number > INT32_MAX   ? INT32_MAX
                                      : number < INT32_MIN ? INT32_MIN
                                                           : number);
        return 0;
    case WEFT_ITEM_ON:
        if (number < WEFT_CPU || number > (WEFT_CPU | WEFT_OPENCL))
            return REFUSE("weft_on", index, "takes WEFT_CPU or WEFT_OPENCL, not %ld", number);
        request->processors = (unsigned)number;
        return 0;
    case WEFT_ITEM_ON_DEVICE:
        if (number < 0 || number > INT32_MAX)
            return REFUSE("weft_on_device", index, "names device %ld, but devices count from 0", number);
        request->device = (int)number;
        return 0;
    case WEFT_ITEM_PIECE:
        return REFUSE("a piece of an array", index, "needs weft_array_task");
    default:
        return REFUSE("unknown", index, "was not made by a weft_ macro");
    }
}

ALWAYS_INLINE int scan_item(struct request *request, const weft_item *item, size_t index, bool *reduces)
{
    if (likely(item_is_access(item))) {
        size_t bytes, places = item_access_places(item);
        enum access_fault fault = item_check_access(item, &bytes);
        if (unlikely(fault)) return request_explain(item, index, fault);
        request->args += (uint32_t)places;
        request->accesses++;
        request->touched_bytes += bytes;
        if (places > 1) request->value_bytes += (places - 1) * sizeof(size_t);
        if (likely(item->tag.mode < WEFT_COMMUTE)) return 0;
        request->flags |= item->tag.mode == WEFT_COMMUTE ? TASK_NEEDS_TOKENS : TASK_NEEDS_WORKSPACE;
        *reduces |= item->tag.mode == WEFT_REDUCE;
        return item->tag.mode == WEFT_REDUCE ? check_reducer(item, index) : 0;
    }
    if (unlikely(item->tag.after)) return REFUSE("weft_after", index, "takes an access");
    if (item->tag.kind == WEFT_ITEM_VALUE) {
        request->args++;
        request->value_bytes += item_value_bytes(item);
        return 0;
    }
    return item->tag.kind == WEFT_ITEM_SITE ? 0 : scan_option(request, item, index);
}

static void note_site(struct request *request, const weft_item *item)
{
    request->file = item->as.site.file;
    request->line = (uint32_t)item->as.site.line;
}

static NOINLINE int scan_any(struct request *request)
{
    if (unlikely(request->count > MAX_ITEMS || (!request->items && request->count))) {
        size_t count = request->count;
        request->count = 0;
        return request->items
                   ? error_set(WEFT_EINVAL, "it has %zu items, and the limit is %d", count, MAX_ITEMS)
                   : error_set(WEFT_EINVAL, "its list of items is a null pointer");
    }
    int status = 0;
    bool reduces = false;
    for (size_t i = 0; i < request->count; i++) {
        const weft_item *item = &request->items[i];
        if (likely(status == 0)) status = scan_item(request, item, i, &reduces);
        if (item->tag.kind == WEFT_ITEM_SITE) note_site(request, item);
    }
    return unlikely(reduces) && status == 0 ? check_reduce_overlaps(request) : status;
}

int request_scan(struct request *request)
{
    request->device = ANY_DEVICE;
    if (unlikely(request->count > PLAIN_ITEMS || !request->items)) return scan_any(request);
    uint32_t accesses = 0, words = 0;
    size_t touched = 0;
    for (const weft_item *item = request->items, *end = item + request->count; item != end; item++) {
        if (item_is_plain_access(item)) {
            accesses++;
            touched += item->as.box.nx * item->size;
        } else if (item_is(item, WEFT_ITEM_VALUE) && item->size <= 8) {
            words++;
        } else if (item_is(item, WEFT_ITEM_SITE)) {
            note_site(request, item);
        } else {
            return scan_any(request);
        }
    }
    request->args = accesses + words;
    request->accesses = accesses;
    request->value_bytes = words * sizeof(uint64_t);
    request->touched_bytes = touched;
    request->plain = true;
    return 0;
}
