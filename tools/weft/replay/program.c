#include "tools/weft/replay/program.h"

#include "runtime/api/machine.h"
#include "runtime/api/submit.h"
#include "runtime/offload/device_set.h"
#include "runtime/offload/offload.h"
#include "tools/weft/replay/lockstep.h"
#include "tools/weft/replay/metering.h"
#include "tools/weft/replay/network.h"
#include "tools/weft/replay/simulator.h"
#include <err.h>
#include <math.h>

/* A step's number, its site, and its options. */
enum { OTHER_ITEMS = 7 };

/* One of the application's threads. */
struct actor {
    index_array steps;
    pthread_t thread;
};

static struct {
    const struct workload *workload;
    const struct errand *errands;
    int64_t foreign_ns; /* that go with each of its own tasks */
    weft_kernel *kernels;
    uint32_t *built_on;   /* the places where each kernel has been launched in this run */
    GHashTable *reducers; /* by the size of an element */
    ARRAY(struct actor) actors;
    int64_t busy_until;
    uint32_t device_tasks;
    bool failed;
} program;

/* The step of the task that this thread finished last. */
static _Thread_local uint32_t last_run;

static void combine_nothing(G_GNUC_UNUSED void *into, G_GNUC_UNUSED const void *from,
                            G_GNUC_UNUSED size_t count)
{
}

static const weft_reducer *reducer_for(uint32_t size)
{
    weft_reducer *reducer = g_hash_table_lookup(program.reducers, GUINT_TO_POINTER(size));
    if (reducer) return reducer;
    reducer = g_memdup2(&(weft_reducer){.size = size, .combine = combine_nothing}, sizeof *reducer);
    g_hash_table_insert(program.reducers, GUINT_TO_POINTER(size), reducer);
    return reducer;
}

static weft_item *accesses_put(weft_item *item, const struct trace_step *step)
{
    const struct trace *trace = program.workload->trace;
    for (uint32_t i = 0; i < step->access_count; i++, item++) {
        const struct trace_access *access = &array_at(trace->accesses, step->first_access + i);
        const struct trace_region *region = &array_at(trace->regions, access->region);
        const struct shape *box = &region->box;
        size_t size = region->element;
        *item = weft_box_(
            weft_item_(WEFT_ITEM_1D + (int)region->dimensions - 1, access->mode, WEFT_TYPE_OTHER, size),
            (void *)box->base, box->run / size, box->rows, box->planes, box->row_pitch / size,
            box->plane_pitch / size);
        item->tag.after = access->after;
        if (access->mode == WEFT_REDUCE) item->as.reduce.op = reducer_for(region->element);
    }
    return item;
}

static bool task_may_use_device(uint32_t index)
{
    for (size_t kind = 1; kind < program.workload->kinds; kind++)
        if (isfinite(workload_times(program.workload, index)[kind])) return true;
    return false;
}

static weft_item *options_put(weft_item *item, uint32_t index, const weft_kernel *kernel)
{
    const struct trace *trace = program.workload->trace;
    const struct trace_step *task = &array_at(trace->steps, index);
    const struct trace_options *options = &array_at(trace->options, task->options);
    if (options->priority) *item++ = weft_priority(options->priority);
    if (options->has_grid) *item++ = weft_grid(options->work_items);
    if (options->scratch) *item++ = weft_scratch(options->scratch);
    if (options->device >= 0) *item++ = weft_on_device(workload_pinned_device(program.workload, task));
    if (kernel->enqueue && !task_may_use_device(index)) {
        *item++ = weft_on(WEFT_CPU);
    } else if (kernel->cpu && isinf(*workload_times(program.workload, index))) {
        *item++ = weft_on(WEFT_OPENCL);
    }
    return item;
}

static bool step_is_errand(uint32_t index)
{
    return program.errands && program.errands[index].deferral;
}

static int task_submit(uint32_t index)
{
    const struct trace *trace = program.workload->trace;
    const struct trace_step *task = &array_at(trace->steps, index);
    const struct trace_site *site = &array_at(trace->sites, task->site);
    weft_kernel *kernel = &program.kernels[site->kernel];
    weft_item *items = g_new(weft_item, task->access_count + OTHER_ITEMS);
    items[0] = weft_value(index);
    items[1] = weft_site_(*site->file ? site->file : NULL, site->line);
    weft_item *end = accesses_put(items + 2, task);
    int status;
    if (step_is_errand(index)) {
        status = network_submit(&program.errands[index], kernel, items + 1, (size_t)(end - items) - 1);
    } else {
        /* The runtime's own kernels have their names in parentheses. */
        if (task->parent == TRACE_NONE && kernel->name[0] != '(') timeline_spend(program.foreign_ns);
        size_t count = (size_t)(options_put(end, index, kernel) - items);
        /* A scope holds the creator up until the task has ended. */
        if (step_is_undeferred(task)) program.failed |= weft_scope_begin() != 0;
        status = task->flags & TRACE_TASK_RELEASES
                     ? submit_recorded(kernel, items, count, TASK_UNSKIPPABLE | TASK_DISCARDS)
                     : weft_submit(kernel, items, count);
        if (step_is_undeferred(task)) program.failed |= weft_scope_end() != 0;
    }
    g_free(items);
    return status;
}

static int bytes_await(const struct trace_step *wait)
{
    weft_item *items = g_new(weft_item, wait->access_count + 1);
    accesses_put(items, wait);
    int status = weft_wait_on_items(items, wait->access_count);
    g_free(items);
    return status;
}

static int step_call(uint32_t index)
{
    const struct trace_step *step = &array_at(program.workload->trace->steps, index);
    switch (step->call) {
    case TRACE_CALL_SUBMIT:
        return step_is_replayed_task(step) || step_is_errand(index) ? task_submit(index) : 0;
    case TRACE_CALL_WAIT:
        return weft_wait();
    case TRACE_CALL_WAIT_ON:
        return bytes_await(step);
    case TRACE_CALL_DRAIN:
        return weft_drain();
    case TRACE_CALL_SCOPE_BEGIN:
        return weft_scope_begin();
    case TRACE_CALL_SCOPE_END:
        return weft_scope_end();
    default: /* the window holds the submitter back anew */
        return 0;
    }
}

/* Makes the call, and returns the time that it charged the caller for queuing a task. The recorded gap
 * after a submission includes what it cost in the traced run, so the caller takes this off that gap. */
static int64_t step_replay(uint32_t index)
{
    const struct trace_step *step = &array_at(program.workload->trace->steps, index);
    last_run = TRACE_NONE;
    program.failed |= step_call(index) != 0;
    if (!step_is_replayed_task(step) || last_run == index) return 0;
    int64_t ns = workload_queuing_ns(program.workload, step);
    timeline_spend(ns);
    return ns + metering_settle();
}

/* A parent is taken to leave its bytes to its children, and a reduction works on a private copy. */
static void bytes_touch(const struct trace_step *task)
{
    const struct trace *trace = program.workload->trace;
    for (uint32_t i = 0; i < task->access_count && !task->flags; i++) {
        const struct trace_access *access = &array_at(trace->accesses, task->first_access + i);
        if (!access->after && access->mode != WEFT_REDUCE)
            simulator_touch(array_at(trace->regions, access->region).box);
    }
}

static void task_run(void *const *arg)
{
    const struct workload *workload = program.workload;
    uint32_t index = weft_arg(arg, 0, uint32_t);
    int64_t left = (int64_t)*workload_times(workload, index), charged = 0;
    if (!workload_has_children(workload, index)) bytes_touch(&array_at(workload->trace->steps, index));
    graph_each_member (child, workload->graph, index + 1) {
        int64_t gap = workload_gap(workload, &array_at(workload->trace->steps, child));
        timeline_spend(gap - charged);
        left -= gap;
        charged = step_replay(child);
    }
    timeline_spend(left - charged);
    last_run = index;
    program.busy_until = timeline_now();
}

static int64_t task_prepare(const weft_launch *launch, int device)
{
    size_t kernel = (size_t)(launch->kernel - program.kernels);
    const struct preparation *preparation =
        &program.workload->preparations[workload_device_kind(program.workload, device)][kernel];
    const struct start_cost *cost =
        program.built_on[kernel] & WEFT_PLACE_DEVICE(device) ? &preparation->usual : &preparation->first;
    program.built_on[kernel] |= WEFT_PLACE_DEVICE(device);
    timeline_spend(cost->driver_ns);
    return cost->idle_ns;
}

static int64_t task_launch(const weft_launch *launch, int device)
{
    const double *times = workload_times(program.workload, weft_arg(launch->arg, 0, uint32_t));
    program.device_tasks++;
    return (int64_t)times[workload_device_kind(program.workload, device)];
}

/* It only marks a kernel as having a device version. */
static int enqueue_nothing(G_GNUC_UNUSED void *queue, G_GNUC_UNUSED void *const *arg)
{
    return 0;
}

static void program_create(const struct job *job, uint32_t rank)
{
    const struct workload *workload = array_at(job->ranks, rank).workload;
    const struct network *network = &workload->machine->network;
    const struct trace *trace = workload->trace;
    program = (__typeof__(program)){workload, array_at(job->ranks, rank).errands,
                                    .kernels = g_new0(weft_kernel, array_count(trace->kernels) + 1),
                                    .reducers = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    if (program.errands)
        program.foreign_ns =
            llround(network->foreign_task_ns * (network->nodes - (int)array_count(job->ranks)));
    for (uint32_t i = 0; i < array_count(trace->steps); i++) {
        const struct trace_step *step = &array_at(trace->steps, i);
        if (!step_is_replayed_task(step) && !step_is_errand(i)) continue;
        weft_kernel *kernel = &program.kernels[step_kernel(trace, step)];
        kernel->name = array_at(trace->kernels, step_kernel(trace, step)).recorded_name;
        if (step_is_errand(i)) continue;
        if (isfinite(*workload_times(workload, i))) kernel->cpu = task_run;
        if (task_may_use_device(i)) kernel->enqueue = enqueue_nothing;
    }

    uint32_t *places = g_new0(uint32_t, TRACE_MAX_STREAMS); /* of each stream's actor, plus 1 */
    array_init(program.actors);
    graph_each_member (index, workload->graph, 0) {
        uint32_t *place = &places[array_at(trace->steps, index).thread];
        if (!*place) {
            array_resize(program.actors, *place = array_count(program.actors) + 1);
            array_init(array_last(program.actors).steps);
        }
        array_push(array_at(program.actors, *place - 1).steps, index);
    }
    g_free(places);
}

static void program_free(void)
{
    array_each (actor, program.actors) array_free(actor->steps);
    array_free(program.actors);
    g_hash_table_unref(program.reducers);
    g_free(program.kernels);
}

/* Time counts from the first submission, and a thread joins in as long after that as it did. */
static void *actor_main(void *data)
{
    const struct actor *actor = data;
    const struct trace *trace = program.workload->trace;
    int64_t charged = 0;
    for (uint32_t i = 0; i < array_count(actor->steps) && !program.failed; i++) {
        const struct trace_step *step = &array_at(trace->steps, array_at(actor->steps, i));
        int64_t gap = i == 0 || step->called <= trace->start ? step->called - trace->start
                                                             : workload_gap(program.workload, step);
        timeline_spend(gap - charged);
        charged = step_replay(array_at(actor->steps, i));
    }
    return NULL;
}

static struct outcome program_run(void)
{
    program.built_on = g_new0(uint32_t, array_count(program.workload->trace->kernels) + 1);
    simulator_forget();
    program.device_tasks = 0;
    int64_t start = program.busy_until = timeline_now();
    for (uint32_t i = 1; i < array_count(program.actors); i++) {
        struct actor *actor = &array_at(program.actors, i);
        if (thread_start(&actor->thread, "program", (int)i, actor_main, actor)) errx(1, "%s", weft_error());
    }
    if (array_count(program.actors)) actor_main(&array_at(program.actors, 0));
    for (uint32_t i = 1; i < array_count(program.actors); i++)
        thread_join(array_at(program.actors, i).thread);
    program.failed |= weft_wait() != 0;
    g_free(program.built_on);
    program.busy_until = MAX(program.busy_until, network_busy_until()) + program.workload->trace->code_at_end;
    return (struct outcome){MAX(program.busy_until, simulated_fleet.busy_until) - start,
                            simulated_fleet.bytes_moved, simulator_remote_bytes(), program.device_tasks};
}

/* No task is live, so the recorder can start afresh. */
static bool recording_switch(const char *path)
{
    trace_stop();
    trace_start(path, TRACE_VIRTUAL_TIME);
    TRACE(engine);
    for (int i = 0; i < device_set_size(); i++) TRACE(device, i, &device_set_device(i)->info);
    return trace_is_on;
}

static void rank_pose(const struct job *job, uint32_t rank)
{
    g_autofree char *own = g_strdup_printf("%u", rank), *all = g_strdup_printf("%u", array_count(job->ranks));
    g_setenv("PMI_RANK", own, true);
    g_setenv("PMI_SIZE", all, true);
}

struct replay {
    const struct job *job;
    const struct trial *trial;
    struct outcome *outcomes; /* of each rank */
};

static bool ranks_meet(void)
{
    if (program.errands && !program.failed) program.failed = network_meet() != 0;
    return !program.failed;
}

static bool rank_replay(uint32_t rank, void *data)
{
    const struct replay *replay = data;
    const struct trial *trial = replay->trial;
    program_create(replay->job, rank);
    simulator_start(program.workload->machine, task_launch);
    simulated_fleet.idle_ns = task_prepare;
    if (program.errands) network_join(rank);
    /* A traced run times every task, and so decides a little differently. All are traced, to be alike. */
    program.failed = weft_init(&(weft_config){.sched = trial->policy, .trace = "/dev/null"}) != 0;
    if (!program.failed) {
        metering_start(program.workload->machine);
        weft_device_count();
        if (!trial->cold && ranks_meet()) program_run();
        if (ranks_meet() && trial->output) {
            if (program.errands) rank_pose(replay->job, rank);
            program.failed = !recording_switch(trial->output);
        }
        if (!program.failed) replay->outcomes[rank] = program_run();
        program.failed |= !trace_finish();
        program.failed |= weft_shutdown() != 0;
    }
    if (program.errands && program.failed)
        return false; /* before another rank gets the turn, and says it again */
    if (program.errands) network_leave();
    simulator_stop();
    program_free();
    return !program.failed;
}

bool program_replay(const struct job *job, const struct trial *trial, struct outcome *outcome)
{
    if (!job_has_network(job)) return rank_replay(0, &(struct replay){job, trial, outcome});
    uint32_t ranks = array_count(job->ranks);
    struct replay replay = {job, trial, shared_create(ranks, sizeof *outcome)};
    bool ok = network_run(job, &array_at(job->ranks, 0).workload->machine->network, rank_replay, &replay);
    for (const struct outcome *own = replay.outcomes; own != replay.outcomes + ranks; own++)
        *outcome = (struct outcome){
            MAX(outcome->makespan_ns, own->makespan_ns), outcome->bytes_moved + own->bytes_moved,
            outcome->remote_bytes + own->remote_bytes, outcome->device_tasks + own->device_tasks};
    return ok;
}
