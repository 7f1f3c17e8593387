/* The invariants of a context, for builds with assertions. */
#ifndef WEFT_GRAPH_VALIDATE_H
#define WEFT_GRAPH_VALIDATE_H

#include "runtime/graph/context.h"

/* For the holder, between insertions. Returns what is wrong, or NULL. */
const char *graph_find_fault(struct context *context);

/* Often enough to catch a fault near its cause, and seldom enough to cost a few steps a task. */
static inline bool graph_validation_is_due(const struct context *context)
{
    size_t effort = 1 + context->slots.count + context->regions.index.all.count + context->regions.links;
    return context->next_order % (UINT64_C(1) << (64 - __builtin_clzll(effort))) == 0;
}

#endif
