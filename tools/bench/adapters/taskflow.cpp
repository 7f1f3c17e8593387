/* Taskflow builds the graph as it runs, but finds no dependences from data. A programmer would know each
 * task's predecessors, so they are worked out before the time starts. */
#include "bench_config.h"

#if HAVE_TASKFLOW
#include <algorithm>
#include <bit>
#include <functional>
#include <optional>
#include <taskflow/taskflow.hpp>
#include <vector>

static std::optional<tf::Executor> executor;

struct call_group {
    tf::TaskGroup tasks = executor->task_group();
};

#include "features/features.h"
#include "support.h"
#include "workloads/flow.h"
#include "workloads/recursion.h"

/* The submitter waits after each `period` tasks. */
static size_t period;

/* Task i follows predecessors[first[i]] and those up to first[i + 1]. */
static struct {
    std::vector<uint32_t> predecessors, first;
    size_t reach; /* the most that a task's number exceeds a predecessor's by */
} edges;

static struct {
    tf::TaskGroup *group;
    std::vector<tf::AsyncTask> handles; /* a ring of the latest tasks */
    std::vector<std::reference_wrapper<tf::AsyncTask>> awaited;
    size_t submitted, until_wait;
} run;

/* Leaves out the edges that a wait, or the readers between two writers, make needless. */
static void flow_attach(const struct flow *flow)
{
    struct block {
        std::vector<uint32_t> writer, readers; /* at most one writer */
    };
    std::vector<block> blocks(flow->graph.blocks);
    std::vector<uint32_t> found;
    edges = {{}, {0}, 0};
    for (uint32_t i = 0; i < flow->tasks; i++) {
        const graph_task &task = flow->graph.tasks[i % flow->graph.length];
        block &out = blocks[task.out];
        found = out.readers.empty() ? out.writer : out.readers;
        out.writer = {i};
        out.readers.clear();
        for (int k = 0; k < task.inputs; k++) {
            block &in = blocks[task.in[k]];
            found.insert(found.end(), in.writer.begin(), in.writer.end());
            in.readers.push_back(i);
        }
        std::sort(found.begin(), found.end());
        auto begin = std::lower_bound(found.begin(), found.end(), period ? i - i % period : 0);
        if (begin != found.end()) edges.reach = std::max<size_t>(edges.reach, i - *begin);
        std::unique_copy(begin, found.end(), std::back_inserter(edges.predecessors));
        edges.first.push_back(edges.predecessors.size());
    }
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

const struct adapter adapter = {runtime_start, runtime_stop, flow_attach, nullptr, flow_run, recursion_run};
const struct features features = {};
#endif
