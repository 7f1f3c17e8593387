/* The bytes that a recorded graph touches, by which a run of it is ordered among its siblings.
 *
 * A run is one task, and its accesses never enter the dependence table, since they may be millions. Instead a
 * run looks its live siblings up in its footprint, and later siblings look themselves up there. */
#ifndef WEFT_GRAPH_FOOTPRINT_H
#define WEFT_GRAPH_FOOTPRINT_H

#include "runtime/graph/context.h"

/* A run's one access. It lets poison and device copies pass between its children and its siblings. */
extern INTERNAL struct access footprint_access;

/* These three return NULL or false if memory ran out. */
struct footprint *footprint_create(void);
bool footprint_add(struct footprint *footprint, const struct shape *shape, bool writes);
/* Ends the adding. From then on, any thread may use it. */
bool footprint_seal(struct footprint *footprint);
/* It lasts until contexts have forgotten its runs too. */
void footprint_drop(struct footprint *footprint);

/* Whether an access must be ordered against the graph. */
bool footprint_meets(const struct footprint *footprint, const struct shape *shape, bool writes);

/* The rest is for the context's holder. The first two add to its predecessors, and return false if memory ran
 * out. */

/* For the `uses` of the task being inserted. */
bool footprints_follow_runs(struct context *context);
/* For a run. It also makes room for footprint_note_run. */
bool footprint_follow_siblings(struct context *context, struct footprint *footprint);
void footprint_note_run(struct context *context, struct footprint *footprint, task_ref ref);
void footprints_forget(struct context *context);

#endif
