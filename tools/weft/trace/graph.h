/* The dependences between a trace's steps, derived from their accesses, and the longest path through them. */
#ifndef WEFT_TOOL_GRAPH_H
#define WEFT_TOOL_GRAPH_H

#include "tools/weft/trace/trace.h"

/* Node i is step i, and the nodes after the steps are joins, which keep many-to-many dependences from taking
 * the square of their number. Edges join steps of one parent, and some follow from others. A wait follows the
 * tasks that it waits for; that later steps follow the wait, and children their parent, takes no edge. */
struct graph_node {
    uint32_t first_edge, edge_count;
    int64_t ready;  /* when it had been called and all before it were done */
    int64_t done;   /* with its children */
    uint32_t level; /* the most tasks on a path to it among its siblings, waits included */
    bool critical;
};

struct graph {
    ARRAY(struct graph_node) nodes;
    index_array edges; /* predecessors */
    /* Family 0 is the top level, and family 1 + i has the steps of task i, in order. */
    index_array members, first_member;
    bool partial; /* so many regions overlap that edges were left out */

    /* The length of the run with unlimited processors, free transfers and no overhead between tasks. */
    int64_t critical_ns;
    ARRAY(int64_t) critical_by_kernel; /* the rest of that is the program's own code */
    uint32_t critical_tasks;
};

#define GRAPH_IS_PARTIAL "so many regions overlap that some dependences are left out"

struct graph *graph_derive(const struct trace *trace);
void graph_free(struct graph *graph);

/* ---- path.c ---- */

/* Fills in all that follows from the edges. */
void graph_measure(struct graph *graph, const struct trace *trace);

#define graph_each_edge(from, graph, node)                                                             \
    for (uint32_t edge_ = 0, (from) = 0;                                                               \
         edge_ < array_at((graph)->nodes, node).edge_count &&                                          \
         ((from) = array_at((graph)->edges, array_at((graph)->nodes, node).first_edge + edge_), true); \
         edge_++)

#define graph_each_member(step, graph, family)                                   \
    for (uint32_t member_ = array_at((graph)->first_member, family), (step) = 0; \
         member_ < array_at((graph)->first_member, (family) + 1) &&              \
         ((step) = array_at((graph)->members, member_), true);                   \
         member_++)

#endif
