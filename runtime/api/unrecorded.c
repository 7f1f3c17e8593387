/* Running a task inside its submission, with no record. When nothing else is live, that takes only a
 * look at its items. */
#include "runtime/api/submit.h"
#include "runtime/exec/run.h"
#include "runtime/exec/timing.h"

/* An item makes at most three arguments and two pitches, and a large value takes more. The stack of a deep
 * recursion has no room to spare for those. */
enum { WORDS_PER_ITEM = 5, SPARE_BYTES = 256, ROOMY_DEPTH = 4, ROOMY_BYTES = 4096 };

/* `binding` has room for the items' words, and `spare` bytes more. False if anything is amiss, or needs a
 * record. */
ALWAYS_INLINE bool bind_items(const weft_item *items, size_t count, struct binding binding, size_t spare,
                              unsigned *size_class)
{
    size_t touched = 0, large_values = 0, bytes;
    for (const weft_item *item = items, *end = items + count; item != end; item++) {
        if (likely(item_is_plain_access(item))) {
            touched += item->as.box.nx * item->size;
            *binding.arg++ = (void *)item->as.box.p;
        } else if (likely(item_is(item, WEFT_ITEM_VALUE))) {
            if (unlikely(item->size > 8) && (large_values += item_value_bytes(item)) > spare) return false;
            item_bind_value(item, &binding);
        } else if (likely(item_is(item, WEFT_ITEM_SITE))) {
            continue;
        } else if (item_is_access(item)) {
            if (unlikely(item->tag.mode == WEFT_REDUCE || item_check_access(item, &bytes))) return false;
            touched += bytes;
            item_bind_access(item, &binding);
        } else if (item_is(item, WEFT_ITEM_PRIORITY)) {
            if (item->as.number) return false;
        } else if (!item_is(item, WEFT_ITEM_GRID) || !item_extent_is_sound(item)) {
            return false;
        }
    }
    *size_class = size_class_of(touched);
    return true;
}

static NOINLINE void end_adopted(struct frame *frame, struct caller *caller)
{
    if (!frame->task) frame->task = top.adopted;
    top.adopted = NULL;
    caller->expects_quiet = false;
    guard_leave(caller);
    if (frame->task) run_end_and_push(frame);
    guard_enter(caller);
}

/* `caller` is NULL inside a task. */
ALWAYS_INLINE void end_here(struct frame *frame, struct caller *caller)
{
    if (unlikely(frame->children || frame->broken)) run_settle_frame(frame);
    if (caller) {
        guard_enter(caller);
        if (unlikely(!top.unrecorded)) end_adopted(frame, caller);
        top.unrecorded = NULL;
        top_leave_slot(caller);
    } else if (unlikely(frame->task)) {
        run_end_and_push(frame);
    }
}

static void end_escaped(void *data)
{
    struct frame *frame = data;
    run_escape(frame);
    current_frame = frame->outer;
    end_here(frame, frame->outer ? NULL : current_caller);
}

/* At the top level, the caller is inside the guard. */
ALWAYS_INLINE void run_here(struct frame *frame, struct frame *outer, struct caller *caller, void *const *arg)
{
    frame->task = NULL;
    frame->children = NULL;
    frame->open_scopes = 0;
    frame->broken = false;
    frame->outer = outer;
    frame->depth = caller ? 1 : outer->depth + 1;
    frame->lowest_recorded = caller ? NULL : outer->lowest_recorded;
    frame->worker = caller ? engine.workers : outer->worker;
    if (caller) {
        top.slot_holder = caller;
        top.unrecorded = frame;
        guard_leave(caller);
    }

    current_frame = frame;
    cleanup_push(&frame->on_escape, end_escaped, frame);
    timing_call_inline(frame, arg);
    cleanup_pop(&frame->on_escape);
    current_frame = outer;
    end_here(frame, caller);
}

bool submit_run_unrecorded(const struct request *request, struct submit_context *here)
{
    struct context *context = here->context;
    size_t bytes = request->args * sizeof(void *) + request->value_bytes;
    if (request->flags || load_relaxed(&context->attention) || context->ready.first ||
        bytes > (context->depth < ROOMY_DEPTH ? ROOMY_BYTES : 2 * SPARE_BYTES))
        return false;
    void *arg[bytes / sizeof(void *) + 1];
    struct frame frame = {.kernel = request->kernel, .items = request->items, .count = request->count};
    if (!bind_items(frame.items, frame.count, (struct binding){arg, (unsigned char *)(arg + request->args)},
                    SIZE_MAX, &frame.size_class))
        return false;
    context->inline_misses = 0;
    if (here->caller) here->caller->expects_quiet = context_is_idle(context);
    run_here(&frame, current_frame, here->caller, arg);
    return true;
}

ALWAYS_INLINE bool is_quiet(struct context *context)
{
    return context_is_idle(context) && !load_relaxed(&context->attention);
}

/* False if the task has not run. Exactly one of `outer` and `caller` is set. */
ALWAYS_INLINE bool run_if_profile_says(weft_kernel *kernel, const weft_item *items, size_t count,
                                       struct frame *outer, struct caller *caller)
{
    size_t spare = caller || outer->depth < SHALLOW_NESTING ? SPARE_BYTES : 0;
    void *arg[WORDS_PER_ITEM * count + spare / sizeof(void *) + 1];
    struct frame frame;
    if (unlikely(!bind_items(items, count, (struct binding){arg, (unsigned char *)(arg + 3 * count)}, spare,
                             &frame.size_class) ||
                 !submit_profile_inlines(kernel_profile(kernel, frame.size_class),
                                         caller ? engine.workers : outer->worker)))
        return false;
    if (caller) {
        guard_enter(caller);
        if (unlikely(top.slot_holder || !is_quiet(&top.context))) {
            guard_leave(caller);
            return false;
        }
    }
    frame.kernel = kernel;
    frame.items = items;
    frame.count = count;
    run_here(&frame, outer, caller, arg);
    return true;
}

int weft_submit(weft_kernel *kernel, const weft_item *items, size_t count)
{
    if (likely(kernel && items && count <= PLAIN_ITEMS && kernel_has_run_stamp(kernel))) {
        struct frame *outer = current_frame;
        struct caller *caller = current_caller;
        if (outer ? likely(outer->worker && (outer->children ? is_quiet(outer->children) : !outer->broken) &&
                           submit_may_deepen(outer) && run_if_profile_says(kernel, items, count, outer, NULL))
                  : likely(caller && runtime_is_held && caller->expects_quiet &&
                           run_if_profile_says(kernel, items, count, NULL, caller)))
            return 0;
    }
    return submit_recorded(kernel, items, count, 0);
}
