/* One finding for each way to lose time. */
#include "tools/weft/report/writer.h"

enum { FEWEST_TINY_TASKS = 50 };

static double overhead_each(const struct kernel_usage *usage)
{
    return usage->charges[CHARGE_OVERHEAD] / (double)MAX(usage->all.tasks, 1);
}

static bool is_tiny(const struct kernel_usage *usage)
{
    return usage->all.tasks >= FEWEST_TINY_TASKS && 2 * usage->tiny_tasks >= usage->all.tasks &&
           tally_mean(&usage->all) < 4 * TINY_TASK_NS;
}

static bool is_dwarfed(const struct kernel_usage *usage)
{
    return usage->all.tasks >= FEWEST_TINY_TASKS && tally_mean(&usage->all) < overhead_each(usage);
}

static bool has_short_tasks(const struct writer *writer, const struct kernel_usage *usage)
{
    return kernel_of(writer, usage)->kind != TRACE_OPENMP_REGION && (is_tiny(usage) || is_dwarfed(usage));
}

static bool has_long_tasks(const struct writer *writer, const struct kernel_usage *usage)
{
    return kernel_of(writer, usage)->kind != TRACE_OPENMP_REGION && !has_short_tasks(writer, usage);
}

static const char *overhead_explain(const struct writer *writer, const struct kernel_usage *usage)
{
    return SAY(usage->all.tasks == 1 ? "%s of %s takes %s, and %s more to submit, start and trace."
                                     : "%s of %s take %s each, and %s more to submit, start and trace.",
               COUNT(usage->all.tasks, "task"), site_of(writer, usage->site), TIME(tally_mean(&usage->all)),
               TIME(overhead_each(usage)));
}

/* All that a kernel of short tasks is charged has that one cause. */
static void tiny_find(const struct writer *writer)
{
    const struct kernel_usage *usage = NULL;
    double cost;
    struct finding *finding =
        charges_find(writer, "Tiny tasks", has_short_tasks, 0, CHARGES - 1, &usage, &cost);
    if (!finding) return;
    uint64_t others = 0;
    array_each (other, writer->analysis->kernels) others += other != usage && has_short_tasks(writer, other);
    finding->claim =
        SAY("Tasks of %s%s are %s, which loses %s.", name_of(writer, usage),
            others ? SAY(" and %s", COUNT(others, ADVISE("other kernel", "other directive"))) : "",
            is_dwarfed(usage) ? "shorter than their overhead" : "too short to share out well",
            share_of(writer, cost));
    finding->evidence = overhead_explain(writer, usage);
    finding->advice =
        SAY("Give each task more work, for %s or more: larger blocks, or a cut-off in a recursion.%s",
            TIME(is_tiny(usage) ? 10 * TINY_TASK_NS : 10 * overhead_each(usage)),
            ADVISE("", " For a taskloop, raise its grainsize."));
}

static void chain_find(const struct writer *writer)
{
    const struct kernel_usage *usage = NULL;
    double cost;
    struct finding *finding =
        charges_find(writer, "Serial chain", has_long_tasks, CHARGE_CHAIN, CHARGE_CHAIN, &usage, &cost);
    if (!finding) return;
    const struct graph *graph = writer->analysis->graph;
    finding->claim = SAY("%s is idle behind the critical path through %s.", share_of(writer, cost),
                         name_of(writer, usage));
    finding->evidence =
        SAY("The longest chain has %s%s. It takes %s of the run's %s, and %s of that is in %s.",
            COUNT(graph->critical_tasks, "task"),
            graph->critical_tasks == 1 ? "" : " that must run one after another", TIME(graph->critical_ns),
            TIME(writer->trace->end - writer->trace->start),
            TIME(array_at(graph->critical_by_kernel, usage - &array_at(writer->analysis->kernels, 0))),
            site_of(writer, usage->site));
    bool is_held_up = (double)graph->critical_ns < 0.8 * (double)(writer->trace->end - writer->trace->start);
    finding->advice =
        is_held_up
            ? ADVISE("Let the chain run ahead of other work, with weft_priority or WEFT_SCHED=priority, or "
                     "shorten it with smaller tasks.",
                     "Let the chain run ahead of other work, with a priority clause and "
                     "OMP_MAX_TASK_PRIORITY, or shorten it with smaller tasks.")
            : ADVISE(
                  "Split these tasks into independent ones, and declare no more than they touch. If they "
                  "only accumulate, use weft_reduce. A weft_wait between them also makes a chain.",
                  "Split these tasks into independent ones, and drop depend clauses that they do not need. "
                  "If they only accumulate, use task_reduction. A taskwait between them also makes a chain.");
}

static void imbalance_find(const struct writer *writer)
{
    const struct kernel_usage *usage = NULL;
    double cost;
    struct finding *finding =
        charges_find(writer, "Imbalance", has_long_tasks, CHARGE_IMBALANCE, CHARGE_IMBALANCE, &usage, &cost);
    if (!finding) return;
    const struct tally *worst = &usage->worst.tally;
    finding->claim =
        SAY("%s is idle while the last tasks of %s finish.", share_of(writer, cost), name_of(writer, usage));
    finding->evidence =
        SAY("Of %s of %s that could run side by side, the longest takes %s, and the mean is %s.",
            COUNT(worst->tasks, "task"), site_of(writer, usage->site), TIME(worst->longest),
            TIME(tally_mean(worst)));
    finding->advice = SAY("%s Drop waits that %s needless, so that later work fills the gap.",
                          tally_is_uneven(worst)
                              ? SAY("Split the long tasks, or start them first with %s.",
                                    ADVISE("weft_priority", "a priority clause and OMP_MAX_TASK_PRIORITY"))
                              : "Cut the work into more tasks, several for each worker.",
                          ADVISE("the accesses make", "depend clauses could make"));
}

static void undeferred_find(const struct writer *writer)
{
    const struct kernel_usage *usage = NULL;
    double cost;
    struct finding *finding = charges_find(writer, "Undeferred tasks", has_long_tasks, CHARGE_IF_FALSE,
                                           CHARGE_IN_FINAL, &usage, &cost);
    if (!finding) return;
    bool is_final = usage->charges[CHARGE_IN_FINAL] > usage->charges[CHARGE_IF_FALSE];
    finding->claim = SAY("%s is idle while tasks of %s run one by one on their creator's thread.",
                         share_of(writer, cost), name_of(writer, usage));
    finding->evidence =
        SAY("The creator had to wait for %s of %s, because %s.", COUNT(usage->undeferred_tasks, "task"),
            site_of(writer, usage->site),
            is_final ? "a final clause was true on a task around it" : "the if clause was false");
    finding->advice = is_final ? "Drop that final clause, or make it true only where little work is left."
                               : "Drop that if clause, or make it false only for tasks with little work.";
}

static void places_find(const struct writer *writer, bool on_device)
{
    const struct kernel_usage *usage = NULL;
    double cost;
    enum charge charge = on_device ? CHARGE_DEVICE_ONLY : CHARGE_CPU_ONLY;
    struct finding *finding =
        charges_find(writer, "Placement", has_long_tasks, charge, charge, &usage, &cost);
    if (!finding) return;
    bool has_both = kernel_of(writer, usage)->processors == (WEFT_CPU | WEFT_OPENCL);
    finding->claim = SAY("%s is idle because %s runs only on %s.", share_of(writer, cost),
                         name_of(writer, usage), on_device ? "devices" : "CPU workers");
    finding->evidence = SAY("%s has tasks to spare, %s.", site_of(writer, usage->site),
                            has_both    ? "but they are not allowed there"
                            : on_device ? "but no CPU version"
                                        : "but no device version");
    finding->advice =
        has_both
            ? "Remove weft_on, or set WEFT_DEVICES=all. If one side is much faster, little is lost."
            : "Give the kernel a version for the other side. If that would be much slower, little is lost.";
}

static void overhead_find(const struct writer *writer)
{
    const struct kernel_usage *usage = NULL;
    double cost;
    struct finding *finding =
        charges_find(writer, "Overhead", has_long_tasks, CHARGE_OVERHEAD, CHARGE_STARVED, &usage, &cost);
    if (finding) {
        finding->claim = SAY("%s goes to submitting and handing over tasks, most of all those of %s.",
                             share_of(writer, cost), name_of(writer, usage));
        finding->evidence = SAY("%s Other processors idle for %s in all meanwhile.",
                                overhead_explain(writer, usage), TIME(usage->charges[CHARGE_STARVED]));
        finding->advice =
            "Use fewer, longer tasks. If one thread cannot submit fast enough, submit from inside tasks.";
    }
    if (!(finding =
              charges_find(writer, "Late starts", has_long_tasks, CHARGE_LATE, CHARGE_LATE, &usage, &cost)))
        return;
    bool commutes = 2 * usage->commuting_tasks > usage->all.tasks;
    if (commutes) finding->kind = "Mutual exclusion";
    finding->claim =
        SAY("%s is idle though tasks of %s are ready.", share_of(writer, cost), name_of(writer, usage));
    finding->evidence =
        commutes
            ? SAY("Tasks of %s have %s run one at a time.", site_of(writer, usage->site),
                  ADVISE("weft_commute accesses, and those on the same bytes",
                         "mutexinoutset dependences, and those on the same item"))
            : SAY("Workers were slow to take tasks of %s: they were asleep, had no core, or were waiting for "
                  "other tasks.",
                  site_of(writer, usage->site));
    finding->advice =
        commutes ? ADVISE("Use weft_reduce, or commute on smaller pieces.",
                          "Use task_reduction, or exclude each other on smaller pieces.")
                 : SAY("Check that nothing else runs on these cores, and that %s does not exceed them.",
                       ADVISE("WEFT_WORKERS", "OMP_NUM_THREADS"));
}

static void serial_find(const struct writer *writer)
{
    const struct analysis *analysis = writer->analysis;
    struct finding *finding = finding_add(writer, "Serial code", analysis->serial_cost);
    if (!finding) return;
    const struct trace_slice *longest = &analysis->longest_serial;
    const struct trace_step *next =
        longest->what == TRACE_NONE ? NULL : &array_at(writer->trace->steps, longest->what);
    finding->claim = SAY("%s is idle while the program runs its own code between tasks.",
                         share_of(writer, analysis->serial_cost));
    finding->evidence = SAY("That code takes %s. Its longest stretch, %s, comes before %s.",
                            TIME(analysis->serial_ns), TIME(longest->end - longest->start),
                            !next                ? "a task"
                            : step_is_task(next) ? site_of(writer, next->site)
                                                 : trace_call_name(writer->trace, next));
    finding->advice = "Make tasks of that code too, or submit other work before it and wait later.";
}

static void crossings_explain(const struct writer *writer, struct finding *finding,
                              const struct crossing *worst, const struct crossing *sum)
{
    const char *user =
        worst->task == TRACE_NONE
            ? ""
            : SAY(" for %s", site_of(writer, array_at(writer->trace->steps, worst->task).site));
    finding->claim = SAY("The same %s crossed between host and device %s, and such transfers lose %s.",
                         BYTES(worst->bytes), COUNT(worst->uploads + worst->downloads, "time"),
                         share_of(writer, sum->cost));
    finding->evidence = SAY("The bytes at %#" G_GINT64_MODIFIER
                            "x went up %s%s, and came down %s. In all, repeated transfers moved %s in %s.",
                            worst->address, COUNT(worst->uploads, "time"), user,
                            COUNT(worst->downloads, "time"), BYTES(sum->bytes), TIME(sum->ns));
    finding->advice = "Keep the tasks on these bytes on one side, by giving all their kernels a version "
                      "there. Between steps, use "
                      "weft_wait_on(weft_in(...)) on what you need: weft_wait drops the devices' copies.";
    if (4 * (uint64_t)sum->evictions < sum->uploads) return;
    finding->kind = "Eviction";
    finding->advice = SAY("The device's memory is too small: these bytes were evicted %s. Raise "
                          "WEFT_DEVICE_MEMORY, or finish with "
                          "each block of data before the next.",
                          COUNT(sum->evictions, "time"));
}

static void transfers_find(const struct writer *writer)
{
    const struct crossing *worst = NULL;
    struct crossing repeated = {0}, once = {.cost = writer->analysis->moves_cost};
    array_each (crossing, writer->analysis->crossings) {
        struct crossing *sum = crossing_repeats(crossing) ? &repeated : &once;
        sum->bytes += crossing->bytes * (crossing->uploads + crossing->downloads);
        sum->uploads += crossing->uploads;
        sum->evictions += crossing->evictions;
        sum->ns += crossing->ns;
        sum->cost += crossing->cost;
        if (sum == &repeated && (!worst || crossing->cost > worst->cost)) worst = crossing;
    }
    struct finding *finding = worst ? finding_add(writer, "Data ping-pong", repeated.cost) : NULL;
    if (finding) crossings_explain(writer, finding, worst, &repeated);
    if (!(finding = finding_add(writer, "Transfers", once.cost))) return;
    finding->claim = SAY("%s is idle while data moves.", share_of(writer, once.cost));
    finding->evidence = SAY("These are bytes that cross only once or twice: %s, whose copies take %s.",
                            BYTES(once.bytes), TIME(once.ns));
    finding->advice = "Use more, smaller tasks, so that one's transfers overlap another's kernel, and "
                      "weft_out for bytes that a task does not read.";
}

static void build_find(const struct writer *writer)
{
    struct finding *finding = finding_add(writer, "Start-up", writer->analysis->build_cost);
    if (!finding) return;
    finding->claim = SAY("%s is idle while devices start and kernels are built.",
                         share_of(writer, writer->analysis->build_cost));
    finding->evidence =
        SAY("Opening devices, building kernels, slow .enqueue calls and stalls in the driver take %s.",
            TIME(writer->analysis->build_ns));
    finding->advice = "This comes last since it does not grow with the problem, and built kernels are "
                      "cached. Trace a second "
                      "run, or a larger one.";
}

static void outside_find(const struct writer *writer)
{
    struct finding *finding =
        finding_add(writer, ADVISE("Messages", "Events"), writer->analysis->outside_cost);
    if (!finding) return;
    finding->claim =
        SAY("%s is idle until %s.", share_of(writer, writer->analysis->outside_cost),
            ADVISE("a message or a checkpoint is over", "the event of a detached task is fulfilled"));
    finding->evidence = SAY("The trace has %s.", COUNT(array_count(writer->trace->deferrals),
                                                       ADVISE("deferred task", "such event")));
    finding->advice = ADVISE(
        "Report on all ranks together, by leaving .rankN off the name, to tell a late rank from a slow "
        "network. Smaller pieces leave more work that needs no message.",
        "Start what fulfils the events earlier, or create tasks that do not depend on them.");
}

void causes_find(const struct writer *writer)
{
    tiny_find(writer);
    chain_find(writer);
    imbalance_find(writer);
    undeferred_find(writer);
    places_find(writer, false);
    places_find(writer, true);
    overhead_find(writer);
    (writer->trace->is_openmp ? regions_find : serial_find)(writer);
    transfers_find(writer);
    build_find(writer);
    outside_find(writer);
}
