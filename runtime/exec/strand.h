/* A strand: some tasks of a recorded graph, which run in turn under one record.
 *
 * The record is bound to one step at a time, so whatever happens to a task can happen to a step: it may fail,
 * wait for data or tokens, or have children. recorded/repetition.c takes over when a step has ended. */
#ifndef WEFT_EXEC_STRAND_H
#define WEFT_EXEC_STRAND_H

#include "runtime/graph/context.h"

/* What a task's record says of the task itself. */
struct step {
    weft_kernel *kernel;
    /* The arguments, the values that they point to, and those values again. A task may change its own. */
    void **arg;
    struct access *accesses;
    const char *file;
    size_t touched_bytes;
    uint32_t arg_count, value_words, access_count, line;
    uint32_t node; /* its place in the recording */
    uint16_t flags, read_args, written_args;
    uint8_t size_class;
};

struct strand {
    struct task task;
    const struct step *step, *first, *end;
    uint64_t repetition; /* that it is in, or waits for */

    /* The rest is constant. */
    struct plan *plan;
    weft_node *nodes;
    /* Other strands' numbers: first those of the next repetition, and then those of the same. */
    const uint32_t *successors;
    uint32_t carried_count, successor_count;
    uint32_t predecessors; /* of both sorts, and the gate of a root */
    /* The next of its home, if that waits for another worker. It may be of the next repetition. */
    struct strand *awaited;
    weft_turn first_turn;
    uint32_t timed_repetitions;
    bool is_root; /* it follows none of its own repetition */
};

static inline struct strand *strand_of(struct task *task)
{
    return container_of(task, struct strand, task);
}

/* NULL unless the task is a strand. */
static inline weft_node *strand_node(struct task *task)
{
    return task && task->flags & TASK_STRAND ? &strand_of(task)->nodes[strand_of(task)->step->node] : NULL;
}

ALWAYS_INLINE void strand_bind(struct strand *strand, const struct step *step)
{
    struct task *task = &strand->task;
    strand->step = step;
    task->kernel = step->kernel;
    task->arg = step->arg;
    task->flags = step->flags;
    task->size_class = step->size_class;
    task->read_args = step->read_args;
    task->written_args = step->written_args;
    task->accesses = step->accesses;
    task->file = step->file;
    task->touched_bytes = step->touched_bytes;
    task->access_count = step->access_count;
    task->line = step->line;
    /* Other workers' steps share these lines, so they are written only if need be. */
    uint64_t *values = (uint64_t *)(step->arg + step->arg_count);
    for (uint32_t i = 0, count = step->value_words; i < count; i++)
        if (unlikely(values[i] != values[count + i])) values[i] = values[count + i];
}

/* One that only joins edges has no steps, and finishes as soon as it is ready. */
static inline void strand_rewind(struct strand *strand)
{
    if (strand->first != strand->end) {
        strand_bind(strand, strand->first);
    } else {
        strand->task.flags = TASK_STRAND | TASK_RAN;
    }
}

#endif
