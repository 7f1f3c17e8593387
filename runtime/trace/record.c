#include "runtime/trace/record.h"

enum { SERIAL_BITS = 48, MAX_TEXT = 1024, MAX_FIELDS = 8, MAX_TEXTS = 4 };
/* A record without text has a length that fits one byte. */
enum { PLAIN_BYTES = 2 + (1 + MAX_FIELDS) * TRACE_NUMBER_BYTES };

#define FIELDS(...) \
    (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t)
#define TEXTS(...)                     \
    (const char *const[MAX_TEXTS + 1]) \
    {                                  \
        __VA_ARGS__                    \
    }

/* The trace says what it took to write it, so that a report does not blame the program. */
static NOINLINE void room_make(struct trace_stream *stream)
{
    uint64_t start = trace_own_time();
    trace_stream_flush(stream);
    if (!start) return;
    trace_state(stream, start, TRACE_STATE_WRITING, 0);
    trace_state(stream, trace_own_time(), TRACE_STATE_NONE, 0);
}

ALWAYS_INLINE uint8_t *room_for(struct trace_stream *stream, size_t bytes)
{
    if (unlikely(load_relaxed(&stream->filled) > TRACE_BUFFER_BYTES - bytes)) room_make(stream);
    return stream->buffer + load_relaxed(&stream->filled);
}

/* A stream's time never goes back, though its thread may move to a core whose counter lags. */
ALWAYS_INLINE uint8_t *fields_put(struct trace_stream *stream, uint8_t *at, uint64_t time,
                                  const uint64_t *fields, size_t count)
{
    uint64_t step = time > stream->last.time ? time - stream->last.time : 0;
    stream->last.time += step;
    at = trace_number_put(at, step);
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) at = trace_number_put(at, fields[i]);
    return at;
}

ALWAYS_INLINE void record(struct trace_stream *stream, enum trace_record type, uint64_t time,
                          const uint64_t *fields, size_t count)
{
    uint8_t *start = room_for(stream, PLAIN_BYTES), *end = fields_put(stream, start + 2, time, fields, count);
    start[0] = (uint8_t)type;
    start[1] = (uint8_t)(end - start - 2);
    store_release(&stream->filled, (size_t)(end - stream->buffer));
}

/* Here the length always takes two bytes. */
static NOINLINE void record_with_texts(struct trace_stream *stream, enum trace_record type, uint64_t time,
                                       const uint64_t *fields, size_t count, const char *const *texts)
{
    uint8_t *start = room_for(stream, PLAIN_BYTES + 1 + MAX_TEXTS * (2 + MAX_TEXT));
    uint8_t *end = fields_put(stream, start + 3, time, fields, count);
    for (; *texts; texts++) {
        size_t length = strnlen(*texts, MAX_TEXT);
        end = mempcpy(trace_number_put(end, length), *texts, length);
    }
    size_t length = (size_t)(end - start - 3);
    start[0] = (uint8_t)type;
    start[1] = (uint8_t)(length | 0x80);
    start[2] = (uint8_t)(length >> 7);
    store_release(&stream->filled, (size_t)(end - stream->buffer));
}

void trace_machine(struct trace_stream *stream, uint64_t time, const struct trace_machine *machine)
{
    record_with_texts(stream, TRACE_MACHINE, time,
                      FIELDS(machine->workers, machine->cores, machine->numa_nodes, machine->window),
                      TEXTS(machine->policy, machine->processor, machine->host, machine->program));
}

void trace_worker(struct trace_stream *stream, uint64_t time, int worker, unsigned core, unsigned numa_node)
{
    record(stream, TRACE_WORKER, time, FIELDS(worker, core, numa_node));
}

void trace_device(struct trace_stream *stream, uint64_t time, int device, const weft_device_info *info)
{
    record_with_texts(stream, TRACE_DEVICE, time, FIELDS(device, info->memory, info->on_host_cores),
                      TEXTS(info->name));
}

static NOINLINE void site_define(struct trace_stream *stream, size_t slot, const weft_kernel *kernel)
{
    const struct trace_site_key *site = &stream->last.sites[slot];
    bool on_device = kernel->opencl || kernel->file || kernel->enqueue || kernel->version_count;
    stream->last.site_count++;
    record_with_texts(stream, TRACE_SITE, 0,
                      FIELDS(slot, site->line, (kernel->cpu ? WEFT_CPU : 0) | (on_device ? WEFT_OPENCL : 0)),
                      TEXTS(kernel->name ? kernel->name : "(unnamed)", site->file ? site->file : ""));
}

/* The table starts afresh when it is half full, which bounds both its size and a search. */
ALWAYS_INLINE size_t site_find(struct trace_stream *stream, const weft_kernel *kernel, const char *file,
                               long line)
{
    struct trace_site_key *sites = stream->last.sites, key = {kernel->internal.record, file, line};
    if (unlikely(stream->last.site_count >= TRACE_SITE_SLOTS / 2)) {
        memset(sites, 0, sizeof stream->last.sites);
        stream->last.site_count = 0;
    }
    size_t slot = ((uintptr_t)key.kernel + (uintptr_t)line) * 0x9E3779B97F4A7C15 >> 40;
    for (; sites[slot %= TRACE_SITE_SLOTS].kernel; slot++)
        if (likely(sites[slot].kernel == key.kernel && sites[slot].line == line && sites[slot].file == file))
            return slot;
    sites[slot] = key;
    site_define(stream, slot, kernel);
    return slot;
}

static NOINLINE void access_record_whole(struct trace_stream *stream, const weft_item *item, uint64_t step)
{
    uint64_t tag = item->tag.mode | (item->tag.after ? TRACE_TAG_AFTER : 0) |
                   (item->tag.kind - WEFT_ITEM_1D) << TRACE_TAG_DIMENSION_SHIFT,
             nx = item->as.box.nx;
    if (item->tag.kind == WEFT_ITEM_1D) {
        record(stream, TRACE_ACCESS, 0, FIELDS(step, tag, item->size, nx));
    } else if (item->tag.kind == WEFT_ITEM_2D) {
        record(stream, TRACE_ACCESS, 0, FIELDS(step, tag, item->size, nx, item->as.box.ny, item->as.box.ld));
    } else {
        record(stream, TRACE_ACCESS, 0,
               FIELDS(step, tag, item->size, nx, item->as.box.ny, item->as.box.ld, item->as.box.nz,
                      item->as.box.plane));
    }
}

/* A loop tends only to move each of its accesses by a little, so each is set against the last in its
 * position. */
ALWAYS_INLINE void access_record(struct trace_stream *stream, const weft_item *item, size_t position)
{
    struct trace_last_access *last = &stream->last.accesses[position % TRACE_ACCESS_SLOTS];
    struct trace_last_access now = {(uintptr_t)item->as.box.p, 0, item->size, item->as.box.nx};
    memcpy(&now.tag, &item->tag, sizeof now.tag);
    uint64_t step = trace_fold(now.address - last->address);
    if (likely(now.tag == last->tag && now.element == last->element && now.nx == last->nx &&
               item->tag.kind == WEFT_ITEM_1D)) {
        last->address = now.address;
        record(stream, TRACE_ACCESS, 0, FIELDS(step));
    } else {
        *last = now;
        access_record_whole(stream, item, step);
    }
}

static NOINLINE void option_record(struct trace_stream *stream, const weft_item *item)
{
    enum trace_option option = TRACE_OPTION_SCRATCH;
    uint64_t value = item->size;
    if (item->tag.kind == WEFT_ITEM_GRID) {
        option = TRACE_OPTION_GRID;
        value = item->as.extent[0] * item->as.extent[1] * item->as.extent[2];
    } else if (item->tag.kind >= WEFT_ITEM_PRIORITY && item->tag.kind <= WEFT_ITEM_ON_DEVICE) {
        option = TRACE_OPTION_PRIORITY + item->tag.kind - WEFT_ITEM_PRIORITY;
        value = (uint64_t)item->as.number;
    } else if (item->tag.kind != WEFT_ITEM_SCRATCH) {
        return;
    }
    record(stream, TRACE_OPTION, 0, FIELDS(option, trace_fold(value)));
}

/* Returns the item that names the source line, if any. */
ALWAYS_INLINE const weft_item *items_record(struct trace_stream *stream, const weft_item *items, size_t count)
{
    const weft_item *site = NULL;
    for (size_t i = 0, position = 0; i < count; i++) {
        if (likely(items[i].tag.kind <= WEFT_ITEM_3D)) {
            access_record(stream, &items[i], position++);
        } else if (items[i].tag.kind == WEFT_ITEM_SITE) {
            site = &items[i];
        } else if (unlikely(items[i].tag.kind != WEFT_ITEM_VALUE)) {
            option_record(stream, &items[i]);
        }
    }
    return site;
}

void trace_undeferred(struct trace_stream *stream, uint64_t time, bool by_if, bool by_final)
{
    if (!by_if && !by_final) return;
    record(stream, TRACE_OPTION, time,
           FIELDS(TRACE_OPTION_FLAGS, trace_fold(by_final ? TRACE_TASK_IN_FINAL : TRACE_TASK_IF_FALSE)));
}

trace_task_id trace_next_task(const struct trace_stream *stream)
{
    return (uint64_t)stream->number << SERIAL_BITS | stream->last.submitted;
}

trace_task_id trace_submit(struct trace_stream *stream, uint64_t time, const weft_kernel *kernel,
                           const weft_item *items, size_t count, uint32_t places, unsigned flags)
{
    const weft_item *site = items_record(stream, items, count);
    size_t slot = site_find(stream, kernel, site ? site->as.site.file : NULL, site ? site->as.site.line : 0);
    record(stream, TRACE_SUBMIT, time, FIELDS(slot, places, flags));
    trace_task_id task = trace_next_task(stream);
    stream->last.submitted++;
    return task;
}

ALWAYS_INLINE uint64_t serial_step(struct trace_stream *stream, trace_task_id task)
{
    uint64_t before = stream->last.started;
    stream->last.started = task & ((UINT64_C(1) << SERIAL_BITS) - 1);
    return trace_fold(stream->last.started - before);
}

void trace_begin(struct trace_stream *stream, uint64_t time, trace_task_id task, int worker, unsigned reason)
{
    uint64_t step = serial_step(stream, task);
    record(stream, TRACE_BEGIN, time, FIELDS(step, task >> SERIAL_BITS, reason, worker));
}

/* The buffer is written out a little early here, where that does not count as part of a task. */
void trace_end(struct trace_stream *stream, uint64_t time)
{
    record(stream, TRACE_END, time, NULL, 0);
    room_for(stream, TRACE_BUFFER_BYTES / 16);
}

void trace_wait_on(struct trace_stream *stream, uint64_t time, const weft_item *items, size_t count)
{
    items_record(stream, items, count);
    trace_wait(stream, time, TRACE_CALL_WAIT_ON);
}

void trace_wait(struct trace_stream *stream, uint64_t time, enum trace_call call)
{
    record(stream, TRACE_WAIT, time, FIELDS(call));
}

void trace_resume(struct trace_stream *stream, uint64_t time)
{
    record(stream, TRACE_RESUME, time, NULL, 0);
}

void trace_pass(struct trace_stream *stream, uint64_t time, enum trace_call call)
{
    record(stream, TRACE_PASS, time, FIELDS(call));
}

void trace_state(struct trace_stream *stream, uint64_t time, enum trace_state state, int who)
{
    record(stream, TRACE_STATE, time, FIELDS(state, who));
}

void trace_launch(struct trace_stream *stream, uint64_t time, trace_task_id task, int device, unsigned reason,
                  uint64_t batch, int version)
{
    uint64_t step = serial_step(stream, task);
    record(stream, TRACE_LAUNCH, time, FIELDS(step, task >> SERIAL_BITS, reason, device, batch, version));
}

void trace_copy(struct trace_stream *stream, uint64_t time, int device, uint64_t batch, const weft_copy *copy)
{
    enum trace_engine engine = trace_engine_of(copy);
    size_t address = engine == TRACE_UPLOADS     ? copy->from.offset
                     : engine == TRACE_DOWNLOADS ? copy->to.offset
                                                 : 0;
    record(stream, TRACE_COPY, time,
           FIELDS(device, batch, engine, address, copy->run * copy->rows * copy->planes));
}

void trace_done(struct trace_stream *stream, uint64_t time, int device, uint64_t batch,
                enum trace_engine engine, uint64_t ns, uint64_t ns_ago)
{
    record(stream, TRACE_DONE, time, FIELDS(device, batch, engine, ns, ns_ago));
}

void trace_evict(struct trace_stream *stream, uint64_t time, int device, uintptr_t address, size_t bytes)
{
    record(stream, TRACE_EVICT, time, FIELDS(device, address, bytes));
}

void trace_deferred(struct trace_stream *stream, uint64_t time, trace_task_id task,
                    const weft_deferred *deferred)
{
    uint64_t step = serial_step(stream, task),
             ns = (uint64_t)clock_ns_between(deferred->internal.started, time);
    record(stream, TRACE_DEFERRED, time,
           FIELDS(step, task >> SERIAL_BITS, ns, deferred->traced.role, deferred->traced.peer,
                  deferred->traced.channel));
}
