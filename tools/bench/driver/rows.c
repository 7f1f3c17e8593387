#include "driver/rows.h"

#include "bench_config.h"
#include "driver/runtime.h"
#include "support.h"

/* A job's words are FEATURE SIZE ROUND, where 0 is one round, and -N is N of them. */
#define JOB(text, count) tasks_measure, "job " text, .tasks = (count)
#define GRAPH(text) tasks_measure, "graph " text, .tasks = 20000
#define POLICY(name)                                                          \
    {                                                                         \
        "policy-" name, "graph-cholesky under `" name "`", GRAPH("cholesky"), \
            .variables = "WEFT_SCHED=" name                                   \
    }

/* The peers' threads spin for ever at their fastest, which is no sleep. */
#define SLEEPY "GOMP_SPINCOUNT=20000 KMP_BLOCKTIME=1 OMP_WAIT_POLICY=passive"

/* libomp 14 corrupts its heap in `taskwait depend`. */
#define NO_OLD_LIBOMP .unsound = RUNTIME_BIT(LIBOMP)

#define ANNOTATED .runner = "annotated/weft-bench-annotated-jobs"

/* Commands run in the driver's folder. Those that read a trace get one of 50,000 tasks. */
#define WEFT(arguments, text) shell_measure, "../weft/weft " arguments, .expected = (text)
#define TRACED                                                                                          \
    .baseline = {"traced run", "WEFT_TRACE=commands.trace ./weft-bench-weft 2 0 graph cholesky $TASKS " \
                               "$STEPS"}
#define EXPORT(format, text)                                                                                 \
    {                                                                                                        \
        "export-" format, "",                                                                                \
            WEFT("export commands.trace --to " format " -o exported && head -c 4000 exported", text), TRACED \
    }
#define COMPILE "-O2 -I\"$SOURCE/../../include\" -c \"$SOURCE/annotated/loops.c\" -o loops.o && nm loops.o"

const struct row rows[] = {
    {"graph-independent", "4,096 cells in turn", GRAPH("independent")},
    {"graph-chains", "4 chains", GRAPH("chains"), .width = 4},
    {"graph-stencil", "3 points, 32 wide", GRAPH("stencil")},
    {"graph-stencil-range", "its inputs as one overlapping range", GRAPH("stencil-range")},
    {"graph-wavefront", "64 x 64", GRAPH("wavefront")},
    {"graph-cholesky", "32 tiles", GRAPH("cholesky")},
    {"graph-fft", "256 wide", GRAPH("fft")},
    {"graph-random", "up to 3 inputs among 1,024", GRAPH("random")},
    {"inout", "one of 3,001 cells", JOB("inout 1 0", 20000)},
    {"in", "498 readers to a writer", JOB("in 1 0", 20000)},
    {"out", "and one `in`", JOB("out 1 0", 20000)},
    {"commute", "one of 61 sums", JOB("commute 1 0", 20000)},
    {"reduce", "one sum", JOB("reduce 1 0", 20000)},
    {"reduce-short", "read after every 50 tasks", JOB("reduce 1 50", 20000)},
    {"reduce-array", "300 bins", JOB("histogram 1 0", 20000)},
    {"after", "and one `inout`", JOB("after 1 0", 20000)},
    {"priority", "7 levels", JOB("priority 1 0", 20000), .variables = "OMP_MAX_TASK_PRIORITY=7"},
    {"accesses-5", "among 3,001 cells", JOB("gather 5 0", 10000)},
    {"accesses-20", "", JOB("gather 20 0", 4000)},
    {"accesses-100", "", JOB("gather 100 0", 1000)},
    {"2d-tiles", "one from two, of 24 x 10", JOB("tiles 2 0", 20000)},
    {"3d-tiles", "of 9 x 6 x 5", JOB("tiles 3 0", 20000)},
    {"1d-halo", "a stencil on tiles with borders", JOB("halo 1 0", 20000)},
    {"2d-halo", "", JOB("halo 2 0", 10000)},
    {"3d-halo", "", JOB("halo 3 0", 10000)},
    {"1d-overlap", "two regions, anywhere", JOB("overlap 1 0", 10000)},
    {"2d-overlap", "", JOB("overlap 2 0", 10000)},
    {"3d-overlap", "", JOB("overlap 3 0", 10000)},
    {"value-200", "a struct of 200 bytes", JOB("value 1 0", 20000)},
    {"value-3600", "", JOB("big-value 1 0", 20000)},
    {"scratch", "3,600 bytes", JOB("scratch 1 0", 20000)},
    {"release", "a buffer's two tasks and `free`", JOB("release 1 0", 10000)},
    {"nested", "23 children to a task", JOB("nested 1 23", 20000)},
    {"recursion", "Fibonacci of 25", tasks_measure, .words = "fib 25"},
    {"recursion-scope", "with a scope in each call", tasks_measure, .words = "scoped-fib 25"},
    {"recursion-tree", "deep and unbalanced; parents wait", tasks_measure, "tree", .tasks = 50000},
    {"submitters-2", "threads that submit at once", JOB("threads 1 -2", 40000)},
    {"submitters-5", "", JOB("threads 1 -5", 40000)},
    {"wait-on", "after each task", JOB("wait-on 1 1", 10000), .width = 1, NO_OLD_LIBOMP},
    {"wait-on-13", "the first of every 13 tasks", JOB("wait-on 1 13", 10000), NO_OLD_LIBOMP},
    {"scope", "around every 6 tasks", JOB("scope 1 6", 10000), .width = 6},
    {"fork-join", "a wait after every 6 tasks", JOB("fork-join 1 6", 10000), .width = 6},
    {"wake", "2 tasks of 200 µs, from sleep", JOB("wake 1 2", 24), SLEEPY, 200, .width = 2},
    {"crowd", "graph-cholesky, 3 workers a core", GRAPH("cholesky"), .crowd = 3},
    POLICY("ws"),
    POLICY("locality"),
    POLICY("affinity"),
    POLICY("priority"),
    POLICY("versioning"),
    {"trace", "graph-cholesky; the peer is not traced", GRAPH("cholesky"),
     .variables = "WEFT_TRACE=bench.trace"},
#if HAVE_WEFTCC
    {"annotated-call", "the row `in` through weftcc", JOB("in 1 0", 20000), ANNOTATED},
    {"annotated-block", "the row `out`, as statement tasks", JOB("out 1 0", 20000), ANNOTATED},
#endif
#if HAVE_SKELETONS
    {"skeleton-call", "a sum of squares and a wait, 23 x 23", skeleton_measure, "23", .tasks = 30000},
    {"skeleton-300", "the same, 300 x 300", skeleton_measure, "300", .tasks = 3000},
    {"skeleton-2500", "", skeleton_measure, "2500", .tasks = 40},
#endif
    {"device-launch", "one of a chain, on PoCL", device_measure, "chain 3000", .tasks = 3000},
    {"device-recorded", "the same, as 300 runs of a graph of 10", device_measure, "recorded-chain 10 300",
     .tasks = 3000},
    {"device-stencil", "one of 90 tiles' steps, on PoCL", device_measure, "stencil 9 50 700 10", .tasks = 90},
    {"mpi-24", "ping-pong of 24 bytes, one way", messages_measure, .words = "ping-pong 24 1000"},
    {"mpi-50000", "", messages_measure, .words = "ping-pong 50000 300"},
    {"start", "a whole process, with 8 tasks", start_measure, .words = "job fork-join 1 4 4 0"},
    {"weft-info", "", WEFT("info", "OpenCL"), .baseline = {"no work", "../weft/weft --version"}},
#if HAVE_TOOLS
    {"weft-report", "50,000 tasks, as a page",
     WEFT("report commands.trace -o report.html && head -c 99 report.html", "html"), TRACED},
    EXPORT("perfetto", "update"),
    EXPORT("paje", "EventDef"),
    EXPORT("dot", "digraph"),
    EXPORT("csv", "update"),
    {"weft-replay", "on `node`", WEFT("replay commands.trace --machine node", "auto"), TRACED},
    {"weft-overhead", "5 runs", WEFT("overhead times.csv --predict 64", "64"),
     .baseline = {"no work",
                  "printf '1,100\\n2,52\\n4,28\\n8,16\\n16,10.5\\n' >times.csv; ../weft/weft --version"}},
    {"weft-models", "with nothing learned", WEFT("models", "No costs"),
     .baseline = {"no work", "../weft/weft --version"}},
#endif
#if HAVE_WEFTCC
    {"weftcc", "four loops, for CPU and OpenCL", shell_measure, "../weftcc/weftcc " COMPILE,
     .expected = "weft_submit", .baseline = {"cc", "cc " COMPILE}},
#endif
};

const size_t row_count = COUNT_OF(rows);
