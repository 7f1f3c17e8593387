/* A run of reduce accesses to the same bytes, and the private copies that they accumulate into. */
#ifndef WEFT_GRAPH_REDUCTION_H
#define WEFT_GRAPH_REDUCTION_H

#include "runtime/graph/context.h"

/* A task keeps its copy until its children are done too, so a shelf may come to hold several. */
struct shelf {
    _Alignas(CACHE_LINE) void *top;
};

/* Open while it is in its context's index. The combining task frees it. */
struct reduction {
    struct index_entry entry;
    const weft_reducer *op;
    struct submitter *submitter;
    struct scope *scope; /* NULL once several scopes reduce into any of its bytes */
    int workers;
    struct shelf shelves[]; /* one for all devices, under a lock, then one that only each worker uses */
};

extern weft_kernel reduction_combiner;

/* Runs before any task does. */
void reductions_setup(int workers);

static inline struct reduction *reduction_of(struct index_entry *entry)
{
    return container_of(entry, struct reduction, entry);
}

/* For the context's holder. Finds or opens one; NULL if memory ran out. */
struct reduction *reduction_join(struct context *context, struct submitter *submitter,
                                 const struct shape *target, const weft_reducer *op);
void reduction_seal(struct context *context, struct reduction *reduction);
/* Throws away the open ones, whose members are all done. */
void reductions_discard(struct context *context);

/* NULL if memory ran out. */
void *reduction_borrow(struct reduction *reduction, int worker);
/* `worker` is the caller, and may be WEFT_NO_WORKER. */
void reduction_give_back(struct reduction *reduction, int worker, void *copy);

/* A device starts from a fresh copy, so that losing it loses no other task's contribution. */
void *reduction_copy_create(const struct reduction *reduction);
void reduction_copy_free(const struct reduction *reduction, void *copy);
/* Takes over such a copy. */
void reduction_absorb(struct reduction *reduction, void *copy);

#endif
