/* For the runtimes that find no dependences from data. A programmer would know each task's predecessors, so
 * they are worked out before the time starts. */
#ifndef BENCH_EDGES_H
#define BENCH_EDGES_H

#include <algorithm>
#include <vector>

#include "adapters/adapter.h"

/* Task i follows predecessors[first[i]] and those up to first[i + 1], which are in rising order. */
struct edge_list {
    std::vector<uint32_t> predecessors, first;
    size_t reach; /* the most that a task's number exceeds a predecessor's by */
};

static inline const graph_task *graph_task_at(const struct graph *graph, size_t number)
{
    return &graph->tasks[number % graph->length];
}

/* Leaves out the edges made needless by the readers between two writers, and by a wait after each `period`
 * tasks, unless that is 0. */
static inline edge_list edges_find(const struct graph *graph, size_t tasks, size_t period)
{
    struct block {
        std::vector<uint32_t> writer, readers; /* at most one writer */
    };
    std::vector<block> blocks(graph->blocks);
    std::vector<uint32_t> found;
    edge_list edges = {{}, {0}, 0};
    for (uint32_t i = 0; i < tasks; i++) {
        const graph_task *task = graph_task_at(graph, i);
        block &out = blocks[task->out];
        found = out.readers.empty() ? out.writer : out.readers;
        out.writer = {i};
        out.readers.clear();
        for (int k = 0; k < task->inputs; k++) {
            block &in = blocks[task->in[k]];
            found.insert(found.end(), in.writer.begin(), in.writer.end());
            in.readers.push_back(i);
        }
        std::sort(found.begin(), found.end());
        auto begin = std::lower_bound(found.begin(), found.end(), period ? i - i % period : 0);
        if (begin != found.end()) edges.reach = std::max<size_t>(edges.reach, i - *begin);
        std::unique_copy(begin, found.end(), std::back_inserter(edges.predecessors));
        edges.first.push_back(edges.predecessors.size());
    }
    return edges;
}

#endif
