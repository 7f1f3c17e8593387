/* A task's record, and the edges between tasks. */
#ifndef WEFT_GRAPH_TASK_H
#define WEFT_GRAPH_TASK_H

#include "runtime/base/float_mode.h"
#include "runtime/shape/shape.h"
#include <weft/scheduler.h>

/* Names a task within its context for good, though its slot is reused: order << REF_SHIFT | slot.
 * Orders are compared modulo 2^40. */
typedef uint64_t task_ref;
#define REF_SHIFT 24
#define REF_SLOT_MASK ((UINT64_C(1) << REF_SHIFT) - 1)

static inline bool ref_is_before(task_ref ref, task_ref other)
{
    return (int64_t)(ref - other) < 0;
}

/* task.state holds the order as a ref does, and below it these. */
enum {
    STATE_DONE = 1 << 23,
    STATE_WATCHED = 1 << 22,      /* a waiter may be asleep until it is done */
    STATE_HOLDS_PARENT = 1 << 21, /* it is counted in its parent's `pending` */
    STATE_SUCCESSOR_COUNT = STATE_HOLDS_PARENT - 1,
};

enum task_flag {
    TASK_RAN = 1 << 0,         /* nothing is left to run: it finishes as soon as `pending` reaches 0 */
    TASK_UNSKIPPABLE = 1 << 1, /* runs whatever has failed */
    TASK_DISCARDS = 1 << 2,    /* its bytes are being given up */
    TASK_NEEDS_TOKENS = 1 << 3,
    TASK_HOLDS_TOKENS = 1 << 4,
    TASK_NEEDS_WORKSPACE = 1 << 5,
    TASK_HOLDS_WORKSPACE = 1 << 6,
    TASK_FAILED = 1 << 7,       /* `failure` is set */
    TASK_HAS_CHILDREN = 1 << 8, /* `children` is set */
    TASK_RETRIED = 1 << 9,      /* a device has refused it once */
    TASK_DEFERRED = 1 << 10,    /* `deferred` is set */
    TASK_WATCHED = 1 << 11,     /* `watch` is set */
    TASK_FLOAT_MODE = 1 << 12,  /* `float_mode` is set; without this it is 0 */
    TASK_STRAND = 1 << 13,      /* the record is a strand's, and stands for each of its steps in turn */
};

/* After those of enum weft_mode. */
enum { MODE_SCRATCH = WEFT_REDUCE + 1 };

struct access {
    const struct shape *shape; /* lives as long as the task; NULL for scratch */
    union {
        struct reduction *reduction;
        struct task *parked; /* commute: the tasks that wait for this token */
        size_t scratch_bytes;
    };
    uint32_t arg;
    uint8_t mode;
    bool after;
    uint16_t member; /* reduce: its place in an ordered reduction */
};

static inline bool access_reads(const struct access *access)
{
    return access->mode != WEFT_OUT && access->mode != MODE_SCRATCH;
}

static inline bool access_writes(const struct access *access)
{
    return access->mode != WEFT_IN && access->mode != MODE_SCRATCH;
}

/* Whether the task is given the bytes themselves. */
static inline bool access_is_direct(const struct access *access)
{
    return !access->after && access->mode <= WEFT_COMMUTE;
}

/* Whether the task's children may name the bytes, which are not brought to the host for it. */
static inline bool access_is_left_to_children(const struct access *access)
{
    return access->after || access->mode == WEFT_REDUCE;
}

static inline bool access_is_workspace(const struct access *access)
{
    return access->mode == MODE_SCRATCH || (access->mode == WEFT_REDUCE && !access->after);
}

enum { INLINE_SUCCESSORS = 5, CHUNK_SUCCESSORS = 15, INLINE_PAYLOAD = 3 * CACHE_LINE };
/* What a worker reads of most tasks, in the pairs of lines that processors fetch together. It moves whole,
 * because a prefetch cannot make a line writable that two cores share. */
enum { TASK_HOT_BYTES = 4 * CACHE_LINE, SPILL_HOT_BYTES = 6 * CACHE_LINE };

struct chunk {
    struct chunk *next;
    struct task *successors[CHUNK_SUCCESSORS];
};

/* Whoever holds the context writes the record, and later appends successors. From when the task is ready,
 * `job.links`, `job.places`, `flags` and the last group of fields belong to the one thread that has it in
 * hand. Setting STATE_DONE gives the record back. */
struct task {
    _Alignas(2 * CACHE_LINE) weft_job job;
    weft_kernel *kernel; /* NULL for a join */
    struct context *context;
    void **arg;

    _Alignas(CACHE_LINE) _Atomic uint64_t state;
    atomic_int pending; /* unfinished predecessors, or children once TASK_RAN is set */
    uint16_t flags;
    uint8_t size_class;
    _Atomic uint8_t chained_on; /* 1 + the device that counts in `covered`, or 0 */
    uint16_t read_args,
        written_args;       /* a bit for each of the first arguments that points to such an access */
    _Atomic int32_t urgent; /* if it leads to an urgent task, the priority that it gets when it is ready */
    struct task *successors[INLINE_SUCCESSORS];

    _Alignas(CACHE_LINE) unsigned char payload[INLINE_PAYLOAD]; /* arguments, values, accesses */

    struct access *accesses;
    struct submitter *submitter;
    struct scope *scope;
    const char *file;       /* NULL if unknown */
    const weft_item *items; /* a copy, if a device can run it */
    size_t touched_bytes;
    uint64_t note; /* the policy's */
    uint32_t access_count, item_count, line, weight;
    uint32_t index; /* among its context's records */
    bool commutes, in_every_scope;
    atomic_bool defers; /* it is a deferred task, or an ancestor of one */
    struct chunk *first_chunk, *last_chunk;
    unsigned char *spill; /* a payload too large for the record; kept for the slot's next task */
    size_t spill_bytes;

    struct failure *failure;
    union {
        struct context *children;
        struct weft_deferred *deferred;
    };
    struct watch *watch;
    struct task *next_holder;
    float_mode float_mode; /* its submitter's */
    int covered;           /* predecessors in flight on the device of `chained_on` */
    bool chain_listed;     /* that device is considering it, and uses `job.links` meanwhile */
};

/* What comes of preparing a ready task. */
enum start {
    START_GO,
    START_PARKED, /* it is out of the caller's hands, and will become ready again */
    START_SKIP,   /* it has failed, and only needs finishing */
};

static inline struct task *task_of(const weft_job *job)
{
    return (struct task *)job;
}

static inline bool task_is_join(const struct task *task)
{
    return !task->kernel;
}

static inline float_mode task_float_mode(const struct task *task)
{
    return unlikely(task->flags & TASK_FLOAT_MODE) ? task->float_mode : 0;
}

/* Urgent priorities begin here, and lie this far apart so that the program's own still break ties. */
enum { URGENT_PRIORITY = 1 << 30, URGENT_STEP = 256 };

/* For a task in hand, whose `urgent` is set. */
static inline void task_raise(struct task *task)
{
    int32_t own = task->job.priority, most = URGENT_STEP / 2 - 1;
    if (own >= URGENT_PRIORITY / 2) return;
    int32_t priority = load_relaxed(&task->urgent) + (own > most ? most : own < -most ? -most : own);
    __atomic_store_n(&task->job.priority, priority, __ATOMIC_RELAXED); /* a policy may be following it */
}

/* What items_prefetch does for a task with no record. */
ALWAYS_INLINE void args_prefetch(void *const *arg, unsigned read_args, unsigned written_args)
{
    for (unsigned left = written_args; left; left &= left - 1)
        __builtin_prefetch(arg[__builtin_ctz(left)], 1);
    for (unsigned left = read_args; left; left &= left - 1) __builtin_prefetch(arg[__builtin_ctz(left)], 0);
}

static inline void task_prefetch_data(const struct task *task)
{
    if (unlikely((uintptr_t)task->arg - (uintptr_t)task->payload >= INLINE_PAYLOAD) &&
        !(task->flags & TASK_STRAND))
        for (size_t offset = 0; offset < SPILL_HOT_BYTES; offset += CACHE_LINE)
            __builtin_prefetch((const char *)task->arg + offset, 1);
    args_prefetch(task->arg, task->read_args, task->written_args);
}

/* Only while a trace is written. It stands before the arguments, in a line that is read anyway. */
static inline uint64_t task_trace_id(const struct task *task)
{
    return ((const uint64_t *)task->arg)[-1];
}

/* Tasks in the hands of one thread, in order. All zeros is empty. */
struct task_list {
    struct task *first, *last;
};

static inline struct task *task_next(const struct task *task)
{
    return task_of(task->job.links[0]);
}

static inline void task_set_next(struct task *task, struct task *next)
{
    task->job.links[0] = (weft_job *)next;
}

static inline void task_list_append(struct task_list *list, struct task *task)
{
    task_set_next(task, NULL);
    if (list->first) {
        task_set_next(list->last, task);
    } else {
        list->first = task;
    }
    list->last = task;
}

static inline struct task *task_list_take(struct task_list *list)
{
    struct task *task = list->first;
    if (task) list->first = task_next(task);
    return task;
}

static inline bool state_is_live(uint64_t state, task_ref ref)
{
    return ((state ^ (ref & ~REF_SLOT_MASK)) & ~(uint64_t)(STATE_DONE - 1)) == 0;
}

/* If not, this acquires the task's writes from task_release. */
static inline bool task_is_live(struct task *task, task_ref ref)
{
    return state_is_live(load_acquire(&task->state), ref);
}

/* Sets a STATE_ bit, unless the task is done. */
static inline bool task_mark(struct task *task, task_ref ref, uint64_t bit)
{
    uint64_t state = load_acquire(&task->state);
    while (state_is_live(state, ref))
        if ((state & bit) || atomic_compare_exchange_weak(&task->state, &state, state | bit)) return true;
    return false;
}

/* Walks successors, and can go on later when there are more. All zeros is the start. */
struct successor_cursor {
    uint32_t index;
    struct chunk *chunk;
};

/* `state` was loaded with acquire. NULL at the end. */
static inline struct task *task_next_successor(struct task *task, uint64_t state,
                                               struct successor_cursor *cursor)
{
    if (cursor->index == (state & STATE_SUCCESSOR_COUNT)) return NULL;
    uint32_t index = cursor->index++;
    if (likely(index < INLINE_SUCCESSORS)) return task->successors[index];
    index = (index - INLINE_SUCCESSORS) % CHUNK_SUCCESSORS;
    if (index == 0) cursor->chunk = cursor->chunk ? cursor->chunk->next : task->first_chunk;
    return cursor->chunk->successors[index];
}

/* True for the caller that brings `pending` to 0, which acquires from all the others. */
static inline bool task_count_down(struct task *task, int by)
{
    return atomic_fetch_sub_explicit(&task->pending, by, memory_order_acq_rel) == by;
}

/* Counts the task off its successors, lists those now ready, and marks it done. Returns its last state.
 * The record may be reused from then on, unless that has STATE_HOLDS_PARENT. */
static inline uint64_t task_release(struct task *task, struct task_list *ready)
{
    struct successor_cursor cursor = {0};
    uint64_t state = load_acquire(&task->state);
    do {
        for (struct task *successor; (successor = task_next_successor(task, state, &cursor));)
            if (task_count_down(successor, 1)) task_list_append(ready, successor);
    } while (!atomic_compare_exchange_weak_explicit(&task->state, &state, state | STATE_DONE,
                                                    memory_order_acq_rel, memory_order_acquire));
    return state;
}

#endif
