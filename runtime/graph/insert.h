/* Adding a task to the graph, in two steps so that a ready one may run without being recorded.
 * Both are for the context's holder, and may leave tasks in its `ready` list. */
#ifndef WEFT_GRAPH_INSERT_H
#define WEFT_GRAPH_INSERT_H

#include "runtime/graph/context.h"
#include "runtime/graph/request.h"

/* Lists the request's live predecessors in the context. False if memory ran out. */
bool graph_consult(struct context *context, struct submitter *submitter, const struct request *request);

/* Records the request that was just consulted. NULL if memory ran out, and then nothing is recorded.
 * A task that is `ready` is left to the caller; any other may be running already. */
struct task *graph_insert(struct context *context, struct submitter *submitter, const struct request *request,
                          bool *ready);

/* The same two steps for a run of a recorded graph. Its request has no accesses. */
bool graph_consult_run(struct context *context, struct footprint *footprint);
struct task *graph_insert_run(struct context *context, struct submitter *submitter,
                              const struct request *request, struct footprint *footprint, bool *ready);

/* Adds the tasks that combine open reductions: those that `scope` has a part in, or all if NULL. */
bool graph_close_reductions(struct context *context, const struct scope *scope);

/* Is shown each task before it is issued, and may fail it. False if memory ran out. */
typedef bool task_watcher(struct task *task, struct context *context, const struct request *request);
/* Usually NULL. Fixed while the runtime is up. */
extern INTERNAL task_watcher *graph_watcher;

#endif
