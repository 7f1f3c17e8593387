/* Charges each moment of an idle processor to what it was waiting for. In this order:
 *   - to the ready tasks, if it is a worker that could have run one;
 *   - to the program, if that is at work outside tasks and has submitted nothing that is still blocked;
 *   - in equal parts to the tasks, transfers and builds that are going on;
 *   - to the program, if it is at work;
 *   - to whatever starts next, or to the transfer that has just ended.
 * Each of the first four is a running total per head, so a slice's share is the difference between its ends.
 */
#include "tools/weft/report/analysis.h"

#include "tools/weft/trace/merge.h"
#include "tools/weft/trace/sweep.h"

enum { FEWEST_BINS = 1 << 12, MOST_BINS = 1 << 17, BINS_PER_TASK = 16 };
/* A longer stretch of the program is more than a submission, and a longer preparation more than a launch. */
enum { SUBMISSION_NS = 5000, LAUNCH_NS = 5000000, STALL_NS = 15000000 };
/* A thread that has this much of the work before a barrier has it all. */
#define LONE_SHARE 0.98

struct idleness {
    double workers, devices;
};

struct lane_state {
    struct idleness at_start;
    uint32_t kernel; /* 1 + that of its last task */
};

struct blamer {
    struct analysis *analysis;
    const struct trace *trace;
    ARRAY(struct lane_state) lanes;
    merge readied, started; /* the tasks that were ready for a while, by those times */
    uint32_t next_called, next_readied, next_started, next_deferral;

    int64_t now;
    int64_t blocked, ready, ready_for_workers;
    int64_t busy_workers, busy_devices, actors, programs, transfers;
    struct idleness per_actor, per_program;
    double per_ready, unclaimed;
    int64_t unclaimed_ns;
    double *last_transfer_cost; /* if that is what ended last */
};

static double *charges_of(const struct blamer *blamer, uint32_t task)
{
    return array_at(blamer->analysis->kernels,
                    step_kernel(blamer->trace, &array_at(blamer->trace->steps, task)))
        .charges;
}

static void ready_plot(struct blamer *blamer, int64_t from, int64_t to)
{
    struct analysis *analysis = blamer->analysis;
    double bins = array_count(analysis->ready),
           scale = bins / (double)(blamer->trace->end - blamer->trace->start);
    double left = (double)(from - blamer->trace->start) * scale,
           right = (double)(to - blamer->trace->start) * scale;
    for (uint32_t bin = (uint32_t)left; bin < right && bin < bins; bin++)
        array_at(analysis->ready, bin) += (double)blamer->ready * (MIN(right, bin + 1) - MAX(left, bin));
}

static void time_pass(struct blamer *blamer, int64_t until)
{
    int64_t from = MAX(blamer->now, blamer->trace->start), to = MIN(until, blamer->trace->end);
    blamer->now = until;
    if (to <= from) return;
    if (blamer->ready > 0) ready_plot(blamer, from, to);
    double ns = (double)(to - from);
    int64_t workers = MAX(blamer->analysis->workers - blamer->busy_workers, 0);
    int64_t late = blamer->transfers || !(blamer->actors + blamer->programs)
                       ? 0
                       : MIN(workers, blamer->ready_for_workers);
    if (late > 0) blamer->per_ready += ns * (double)late / (double)blamer->ready_for_workers;

    struct idleness idle = {ns * (double)(workers - MAX(late, 0)),
                            ns * (double)MAX(blamer->analysis->devices - blamer->busy_devices, 0)};
    bool on_program = blamer->programs && (!blamer->actors || blamer->blocked + blamer->ready <= 0);
    double heads = (double)(on_program ? blamer->programs : blamer->actors);
    struct idleness *total = on_program ? &blamer->per_program : &blamer->per_actor;
    if (heads > 0) {
        total->workers += idle.workers / heads;
        total->devices += idle.devices / heads;
    } else {
        blamer->unclaimed += idle.workers + idle.devices;
        blamer->unclaimed_ns += to - from;
    }
}

static bool task_waits(const struct blamer *blamer, uint32_t index)
{
    const struct trace_step *step = &array_at(blamer->trace->steps, index);
    return step_has_run(step) && step->start > step->called;
}

static void ready_change(struct blamer *blamer, uint32_t task, int by)
{
    blamer->ready += by;
    if (!(array_at(blamer->trace->steps, task).places & WEFT_PLACE_CPU)) return;
    blamer->ready_for_workers += by;
    charges_of(blamer, task)[CHARGE_LATE] -= by * blamer->per_ready;
}

static int64_t time_at(merge list, uint32_t next)
{
    return next < array_count(list) ? array_at(list, next).time : INT64_MAX;
}

/* Follows the tasks from blocked to ready to started, up to that time. */
static void tasks_follow(struct blamer *blamer, int64_t until)
{
    for (uint32_t steps = array_count(blamer->trace->steps);;) {
        while (blamer->next_called < steps && !task_waits(blamer, blamer->next_called)) blamer->next_called++;
        int64_t called = blamer->next_called < steps
                             ? array_at(blamer->trace->steps, blamer->next_called).called
                             : INT64_MAX;
        int64_t readied = time_at(blamer->readied, blamer->next_readied),
                started = time_at(blamer->started, blamer->next_started);
        int64_t next = MIN(called, MIN(readied, started));
        time_pass(blamer, MIN(next, until));
        if (next > until) return;
        if (next == called) {
            blamer->next_called++;
            blamer->blocked++;
        } else if (next == readied) {
            blamer->blocked--;
            ready_change(blamer, array_at(blamer->readied, blamer->next_readied++).source, 1);
        } else {
            ready_change(blamer, array_at(blamer->started, blamer->next_started++).source, -1);
        }
    }
}

static void imbalance_charge(struct kernel_usage *usage, const struct cohort *cohort, double cost)
{
    usage->charges[CHARGE_IMBALANCE] += cost;
    if (cost <= usage->worst_cost) return;
    usage->worst_cost = cost;
    usage->worst = *cohort;
}

static void task_charge(struct blamer *blamer, uint32_t index, bool on_device, struct idleness idle)
{
    struct analysis *analysis = blamer->analysis;
    const struct trace_step *task = &array_at(blamer->trace->steps, index);
    if (!step_has_run(task)) return;
    const struct cohort *cohort = &array_at(analysis->cohorts, array_at(analysis->cohort_of, index));
    struct kernel_usage *usage = &array_at(analysis->kernels, cohort->kernel);
    if (step_is_undeferred(task)) {
        usage->charges[task->flags & TRACE_TASK_IN_FINAL ? CHARGE_IN_FINAL : CHARGE_IF_FALSE] += idle.workers;
        return;
    }
    uint64_t width = cohort->tally.tasks, rivals = 0;
    if (task->places & WEFT_PLACE_CPU) rivals += analysis->workers;
    if (task->places & ~WEFT_PLACE_CPU)
        rivals += MIN(analysis->devices, (uint32_t)__builtin_popcount(task->places >> 1));

    double cost = idle.workers + idle.devices;
    if (width > rivals && (on_device ? !(task->places & WEFT_PLACE_CPU) : task->places == WEFT_PLACE_CPU)) {
        usage->charges[on_device ? CHARGE_DEVICE_ONLY : CHARGE_CPU_ONLY] +=
            on_device ? idle.workers : idle.devices;
        cost = on_device ? idle.devices : idle.workers;
    }
    bool unbalanced =
        width > 1 && (width > rivals || (2 * width >= rivals && tally_is_uneven(&cohort->tally)));
    if (unbalanced) {
        imbalance_charge(usage, cohort, cost);
    } else {
        usage->charges[CHARGE_CHAIN] += cost;
    }
}

/* NULL if the part makes no more calls after that time. */
static const struct trace_step *part_next_call(const struct blamer *blamer, uint32_t part, int64_t time)
{
    const struct graph *graph = blamer->analysis->graph;
    uint32_t low = array_at(graph->first_member, part + 1), end = array_at(graph->first_member, part + 2);
    for (uint32_t high = end; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        bool is_earlier = array_at(blamer->trace->steps, array_at(graph->members, middle)).called < time;
        *(is_earlier ? &low : &high) = middle + is_earlier;
    }
    return low < end ? &array_at(blamer->trace->steps, array_at(graph->members, low)) : NULL;
}

/* A thread of a parallel region is to its tasks what a Weft program is to its own. */
static void part_charge(struct blamer *blamer, const struct trace_slice *slice, int64_t ns, double idle)
{
    struct analysis *analysis = blamer->analysis;
    const struct trace_step *part = &array_at(blamer->trace->steps, slice->what),
                            *next = part_next_call(blamer, slice->what, slice->end);
    if (ns < SUBMISSION_NS && next && step_is_task(next)) {
        double *charges = array_at(analysis->kernels, step_kernel(blamer->trace, next)).charges;
        charges[CHARGE_OVERHEAD] += (double)ns;
        charges[CHARGE_STARVED] += idle;
        analysis->in_tasks -= (double)ns;
        analysis->in_runtime += (double)ns;
        return;
    }
    const struct cohort *cohort = &array_at(analysis->cohorts, array_at(analysis->cohort_of, slice->what));
    struct kernel_usage *usage = &array_at(analysis->kernels, cohort->kernel);
    double absent = (double)analysis->workers - (double)cohort->tally.tasks;
    double left_out = CLAMP(absent * (double)ns / (double)cohort->tally.tasks, 0, idle);
    usage->charges[CHARGE_SMALL_TEAM] += left_out;
    idle -= left_out;
    if (cohort->tally.tasks == 1) return;
    if (cohort->tally.longest < SHORT_PART_NS ||
        (double)(part->start - part->called) > (double)part->own - tally_mean(&cohort->tally)) {
        usage->charges[CHARGE_LATE] += idle;
    } else if ((double)part->own >= LONE_SHARE * (double)cohort->tally.ns) {
        usage->charges[CHARGE_CHAIN] += idle;
        usage->alone_ns += ns;
    } else {
        imbalance_charge(usage, cohort, idle);
    }
}

static double *transfer_cost(const struct blamer *blamer, uint32_t transfer)
{
    uint32_t crossing = array_at(blamer->analysis->crossing_of, transfer);
    return crossing == TRACE_NONE ? &blamer->analysis->moves_cost
                                  : &array_at(blamer->analysis->crossings, crossing).cost;
}

/* Time between tasks goes to the kernel that comes next, or else to the one before. */
static void overhead_charge(struct blamer *blamer, const struct sweep_event *event, double ns, double starved)
{
    uint32_t next = event->slice->what, before = array_at(blamer->lanes, event->lane).kernel;
    double *charges = next != TRACE_NONE && step_is_task(&array_at(blamer->trace->steps, next))
                          ? charges_of(blamer, next)
                      : array_count(blamer->analysis->kernels)
                          ? array_at(blamer->analysis->kernels, before ? before - 1 : 0).charges
                          : NULL;
    if (!charges) return;
    charges[CHARGE_OVERHEAD] += ns;
    charges[CHARGE_STARVED] += starved;
}

static void program_charge(struct blamer *blamer, const struct sweep_event *event, int64_t ns, double idle)
{
    struct analysis *analysis = blamer->analysis;
    if (ns < SUBMISSION_NS) {
        analysis->in_runtime += (double)ns;
        overhead_charge(blamer, event, (double)ns, idle);
        return;
    }
    analysis->in_program += (double)ns;
    analysis->serial_cost += idle;
    if (idle > 0) analysis->serial_ns += ns;
    if (idle > 0 && ns > analysis->longest_serial.end - analysis->longest_serial.start)
        analysis->longest_serial = *event->slice;
}

static void slice_charge(struct blamer *blamer, const struct sweep_event *event, struct idleness idle)
{
    struct analysis *analysis = blamer->analysis;
    const struct trace_slice *slice = event->slice;
    int64_t ns = MAX(MIN(slice->end, blamer->trace->end) - MAX(slice->start, blamer->trace->start), 0);
    if (slice->activity == TRACE_IN_TASK &&
        step_is_part(blamer->trace, &array_at(blamer->trace->steps, slice->what))) {
        part_charge(blamer, slice, ns, idle.workers);
    } else if (slice->activity == TRACE_IN_TASK) {
        task_charge(blamer, slice->what,
                    array_at(blamer->trace->lanes, event->lane).kind == TRACE_LANE_DEVICE, idle);
        array_at(blamer->lanes, event->lane).kernel =
            1 + step_kernel(blamer->trace, &array_at(blamer->trace->steps, slice->what));
    } else if (slice->activity == TRACE_IN_TRANSFER) {
        *transfer_cost(blamer, slice->what) += idle.workers + idle.devices;
    } else if (slice->activity == TRACE_IN_PROGRAM) {
        program_charge(blamer, event, ns, idle.workers + idle.devices);
    } else if (slice->activity == TRACE_IN_RUNTIME) {
        analysis->in_runtime += (double)ns;
        overhead_charge(blamer, event, (double)ns, 0);
    } else if (ns < LAUNCH_NS) {
        overhead_charge(blamer, event, idle.devices, idle.workers);
    } else {
        analysis->build_ns += ns;
        analysis->build_cost += idle.workers + idle.devices;
    }
}

static bool deferral_has_ended(struct blamer *blamer, int64_t since, int64_t until)
{
    const struct trace *trace = blamer->trace;
    bool any = false;
    for (; blamer->next_deferral < array_count(trace->deferrals) &&
           array_at(trace->deferrals, blamer->next_deferral).end <= until;
         blamer->next_deferral++)
        any |= array_at(trace->deferrals, blamer->next_deferral).end >= since;
    return any;
}

/* For the time before this slice in which nothing went on. Some drivers finish building a kernel only when it
 * is launched, and again for another grid. */
static void pause_charge(struct blamer *blamer, const struct sweep_event *event)
{
    double *transfer = event->slice->activity == TRACE_IN_TRANSFER ? transfer_cost(blamer, event->slice->what)
                                                                   : blamer->last_transfer_cost;
    if (deferral_has_ended(blamer, event->time - blamer->unclaimed_ns, event->time)) {
        blamer->analysis->outside_cost += blamer->unclaimed;
    } else if (array_at(blamer->trace->lanes, event->lane).kind >= TRACE_LANE_DEVICE &&
               blamer->unclaimed_ns >= STALL_NS) {
        blamer->analysis->build_ns += blamer->unclaimed_ns;
        blamer->analysis->build_cost += blamer->unclaimed;
    } else if (transfer) {
        *transfer += blamer->unclaimed;
    } else {
        overhead_charge(blamer, event, 0, blamer->unclaimed);
    }
    blamer->unclaimed = 0;
    blamer->unclaimed_ns = 0;
}

static void event_visit(const struct sweep_event *event, void *data)
{
    struct blamer *blamer = data;
    enum trace_activity activity = event->slice->activity;
    enum trace_lane_kind kind = array_at(blamer->trace->lanes, event->lane).kind;
    /* Another thread of the application's takes up a worker only while it runs a task. */
    if (activity == TRACE_IN_SEARCH || activity == TRACE_IN_SLEEP ||
        (kind == TRACE_LANE_THREAD && activity != TRACE_IN_TASK))
        return;
    tasks_follow(blamer, event->time);

    int by = event->starts ? 1 : -1;
    if (kind <= TRACE_LANE_THREAD) blamer->busy_workers += by;
    if (kind == TRACE_LANE_DEVICE) blamer->busy_devices += by;
    if (activity == TRACE_IN_TRANSFER) blamer->transfers += by;
    if (activity != TRACE_IN_RUNTIME)
        *(activity == TRACE_IN_PROGRAM ? &blamer->programs : &blamer->actors) += by;

    struct idleness total = activity == TRACE_IN_PROGRAM ? blamer->per_program : blamer->per_actor;
    struct idleness *at_start = &array_at(blamer->lanes, event->lane).at_start;
    if (!event->starts)
        slice_charge(blamer, event,
                     (struct idleness){total.workers - at_start->workers, total.devices - at_start->devices});
    *at_start = total;
    if (activity == TRACE_IN_RUNTIME) return;
    if (event->starts) pause_charge(blamer, event);
    blamer->last_transfer_cost =
        activity == TRACE_IN_TRANSFER ? transfer_cost(blamer, event->slice->what) : NULL;
}

void analysis_blame(struct analysis *analysis)
{
    const struct trace *trace = analysis->trace;
    struct blamer blamer = {.analysis = analysis, .trace = trace};
    array_init(blamer.lanes);
    array_init(blamer.readied);
    array_init(blamer.started);
    array_resize(blamer.lanes, array_count(trace->lanes));
    array_resize(analysis->ready, CLAMP((uint64_t)trace->task_count * BINS_PER_TASK, FEWEST_BINS, MOST_BINS));
    for (uint32_t i = 0; i < array_count(trace->steps); i++) {
        if (!task_waits(&blamer, i)) continue;
        array_push(blamer.readied, {array_at(analysis->graph->nodes, i).ready, i});
        array_push(blamer.started, {array_at(trace->steps, i).start, i});
    }
    merge_begin(blamer.readied);
    merge_begin(blamer.started);
    trace_sweep(trace, "explaining idle time", event_visit, &blamer);
    time_pass(&blamer, MAX(blamer.now, trace->end));
    if (deferral_has_ended(&blamer, trace->end - blamer.unclaimed_ns, trace->end))
        analysis->outside_cost += blamer.unclaimed;
    arrays_free(blamer.lanes.array, blamer.readied.array, blamer.started.array, NULL);
}
