/* Taskflow builds the graph as it runs, or beforehand. Either way it is handed the edges. */
#include "bench_config.h"

#if HAVE_TASKFLOW
#include <bit>
#include <functional>
#include <optional>
#include <taskflow/taskflow.hpp>
#include <vector>

static std::optional<tf::Executor> executor;

struct call_group {
    tf::TaskGroup tasks = executor->task_group();
};

#include "adapters/edges.h"
#include "features/features.h"
#include "support.h"
#include "workloads/flow.h"
#include "workloads/recursion.h"

/* The submitter waits after each `period` tasks. */
static size_t period;

static edge_list edges;

static struct {
    tf::TaskGroup *group;
    std::vector<tf::AsyncTask> handles; /* a ring of the latest tasks */
    std::vector<std::reference_wrapper<tf::AsyncTask>> awaited;
    size_t submitted, until_wait;
} run;

static void flow_attach(const struct flow *flow)
{
    edges = edges_find(&flow->graph, flow->tasks, period);
}

static inline void task_submit(const struct flow *flow, const struct graph_task *task)
{
    size_t number = run.submitted++, mask = run.handles.size() - 1;
    run.awaited.clear();
    for (uint32_t i = edges.first[number]; i < edges.first[number + 1]; i++)
        run.awaited.emplace_back(run.handles[edges.predecessors[i] & mask]);
    auto body = [flow, task] { task_call(flow, task); };
    if (edges.reach == 0) {
        run.group->silent_async(body);
    } else {
        run.handles[number & mask] =
            run.group->silent_dependent_async(body, run.awaited.begin(), run.awaited.end());
    }
    if (--run.until_wait != 0) return;
    run.until_wait = period;
    run.group->corun();
}

/* A worker submits, so that tasks go to its own queue, and it runs tasks while it waits. */
static void flow_run(const struct flow *flow)
{
    auto submitter = [flow] {
        call_group group;
        run = {&group.tasks, std::vector<tf::AsyncTask>(std::bit_ceil(edges.reach)), {}, 0, period};
        flow_submit(flow);
        group.tasks.corun();
        run = {};
    };
    executor->async(submitter).get();
}

static std::optional<tf::Taskflow> built;

static void graph_build(const struct flow *flow)
{
    edges = edges_find(&flow->graph, flow->tasks, 0);
    tf::Taskflow &graph = built.emplace();
    std::vector<tf::Task> nodes;
    for (size_t i = 0; i < flow->tasks; i++) {
        const graph_task *task = graph_task_at(&flow->graph, i);
        nodes.push_back(graph.emplace([flow, task] { task_call(flow, task); }));
        for (uint32_t k = edges.first[i]; k < edges.first[i + 1]; k++)
            nodes[i].succeed(nodes[edges.predecessors[k]]);
    }
}

static void graph_rerun(size_t times)
{
    executor->run_n(*built, times).wait();
}

static void graph_discard()
{
    built.reset();
}

static inline void calls_begin(enum recursion /*unused*/)
{
}

/* std::function allocates for a closure of over two words, so the recursion's kind stays out of it. */
static inline void call_spawn(call_group *children, enum recursion recursion, long n, long *result)
{
    if (recursion == TREE) {
        children->tasks.silent_async([=] { tree_body(n, result); });
    } else {
        children->tasks.silent_async([=] { fib_body(n, result); });
    }
}

static inline void calls_join(call_group *children, enum recursion /*unused*/)
{
    children->tasks.corun();
}

static long recursion_run(enum recursion recursion, long n)
{
    return executor->async([=] { return recursion_root(recursion, n); }).get();
}

static void runtime_start(int threads)
{
    period = wait_period(threads);
    executor.emplace(threads);
}

static void runtime_stop()
{
    executor.reset();
}

const struct adapter adapter = {runtime_start, runtime_stop, flow_attach, nullptr,       flow_run,
                                recursion_run, graph_build,  graph_rerun, graph_discard, 1};
const struct features features = {};
#endif
