#include "tools/weft/replay/workload.h"

#include "tools/weft/replay/speedups.h"
#include <err.h>
#include <math.h>

#define GUESSED_SPEED 10.0

/* What holds for all of a kernel's tasks. */
struct kernel_facts {
    double speeds[BOUND_MAX_KINDS]; /* 0 where the machine gives none */
    bool offloaded, has_grids, guessed;
};

struct estimator {
    struct workload *workload;
    struct speedups *speedups;
    struct kernel_facts *kernels;
    uint32_t recorded[BOUND_MAX_KINDS]; /* the trace's device of the same name as each kind, or TRACE_NONE */
    bool same_devices, repinned;
};

static void estimator_prepare(struct estimator *estimator)
{
    const struct trace *trace = estimator->workload->trace;
    const struct machine *machine = estimator->workload->machine;
    size_t kinds = estimator->workload->kinds;
    estimator->same_devices = true;
    for (size_t kind = 1; kind < kinds; kind++) {
        estimator->recorded[kind] = trace_find_device(trace, array_at(machine->groups, kind - 1).model.name);
        estimator->same_devices &= estimator->recorded[kind] != TRACE_NONE;
    }
    for (uint32_t i = 0; i < array_count(trace->kernels); i++) {
        const char *name = array_at(trace->kernels, i).name;
        estimator->kernels[i].offloaded = machine_offloads(machine, name);
        estimator->kernels[i].speeds[0] = speeds_find(&machine->speeds, name);
        for (size_t kind = 1; kind < kinds; kind++)
            estimator->kernels[i].speeds[kind] =
                speeds_find(&array_at(machine->groups, kind - 1).speeds, name);
    }
    array_each (step, trace->steps)
        if (step_is_task(step) && array_at(trace->options, step->options).has_grid)
            estimator->kernels[step_kernel(trace, step)].has_grids = true;
}

/* As bits of enum weft_processor. */
static unsigned task_processors(const struct estimator *estimator, uint32_t index)
{
    const struct trace *trace = estimator->workload->trace;
    const struct trace_step *task = &array_at(trace->steps, index);
    const struct trace_options *options = &array_at(trace->options, task->options);
    const struct kernel_facts *facts = &estimator->kernels[step_kernel(trace, task)];
    unsigned processors = array_at(trace->kernels, step_kernel(trace, task)).processors;
    if (task->places == WEFT_PLACE_CPU &&
        (estimator->same_devices || (facts->has_grids && !options->has_grid)))
        processors &= WEFT_CPU;
    if (facts->offloaded) processors |= WEFT_OPENCL;
    if (task->flags || workload_has_children(estimator->workload, index)) return WEFT_CPU;
    if (options->device >= 0) processors &= WEFT_OPENCL;
    return options->processors ? processors & options->processors : processors;
}

/* How much faster than one of the trace's cores a device runs the task. `recorded` is the trace's device of
 * that name, and `kind` the machine's, or 0. Returns 0 if neither tells. */
static double device_speed(const struct estimator *estimator, const struct trace_step *task,
                           uint32_t recorded, size_t kind)
{
    double measured = speedups_find(estimator->speedups, task, recorded);
    return measured > 0 || kind == 0
               ? measured
               : estimator->kernels[step_kernel(estimator->workload->trace, task)].speeds[kind];
}

/* The machine's first device stands for a recorded one that it lacks. */
static size_t kind_standing_for(const struct estimator *estimator, uint32_t recorded)
{
    for (size_t kind = 1; kind < estimator->workload->kinds; kind++)
        if (estimator->recorded[kind] == recorded) return kind;
    return estimator->workload->kinds > 1;
}

static double task_time(struct estimator *estimator, const struct trace_step *task, size_t kind)
{
    struct kernel_facts *facts = &estimator->kernels[step_kernel(estimator->workload->trace, task)];
    uint32_t ran_on = speedups_device_of(estimator->speedups, task);
    if (kind > 0 && ran_on != TRACE_NONE && estimator->recorded[kind] == ran_on) return (double)task->own;
    double there = ran_on == TRACE_NONE
                       ? 1
                       : device_speed(estimator, task, ran_on, kind_standing_for(estimator, ran_on));
    double here =
        kind == 0 ? facts->speeds[0] : device_speed(estimator, task, estimator->recorded[kind], kind);
    facts->guessed |= there == 0 || here == 0;
    return round((double)task->own * (there > 0 ? there : GUESSED_SPEED) / (here > 0 ? here : GUESSED_SPEED));
}

static bool task_estimate(struct estimator *estimator, uint32_t index, GError **error)
{
    struct workload *workload = estimator->workload;
    const struct trace_step *task = &array_at(workload->trace->steps, index);
    int pinned = workload_pinned_device(workload, task);
    estimator->repinned |= pinned != array_at(workload->trace->options, task->options).device;
    unsigned processors = task_processors(estimator, index);
    bool placed = false;
    for (size_t kind = 0; kind < workload->kinds; kind++) {
        bool allowed = kind == 0 ? processors & WEFT_CPU
                                 : (processors & WEFT_OPENCL) &&
                                       (pinned < 0 || workload_device_kind(workload, pinned) == kind);
        workload_times(workload, index)[kind] = allowed ? task_time(estimator, task, kind) : INFINITY;
        placed |= allowed;
    }
    if (!placed)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                    "a task of \"%s\" needs a device, but the machine has none",
                    step_name(workload->trace, task));
    return placed;
}

static bool tasks_estimate(struct workload *workload, GError **error)
{
    const struct trace *trace = workload->trace;
    struct kernel_facts *kernels = g_new0(struct kernel_facts, array_count(trace->kernels) + 1);
    struct estimator estimator = {
        .workload = workload, .speedups = speedups_measure(trace), .kernels = kernels};
    estimator_prepare(&estimator);
    bool ok = true;
    for (uint32_t i = 0; ok && i < array_count(trace->steps); i++) {
        const struct trace_step *step = &array_at(trace->steps, i);
        workload->left_out += step_is_task(step) && !step_has_run(step);
        workload->tasks += step_is_replayed_task(step);
        if (step_is_replayed_task(step)) ok = task_estimate(&estimator, i, error);
    }
    for (uint32_t i = 0; ok && i < array_count(trace->kernels); i++)
        if (kernels[i].guessed)
            warnx("warning: neither the trace nor the machine says how much faster \"%s\" is on a device "
                  "than on a core; taking %g times",
                  array_at(trace->kernels, i).name, GUESSED_SPEED);
    if (ok && estimator.repinned)
        warnx("warning: some tasks ask for a device that the machine lacks, and take its number modulo %d",
              machine_device_count(workload->machine));
    speedups_free(estimator.speedups);
    g_free(kernels);
    return ok;
}

int64_t workload_gap(const struct workload *workload, const struct trace_step *step)
{
    if (step->parent == TRACE_NONE) return (int64_t)((double)step->gap / workload->machine->speeds.usual);
    int64_t recorded = array_at(workload->trace->steps, step->parent).own;
    return recorded
               ? (int64_t)((double)step->gap * *workload_times(workload, step->parent) / (double)recorded)
               : 0;
}

int64_t workload_queuing_ns(const struct workload *workload, const struct trace_step *task)
{
    const struct trace *trace = workload->trace;
    uint32_t dimensions = 0;
    for (uint32_t i = task->first_access; i < task->first_access + task->access_count; i++)
        dimensions += array_at(trace->regions, array_at(trace->accesses, i).region).dimensions;
    return llround(workload->machine->submit_ns + dimensions * workload->machine->access_ns);
}

int workload_pinned_device(const struct workload *workload, const struct trace_step *task)
{
    int device = array_at(workload->trace->options, task->options).device;
    return device < 0 ? device : device % MAX(machine_device_count(workload->machine), 1);
}

size_t workload_device_kind(const struct workload *workload, int device)
{
    size_t kind = 1;
    array_each (group, workload->machine->groups) {
        if ((device -= group->count) < 0) break;
        kind++;
    }
    return kind;
}

/* The longest path when every task runs where it is fastest. */
static double critical_path(const struct workload *workload)
{
    struct trace fastest = *workload->trace;
    fastest.steps.array = g_array_copy(fastest.steps.array);
    for (uint32_t i = 0; i < array_count(fastest.steps); i++) {
        struct trace_step *step = &array_at(fastest.steps, i);
        double least = INFINITY;
        for (size_t kind = 0; kind < workload->kinds; kind++)
            least = fmin(least, workload_times(workload, i)[kind]);
        step->gap = workload_gap(workload, step);
        step->own = (int64_t)least;
    }
    graph_measure(workload->graph, &fastest);
    array_free(fastest.steps);
    return (double)workload->graph->critical_ns;
}

static double area(const struct workload *workload)
{
    int processors[BOUND_MAX_KINDS] = {workload->machine->cores};
    for (size_t kind = 1; kind < workload->kinds; kind++)
        processors[kind] = array_at(workload->machine->groups, kind - 1).count;
    return bound_area(array_count(workload->trace->steps), workload->kinds, workload->times, NULL,
                      processors);
}

struct workload *workload_create(const struct trace *trace, const struct machine *machine, GError **error)
{
    struct workload *workload = g_new(struct workload, 1);
    size_t kinds = 1 + array_count(machine->groups);
    *workload = (struct workload){trace, machine, graph_derive(trace), kinds,
                                  .times = g_new0(double, kinds *array_count(trace->steps))};
    if (!tasks_estimate(workload, error)) {
        workload_free(workload);
        return NULL;
    }
    for (size_t kind = 1; kind < kinds; kind++)
        workload->preparations[kind] = preparation_measure(trace, &array_at(machine->groups, kind - 1).model);
    workload->critical_ns = critical_path(workload);
    workload->area_ns = area(workload);
    return workload;
}

void workload_free(struct workload *workload)
{
    graph_free(workload->graph);
    for (size_t kind = 1; kind < workload->kinds; kind++) g_free(workload->preparations[kind]);
    g_free(workload->times);
    g_free(workload);
}
