/* Turning one task into a device's commands: uploads, the kernel, and downloads of its results. */
#include "runtime/base/error.h"
#include "runtime/check/rehearsal.h"
#include "runtime/graph/failure.h"
#include "runtime/graph/items.h"
#include "runtime/graph/reduction.h"
#include "runtime/memory/coherence.h"
#include "runtime/model/costs.h"
#include "runtime/offload/offload.h"
#include "runtime/workers/signals.h"

static void add_argument(struct offload *offload, const struct task *task, weft_argument argument)
{
    offload->arg.at[offload->arguments.count] = task->arg[offload->arguments.count];
    vector_push_reserved(&offload->arguments, argument);
}

static void add_placement(struct offload *offload, struct shape box, size_t element)
{
    vector_push_reserved(
        &offload->placements,
        ((struct placement){.box = box, .element = element, .argument = offload->arguments.count}));
}

static void describe_access(struct offload *offload, const struct task *task, const weft_item *item)
{
    size_t places = item_access_places(item);
    if (places == 0) return;
    if (!item_is_empty(item))
        add_placement(offload, item_box(item), item->tag.mode == WEFT_REDUCE ? 0 : item->size);
    add_argument(offload, task,
                 (weft_argument){.kind = WEFT_ARGUMENT_BUFFER,
                                 .type = item->tag.type,
                                 .writes = item->tag.mode != WEFT_IN,
                                 .size = item->size});
    while (--places)
        add_argument(offload, task,
                     (weft_argument){
                         .kind = WEFT_ARGUMENT_VALUE, .type = WEFT_TYPE_UNSIGNED, .size = sizeof(uint64_t)});
}

static void describe_item(struct offload *offload, const struct task *task, const weft_item *item,
                          weft_launch *launch)
{
    switch (item->tag.kind) {
    case WEFT_ITEM_VALUE:
        add_argument(
            offload, task,
            (weft_argument){.kind = WEFT_ARGUMENT_VALUE, .type = item->tag.type, .size = item->size});
        break;
    case WEFT_ITEM_SCRATCH:
        if (item->size) add_placement(offload, shape_interval(0, item->size), 0);
        add_argument(offload, task, (weft_argument){.kind = WEFT_ARGUMENT_BUFFER, .writes = true});
        break;
    case WEFT_ITEM_LOCAL:
        add_argument(offload, task, (weft_argument){.kind = WEFT_ARGUMENT_LOCAL, .size = item->size});
        break;
    case WEFT_ITEM_GRID:
        launch->dimensions = (unsigned)item->size;
        memcpy(launch->grid, item->as.extent, sizeof launch->grid);
        break;
    case WEFT_ITEM_WORKGROUP:
        memcpy(launch->workgroup, item->as.extent, sizeof launch->workgroup);
        break;
    default:
        if (item_is_access(item)) describe_access(offload, task, item);
    }
}

static int describe(struct offload *offload, const struct task *task, weft_launch *launch)
{
    size_t most = 3 * (size_t)task->item_count;
    if (!vector_reserve(&offload->arguments, most) || !vector_reserve(&offload->arg, most) ||
        !vector_reserve(&offload->pitches, most) || !vector_reserve(&offload->placements, task->item_count))
        return error_no_memory();
    offload->arguments.count = offload->placements.count = 0;
    *launch = (weft_launch){
        .kernel = task->kernel,
        .arg = offload->arg.at,
        .arguments = offload->arguments.at,
        .memo = &kernel_record(task->kernel)->device_memos[offload->space.device],
        .grid = {1, 1, 1},
        .version = task->job.version,
    };
    for (uint32_t i = 0; i < task->item_count; i++) describe_item(offload, task, &task->items[i], launch);
    launch->count = offload->arguments.count;
    return 0;
}

static struct placement *placement_of(const struct offload *offload, const struct access *access)
{
    struct placement *placement = offload->placements.at;
    while (placement->argument != access->arg) placement++;
    return placement;
}

/* The task keeps the host's pitches, in case it has to run there after all. */
static void bind_pitch(struct offload *offload, size_t argument, size_t count, size_t pitch, size_t element)
{
    if (count == 1) return;
    offload->pitches.at[argument] = pitch / element;
    offload->arg.at[argument] = &offload->pitches.at[argument];
}

/* What is used in place needs no room. */
static void unplace_lent(struct offload *offload, const struct flight *flight)
{
    for (uint64_t lent = flight->lent; lent; lent &= lent - 1) {
        const struct access *access = &flight->task->accesses[__builtin_ctzll(lent)];
        *placement_of(offload, access) = offload->placements.at[offload->placements.count - 1];
        offload->placements.count--;
    }
}

static void bind_placements(struct offload *offload)
{
    for (size_t i = 0; i < offload->placements.count; i++) {
        const struct placement *placement = &offload->placements.at[i];
        const struct shape *box = &placement->box;
        weft_argument *argument = &offload->arguments.at[placement->argument];
        argument->buffer = placement->at.buffer;
        argument->offset = placement->at.offset;
        argument->extent = shape_end(
            &(struct shape){0, box->run, box->rows, placement->at.row, box->planes, placement->at.plane});
        bind_pitch(offload, placement->argument + 1, box->rows, placement->at.row, placement->element);
        bind_pitch(offload, placement->argument + 2, box->planes, placement->at.plane, placement->element);
    }
}

/* Lists what must be uploaded, once all of it is on the host. */
static enum start plan_uploads(struct offload *offload, struct flight *flight, int *status)
{
    struct task *task = flight->task;
    uint32_t space = space_bit(&offload->space);
    offload->missing.count = 0;
    directory_lock();
    enum start start = coherence_gather(task, space, flight->lent, !flight->chained, status);
    bool ok = start != START_GO || coherence_note(task, false);
    for (uint32_t i = 0; start == START_GO && ok && i < task->access_count; i++) {
        const struct access *access = &task->accesses[i];
        if (access_is_direct(access) && access_reads(access) && !flight_is_zero_copy(flight, access))
            ok = directory_share(access->shape, space, &offload->missing);
    }
    directory_unlock();
    if (!ok) *status = error_no_memory();
    return start;
}

static int upload_missing(struct offload *offload, struct flight *flight, int status)
{
    size_t done = 0;
    while (status == 0 && done < offload->missing.count &&
           (status = space_upload(&offload->space, &flight->batch, &offload->missing.at[done])) == 0)
        done++;
    if (status == 0) return 0;
    directory_lock();
    for (; done < offload->missing.count; done++)
        directory_drop(&offload->missing.at[done], space_bit(&offload->space));
    directory_unlock();
    return status;
}

/* A result is packed on the host. */
static int copy_result(struct offload *offload, struct flight *flight, const struct result *result, bool up)
{
    const struct placement *placement = placement_of(offload, result->access);
    const struct shape *box = &placement->box;
    weft_copy_end host = {NULL, (uintptr_t)result->data, box->run, box->run * box->rows};
    weft_copy copy = {up ? placement->at : host, up ? host : placement->at, box->run, box->rows, box->planes};
    return port_copy(&offload->space.port, &flight->batch, &copy);
}

static bool is_reduce(const struct access *access)
{
    return access->mode == WEFT_REDUCE && !access->after;
}

static int prepare_results(struct offload *offload, struct flight *flight)
{
    const struct task *task = flight->task;
    for (const struct access *access = task->accesses; access != task->accesses + task->access_count;
         access++) {
        if (!is_reduce(access) &&
            !(engine.settings.resilient && access_is_direct(access) && access_writes(access)))
            continue;
        if (!vector_reserve(&flight->results, flight->results.count + 1)) return error_no_memory();
        struct result result = {access, is_reduce(access) ? reduction_copy_create(access->reduction)
                                                          : malloc(shape_bytes(access->shape))};
        if (!result.data) return error_no_memory();
        vector_push_reserved(&flight->results, result);
        int status = is_reduce(access) ? copy_result(offload, flight, &result, true) : 0;
        if (status) return status;
    }
    return 0;
}

static void unpack(const struct shape *shape, const char *packed)
{
    for (size_t plane = 0; plane < shape->planes; plane++)
        for (size_t row = 0; row < shape->rows; row++, packed += shape->run)
            memcpy((char *)shape->base + plane * shape->plane_pitch + row * shape->row_pitch, packed,
                   shape->run);
}

void launch_settle(struct flight *flight, bool keep)
{
    for (size_t i = 0; i < flight->results.count; i++) {
        const struct result *result = &flight->results.at[i];
        if (!is_reduce(result->access)) {
            if (keep) unpack(result->access->shape, result->data);
            free(result->data);
        } else if (keep) {
            if (!reduction_absorb(result->access, result->data)) failure_set(flight->task, WEFT_ETASK);
        } else {
            reduction_copy_free(result->access->reduction, result->data);
        }
    }
    flight->results.count = 0;
}

/* With WEFT_RESILIENT the host counts as current at once: nobody can look before the results are in. */
static bool record_writes(struct offload *offload, const struct flight *flight, bool completed)
{
    struct task *task = flight->task;
    uint32_t spaces = engine.settings.resilient ? SPACE_HOST | (completed ? space_bit(&offload->space) : 0)
                                                : space_bit(&offload->space);
    bool ok = true;
    directory_lock();
    for (const struct access *access = task->accesses; access != task->accesses + task->access_count;
         access++) {
        if (!access_is_direct(access) || !access_writes(access) || flight_is_zero_copy(flight, access))
            continue;
        ok &= directory_write(access->shape, spaces, task->scope);
        space_keep(&offload->space, placement_of(offload, access)->mirror,
                   lookahead_is_rewritten(task, access, space_bit(&offload->space)));
    }
    /* Another device may have been lost meanwhile, with the bytes that these replace. */
    if (unlikely(directory_has_lost())) failure_heal(task);
    directory_unlock();
    return ok;
}

struct enqueue_call {
    int (*enqueue)(void *queue, void *const *arg);
    void *queue;
    void *const *arg;
    int result;
};

static void enqueue_call_make(void *const *arg)
{
    struct enqueue_call *call = arg[0];
    call->result = call->enqueue(call->queue, call->arg);
}

int launch_call_enqueue(int (*enqueue)(void *queue, void *const *arg), void *queue, void *const *arg)
{
    struct enqueue_call call = {enqueue, queue, arg, 0};
    if (!unwind_catch(enqueue_call_make, (void *[]){&call})) frame_fail(current_frame);
    return call.result;
}

/* The user's .enqueue function may call weft_fail. */
static int call_kernel(struct offload *offload, struct flight *flight, const weft_launch *launch)
{
    struct frame frame = {.task = flight->task, .kernel = flight->task->kernel};
    lookahead_prefetch(flight->task);
    if (frame.kernel->enqueue || frame.kernel->version_count) signals_admit();
    current_frame = &frame;
    TRACE(state, TRACE_STATE_PREPARING, offload->space.device);
    int status = port_launch(&offload->space.port, &flight->batch, launch);
    TRACE(launch, task_trace_id(flight->task), offload->space.device,
          flight->chained ? WEFT_REASON_CHAINED : flight->task->job.reason, flight->batch.serial,
          launch->version);
    current_frame = NULL;
    if (status != WEFT_ETASK) return status;
    failure_set(flight->task, status);
    return 0;
}

/* Once the kernel is queued the task cannot be tried again, unless its inputs are safe on the host. */
static int collect(struct offload *offload, struct flight *flight)
{
    enum { ATTEMPTS = 3 };
    int status = 0;
    for (size_t i = 0, attempt = 0; i < flight->results.count && attempt < ATTEMPTS;) {
        status = copy_result(offload, flight, &flight->results.at[i], false);
        *(status ? &attempt : &i) += 1;
    }
    if (!record_writes(offload, flight, status == 0)) {
        failure_set(flight->task, error_no_memory());
    } else if (status && !engine.settings.resilient) {
        failure_set(flight->task, status);
    }
    return flight->task->flags & TASK_FAILED ? 0 : status;
}

/* False if the task has now failed. */
static bool start_watched(struct offload *offload, struct task *task, const weft_launch *launch)
{
    struct frame frame = {.task = task, .kernel = task->kernel};
    watch_start(task, WATCH_ON_DEVICE, offload->space.device);
    current_frame = &frame;
    if (engine.settings.check && !(task->flags & TASK_FAILED))
        rehearsal_on_device(task->watch, &offload->space, launch);
    current_frame = NULL;
    return !(task->flags & TASK_FAILED);
}

enum start launch_task(struct offload *offload, struct flight *flight, int *status)
{
    struct space *space = &offload->space;
    weft_launch launch;
    if ((*status = describe(offload, flight->task, &launch))) return START_SKIP;
    TRACE(state, TRACE_STATE_PREPARING, space->device);
    *status = port_check(&space->port, space->port.backend->prepare(space->port.device, &launch));
    TRACE(state, TRACE_STATE_NONE, space->device);
    flight->hopeless = *status == WEFT_EBUILD || *status == WEFT_ELIMIT;
    flight->version = (unsigned)launch.version;
    if ((*status == WEFT_EBUILD || (*status == 0 && flight->version != flight->task->job.version)) &&
        load_relaxed(&costs_are_wanted))
        costs_rule_out(flight->task->kernel, 1 + space->device, flight->task->job.version);
    if (*status) return START_SKIP;
    if (launch.empty) {
        coherence_note_skipped(flight->task);
        return START_GO;
    }
    if (unlikely(flight->task->flags & TASK_WATCHED) && !start_watched(offload, flight->task, &launch)) {
        *status = WEFT_EINVAL; /* so that it is not tried again */
        return START_SKIP;
    }
    if (!zero_copy_choose(offload, flight, &launch)) return START_PARKED;
    unplace_lent(offload, flight);
    if ((*status = space_place(space, offload->placements.at, offload->placements.count, &flight->hopeless)))
        return START_SKIP;

    enum start start = plan_uploads(offload, flight, status);
    if (start == START_GO) {
        bind_placements(offload);
        batch_open(&space->port, &flight->batch, NULL);
        *status = upload_missing(offload, flight, *status);
        if (*status == 0) *status = zero_copy_bind(offload, flight);
        if (*status == 0) *status = prepare_results(offload, flight);
        if (*status == 0) *status = call_kernel(offload, flight, &launch);
        if (*status == 0) *status = collect(offload, flight);
        batch_close(&space->port, &flight->batch);
    }
    space_unplace(space, offload->placements.at, offload->placements.count,
                  start == START_GO ? &flight->batch : NULL);
    return *status ? START_SKIP : start;
}
