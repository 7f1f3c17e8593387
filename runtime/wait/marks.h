/* Which tasks a waiter needs finished. Each waiter has marks of its own, so any number can help at once. */
#ifndef WEFT_WAIT_MARKS_H
#define WEFT_WAIT_MARKS_H

#include "runtime/graph/context.h"

/* Which of a context's tasks a wait is about. All zeros is every task. */
struct selection {
    const struct scope *scope;
    const struct submitter *submitter;
    bool departed; /* the tasks of threads that have ended */
    const struct task *task;
    bool deferred;
    task_ref last; /* with a scope or a task: the newest that it holds */
};

bool selection_holds(const struct selection *selection, const struct task *task);

/* A bit for each record. All zeros has not been made yet. */
struct marks {
    uint64_t *words; /* NULL if memory ran out, and every earlier task then counts as marked */
    uint64_t few_words[2];
    uint64_t end_order; /* later tasks may have the same records */
    bool is_made;
    bool commutes; /* a marked task does, so any other that commutes may have its token */
};

/* For the context's holder. Marks the selected tasks and all that they depend on. */
void marks_make(struct marks *marks, const struct context *context, const struct selection *selection);

static inline void marks_clear(struct marks *marks)
{
    if (unlikely(marks->words) && marks->words != marks->few_words) free(marks->words);
    *marks = (struct marks){0};
}

static inline bool marks_hold(const struct marks *marks, const struct task *task)
{
    return task->job.order < marks->end_order &&
           (!marks->words || marks->words[task->index / 64] >> task->index % 64 & 1);
}

#endif
