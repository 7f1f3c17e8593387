/* A task's body on a thread's stack.
 *
 * A ready task may run inside its submission with no record at all. That is sound while nothing else is added
 * to its context, so it gets one only when needed: if it fails, if it returns before its children have
 * finished, or if another thread comes to the top level. */
#ifndef WEFT_EXEC_FRAME_H
#define WEFT_EXEC_FRAME_H

#include "runtime/base/unwind.h"
#include "runtime/exec/top.h"
#include "runtime/model/kernels.h"

#define MAX_NESTING 16384
/* Below this depth, a task is never refused for want of stack. */
#define SHALLOW_NESTING 64

struct frame {
    struct task *task;        /* NULL while it is unrecorded */
    struct context *children; /* NULL until one needs a record */
    uint32_t open_scopes;     /* until then, scopes are only counted */
    bool broken;              /* memory ran out before a child could be recorded */
    uint32_t depth;           /* of its children */
    uint32_t size_class;
    struct task *lowest_recorded; /* itself or an ancestor; may be NULL */
    struct worker *worker;        /* NULL on a device's thread */
    weft_kernel *kernel;
    struct frame *outer;       /* the one below it on this stack; if it begins unrecorded, its submitter */
    cleanup_handler on_escape; /* ends the task if its body is left by a jump */

    /* Set only if it begins unrecorded. */
    const weft_item *items;
    size_t count;
};

extern INTERNAL THREAD_LOCAL struct frame *current_frame;

/* These two return false if memory ran out, which then fails a wait further out. */
bool frame_record(struct frame *frame);
bool frame_open_children(struct frame *frame);
/* Under the guard, for another thread's `top.unrecorded`. If memory has run out, it leaves the guard until
 * there is some again or the task has ended, since nothing could be ordered after that task. */
void frame_adopt_top(struct caller *caller);

/* Fails the task, with weft_error() as the cause. */
void frame_fail(struct frame *frame);

ALWAYS_INLINE void frame_call(struct frame *frame, void *const *arg)
{
    if (unlikely(!unwind_catch(frame->kernel->cpu, arg))) frame_fail(frame);
}

#endif
