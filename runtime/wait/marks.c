#include "runtime/wait/marks.h"

bool selection_holds(const struct selection *selection, const struct task *task)
{
    if (selection->scope) return task->scope == selection->scope || task->in_every_scope;
    if (selection->deferred) return load_relaxed(&task->defers);
    if (selection->departed) return task->submitter->departed;
    if (selection->submitter) return task->submitter == selection->submitter;
    return !selection->task || task == selection->task;
}

/* Edges lead to later tasks, so one pass from the newest is enough. */
void marks_make(struct marks *marks, const struct context *context, const struct selection *selection)
{
    size_t words = (context->slots.count + 63) / 64;
    *marks = (struct marks){.end_order = context->next_order, .is_made = true};
    marks->words =
        words <= array_length(marks->few_words) ? marks->few_words : calloc(words, sizeof(uint64_t));
    marks->commutes = !marks->words;
    bool has_last = selection->scope || selection->task;
    for (size_t i = context->issued.count; marks->words && i-- > context->reaped;) {
        if (has_last && ref_is_before(selection->last, context->issued.at[i])) continue;
        struct task *task = context_task(context, context->issued.at[i]);
        uint64_t state = load_acquire(&task->state);
        if (state & STATE_DONE) continue;
        bool wanted = selection_holds(selection, task);
        struct successor_cursor cursor = {0};
        for (struct task *successor; !wanted && (successor = task_next_successor(task, state, &cursor));)
            wanted = marks_hold(marks, successor);
        marks->words[task->index / 64] |= (uint64_t)wanted << task->index % 64;
        marks->commutes |= wanted && task->commutes;
    }
}
