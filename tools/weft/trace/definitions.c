/* The records that describe rather than happen, and the tables that they go to. */
#include "tools/weft/trace/reader.h"

#include "tools/weft/text.h"

const char *text_keep(struct trace *trace, const char *bytes, gssize length)
{
    g_autofree char *text = g_utf8_make_valid(bytes, length);
    return g_string_chunk_insert_const(trace->texts, text_blank_controls(text));
}

static const char *text_read(struct trace *trace, struct stream *stream)
{
    uint64_t length = stream_field(stream);
    length = size_min(length, (size_t)(stream->fields.end - stream->fields.at));
    const char *text = text_keep(trace, (const char *)stream->fields.at, (gssize)length);
    stream->fields.at += length;
    return text;
}

/* The index of an equal element, which is added if there is none. Elements are whole words, with no padding.
 */
ALWAYS_INLINE uint32_t intern(GHashTable *table, GArray *array, const void *element, size_t size)
{
    uint64_t key = 0;
    for (size_t at = 0; at < size; at += sizeof key) {
        uint64_t word;
        memcpy(&word, (const char *)element + at, sizeof word);
        key = (key ^ word) * 0x9E3779B97F4A7C15;
        key ^= key >> 29;
    }
    for (uint32_t found; (found = GPOINTER_TO_UINT(g_hash_table_lookup(table, GUINT_TO_POINTER((guint)key))));
         key++)
        if (memcmp(array->data + (found - 1) * size, element, size) == 0) return found - 1;
    g_array_append_vals(array, element, 1);
    g_hash_table_insert(table, GUINT_TO_POINTER((guint)key), GUINT_TO_POINTER(array->len));
    return array->len - 1;
}

static void workers_reach(struct trace *trace, uint64_t count)
{
    if (count > array_count(trace->workers) && count <= READER_MAX_WORKERS)
        array_resize(trace->workers, (guint)count);
}

static void devices_reach(struct trace *trace, uint64_t count)
{
    while (array_count(trace->devices) < count) array_push(trace->devices, {.name = ""});
}

void machine_read(struct reader *reader, struct stream *stream)
{
    struct trace *trace = reader->trace;
    workers_reach(trace, stream_field(stream));
    trace->cores = (uint32_t)stream_field(stream);
    trace->numa_nodes = (uint32_t)stream_field(stream);
    trace->window = (uint32_t)stream_field(stream);
    trace->policy = text_read(trace, stream);
    trace->processor = text_read(trace, stream);
    trace->host = text_read(trace, stream);
    trace->program = text_read(trace, stream);
}

void worker_read(struct reader *reader, struct stream *stream)
{
    uint64_t number = stream_field(stream);
    if (number >= array_count(reader->trace->workers)) return;
    struct trace_worker *worker = &array_at(reader->trace->workers, number);
    worker->core = (uint32_t)stream_field(stream);
    worker->numa_node = (uint32_t)stream_field(stream);
}

void device_read(struct reader *reader, struct stream *stream)
{
    uint64_t number = stream_field(stream);
    if (number >= WEFT_MAX_DEVICES) return;
    devices_reach(reader->trace, number + 1);
    struct trace_device *device = &array_at(reader->trace->devices, number);
    device->memory = stream_field(stream);
    device->on_host_cores = stream_field(stream);
    device->name = text_read(reader->trace, stream);
}

/* Equal texts have one address. Several recorded names may come to one name, as the tasks of one macro do. */
static uint32_t kernel_find(struct reader *reader, const char *recorded_name)
{
    void *found = g_hash_table_lookup(reader->kernels, recorded_name);
    if (found) return GPOINTER_TO_UINT(found) - 1;
    struct trace_kernel kernel = {.name = recorded_name, .recorded_name = recorded_name, .file = ""};
    openmp_kernel_resolve(reader, &kernel);
    if (!(found = g_hash_table_lookup(reader->kernels, kernel.name))) {
        array_push(reader->trace->kernels, kernel);
        found = GUINT_TO_POINTER(array_count(reader->trace->kernels));
        g_hash_table_insert(reader->kernels, (void *)kernel.name, found);
    }
    g_hash_table_insert(reader->kernels, (void *)recorded_name, found);
    return GPOINTER_TO_UINT(found) - 1;
}

void site_read(struct reader *reader, struct stream *stream)
{
    struct trace *trace = reader->trace;
    uint64_t slot = stream_field(stream);
    if (slot >= TRACE_SITE_SLOTS) return;
    struct trace_site site = {.line = (uint32_t)stream_field(stream)};
    unsigned processors = (unsigned)stream_field(stream);
    const char *name = text_read(trace, stream);
    site.file = text_read(trace, stream);

    site.kernel = kernel_find(reader, name);
    struct trace_kernel *kernel = &array_at(trace->kernels, site.kernel);
    kernel->processors |= processors;
    if (kernel->kind != TRACE_WEFT_KERNEL)
        site = (struct trace_site){kernel->file, site.kernel, kernel->line};
    if (slot >= array_count(stream->sites)) array_resize(stream->sites, (guint)slot + 1);
    array_at(stream->sites, slot) = 1 + intern(reader->sites, trace->sites.array, &site, sizeof site);
}

/* Adds a dimension to a span of bytes, unless that is empty, overlaps itself or is absurdly large. */
static bool dimension_read(struct stream *stream, uint64_t element, size_t *span, size_t *count,
                           size_t *pitch)
{
    *count = stream_field(stream);
    size_t lead;
    return !__builtin_mul_overflow(stream_field(stream), element, pitch) && *count != 0 &&
           (*count == 1 || *pitch >= *span) && !__builtin_mul_overflow(*count - 1, *pitch, &lead) &&
           !__builtin_add_overflow(lead, *span, span);
}

static void box_read(struct stream *stream, struct last_access *access)
{
    access->tag = stream_field(stream);
    uint64_t element = stream_field(stream), dimensions = (access->tag >> TRACE_TAG_DIMENSION_SHIFT & 3) + 1;
    struct shape *box = &access->region.box;
    access->region =
        (struct trace_region){{box->base, 0, 1, 0, 1, 0}, (uint32_t)element, (uint32_t)dimensions};
    bool sound = !__builtin_mul_overflow(stream_field(stream), element, &box->run) && box->run != 0;
    access->span = box->run;
    if (!sound || (access->tag & TRACE_TAG_MODE) > WEFT_REDUCE ||
        (dimensions > 1 && !dimension_read(stream, element, &access->span, &box->rows, &box->row_pitch)) ||
        (dimensions > 2 && !dimension_read(stream, element, &access->span, &box->planes, &box->plane_pitch)))
        access->span = 0;
}

void access_read(struct reader *reader, struct stream *stream)
{
    struct last_access *access = &stream->last_accesses[stream->position++ % TRACE_ACCESS_SLOTS];
    access->region.box.base += trace_unfold(stream_field(stream));
    if (stream->fields.at != stream->fields.end) box_read(stream, access);
    if (access->span == 0 || (access->span | access->region.box.base) > PTRDIFF_MAX / 2) return;
    array_push(stream->accesses,
               {intern(reader->regions, reader->trace->regions.array, &access->region, sizeof access->region),
                access->tag & TRACE_TAG_MODE, access->tag & TRACE_TAG_AFTER});
}

void option_read(struct stream *stream)
{
    struct trace_options *options = &stream->options;
    uint64_t option = stream_field(stream);
    int64_t value = (int64_t)trace_unfold(stream_field(stream));
    if (option == TRACE_OPTION_FLAGS) {
        stream->flags = (uint8_t)value;
        return;
    }
    stream->has_options = true;
    if (option == TRACE_OPTION_PRIORITY) options->priority = (int32_t)CLAMP(value, INT32_MIN, INT32_MAX);
    if (option == TRACE_OPTION_ON) options->processors = (unsigned)value;
    if (option == TRACE_OPTION_ON_DEVICE) options->device = (int32_t)value;
    if (option == TRACE_OPTION_SCRATCH) options->scratch += (uint64_t)value;
    if (option == TRACE_OPTION_GRID) options->work_items = (uint64_t)value;
    options->has_grid |= option == TRACE_OPTION_GRID;
}

uint32_t lane_find(struct reader *reader, enum trace_lane_kind kind, uint32_t number)
{
    static const char *const names[][2] = {
        [TRACE_LANE_WORKER] = {"worker", ""},         [TRACE_LANE_THREAD] = {"thread", ""},
        [TRACE_LANE_DEVICE] = {"device", ""},         [TRACE_LANE_UPLOADS] = {"to device", ""},
        [TRACE_LANE_DOWNLOADS] = {"from device", ""}, [TRACE_LANE_MOVES] = {"within device", ""},
        [TRACE_LANE_DRIVER] = {"device", " driver"},
    };
    struct trace *trace = reader->trace;
    void *key = GUINT_TO_POINTER(number * TRACE_LANE_KINDS + kind);
    uint32_t found = GPOINTER_TO_UINT(g_hash_table_lookup(reader->lanes, key));
    if (found) return found - 1;

    g_autofree char *name = g_strdup_printf("%s %u%s", names[kind][0], number, names[kind][1]);
    struct trace_lane lane = {kind, number, g_string_chunk_insert(trace->texts, name), {NULL}};
    array_init(lane.slices);
    array_push(trace->lanes, lane);
    g_hash_table_insert(reader->lanes, key, GUINT_TO_POINTER(array_count(trace->lanes)));
    if (kind == TRACE_LANE_WORKER) workers_reach(trace, number + 1);
    if (kind >= TRACE_LANE_DEVICE) devices_reach(trace, number + 1);
    return array_count(trace->lanes) - 1;
}

/* Two threads share a lane when one carries on for the other, whose stack is full. The one that waits yields.
 */
void lane_add_slice(struct trace *trace, uint32_t lane, struct trace_slice slice)
{
    struct trace_lane *to = &array_at(trace->lanes, lane);
    struct trace_slice *last = array_count(to->slices) ? &array_last(to->slices) : NULL;
    if (last) slice.start = MAX(slice.start, last->end);
    if (slice.end <= slice.start) return;
    if (last && last->end == slice.start && last->activity == slice.activity && last->what == slice.what) {
        last->end = slice.end;
    } else {
        array_push(to->slices, slice);
    }
}
