/* A run of reduce accesses to the same bytes, and the private copies that they accumulate into.
 *
 * A small reduction is ordered. Each member has a copy of its own, and the copies are folded straight into
 * the target in the order of submission. So the bits depend neither on the schedule nor on where a run is cut
 * into reductions. A large one has a copy for each worker. */
#ifndef WEFT_GRAPH_REDUCTION_H
#define WEFT_GRAPH_REDUCTION_H

#include "runtime/graph/context.h"

enum { LARGEST_ORDERED_BYTES = 64, MOST_ORDERED_MEMBERS = 30 };

union copy_line {
    _Alignas(CACHE_LINE) unsigned char bytes[LARGEST_ORDERED_BYTES]; /* ordered: one member's copy */
    /* Otherwise a shelf of copies. A task keeps its copy until its children are done too, so there may come
     * to be several. The first shelf is for all devices, under a lock, and then only each worker uses its
     * own. */
    void *top;
};

/* Open while it is in its context's index. The combining task frees it, unless it is kept. */
struct reduction {
    struct index_entry entry;
    const weft_reducer *op;
    struct submitter *submitter;
    struct scope *scope; /* NULL once several scopes reduce into any of its bytes */
    float_mode float_mode;
    uint16_t members;      /* if it is ordered */
    bool may_race;         /* with the combining of another context's reduction */
    bool is_kept;          /* by a recorded graph, which combines it in each repetition */
    void *diverted;        /* what it is folded into in place of its target, or NULL */
    struct task *combiner; /* once it is closed */
    struct reduction *next_abandoned;
    /* What each member's children have reduced into the target itself; NULL for nothing. */
    void *from_children[MOST_ORDERED_MEMBERS];
    union copy_line lines[];
};

extern weft_kernel reduction_combiner;

/* Runs before any task does. */
void reductions_setup(int workers);

static inline struct reduction *reduction_of(struct index_entry *entry)
{
    return container_of(entry, struct reduction, entry);
}

static inline bool reduction_orders(const struct shape *target)
{
    return target->run <= LARGEST_ORDERED_BYTES;
}

/* ---- For the context's holder ---- */

/* Whether it may stay open beside a new access of the same reducer, which overlaps it. */
bool reduction_admits(const struct reduction *reduction, const struct shape *target, float_mode mode);
/* Sets the access's reduction, which it finds or opens, and its member. False if memory ran out. */
bool reduction_join(struct submitter *submitter, struct access *access, const weft_reducer *op);
void reduction_seal(struct context *context, struct reduction *reduction);
/* For when there is no memory to combine them: seals the open ones that overlap the shape, or all if it is
 * NULL, and breaks their scopes. Returns a list for reductions_free, once their members are done. */
struct reduction *reductions_abandon(struct context *context, const struct shape *shape);
void reductions_free(struct reduction *abandoned);

/* For a task in hand that combines a kept reduction, before it is prepared. */
void reduction_rearm(struct task *combiner);

/* ---- For whoever has a member in hand ---- */

/* NULL if memory ran out. */
void *reduction_borrow(const struct access *member, int worker);
/* `worker` is the caller, and may be WEFT_NO_WORKER. */
void reduction_give_back(struct reduction *reduction, int worker, void *copy);

/* A device starts from a fresh copy, so that losing it loses no other task's contribution. */
void *reduction_copy_create(const struct reduction *reduction);
void reduction_copy_free(const struct reduction *reduction, void *copy);
/* Takes over such a copy. False if the reducer threw, and weft_error() then says what. */
bool reduction_absorb(const struct access *member, void *copy);

#endif
