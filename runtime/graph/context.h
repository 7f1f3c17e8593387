/* The tasks of one parent, or of the top level, and everything that orders them. */
#ifndef WEFT_GRAPH_CONTEXT_H
#define WEFT_GRAPH_CONTEXT_H

#include "runtime/graph/failure_list.h"
#include "runtime/graph/regions.h"
#include "runtime/shape/map.h"
#include <pthread.h>

/* Each thread's tasks fall into nested scopes, the outermost of which has no end. */
struct scope {
    struct scope *outer;
    struct submitter *submitter;
    unsigned unopened;          /* inner scopes that there was no memory for */
    atomic_bool ending;         /* its bytes are about to be handed back */
    struct shape_map footprint; /* bytes whose device copies its end takes back; under the directory's lock */
    /* What its tasks reduce into, unless it is the outermost. They do not follow earlier tasks that do so
     * too, whose poison they may thus miss. */
    struct shape_map reduced;
};

void scope_free(struct scope *scope);

/* One application thread at the top level, or the parent task anywhere else. */
struct submitter {
    struct context *context;
    size_t load;      /* weight of its unreaped tasks and open reductions */
    bool is_new;      /* it has yet to wait for the room that ended threads take up */
    size_t allowance; /* by which its load may exceed the window, because it has stalled */
    struct scope *scope, outermost;
    uint64_t informed;      /* a wait has told it of other threads' failures up to this serial number... */
    uint64_t informed_at;   /* ...before the task of this order */
    unsigned failure_lists; /* that name it */
    bool gone;
    bool departed; /* it is gone, and its load counts in `top.departed` */
    struct reserve_list reserve;
    struct weft_graph *recording; /* which takes its submissions, or NULL */
};

/* Reasons to leave the fast paths. Each is set before any task that it concerns becomes ready. */
enum attention {
    ATTENTION_FAILURES = 1 << 0,
    ATTENTION_DEVICES = 1 << 1,   /* some bytes may be on a device */
    ATTENTION_WATCHED = 1 << 2,   /* every task needs a record */
    ATTENTION_RECORDING = 1 << 3, /* the parent's submissions are recorded */
};

/* The latest run of a recorded graph. It may be done. */
struct graph_run {
    task_ref ref;
    struct footprint *footprint;
};

/* The first group of fields is for any thread. The second belongs to the holder: the parent's body,
 * or at the top level the thread inside the guard. Workers never touch it. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each group has lines of its own
struct context {
    /* A parent that runs inline gets its record only if it needs one. Until then `parent` is NULL, as it is
     * at the top level, and `ancestor` is the nearest task above that has one, if any. */
    _Alignas(2 * CACHE_LINE) _Atomic(struct task *) parent;
    _Atomic(struct task *) ancestor;
    struct submitter *root; /* the thread that submitted the top-level ancestor */
    uint64_t holders;       /* a bit for the worker slot, modulo 64, of the parent and of each ancestor */
    bool is_in_reduction;   /* an ancestor has a reduce access */
    atomic_bool defers;     /* a deferred task is among its descendants */
    uint32_t depth;
    atomic_uint attention;

    _Alignas(2 * CACHE_LINE) VECTOR(task_ref) issued; /* in order; [reaped, count) may be live */
    size_t reaped;
    uint64_t next_order;
    task_ref oldest; /* every earlier task is done */
    size_t load;
    VECTOR(struct task *) slots;
    VECTOR(uint32_t) free_slots;
    struct chunk *spare_chunks;
    size_t spare_chunk_count;
    VECTOR(task_ref) predecessors; /* of the task being inserted */
    struct task_list ready;        /* made ready by the holder, and not yet dispatched */
    struct region_table regions;
    VECTOR(struct graph_run) runs;
    struct shape_index reductions; /* the open ones */
    uint32_t inherited_at;         /* the order at which priorities were last passed back through the graph */
    uint32_t urgent_tasks;
    size_t inline_routes, inline_misses;
    struct submitter parent_submitter;
    struct context *next_spare;

    _Alignas(2 * CACHE_LINE) pthread_mutex_t lock; /* for the rest */
    struct task *token_holders;
    struct failure_list *failure_lists;
};

void submitter_init(struct submitter *submitter, struct context *context);
/* If memory has run out, it counts the scope as unopened. */
void submitter_begin_scope(struct submitter *submitter);
/* Frees the scopes that were never ended. */
void submitter_clear(struct submitter *submitter);

void context_init(struct context *context);
/* Forgets all tasks, which are done, but keeps some memory for the next parent. */
void context_reset(struct context *context);
void context_clear(struct context *context);

/* For the holder: the task in this context is a deferred one, or an ancestor of one. */
void context_note_deferred(struct context *context, struct task *task);

static inline struct submitter *task_root(const struct task *task)
{
    return task->job.depth ? task->context->root : task->submitter;
}

static inline bool context_needs(struct context *context, unsigned attention)
{
    return load_relaxed(&context->attention) & attention;
}

static inline void context_alert(struct context *context, enum attention attention)
{
    if (!context_needs(context, attention)) atomic_fetch_or(&context->attention, attention);
}

static inline bool context_is_idle(const struct context *context)
{
    return context->load == 0;
}

static inline size_t context_unreaped(const struct context *context)
{
    return context->issued.count - context->reaped;
}

static inline struct task *context_task(const struct context *context, task_ref ref)
{
    return context->slots.at[ref & REF_SLOT_MASK];
}

/* The watermark answers for most finished tasks, without a look at another core's cache. */
static inline bool context_is_live(const struct context *context, task_ref ref)
{
    return !ref_is_before(ref, context->oldest) && task_is_live(context_task(context, ref), ref);
}

static inline void context_charge(struct context *context, struct submitter *submitter, ptrdiff_t weight)
{
    context->load += (size_t)weight;
    submitter->load += (size_t)weight;
}

/* Frees the slots of the oldest tasks that are done. Returns whether there were any. */
bool context_reap(struct context *context);
/* Frees the slots of all tasks that are done. */
void context_compact(struct context *context);
/* How many of the issued tasks come before `ref`, the reaped ones included. */
size_t context_position(const struct context *context, task_ref ref);

/* For an idle context: leaves out that many orders. */
void context_skip_orders(struct context *context, uint64_t count);

/* Reaping looks at records that workers are using, so it is done in batches. */
#define REAP_EVERY 32

bool context_make_room(struct context *context, size_t edges);
/* The slot that context_issue will use, with room for `edges` edges to it. NULL if memory ran out. */
static inline struct task *context_reserve(struct context *context, size_t edges)
{
    if (unlikely(context->free_slots.count == 0 || context->next_order % REAP_EVERY == 0 ||
                 context->issued.count == context->issued.capacity || context->spare_chunk_count < edges) &&
        !context_make_room(context, edges))
        return NULL;
    return context->slots.at[context->free_slots.at[context->free_slots.count - 1]];
}

/* Makes the reserved task live, behind predecessors [from, count), which it removes from the list.
 * The rest of its record is complete, for it may run at once. Returns whether it is ready and left to
 * the caller. */
bool context_issue(struct context *context, struct submitter *submitter, size_t from, task_ref *ref);

/* Replaces predecessors [from, count) by one task that finishes when they have. */
bool context_join(struct context *context, struct submitter *submitter, size_t from);

#endif
