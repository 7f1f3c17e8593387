#include "runtime/api/queries.h"

#include "runtime/base/clock.h"
#include "runtime/model/costs.h"
#include "runtime/offload/device_set.h"
#include "runtime/offload/offload.h"

enum { STEPS_PER_MICROSECOND = 50 };

static void warm(const weft_job *job)
{
    task_prefetch_data(task_of(job));
}

static int count_places(void)
{
    return 1 + device_set_size();
}

static int64_t now(void)
{
    return clock_ns_since(engine.started_at);
}

static const weft_profile *profile(const weft_job *job)
{
    return kernel_profile(task_of(job)->kernel, task_of(job)->size_class);
}

static bool has_choice(const weft_job *job)
{
    return (job->places & (job->places - 1)) != 0 ||
           (job->places != WEFT_PLACE_CPU && kernel_device_versions(task_of(job)->kernel) > 1);
}

static bool find_timing(const weft_job *job, int place, unsigned version, weft_timing *timing)
{
    const struct task *task = task_of(job);
    /* A refused task has no kernel to speak of, and only fails. */
    return kernel_has_run_stamp(task->kernel) &&
           costs_timing(task->kernel, place, version, task->touched_bytes, timing);
}

static int find_needs(const weft_job *job, weft_need *needs)
{
    const struct task *task = task_of(job);
    int places = count_places();
    memset(needs, 0, (size_t)places * sizeof *needs);
    if (places == 1) return 1;
    uint32_t sources = 0;
    directory_lock();
    size_t effort_before = directory_effort();
    for (const struct access *access = task->accesses; access != task->accesses + task->access_count;
         access++)
        if (access_is_direct(access) && access_reads(access))
            sources |= directory_measure(access->shape, places, needs);
    size_t effort = directory_effort() - effort_before;
    directory_unlock();

    for (int place = 0; place < places; place++) {
        weft_need *need = &needs[place];
        if (need->remote && sources)
            need->ns = costs_estimate_link(__builtin_ctz(sources), LINK_DOWN, need->remote);
        if (need->missing && place != WEFT_HOST)
            need->ns += costs_estimate_link(place, LINK_UP, need->missing);
    }
    return 1 + (int)size_min(effort / STEPS_PER_MICROSECOND, INT16_MAX);
}

static weft_device_state device_state(int device)
{
    const struct offload *offload = device_set_device(device);
    const struct space *space = &offload->space;
    return (weft_device_state){space->limit, space_in_use(space), space->keep_room, offload->ns_per_flight,
                               space->has_overflowed};
}

static void keep(int device, size_t bytes)
{
    space_keep_anew(&device_set_device(device)->space, bytes);
}

static size_t bytes_opened(const weft_job *job, int device)
{
    struct task *task = task_of(job);
    struct space *space = &device_set_device(device)->space;
    size_t bytes = 0;
    for (const struct access *access = task->accesses; access != task->accesses + task->access_count;
         access++)
        if (lookahead_is_rewritten(task, access, space_bit(space)) && !space_keeps(space, access->shape))
            bytes += shape_bytes(access->shape);
    return bytes;
}

static size_t list_spans(const weft_job *job, weft_span *spans, size_t capacity)
{
    const struct task *task = task_of(job);
    size_t count = 0;
    for (const struct access *access = task->accesses;
         access != task->accesses + task->access_count && count < capacity; access++)
        if (access_is_direct(access))
            spans[count++] = (weft_span){(const void *)access->shape->base, shape_bytes(access->shape),
                                         access_writes(access)};
    return count;
}

static weft_block find_block(const weft_job *job)
{
    enum { LARGE_SHARE = 8 };
    const struct task *task = task_of(job);
    weft_block block = {0};
    size_t all = 0;
    for (const struct access *access = task->accesses; access != task->accesses + task->access_count;
         access++) {
        if (!access_is_direct(access)) continue;
        const struct shape *shape = access->shape;
        size_t bytes = shape_bytes(shape);
        if (bytes < task->touched_bytes / LARGE_SHARE) continue;
        uintptr_t centre = shape->base + (shape_end(shape) - shape->base) / 2;
        if (!block.centre || centre < block.centre) block.centre = centre;
        if (!block.middle || access_writes(access))
            block.middle = (const char *)shape->base + shape->planes / 2 * shape->plane_pitch +
                           shape->rows / 2 * shape->row_pitch + shape->run / 2;
        all += bytes;
    }
    if (all && count_places() > 1) block.ns = costs_estimate_link(1, LINK_UP, all);
    return block;
}

static weft_job *next_successor(const weft_job *job, weft_cursor *cursor)
{
    struct task *task = task_of(job);
    struct successor_cursor own = {cursor->index, cursor->at};
    struct task *successor = task_next_successor(task, load_acquire(&task->state), &own);
    *cursor = (weft_cursor){own.index, own.chunk};
    return successor ? &successor->job : NULL;
}

static uint64_t *note(const weft_job *job)
{
    return &task_of(job)->note;
}

static void wake(uint32_t places)
{
    if (places & WEFT_PLACE_CPU) wakeup_for_any_work();
    device_set_wake(places);
}

static void wake_worker(int worker)
{
    parking_wake(&engine.workers[worker].sleeper);
}

static void set_stocked(int worker, bool stocked)
{
    store_relaxed(&engine.workers[worker].is_stocked, stocked);
}

weft_machine queries_machine(void)
{
    return (weft_machine){
        .workers = engine.worker_count,
        .neighbours = engine.topology.neighbours,
        .nodes = engine.topology.nodes,
        .job_bytes = TASK_HOT_BYTES,
        .wants_reasons = trace_is_on,
        .places = count_places,
        .now = now,
        .node_of = topology_node_of,
        .device_state = device_state,
        .keep = keep,
        .opens = bytes_opened,
        .warm = warm,
        .profile = profile,
        .has_choice = has_choice,
        .timing = find_timing,
        .needs = find_needs,
        .spans = list_spans,
        .successor = next_successor,
        .note = note,
        .wake = wake,
        .wake_worker = wake_worker,
        .block = find_block,
        .has_idle_worker = parking_has_idle_worker,
        .set_stocked = set_stocked,
    };
}
