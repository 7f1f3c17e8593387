/* oneTBB finds no dependences from data. So it has recursion, and flow graphs that are built beforehand. */
#include <deque>
#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_group.h>
#include <optional>

using call_group = tbb::task_group;

#include "adapters/edges.h"
#include "workloads/call.h"
#include "workloads/recursion.h"

static std::optional<tbb::global_control> thread_limit;

using message = tbb::flow::continue_msg;
using node = tbb::flow::continue_node<message>;

struct built_graph {
    tbb::flow::graph graph;
    std::deque<node> nodes;
    std::vector<node *> roots;
};

static built_graph *built;

static void graph_build(const struct flow *flow)
{
    edge_list edges = edges_find(&flow->graph, flow->tasks, 0);
    built = new built_graph;
    for (size_t i = 0; i < flow->tasks; i++) {
        const graph_task *task = graph_task_at(&flow->graph, i);
        node &added =
            built->nodes.emplace_back(built->graph, [flow, task](const message &) { task_call(flow, task); });
        if (edges.first[i] == edges.first[i + 1]) built->roots.push_back(&added);
        for (uint32_t k = edges.first[i]; k < edges.first[i + 1]; k++)
            tbb::flow::make_edge(built->nodes[edges.predecessors[k]], added);
    }
}

static void graph_rerun(size_t times)
{
    for (; times > 0; times--) {
        for (node *root : built->roots) root->try_put({});
        built->graph.wait_for_all();
    }
}

static void graph_discard()
{
    delete built;
}

static inline void calls_begin(enum recursion /*unused*/)
{
}

static inline void call_spawn(call_group *children, enum recursion recursion, long n, long *result)
{
    children->run([=] { call_bodies[recursion](n, result); });
}

static inline void calls_join(call_group *children, enum recursion /*unused*/)
{
    children->wait();
}

static void runtime_start(int threads)
{
    thread_limit.emplace(tbb::global_control::max_allowed_parallelism, threads);
}

static void runtime_stop()
{
    thread_limit.reset();
}

const struct adapter adapter = {runtime_start,  runtime_stop, nullptr,     nullptr,       nullptr,
                                recursion_root, graph_build,  graph_rerun, graph_discard, 1};
