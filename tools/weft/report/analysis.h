/* Where a run's processor time went, and why the rest was lost. Processors are the workers, and the devices
 * that ran a task. Costs are in ns of one processor's time. */
#ifndef WEFT_TOOL_ANALYSIS_H
#define WEFT_TOOL_ANALYSIS_H

#include "tools/weft/trace/graph.h"

/* The costs that are charged to a kernel. */
enum charge {
    CHARGE_OVERHEAD,  /* its own submissions, and the runtime's work before its tasks */
    CHARGE_STARVED,   /* others idle meanwhile */
    CHARGE_LATE,      /* workers idle while its tasks were ready */
    CHARGE_CHAIN,     /* others idle while it ran with few beside it */
    CHARGE_IMBALANCE, /* others idle while the last of many ran */
    CHARGE_CPU_ONLY,  /* devices idle while it ran, with more of it that they may not run */
    CHARGE_DEVICE_ONLY,
    CHARGE_SMALL_TEAM, /* workers idle that a parallel region left out */
    CHARGE_IF_FALSE,   /* others idle while it ran undeferred, for its if clause */
    CHARGE_IN_FINAL,   /* the same inside a final task */
    CHARGES,
};

struct tally {
    uint64_t tasks;
    int64_t ns, longest;
};

/* The tasks of one kernel and parent that are equally deep in the graph, and so could run side by side. */
struct cohort {
    struct tally tally;
    uint32_t kernel, next;
};

struct kernel_usage {
    struct tally all;
    uint64_t tiny_tasks, commuting_tasks, undeferred_tasks;
    uint64_t rounds;  /* of a parallel region: the barriers that its team came to */
    int64_t alone_ns; /* and the time in which one of its threads had all the work */
    double charges[CHARGES];
    struct cohort worst; /* the one whose imbalance cost most in one go */
    double worst_cost;
    uint32_t site; /* of its first task */
};

/* The transfers of one piece of host memory. */
struct crossing {
    uint64_t address, bytes;
    uint32_t uploads, downloads, evictions;
    uint32_t task; /* one that it was uploaded for, or TRACE_NONE */
    int64_t ns;
    double cost;
};

struct link_usage {
    uint64_t count, bytes;
    int64_t ns;
};

struct analysis {
    const struct trace *trace;
    const struct graph *graph;
    uint32_t workers, devices;
    double capacity; /* processors x the run's length */
    double in_tasks, in_program, in_runtime;
    uint32_t unrun, parts;

    ARRAY(struct kernel_usage) kernels;
    ARRAY(struct cohort) cohorts;
    index_array cohort_of; /* by step */

    ARRAY(struct crossing) crossings;
    index_array crossing_of; /* by transfer; TRACE_NONE within a device */
    struct link_usage links[WEFT_MAX_DEVICES][TRACE_ENGINES];

    double moves_cost, serial_cost, build_cost, outside_cost;
    int64_t build_ns, serial_ns;
    struct trace_slice longest_serial;
    ARRAY(double) ready; /* the mean number of ready tasks in each equal part of the run */
};

/* Shorter than this, a task gains little from another core. */
#define TINY_TASK_NS 1000
/* Shorter than this, the work between two barriers of a parallel region is not worth their cost. */
#define SHORT_PART_NS 5000

struct analysis *analysis_create(const struct trace *trace, const struct graph *graph);
void analysis_free(struct analysis *analysis);

/* ---- blame.c ---- */

/* Fills in the costs and `ready`. */
void analysis_blame(struct analysis *analysis);

static inline void tally_add(struct tally *tally, int64_t ns)
{
    tally->tasks++;
    tally->ns += ns;
    tally->longest = MAX(tally->longest, ns);
}

static inline double tally_mean(const struct tally *tally)
{
    return (double)tally->ns / (double)MAX(tally->tasks, 1);
}

static inline bool tally_is_uneven(const struct tally *tally)
{
    return (double)tally->longest > 1.25 * tally_mean(tally);
}

static inline bool crossing_repeats(const struct crossing *crossing)
{
    return crossing->uploads + crossing->downloads > 3;
}

#endif
