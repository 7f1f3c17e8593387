#include "driver/rows.h"

#include "support.h"

/* A job's words are FEATURE SIZE ROUND, where 0 is one round, and -N is N of them. */
#define JOB(text, count) tasks_measure, "job " text, .tasks = (count)
#define GRAPH(text) tasks_measure, "graph " text, .tasks = 30000
#define POLICY(name)                                                          \
    {                                                                         \
        "policy-" name, "graph-cholesky under `" name "`", GRAPH("cholesky"), \
            .variables = "WEFT_SCHED=" name                                   \
    }

/* The peers' threads spin for ever at their fastest, which is no sleep. */
#define SLEEPY "GOMP_SPINCOUNT=20000 KMP_BLOCKTIME=1 OMP_WAIT_POLICY=passive"

const struct row rows[] = {
    {"graph-independent", "4,096 cells in turn", GRAPH("independent")},
    {"graph-chains", "4 chains", GRAPH("chains"), .width = 4},
    {"graph-stencil", "3 points, 32 wide", GRAPH("stencil")},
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
    {"submitters-2", "threads that submit at once", JOB("threads 1 -2", 40000)},
    {"submitters-5", "", JOB("threads 1 -5", 40000)},
    {"wait-on", "after each task", JOB("wait-on 1 1", 10000), .width = 1},
    {"wait-on-13", "the first of every 13 tasks", JOB("wait-on 1 13", 10000)},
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
};

const size_t row_count = COUNT_OF(rows);
