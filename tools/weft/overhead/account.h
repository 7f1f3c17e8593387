/* Overhead as a trace shows it. */
#ifndef OVERHEAD_ACCOUNT_H
#define OVERHEAD_ACCOUNT_H

#include "runs.h"
#include "tools/weft/trace/graph.h"

/* In seconds. The last two are sums over the workers. */
struct account {
    double workers, time;
    double work; /* in tasks and in the program's own code */
    double lost; /* in the runtime, or idle while a task was ready */
};

struct account account_make(const struct trace *trace, const struct graph *graph);

/* A run's overhead is each worker's part of what was lost, and of how much the work has grown from the
 * least count: the same tasks take longer side by side, and submitting them does too. */
struct runs accounts_compare(const struct account *accounts, int count);

#endif
