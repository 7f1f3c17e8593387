/* Finding a recorded graph's edges, once.
 *
 * The recording is inserted twice into a context in which nothing runs. The second copy's edges are those of
 * any repetition: among its own tasks, and carried over from the repetition before. */
#ifndef WEFT_RECORDED_ANALYSIS_H
#define WEFT_RECORDED_ANALYSIS_H

#include "runtime/exec/strand.h"
#include "runtime/recorded/recording.h"

/* What the policy's weft_node leaves out. */
struct node_detail {
    struct step step; /* with no kernel for a join */
    int32_t priority;
    uint32_t carried_count; /* these follow the node's predecessors, in the same list */
};

struct analysis {
    size_t count;
    weft_node *nodes;
    struct node_detail *details;
    uint32_t *edges;
    unsigned char *arguments, *accesses; /* what the steps point to */
    VECTOR(struct reduction *) reductions;
};

/* For a graph of CPU tasks, whose kernels are registered. `kinds` has one for each submission. The steps get
 * the caller's floating-point mode. False if memory ran out or the graph is too large or too tangled. */
bool analysis_make(struct analysis *analysis, const struct weft_graph *graph, const uint32_t *kinds);
/* Leaves it as zeros. */
void analysis_clear(struct analysis *analysis);

#endif
