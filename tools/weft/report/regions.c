/* The findings about OpenMP's parallel regions, whose tasks are parts: a thread's work between barriers. */
#include "tools/weft/report/writer.h"

enum { FEWEST_SHORT_PARTS = 50 };

static bool is_region(const struct writer *writer, const struct kernel_usage *usage)
{
    return kernel_of(writer, usage)->kind == TRACE_OPENMP_REGION;
}

static bool is_short_region(const struct writer *writer, const struct kernel_usage *usage)
{
    return is_region(writer, usage) && usage->all.tasks >= FEWEST_SHORT_PARTS &&
           tally_mean(&usage->all) < SHORT_PART_NS;
}

static bool is_long_region(const struct writer *writer, const struct kernel_usage *usage)
{
    return is_region(writer, usage) && !is_short_region(writer, usage);
}

static void short_regions_find(const struct writer *writer)
{
    const struct kernel_usage *usage = NULL;
    double cost;
    struct finding *finding =
        charges_find(writer, "Short regions", is_short_region, CHARGE_OVERHEAD, CHARGE_LATE, &usage, &cost);
    if (!finding) return;
    finding->claim = SAY("%s goes to starting threads and to barriers, most of all in the %s.",
                         share_of(writer, cost), name_of(writer, usage));
    finding->evidence = SAY("The threads start on that code %s, and work for only %s before they meet again.",
                            COUNT(usage->rounds, "time"), TIME(tally_mean(&usage->all)));
    finding->advice =
        "Give the threads more to do between barriers: make an outer loop the parallel one, join "
        "loops, or add nowait. An if clause keeps small cases on one thread.";
}

static void imbalance_find(const struct writer *writer)
{
    const struct kernel_usage *usage = NULL;
    double cost;
    struct finding *finding =
        charges_find(writer, "Imbalance", is_region, CHARGE_IMBALANCE, CHARGE_IMBALANCE, &usage, &cost);
    if (!finding) return;
    const struct tally *worst = &usage->worst.tally;
    finding->claim = SAY("%s is idle at barriers until the slowest thread arrives, most of all in the %s.",
                         share_of(writer, cost), name_of(writer, usage));
    finding->evidence = SAY("At the worst barrier, the slowest of %s has worked for %s, and the mean is %s.",
                            COUNT(worst->tasks, "thread"), TIME(worst->longest), TIME(tally_mean(worst)));
    finding->advice = "In a loop, use schedule(dynamic) or schedule(guided) if iterations differ in length, "
                      "and collapse if there are few. Among sections, split the longest into more sections "
                      "or into tasks. Add nowait where what follows does not need the results.";
}

static void lone_threads_find(const struct writer *writer)
{
    const struct kernel_usage *usage = NULL;
    double cost;
    struct finding *finding =
        charges_find(writer, "One thread", is_region, CHARGE_CHAIN, CHARGE_CHAIN, &usage, &cost);
    if (finding) {
        finding->claim = SAY("%s is idle while one thread works alone, most of all in the %s.",
                             share_of(writer, cost), name_of(writer, usage));
        finding->evidence = SAY("That code takes %s, outside any task.", TIME(usage->alone_ns));
        finding->advice =
            "Look for long code under single or master, or a loop of one iteration. Share it out "
            "as a loop or as tasks, or create other tasks before it.";
    }
    if (!(finding = charges_find(writer, "Small team", is_region, CHARGE_SMALL_TEAM, CHARGE_SMALL_TEAM,
                                 &usage, &cost)))
        return;
    finding->claim = SAY("%s is idle because a team leaves threads out, most of all in the %s.",
                         share_of(writer, cost), name_of(writer, usage));
    finding->evidence =
        SAY("It has %.3g of the %s on average.", (double)usage->all.tasks / (double)usage->rounds,
            COUNT(writer->analysis->workers, "thread"));
    finding->advice = "Check its num_threads and if clauses, omp_set_num_threads, and OMP_DYNAMIC.";
}

static void late_threads_find(const struct writer *writer)
{
    const struct kernel_usage *usage = NULL;
    double cost;
    struct finding *finding =
        charges_find(writer, "Late threads", is_long_region, CHARGE_OVERHEAD, CHARGE_LATE, &usage, &cost);
    if (!finding) return;
    finding->claim = SAY("%s is lost until threads start or leave a barrier, most of all in the %s.",
                         share_of(writer, cost), name_of(writer, usage));
    finding->evidence =
        SAY("Threads were asleep, or had no core, over %s of that code.", COUNT(usage->rounds, "start"));
    finding->advice = "Check that nothing else runs on these cores, and that OMP_NUM_THREADS does not exceed "
                      "them. Then try OMP_PROC_BIND=true and OMP_WAIT_POLICY=active, or fewer barriers.";
}

static void serial_find(const struct writer *writer)
{
    const struct analysis *analysis = writer->analysis;
    struct finding *finding = finding_add(writer, "Serial code", analysis->serial_cost);
    if (!finding) return;
    const struct trace_slice *longest = &analysis->longest_serial;
    const struct trace_step *next =
        longest->what == TRACE_NONE ? NULL : &array_at(writer->trace->steps, longest->what);
    finding->claim = SAY("%s is idle while the program is outside parallel regions.",
                         share_of(writer, analysis->serial_cost));
    finding->evidence = SAY("That code takes %s. Its longest stretch, %s, comes %s.",
                            TIME(analysis->serial_ns), TIME(longest->end - longest->start),
                            next && step_is_task(next) ? SAY("before the %s", step_name(writer->trace, next))
                                                       : "after the last region");
    finding->advice =
        "Make that code parallel too, or let it run as a task beside other work. A profiler such "
        "as perf shows which functions it is in.";
}

void regions_find(const struct writer *writer)
{
    short_regions_find(writer);
    imbalance_find(writer);
    lone_threads_find(writer);
    late_threads_find(writer);
    serial_find(writer);
}
