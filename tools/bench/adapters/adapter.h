/* What runner.c needs from a runtime. Each program links one adapter. Nothing here is called per task. */
#ifndef BENCH_ADAPTER_H
#define BENCH_ADAPTER_H

#include "workloads/graph.h"

/* `tasks` tasks of a graph, which starts over when it ends. */
struct flow {
    struct graph graph;
    size_t tasks;
    char *data;
    size_t block_bytes;
    long value;   /* passed to every task */
    size_t built; /* the tasks of the graph that was built beforehand, or 0 */
};

/* SCOPED_FIB waits as a library must: for its own children only. The peers' waits always do. */
enum recursion { FIB, SCOPED_FIB, TREE };

/* Any member may be NULL. Only `flow`, `recurse` and `rerun` are timed, and they return when all tasks are
 * done. */
struct adapter {
    void (*start)(int threads);
    void (*stop)(void);
    void (*attach)(const struct flow *flow);
    void (*detach)(const struct flow *flow);
    void (*flow)(const struct flow *flow);
    long (*recurse)(enum recursion recursion, long n);
    /* A graph of all the flow's tasks, which are whole periods. A process builds one, and the flow outlasts
     * it. */
    void (*build)(const struct flow *flow);
    void (*rerun)(size_t times);
    void (*discard)(void);
    size_t runs_to_plan; /* of that graph; they finish the building, and are not timed */
};

#ifdef __cplusplus
extern "C" const struct adapter adapter;
#else
extern const struct adapter adapter;
#endif

#endif
